"""Decisions as the rows of a results file, and those rows as text."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import Any

from confscreen.core.answer_form import ABSENT
from confscreen.core.items import Item, wording_hash
from confscreen.core.json_and_csv import Row, csv_text
from confscreen.core.trials import FIELD
from confscreen.errors import UserError, one_line
from confscreen.ingest.answer_forms import read_bare
from confscreen.ingest.results.columns.policy_decisions import (
    CLUSTER,
    CONTEXT,
    ERROR,
    OWN_COLUMNS,
    POLICY_ID,
    WORDING,
    would_be_misread,
)
from confscreen.ingest.to_trials import grade_reading
from confscreen.policy.decision import Decision
from confscreen.tables.table import as_text

NEGATIVE_NUMBER = re.compile(r"-(0|[1-9]\d*)(\.\d+)?")


class Style(StrEnum):
    TEXT = "text"
    JSON = "json"  # an object on each line
    CSV = "csv"


SUFFIXES = {".csv": Style.CSV, ".jsonl": Style.JSON, ".ndjson": Style.JSON, ".json": Style.JSON}


def style_of(path: Path) -> Style:
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"{path} would be CSV or JSON Lines. Give it a name that ends in .csv or .jsonl.")
    return SUFFIXES[path.suffix.lower()]


def rows_of(item: Item, decision: Decision, policy_id: str, grading: str | None = None) -> list[Row]:
    """Each field has a row, as it has a trial. With `grading`, an answer is compared with any gold one."""
    fields = [
        replace(own, answer=own.answer or (None if own.value is None else ABSENT), reply=decision.reply)
        for own in decision.fields.values()
    ]
    rows = []
    for part, own in zip(item.parts, fields or [decision], strict=True):
        row: Row = {
            "id": part.id,
            "question": item.transcript or None,
            FIELD: part.part and part.part.name,
            "options": list(item.options) or None,
            CONTEXT: item.context or None,
            POLICY_ID: policy_id,
            WORDING: wording_hash(item.wording) if item.question else None,
        }
        if grading and own.answer and own.value is not None:
            graded = grade_reading(part, read_bare(own.answer, item.form), grading)
            row["correct"] = graded and graded.correct
        rows.append(row | vars(own))
    return rows


def unasked_row(name: str, question: str | None, reason: str, policy_id: str) -> Row:
    return {
        "id": name,
        "question": question,
        "abstain": True,
        "reason": reason,
        ERROR: True,
        POLICY_ID: policy_id,
    }


def own_columns(*, fields: bool, options: bool, context: bool, cluster: bool, correct: bool) -> list[str]:
    wanted = {FIELD: fields, "options": options, CONTEXT: context, CLUSTER: cluster, "correct": correct}
    return [name for name in OWN_COLUMNS if wanted.get(name, True)]


def kept_names(columns: Collection[str], *, fields: bool) -> dict[str, str]:
    """What the input's columns are called beside ours."""
    names: dict[str, str] = {}
    for column in columns:
        name = column
        while would_be_misread(name, fields=fields) or (
            name != column and name in {*columns, *names.values()}
        ):
            name = f"input_{name}"
        names[column] = name
    return names


@dataclass(frozen=True)
class Layout:
    style: Style
    columns: Sequence[str]
    numbered: bool = True  # in text, a line begins with its row's id

    @property
    def header(self) -> str:
        return csv_text([], self.columns) if self.style is Style.CSV else ""

    def text(self, rows: Sequence[Row]) -> str:
        if self.style is Style.TEXT:
            return "".join(_sentence(row, row["id"] if self.numbered else row.get(FIELD)) for row in rows)
        if self.style is Style.JSON:
            records = ({name: row.get(name) for name in self.columns} for row in rows)
            return "".join(json.dumps(record) + "\n" for record in records)
        cells = [{name: _cell(name, row.get(name)) for name in self.columns} for row in rows]
        return csv_text(cells, exact=True).removeprefix(self.header)


def _cell(name: str, value: Any) -> Any:
    if isinstance(value, list | dict):
        return as_text(value)
    if name not in OWN_COLUMNS and isinstance(value, str) and NEGATIVE_NUMBER.fullmatch(value):
        return Decimal(value)  # as text, it would be marked as no formula
    return value


def _sentence(row: Mapping[str, Any], name: str | None) -> str:
    chance = ""
    if (p := row.get("p_correct")) is not None:  # rounding must not make it a certainty
        chance = f" (probability of being right: {'over 0.99' if p > 0.99 else format(p, '.2f')})"
    said = f"{row.get('answer')}{chance}"
    if row["abstain"]:
        said = f"Abstain: {row['reason'].rstrip('.')}." + (
            f" The model said: {said}" if row.get("answer") else ""
        )
    return one_line(f"{name}: {said}" if name else said) + "\n"
