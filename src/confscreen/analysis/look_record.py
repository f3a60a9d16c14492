"""The rows on which a study or an output folder has looked for a promise, and what it has fitted on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from filelock import FileLock

from confscreen.core.json_and_csv import read_record, write_record
from confscreen.errors import UserError

STUDY_RECORD = Path("replies/looks.json")  # beside the replies, since results may be deleted
FOLDER_RECORD = ".confscreen-looks.json"


@dataclass
class Look:
    size: int  # rows with a label
    marks: list[str]  # a hash of each cell's rows. Another model or prompt on the same rows is no new look


@dataclass
class Fit:
    seed: int
    sizes: list[int]  # of the cells, in rows
    keys: str  # of their choosing items, with spaces between


@dataclass
class _Record:
    looks: dict[str, list[Look]] = field(default_factory=dict)  # by set or group of items
    fits: list[Fit] = field(default_factory=list)


class LookRecord:
    def __init__(self, path: Path) -> None:
        self._path = path

    def fitted_on(self, seed: int, size: int) -> set[str]:
        """The keys that were fitted on before a cell of this size was first seen."""
        earlier = takewhile(
            lambda fit: size not in fit.sizes, (f for f in self._read().fits if f.seed == seed)
        )
        return {key for fit in earlier for key in fit.keys.split()}

    def enter(self, looks: Mapping[str, Look], fit: Fit) -> dict[str, int]:
        """The number of each look, from 1."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_name(".confscreen-looks.lock")):
            record, numbers = self._read(), {}
            for name, look in looks.items():
                known = record.looks.setdefault(name, [])
                same = (own for own in known if own.size == look.size and set(own.marks) & set(look.marks))
                if (own := next(same, None)) is None:
                    known.append(own := look)
                own.marks = sorted({*own.marks, *look.marks})
                numbers[name] = known.index(own) + 1
            if set(fit.sizes) - {size for own in record.fits if own.seed == fit.seed for size in own.sizes}:
                record.fits.append(fit)
            if record != self._read():
                write_record(record, self._path)
        return numbers

    def _read(self) -> _Record:
        try:
            return read_record(_Record, self._path) if self._path.exists() else _Record()
        except ValueError:
            raise UserError(
                f"{self._path} is damaged. Restore it, or delete it if no earlier result was acted on."
            ) from None
