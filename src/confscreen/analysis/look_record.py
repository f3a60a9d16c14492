"""The sizes at which a study or an output folder has looked for a promise, and what it has fitted on."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from confscreen.certify.split import KEY_LENGTH
from confscreen.core.json_and_csv import read_record, write_record
from confscreen.errors import UserError

STUDY_RECORD = Path("replies/looks.json")  # beside the replies, since results may be deleted
FOLDER_RECORD = ".confscreen-looks.json"


@dataclass
class _Looks:
    sizes: dict[str, list[int]] = field(default_factory=dict)  # by set of items, in the order of the looks
    fitted_on: dict[int, str] = field(default_factory=dict)  # by seed, the keys with spaces between


class LookRecord:
    """Without a path, every look is a first one."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path

    def fitted_on(self, seed: int) -> set[str]:
        return set(self._read().fitted_on.get(seed, "").split())

    def enter(self, name: str, size: int, seed: int, fitted_on: Iterable[str]) -> int:
        """The number of the look at this size, from 1."""
        if self._path is None:
            return 1
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_name(".confscreen-looks.lock")):
            looks = self._read()
            sizes, keys = looks.sizes.setdefault(name, []), set(looks.fitted_on.get(seed, "").split())
            if (new := {key[:KEY_LENGTH] for key in fitted_on} - keys) or size not in sizes:
                looks.sizes[name] = sizes = list(dict.fromkeys([*sizes, size]))
                looks.fitted_on[seed] = " ".join(sorted(keys | new))
                write_record(looks, self._path)
        return sizes.index(size) + 1

    def _read(self) -> _Looks:
        try:
            return read_record(_Looks, self._path) if self._path and self._path.exists() else _Looks()
        except ValueError:
            raise UserError(
                f"{self._path} is damaged. Restore it, or delete it if no earlier result was acted on."
            ) from None
