"""The reply store: append-only JSON Lines, one file per writer, in a folder per set of weights."""

import json
import logging
import os
import re
import time
import uuid
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import nan
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from confscreen.core.reasoning_traces import trained_traces
from confscreen.core.replies import Finish, Reply, Request
from confscreen.errors import UserError
from confscreen.inference.reply_store_format import NewerFormatError, read_line, record_line

STORE_FOLDER = Path("replies")  # in the study folder, and no rule's output, so Snakemake never deletes it
# Every record opens with its key, so a scan can pass over records without parsing them.
KEY_OPENING = re.compile(rb'\{"key": "([0-9a-f]{64})"')
TIME = re.compile(rb', "format": \d+, "time": (\d+\.?\d*)')  # it follows the key
NAME_TIME = "%Y%m%d-%H%M%S"  # opens a file's name
LONGEST_START = 1500  # seconds to a file's first reply. More means another time zone, or a long wait
NAMED_AT_MOST = 10  # damaged records

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PastReply:
    prompt: str
    decoding: dict[str, Any]
    reply: Reply
    seconds: float  # since its job's last reply or, for the first, since the job began; NaN if not known
    is_first: bool


class Replies:
    """Replies in memory alone, as a policy needs them."""

    def __init__(self, weights: str) -> None:
        self.weights = weights
        self._replies: dict[str, Reply] = {}

    def missing(self, requests: Iterable[Request], *, quietly: bool = False) -> list[Request]:
        return [request for request in dict.fromkeys(requests) if self.get(request) is None]

    def listed_keys(self) -> set[str]:
        return set(self._replies)

    def get(self, request: Request) -> Reply | None:
        """The reply to a request that `missing` or `add` has seen."""
        return self._read(request.key(self.weights)) or self._made_with_less_room(request)

    def add(self, request: Request, reply: Reply) -> None:
        self._replies[request.key(self.weights)] = reply

    def _read(self, key: str) -> Reply | None:
        return self._replies.get(key)

    def _made_with_less_room(self, request: Request) -> Reply | None:
        """One that more room would not have changed."""
        reply = request.tighter and self._read(request.tighter.key(self.weights))
        if not reply or (reply.finish == Finish.LENGTH and not request.decoding.requested_limit):
            return None
        if budget := request.decoding.thinking_budget:  # it would have closed a long or an unfinished trace
            traces = trained_traces(request.decoding.trace_marks)
            trace = traces.find(reply.text, opened=bool(traces.left_open(request.prompt)))
            if trace and (not trace.closed or (reply.reply_tokens or 0) > budget):
                return None
        return reply


