"""The one way to trials, whether replies were stored or a file was imported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from confscreen.config.items_and_imports import DEFAULT_GRADING
from confscreen.core.answer_form import ABSENT, UNANSWERABLE
from confscreen.core.cells import Cell
from confscreen.core.items import Item, plain_wording, wording_hash
from confscreen.core.trials import COPIES, FIELD, PASSAGE, Column, Decider, Trials
from confscreen.grading.classes import plain_number, spelt_class
from confscreen.grading.fields import by_field
from confscreen.grading.graders import grade
from confscreen.grading.protocol import Grade
from confscreen.grading.refusals import NEGATIVE, is_refusal
from confscreen.reading.reply import joined_notes
from confscreen.reading.result import WITHHELD, Reading, Status
from confscreen.signals.registry import signal_columns, taken_columns

# By what a trial lacks: nothing, its confidence, or its graded answer.
STATUSES = (Status.SUCCESS, Status.NO_CONFIDENCE, Status.NO_ANSWER)
FILE_NOTES = (None, "the file gives no confidence", "the file gives no correctness")


@dataclass(frozen=True)
class Answers:
    """What was read from a cell's replies."""

    readings: Sequence[Reading]
    grades: Sequence[Grade | None] | None  # None where the file has its own labels
    gave_confidence: bool = True  # false where the confidence comes from a column


def grade_reading(item: Item, reading: Reading, grading: str) -> Grade | None:
    """None where there is no whole answer, or nothing to compare it with. A needless refusal is no answer."""
    if not (reading.gradable and item.aliases):
        return None
    unanswerable, refused = UNANSWERABLE in item.aliases, reading.status is Status.NOT_ATTEMPTED
    if refused:
        right = unanswerable or any(is_refusal(alias, reading.answer or "") for alias in item.aliases)
        return Grade(True, item.aliases[0], settled=True) if right else None
    if unanswerable:
        # A free answer may be a refusal in other words, which a judge can tell.
        is_named = bool(item.form.classes) and reading.status is not Status.NO_CLASS
        doubtful = not is_named and NEGATIVE.search(reading.answer or "")
        return Grade(False, note="it may be a refusal in other words" if doubtful else None, settled=is_named)
    if reading.status is Status.NO_CLASS:
        return Grade(False, settled=True)
    if item.part and (grading == DEFAULT_GRADING or ABSENT in (reading.answer, *item.aliases)):
        return by_field(reading.answer or "", item.aliases[0], item.part)
    if item.form.classes and grading in (DEFAULT_GRADING, "exact"):
        given = plain_number(reading.answer or "")
        spelt = ((alias, spelt_class(alias, item.form.classes)) for alias in item.aliases)
        alias = next((alias for alias, name in spelt if name and plain_number(name) == given), None)
        return Grade(alias is not None, alias, settled=True)
    return grade(reading.answer, item.aliases, item.question, mode=grading, options=item.options or None)


def assemble(
    cell: Cell, given: Mapping[str, Column], confidence: str | None, answers: Answers | None = None
) -> Trials:
    """`given` has the items, the signals, and any labels of a file's own.

    A trial is whole if it has a graded answer, and a value in the column `confidence` if that is named.
    """
    columns = {**given, **(_answer_columns(given, answers) if answers else {})}
    lack = np.where(
        pa.array(columns["correct"], pa.bool_()).is_null().to_numpy(zero_copy_only=False),
        2,
        np.isnan(np.array(columns[confidence], dtype=np.float64)) if confidence else 0,
    )
    decider = Decider.RULES if answers and answers.grades is not None else Decider.FILE
    columns.setdefault("decided_by", pa.array([str(decider), str(decider), None]).take(lack))
    notes = FILE_NOTES if cell.origin else (None,) * len(FILE_NOTES)
    if answers:
        columns |= _explained(lack.tolist(), notes, answers)
    else:
        columns["status"] = pa.array(map(str, STATUSES), pa.string()).take(lack)
        columns["note"] = pa.array(notes, pa.string()).take(lack)
    if "status" in given:  # where a file's own label says why there is no grade, that stands
        own = pa.array(given["status"], pa.string())
        columns["status"] = own.fill_null(pa.array(columns["status"], pa.string()))
        notes = pa.array(columns["note"], pa.string()).to_pylist()
        columns["note"] = [
            None if status else note for status, note in zip(own.to_pylist(), notes, strict=True)
        ]
    absent = {column: pa.nulls(len(lack), pa.float64()) for column in signal_columns()}
    return Trials.from_columns(cell, absent | columns)


def item_columns(items: Sequence[Item]) -> dict[str, Column]:
    """An item's column whose name the trials use already gets `item_` in front."""
    taken = taken_columns()
    columns: dict[str, Column] = {
        "item_id": [item.id for item in items],
        "question": [f"{i.transcript}\nField: {i.part.name}" if i.part else i.transcript for i in items],
        FIELD: [item.part and item.part.name for item in items],
        "aliases": [list(item.aliases) for item in items],
    }
    wordings = [item.wording for item in items]
    columns["wording"] = list(map(wording_hash, wordings))
    first_ids = dict(zip(reversed(wordings), (item.id for item in reversed(items)), strict=True))
    if len(first_ids) < len(items):
        columns["cluster"] = [first_ids[wording] for wording in wordings]
    if any(item.context for item in items):
        columns[PASSAGE] = passage_keys([item.context for item in items])
    if any(item.copies != 1 for item in items):
        columns[COPIES] = [item.copies for item in items]
    for name in dict.fromkeys(name for item in items for name in item.columns):
        free = name
        while free in taken or free in columns:
            free = f"item_{free}"
        columns[free] = pa.array([item.columns.get(name) for item in items], pa.string())
    return columns


def passage_keys(texts: Sequence[str | None]) -> pa.Array:
    keys = {text: wording_hash(plain_wording(text)) for text in set(texts) if text}
    return pa.array([keys.get(text or "") for text in texts], pa.string())


def _answer_columns(given: Mapping[str, Column], answers: Answers) -> dict[str, Any]:
    columns: dict[str, Any] = {
        "answer": [reading.answer for reading in answers.readings],
        "cut_off": [reading.cut_off for reading in answers.readings],
    }
    if answers.grades is not None:
        columns["correct"] = columns["rule_correct"] = [
            graded and graded.correct for graded in answers.grades
        ]
        columns["matched_alias"] = [graded and graded.alias for graded in answers.grades]
        columns["doubtful"] = [graded and bool(graded.note) for graded in answers.grades]
        columns["settled"] = [graded and graded.settled for graded in answers.grades]
    elif "answer" in given:  # the answer that the file's own label is about
        columns["answer"] = pa.array(given["answer"]).fill_null(pa.array(columns["answer"], pa.string()))
    return columns


def _explained(lacks: list[int], defaults: Sequence[str | None], answers: Answers) -> dict[str, Any]:
    """A reading's status and note stand wherever they speak of a value that was taken from it."""
    statuses, notes = [], []
    grades = answers.grades or [None] * len(lacks)
    for lack, reading, graded in zip(lacks, answers.readings, grades, strict=True):
        taken_from_it = answers.gave_confidence if lack == 1 else answers.grades is not None
        explains = taken_from_it and (reading.status not in STATUSES or reading.status is STATUSES[lack])
        stands = reading.status in WITHHELD or (explains and lack)
        statuses.append(str(reading.status if stands else STATUSES[lack]))
        remarks = (reading.note if explains else None, graded.note if graded else None)
        notes.append(joined_notes(*remarks) or defaults[lack])
    return {"status": statuses, "note": notes}
