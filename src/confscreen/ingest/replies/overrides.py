"""The overrides file, in which a user corrects readings."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from math import isnan
from pathlib import Path
from typing import Any

from confscreen.config.probes import Probe
from confscreen.core.json_and_csv import unguarded
from confscreen.core.replies import ItemReplies
from confscreen.core.scales import BINARY_LABELS, Scale
from confscreen.core.units import label_key
from confscreen.errors import UserError
from confscreen.reading.result import Reading
from confscreen.tables.correctness_and_confidence import read_confidence, read_correctness
from confscreen.tables.formats import read_table
from confscreen.tables.table import Table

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

    def check(self, replies: ItemReplies, probe: Probe) -> None:
        current = reply_id(replies.first.text, replies.rating.text if replies.rating else None)
        if self.reply_id and self.reply_id.lower() != current:
            raise UserError(
                f"{self.where} was made for another reply to this item. Check it against audit.csv, "
                "or remove it."
            )
        if probe.scale is Scale.BINARY and self.values.get("confidence") not in (None, 0, 1):
            raise UserError(f"{self.where}: this condition is binary, so give a confidence of 0 or 1.")

    def applied_to(self, reading: Reading, reply: str) -> Reading:
        if "confidence" in self.values:
            reading = replace(reading, confidence=self.values["confidence"])
        if "answer" not in self.values:
            return reading
        answer = self.values["answer"]
        start = reply.find(answer, reading.trace_end) if answer else -1
        spans = ((start, start + len(answer)),) if start >= 0 else ()
        return replace(reading, answer=answer, gradable=answer is not None, answer_spans=spans)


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