class ReplyStore(Replies):
    """The replies of one set of weights, on disk. Only their positions are held in memory."""

    def __init__(self, root: Path, weights: str) -> None:
        super().__init__(weights)
        self.folder = root / weights[:16]
        self._places: dict[str, tuple[float, Path, int]] = {}
        self._named: set[str] = set()
        self._file = self.folder / f"{time.strftime(NAME_TIME)}-{uuid.uuid4().hex[:12]}.jsonl"

    def missing(self, requests: Iterable[Request], *, quietly: bool = False) -> list[Request]:
        """The distinct requests that have no stored reply, as of now. `quietly` names no damaged record."""
        wanted = {request.key(self.weights): request for request in requests}
        if unseen := wanted.keys() - self._places.keys():
            tighter = {r.key(self.weights) for key in unseen if (r := wanted[key].tighter)}
            paths, sought = sorted(self.folder.glob("*.jsonl")), unseen | tighter
            damaged = [record for path in paths for record in self._scan(path, sought)]
            if not (
                quietly or unseen <= self._places.keys()
            ):  # once a reply is made again, its damage no longer matters
                self._name_damage([place for key, place in damaged if key not in self._places])
        return [
            request
            for key, request in wanted.items()
            if key not in self._places and not self._made_with_less_room(request)
        ]

    def listed_keys(self) -> set[str]:
        """The key of every record on disk, whole or damaged."""
        keys: set[str] = set()
        for path in self.folder.glob("*.jsonl"):
            with path.open("rb") as file:
                keys.update(opening[1].decode() for opening in map(KEY_OPENING.match, file) if opening)
        return keys

    def history(self, keys: Container[str] | None = None) -> Iterator[PastReply]:
        """The whole records, or those with these keys. The latest job's come first."""
        for path in sorted(self.folder.glob("*.jsonl"), reverse=True):
            with path.open("rb") as file:
                last: float | None = None
                for line in file:
                    if not ((key := KEY_OPENING.match(line)) and (when := TIME.match(line, key.end()))):
                        continue
                    before, last = last, float(when[1])
                    if keys is not None and key[1].decode() not in keys:
                        continue
                    try:
                        reply, fields = read_line(line).reply, json.loads(line)
                        asked = str(fields["prompt"]), dict(fields["decoding"])
                    except (ValueError, KeyError, TypeError, RecursionError, NewerFormatError):
                        continue
                    if "retraces" not in fields:
                        seconds = _since_start(path, last) if before is None else last - before
                        yield PastReply(*asked, reply, seconds, before is None)

    def _read(self, key: str) -> Reply | None:
        place = self._places.get(key)
        if place is None:
            return None
        _, path, offset = place
        with path.open("rb") as file:
            file.seek(offset)
            return read_line(file.readline()).reply

    def add(self, request: Request, reply: Reply) -> None:
        """Return once the reply is on disk."""
        key, now = request.key(self.weights), time.time()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._file.open("ab") as file:
                offset = file.tell()
                file.write(record_line(self.weights, request, reply, now))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise UserError(
                f"Cannot write to {self.folder}: {error.strerror}. Earlier replies are safe; "
                "make room or fix the folder, then run again."
            ) from error
        self._places[key] = (now, self._file, offset)

    @contextmanager
    def claim(self, name: str) -> Iterator[None]:
        """Wait until no other process generates the replies called `name`. A killed one lets go by itself."""
        lock = FileLock(self.folder / "claims" / name, fallback_to_soft=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.warning("Another process is generating the same replies. Waiting for it.")
            lock.acquire()
        except OSError:
            # The store is safe without a claim, which only saves work.
            log.info("This file system has no locks, so two jobs at once may repeat work.")
        try:
            yield
        finally:
            lock.release()

    def _scan(self, path: Path, keys: set[str]) -> Iterator[tuple[str | None, str]]:
        """Note where the replies to `keys` are. Yields each damaged record's key, if any, and place."""
        end = 0
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                offset, end = end, end + len(line)
                opening = KEY_OPENING.match(line)
                key = opening[1].decode() if opening else None
                if (key and key not in keys) or line.isspace():
                    continue
                try:
                    record = read_line(line)
                except NewerFormatError:
                    raise UserError(
                        f"{path} was written by a newer confscreen. Upgrade confscreen to read it."
                    ) from None
                except (ValueError, RecursionError):
                    if line.endswith(b"\n") or line.rstrip().endswith(
                        b"}}"
                    ):  # or else torn, or being written
                        yield key, f"{path}, line {number}"
                    continue
                if record.key in keys:
                    # Where two stores were merged, every reader takes the same, earliest reply.
                    place = (record.time, path, offset)
                    self._places[record.key] = min(place, self._places.get(record.key, place))

    def _name_damage(self, places: list[str]) -> None:
        new = [place for place in places if place not in self._named]
        self._named.update(new)
        for place in new[:NAMED_AT_MOST]:
            log.warning("Skipping a damaged record in %s. A reply that is needed is made again.", place)
        if more := new[NAMED_AT_MOST:]:
            log.warning("Skipping %d more damaged records, up to %s.", len(more), more[-1])


def _since_start(path: Path, now: float) -> float:
    try:
        seconds = now - time.mktime(time.strptime(path.name.rpartition("-")[0], NAME_TIME))
    except ValueError:  # it was renamed
        return nan
    return seconds if 0 <= seconds <= LONGEST_START else nan
