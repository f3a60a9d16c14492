"""Turning a column of anything into numbers, with the kind of thing that each cell was."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from math import nan
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from confscreen.core.units import Floats, label_key
from confscreen.errors import UnclearError, UserError

BLANKS = {
    "",
    "na",
    "n/a",
    "n.a",
    "nan",
    "none",
    "null",
    "nil",
    "<na>",
    "nat",
    "missing",
    "?",
    "–",
    "—",
    "\\n",
}
BLANKS |= {"#n/a", "#value", "#div/0", "#num", "#ref", "#name?"}  # a spreadsheet's errors
BLANKS |= {"empty", "blank", "cell empty", "empty cell", "not available", "no value", "no confidence"}
MOST_MARKS = 3  # different cells that may all stand for a missing value
NUMBER = re.compile(
    r"['\"]?([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)\s*(%|per ?cent)?['\"]?", re.IGNORECASE
)


class Spelling(IntEnum):
    MISSING = 0
    NUMBER = 1
    PERCENT = 2  # a number with a percent sign
    LABEL = 3
    CLASS = 4
    UNKNOWN = 5
    NOT_ATTEMPTED = 6


@dataclass(frozen=True)
class Place:
    """Where values come from, for messages: a file's column, or else an argument of the Python API."""

    name: str
    row: Callable[[int], str] | None = None
    own_scale: bool = False  # it is one of several columns, so its scale goes with its name

    def at(self, index: int) -> str:
        return f"{self.row(index)}: {self.name}" if self.row else f"{self.name} at position {index}"

    def scale(self, value: str) -> str:
        if self.own_scale:
            return f"{self.name}={value}"
        return f"--scale {value}" if self.row else f'scale="{value}"'

    def on_scale(self, value: str) -> dict[str, Any]:
        """As a reading of the file."""
        return {"confidence": (f"{self.name}={value}",)} if self.own_scale else {"scale": value}

    def to_skip(self, value: str) -> str:
        if self.row is None:
            return "put None in its place"
        quoted = value if re.fullmatch(r"[-+.\w]+", value) else repr(value)
        return f"count it as missing with --missing={quoted}"


@dataclass(frozen=True)
class Entries:
    given: Sequence[Any] | NDArray
    numbers: Floats  # NaN where missing or unknown
    spellings: NDArray[np.int8]
    place: Place

    def of(self, *spellings: Spelling) -> NDArray[np.bool_]:
        return np.isin(self.spellings, spellings)

    def shown(self, wrong: NDArray[np.bool_]) -> str:
        """The first of the marked cells, as the user wrote it."""
        return " ".join(str(self.given[int(wrong.argmax())]).split())[:40]

    def refusal(
        self, wrong: NDArray[np.bool_], complaint: str, scales: Iterable[str] = (), *, skip: bool = True
    ) -> UserError:
        """The readings are each of `scales`, and with `skip`, that the marked cells hold no value."""
        readings = list(map(self.place.on_scale, scales))
        marks = dict.fromkeys(" ".join(str(self.given[row]).split()) for row in np.flatnonzero(wrong)[:1000])
        if skip and len(marks) <= MOST_MARKS:
            readings.append({"missing": tuple(marks)})
        message = f"{self.place.at(int(wrong.argmax()))} is {self.shown(wrong)!r}, {complaint}."
        return UnclearError(message, *readings)


def read_entries(
    values: Any, words: Mapping[str, tuple[float, Spelling]], place: Place, missing: Iterable[str] = ()
) -> Entries:
    """`words` gives the meaning of labels; `missing` names further cells that hold no value."""
    given = per_trial(values, place)
    skipped = [_read_text(text, {}) for text in missing]
    words = dict.fromkeys(BLANKS, (nan, Spelling.MISSING)) | dict(words)
    words |= {label_key(t): (nan, Spelling.MISSING) for t in missing if not NUMBER.fullmatch(t.strip())}
    if isinstance(given, np.ndarray) and given.dtype.kind in "fiub":
        # Widening by way of the digits keeps a 32-bit 0.95 from falling just under 0.95.
        narrow = given.dtype.kind == "f" and given.dtype.itemsize < 8
        numbers = (given.astype(str) if narrow else given).astype(np.float64)
        spellings = np.full(len(numbers), Spelling.NUMBER, dtype=np.int8)
    elif set(map(type, given)) <= {float, type(None)}:
        numbers = np.array(given, dtype=np.float64)
        spellings = np.full(len(numbers), Spelling.NUMBER, dtype=np.int8)
    else:
        distinct: dict[str, int] = {}
        codes = np.fromiter((distinct.setdefault(t, len(distinct)) for t in map(str, given)), np.intp)
        readings = np.fromiter((_read_text(text, words) for text in distinct), [("n", "f8"), ("form", "i1")])
        numbers, spellings = readings["n"][codes], readings["form"][codes]
    stated = (spellings == Spelling.NUMBER) | (spellings == Spelling.PERCENT)
    spellings[stated & (np.isnan(numbers) | np.isin(numbers, [number for number, _ in skipped]))] = (
        Spelling.MISSING
    )
    numbers[spellings == Spelling.MISSING] = nan
    return Entries(given, numbers, spellings, place)


def _read_text(text: str, words: Mapping[str, tuple[float, Spelling]]) -> tuple[float, Spelling]:
    try:
        return float(text), Spelling.NUMBER
    except ValueError:
        text = normalize("NFKC", text)
        if number := NUMBER.fullmatch(text.strip().replace("−", "-")):
            return float(number[1].replace(",", ".")), Spelling.PERCENT if number[2] else Spelling.NUMBER
        return words.get(label_key(text), (nan, Spelling.UNKNOWN))


def per_trial(values: Any, place: Place) -> Sequence[Any] | NDArray:
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    if hasattr(values, "__array__"):
        array = np.asarray(values)
        if array.ndim == 1 or (array.ndim == 2 and array.shape[1] == 1):
            return array.ravel()
        raise UserError(f"{place.name} has the shape {array.shape}. Give one value per trial.")
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise UserError(f"{place.name} is a {type(values).__name__}. Give a list, an array or a column.")
    return values if isinstance(values, list) else list(values)
