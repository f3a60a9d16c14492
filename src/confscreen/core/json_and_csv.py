"""Results as JSON and CSV."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from math import isfinite, isnan
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_json

from confscreen.core.files import write_text
from confscreen.errors import inert

Row = dict[str, Any]
T = TypeVar("T")
EXACT_COLUMNS = ("threshold", "abstention_threshold")  # rounded up, one would shut out the values equal to it
FORMULA_STARTS = ("=", "+", "-", "@")


def write_record(value: object, path: Path) -> None:
    """For `read_record`. JSON has no NaN, so an undefined number is the string "NaN"."""
    write_text(path, to_json(value, indent=1, inf_nan_mode="strings").decode())


def read_record(kind: type[T], path: Path) -> T:
    return TypeAdapter(kind).validate_python(json.loads(path.read_bytes()))


def json_text(value: object) -> str:
    """For other programs: an undefined number is null."""
    return inert(to_json(value, indent=2, inf_nan_mode="null").decode()) + "\n"


def column_names(rows: Sequence[Mapping[str, Any]], first: Iterable[str] = ()) -> list[str]:
    return list(dict.fromkeys([*first, *(name for row in rows for name in row)]))


def csv_text(rows: Sequence[Mapping[str, Any]], columns: Iterable[str] = (), *, exact: bool = False) -> str:
    """An undefined number is an empty cell, and no text can pass for a formula or an escape code."""
    names = column_names(rows, columns)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_csv_cell, names))
    writer.writerows(
        [_csv_cell(row.get(name), exact=exact or name in EXACT_COLUMNS) for name in names] for row in rows
    )
    return text.getvalue()


def _csv_cell(value: Any, *, exact: bool = False) -> Any:
    if isinstance(value, float):
        return float(value if exact else f"{value:.12g}") if isfinite(value) else None
    if isinstance(value, str):
        # A bare carriage return would start a new row, and so a new cell.
        value = inert(value.replace("\r\n", "\n").replace("\r", "\n"))
        return f"'{value}" if value.lstrip().startswith(FORMULA_STARTS) else value
    return value


def unguarded(text: str) -> str:
    """A cell that `csv_text` wrote, as it was before."""
    return text[1:] if text.startswith("'") and text[1:].lstrip().startswith(FORMULA_STARTS) else text


def plain_rows(rows: list[Row]) -> list[Row]:
    """Python's own types, and None for NaN."""

    def plain(value: Any) -> Any:
        value = value.item() if hasattr(value, "item") else value
        return None if isinstance(value, float) and isnan(value) else value

    return [{name: plain(value) for name, value in row.items()} for row in rows]
