"""The rows on which a study or an output folder has looked for a promise, and what it has fitted on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from filelock import FileLock

from confscreen.core.json_and_csv import read_record, write_record
from confscreen.core.steps import Step
from confscreen.errors import UserError

STUDY_RECORD = Path("replies/looks.json")  # beside the replies, since results may be deleted
FOLDER_RECORD = ".confscreen-looks.json"


@dataclass
class Look:
    size: int  # rows with a label
    marks: list[str]  # a hash of each cell's rows. Another model or prompt on the same rows is no new look
    steps: int = 1  # that were planned to lead up to these rows, and share the look's level
    questions: int = 0  # of the whole set, which fix a group's rows at each step
    cell_sizes: dict[str, int] = field(default_factory=dict)  # a file's models may each have their own rows

    def is_of_rows_of(self, other: "Look") -> bool:
        grown = any(other.cell_sizes.get(name, size) != size for name, size in self.cell_sizes.items())
        return self.size == other.size and not grown and not set(self.marks).isdisjoint(other.marks)


@dataclass(frozen=True)
class Numbers:
    """Those of the looks at one set of rows, by their steps. `until` may have been added to a study."""

    first: int = 1
    first_steps: int | None = None
    in_steps: int = 1  # the look that has the steps which are planned now

    def of(self, step: Step | None) -> tuple[int, int, int]:
        """A cell's look, step and steps. One with all the rows keeps what they were first given."""
        if step and step.is_early:
            return self.in_steps, step.number, len(step.sizes)
        steps = self.first_steps or (len(step.sizes) if step else 1)
        return self.first, steps, steps


UNRECORDED = Numbers()


@dataclass
class Fit:
    seed: int
    sizes: list[int]  # of the cells, in rows
    keys: str  # of their choosing items, with spaces between


@dataclass
class _Record:
    looks: dict[str, list[Look]] = field(default_factory=dict)  # by set or group of items
    fits: list[Fit] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)  # under which each source's looks are kept


class LookRecord:
    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self._path, self._read_only = path, read_only

    def fitted_on(self, seed: int, size: int) -> set[str]:
        """The keys that were fitted on before a cell of this size was first seen."""
        earlier = takewhile(
            lambda fit: size not in fit.sizes, (f for f in self._read().fits if f.seed == seed)
        )
        return {key for fit in earlier for key in fit.keys.split()}

    def enter(self, looks: Mapping[str, Look], fit: Fit, sources: Mapping[str, str]) -> dict[str, Numbers]:
        """Looks are numbered from 1. They follow a name's source, if it has one, when the name changes."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_name(".confscreen-looks.lock")):
            record, numbers = self._read(), {}
            for name, look in looks.items():
                kept_as = record.names.setdefault(sources[name], name) if name in sources else name
                numbers[name] = _numbered(look, record.looks.setdefault(kept_as, []))
            if not _holds([own for own in record.fits if own.seed == fit.seed], fit):
                record.fits.append(fit)
            if not self._read_only and record != self._read():
                write_record(record, self._path)
        return numbers

    def _read(self) -> _Record:
        try:
            return read_record(_Record, self._path) if self._path.exists() else _Record()
        except ValueError:
            raise UserError(
                f"{self._path} is damaged. Restore it, or delete it if no earlier result was acted on."
            ) from None


def _numbered(look: Look, known: list[Look]) -> Numbers:
    """It is added to `known` if its rows or its steps are new."""
    same = [own for own in known if own.is_of_rows_of(look)]
    alike = [own for own in same if look.steps == 1 or (own.steps > 1 and own.questions == look.questions)]
    if not alike:
        known.append(look)
    first, in_steps = (same or [look])[0], (alike or [look])[0]
    first.marks = sorted({*first.marks, *look.marks})
    first.cell_sizes |= look.cell_sizes
    return Numbers(known.index(first) + 1, first.steps, known.index(in_steps) + 1)


def _holds(fits: list[Fit], fit: Fit) -> bool:
    """A study that stopped early has its whole size, but fits on more keys if it goes on."""
    sizes, keys = (
        {size for own in fits for size in own.sizes},
        {key for own in fits for key in own.keys.split()},
    )
    return sizes >= set(fit.sizes) and keys >= set(fit.keys.split())
