"""A user's table in memory, with the row numbers that the user sees."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from difflib import get_close_matches
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from confscreen.errors import UserError

MAX_NESTED_KEYS = 100  # an object with more keys is a mapping, not a set of fields
WORD = re.compile(r"[^\W_](?:(?!(?<=[a-z\d])[A-Z][a-z]|(?<=[a-z])[A-Z])[^\W_])*")


@lru_cache(maxsize=2**16)
def name_key(name: str) -> str:
    """`Is Correct`, `is_correct`, `isCorrect?` and `is-correct (0/1)` are one name."""
    return re.sub(r"[\W_]+", "", re.sub(r"(?<=.)[(\[][^(\[]*[)\]]\s*$", "", name)).casefold()


def name_words(name: str) -> list[str]:
    """`judgeLabel`, `judge_label` and `Judge label` have the same words."""
    return [word.casefold() for word in WORD.findall(name)]


def as_text(value: Any) -> str | None:
    """A cell as trimmed text, the same whichever format stored it. None for an empty one."""
    if isinstance(value, str):
        if not value.isascii():  # half an emoji, as cut-off replies leave in JSON, cannot be stored
            value = normalize("NFC", value).replace("\xa0", " ").encode(errors="replace").decode()
        return value.strip() or None
    if value is None or value != value:
        return None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names for a one-line message."""
    shown = [" ".join(name.split())[:40] for name in names]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


@dataclass(frozen=True)
class Table:
    name: str  # the file, as messages give it
    columns: dict[str, Any]  # lists, or Arrow arrays that become lists when they are asked for
    rows: Sequence[int]  # the spreadsheet's row, the JSON Lines line, or the record counted from 1
    context: dict[str, Any] = field(default_factory=dict)  # what a JSON file holds beside its records
    part: str | None = None  # where several tables were stacked, the column that says which a row is from
    key: str | None = None  # where records were kept by their ids, the column of those
    path: str | None = None  # to the records in a JSON file
    # For each column of objects that was unnested, the `rows` that held none. An empty object is one.
    lacking: dict[str, set[int]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, index: int) -> str:
        """How a message about a row begins."""
        part = f" ({listed([str(self.columns[self.part][index])])})" if self.part else ""
        return f"{self.name}, row {self.rows[index]}{part}"

    def free_name(self, name: str) -> str:
        """A name for a further column."""
        while name in self.columns:
            name += "_"
        return name

    def take(self, indices: Sequence[int]) -> "Table":
        """These rows, each as often as it is listed."""
        columns = {name: list(map(self.values(name).__getitem__, indices)) for name in self.columns}
        return replace(self, columns=columns, rows=[self.rows[index] for index in indices])

    def values(self, column: str) -> list[Any]:
        """The cells as the file stores them."""
        cells = self.columns[column]
        return cells if isinstance(cells, list) else list(cells.to_pylist())

    def texts(self, column: str | None) -> list[str | None]:
        """The cells as trimmed text, with None for empty ones, and all None for no column."""
        return [None] * len(self) if column is None else list(map(as_text, self.values(column)))

    def matches(self, *names: str) -> list[str]:
        """The columns with any of these names, whatever their case and punctuation, in the names' order."""
        by_key: dict[str, list[str]] = {}
        for column in self.columns:
            by_key.setdefault(name_key(column), []).append(column)
        return list(dict.fromkeys(c for key in map(name_key, names) for c in by_key.get(key, ())))

    def first(self, column: str) -> Any:
        """The first cell that holds anything, which shows what kind of column it is."""
        cells = self.columns[column]
        cells = cells if isinstance(cells, list) else cells.drop_null()[:1000].to_pylist()
        return next((cell for cell in cells if cell is not None and cell not in ("", [], {})), None)

    def having(self, columns: dict[str, Any]) -> "Table":
        return replace(self, columns=self.columns | columns)

    def find(self, *names: str) -> str | None:
        """The column with the first of these names that is present."""
        for name in names:
            found = self.matches(name)
            if any(self.values(other) != self.values(found[0]) for other in found[1:]):
                raise UserError(
                    f"{self.name} has several {name} columns ({listed(found)}). Rename all but one."
                )
            if found:
                return found[0]
        return None

    def named(self, name: str, option: str) -> str:
        """The column that the user asked for with `option`."""
        column = name if name in self.columns and f"{name} (2)" not in self.columns else self.find(name)
        if column is None:
            close = get_close_matches(name, list(self.columns), n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Its columns are {listed(self.columns)}."
            raise UserError(f"{self.name} has no column {name!r} for {option}. {hint}")
        return column

    def unnested(self) -> "Table":
        """With a column `a.b` for each field b of the objects in column a."""
        columns: dict[str, Any] = {}
        lacking = dict(self.lacking)
        for name, cells in self.columns.items():
            columns |= (own := _unnest(name, cells))
            if name not in own:
                lacking[name] = {row for row, cell in zip(self.rows, cells, strict=False) if cell is None}
        return replace(self, columns=columns, lacking=lacking)


def _unnest(name: str, cells: Any) -> dict[str, Any]:
    if not isinstance(cells, list) or set(map(type, cells)) - {type(None)} != {dict}:
        return {name: cells}
    keys = dict.fromkeys(key for cell in cells if cell for key in cell)
    if len(keys) > MAX_NESTED_KEYS:
        return {name: cells}
    columns: dict[str, Any] = {}
    for key in keys:
        columns |= _unnest(f"{name}.{key}", [cell.get(key) if cell else None for cell in cells])
    return columns
