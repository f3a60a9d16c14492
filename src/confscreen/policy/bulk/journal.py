"""What lets a job go on after a kill, and know its output as its own.

Each row is noted here as it finishes, before it is added to the output in its turn. So the output is always
the beginning of what the journal gives, and is only ever appended to.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Self

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from confscreen.core.files import sha256, write_text
from confscreen.core.json_and_csv import Row
from confscreen.errors import UserError

ANOTHER_NAME = "Move it, or give --out another name."


@dataclass(frozen=True)
class Finished:
    place: int  # among the input's rows
    rows: list[Row]  # none where it is to be asked again
    refused: bool = False  # by the model
    sent_after: Sequence[int] = ()  # the places of the rows that had been refused when it was sent


@dataclass(frozen=True)
class Work:
    """Hashes of what an output depends on."""

    policy: str
    input: str
    options: str


@dataclass(frozen=True)
class _Heading:
    confscreen_job: Work
    output: str | None = None  # its hash, once it is whole
    summary: list[str] = field(default_factory=list)


class Journal:
    def __init__(self, out: Path, work: Work) -> None:
        self._out, self._work = out, work
        self._path = out.with_name(f".{out.name}.confscreen-job")
        self._files = ExitStack()
        self.summary: list[str] = []  # of a job that is over

    def __enter__(self) -> Self:
        with ExitStack() as files:
            self._out.parent.mkdir(parents=True, exist_ok=True)
            self._lock(files)
            earlier = self._heading()
            if os.path.lexists(self._out):
                self._check_is_ours(earlier)
                assert earlier
                self.summary = earlier.summary
            elif not earlier or earlier.output or earlier.confscreen_job != self._work:
                write_text(self._path, json.dumps(asdict(_Heading(self._work))) + "\n")
            if not self.summary:
                self._notes: IO[bytes] = files.enter_context(self._path.open("r+b"))
                self._output: IO[bytes] = files.enter_context(self._out.open("a+b"))
                self._output.seek(0)
            self._files = files.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    def replay(self) -> Iterator[Finished]:
        """What earlier runs finished. The caller writes it again, which only checks what is there."""
        end = len(self._notes.readline())
        for line in self._notes:
            try:
                finished = Finished(**json.loads(line[: line.index(b"\n")]))
            except (ValueError, TypeError):  # torn by a kill
                break
            end += len(line)
            yield finished
        if self._output.read(1):
            raise self._changed()
        self._notes.truncate(self._notes.seek(end))

    def note(self, finished: Finished) -> None:
        self._notes.write(json.dumps(vars(finished)).encode() + b"\n")
        self._notes.flush()

    def write(self, text: str) -> None:
        data = text.encode(errors="replace")
        there = self._output.read(len(data))
        if not data.startswith(there):
            raise self._changed()
        if rest := data[len(there) :]:
            self._output.write(rest)
            self._output.flush()

    def close_with(self, summary: list[str]) -> None:
        """The rows are then in the output alone."""
        os.fsync(self._output.fileno())
        self._notes.close()
        write_text(self._path, json.dumps(asdict(_Heading(self._work, sha256(self._out), summary))) + "\n")

    def _lock(self, files: ExitStack) -> None:
        lock = FileLock(self._path.with_suffix(".confscreen-lock"), fallback_to_soft=False)
        try:
            files.enter_context(lock.acquire(blocking=False))
        except Timeout:
            raise UserError(f"Another process is writing {self._out}. Wait for it, or end it.") from None
        except OSError:
            pass  # this file system has no locks; any other fault shows at the first write

    def _heading(self) -> _Heading | None:
        if not self._path.exists():
            return None
        with self._path.open("rb") as file:
            try:
                return TypeAdapter(_Heading).validate_json(file.readline())
            except ValueError:
                raise UserError(f"{self._path} is not as confscreen left it. {ANOTHER_NAME}") from None

    def _check_is_ours(self, earlier: _Heading | None) -> None:
        if not earlier or not self._out.is_file():
            raise UserError(f"{self._out} exists, and `confscreen ask` did not write it. {ANOTHER_NAME}")
        theirs, ours = earlier.confscreen_job, self._work
        for differs, what in (
            (theirs.policy != ours.policy, "by another policy"),
            (theirs.input != ours.input, "from another input, or before the input was changed"),
            (theirs.options != ours.options, "with another --risk, --grading or --cluster"),
        ):
            if differs:
                raise UserError(f"{self._out} was written {what}. {ANOTHER_NAME}")
        if earlier.output not in (None, sha256(self._out)):
            raise UserError(f"{self._out} was finished, and has been changed since. {ANOTHER_NAME}")

    def _changed(self) -> UserError:
        return UserError(
            f"{self._out} is not as the job left it. Move it and run again, which asks no finished row twice."
        )
