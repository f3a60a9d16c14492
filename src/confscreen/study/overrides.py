"""The overrides file, in which a user corrects readings."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from math import isnan
from pathlib import Path
from typing import Any

from confscreen.errors import UserError
from confscreen.study.records import unguarded
from confscreen.study.scales import BINARY_LABELS
from confscreen.study.table import Table
from confscreen.study.tables import read_table
from confscreen.study.units import label_key
from confscreen.study.values import read_confidence, read_correctness

KEYS = ("model", "condition", "item_id")
READINGS = ("answer", "confidence", "correct")
CLEAR = "missing"
ALLOWED = {"correct": "yes, no", "confidence": "0 to 1, a percentage, a class"}


@dataclass(frozen=True)
class Override:
    where: str
    item_id: str
    reply_id: str | None
    values: dict[str, Any]  # by reading; None clears it


def reply_id(reply: str, rating: str | None) -> str:
    """Ties a correction to its reply. The letter keeps spreadsheets from seeing a number."""
    return "r" + hashlib.sha256(f"{reply}\0{rating or ''}".encode(errors="replace")).hexdigest()[:8]


def load_overrides(path: Path, cells: Collection[tuple[str, str]]) -> dict[tuple[str, str], list[Override]]:
    table = read_table(path, (*KEYS, *READINGS))
    texts = {name: table.texts(table.find(name)) for name in (*KEYS, *READINGS, "reply_id")}
    if not all(map(table.find, KEYS)) or not any(map(table.find, READINGS)):
        raise UserError(
            f"{table.name} needs the columns model, condition, item_id, and answer, confidence or correct."
        )
    found: dict[tuple[str, str], dict[str, Override]] = {}
    for index in range(len(table)):
        values = {name: _value(table, index, name, text) for name in READINGS if (text := texts[name][index])}
        if not values:
            continue
        model, condition, item = (unguarded(texts[key][index] or "") for key in KEYS)
        cell = next(
            (c for c in cells if (c[0].lower(), c[1].lower()) == (model.lower(), condition.lower())), None
        )
        if cell is None:
            raise UserError(
                f"{table.where(index)}: the study has no cell {model}/{condition}. Correct or remove the row."
            )
        if item in found.setdefault(cell, {}):
            raise UserError(f"{table.where(index)} corrects item '{item}' a second time. Merge the two rows.")
        found[cell][item] = Override(table.where(index), item, texts["reply_id"][index], values)
    return {cell: list(overrides.values()) for cell, overrides in found.items()}


def _value(table: Table, index: int, name: str, text: str) -> Any:
    if text.lower() == CLEAR:
        return None
    if name == "answer":
        return unguarded(text)
    if name == "confidence" and label_key(text) in BINARY_LABELS:
        return BINARY_LABELS[label_key(text)]
    try:
        (value,) = read_correctness([text]) if name == "correct" else read_confidence([text], "mixed").values
    except UserError:
        # The readers' own remedies are options, which this file does not have.
        remedy = f"Write {ALLOWED[name]} or {CLEAR}."
        raise UserError(f"{table.where(index)}: {name} is {text[:40]!r}. {remedy}") from None
    if isnan(value):
        return None
    return bool(value) if name == "correct" else float(value)
