"""Which trials go to a judge, and the trials with its judgements."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from confscreen.core.cells import Judge
from confscreen.core.items import Item
from confscreen.core.trials import Decider, Trials
from confscreen.grading.judge import Judgement, case
from confscreen.reading.reply import joined_notes

SURE = 0.8  # a judgement with less probability than this is doubtful
GRADE_COLUMNS = ("correct", "matched_alias", "decided_by", "doubtful", "note")


def cases_in(trials: Trials, *, accepted_too: bool = False) -> dict[int, Item]:
    """By row. A file's own labels, overrides and grades that the rules settled are never put to a judge."""
    names = ["item_id", "question", "aliases", "answer", "correct", "decided_by", "doubtful", "settled"]
    return {
        row: case(trial["item_id"], trial["question"], trial["aliases"], trial["answer"])
        for row, trial in enumerate(trials.table.select(names).to_pylist())
        if trial["decided_by"] == Decider.RULES
        and not trial["settled"]
        and (accepted_too or trial["doubtful"] or not trial["correct"])
    }


def with_judgements(trials: Trials, judgements: Mapping[int, Judgement | None], judge: Judge) -> Trials:
    """Where the judge gave no judgement, the rules' grade stands."""
    grades = trials.table.select(GRADE_COLUMNS).to_pylist()
    for row, judgement in judgements.items():
        grades[row] |= _ruled(grades[row], judgement)
    columns = {name: trials.table[name] for name in trials.table.column_names}
    columns |= {name: [grade[name] for grade in grades] for name in GRADE_COLUMNS}
    return Trials.from_columns(replace(trials.cell, judge=judge), columns)


def _ruled(grade: dict[str, Any], judgement: Judgement | None) -> dict[str, Any]:
    if judgement is None:
        return {"doubtful": True, "note": joined_notes(grade["note"], "the judge said neither Yes nor No")}
    overturned = judgement.correct != grade["correct"]
    # A judge that shows no probability leaves a doubt wherever it and the rules differ.
    doubtful = overturned if judgement.probability is None else judgement.probability < SURE
    remark = "the judge overturned the rules" if overturned else "the judge was unsure" if doubtful else None
    return {
        "correct": judgement.correct,
        "matched_alias": grade["matched_alias"] if judgement.correct else None,
        "decided_by": str(Decider.JUDGE),
        "doubtful": doubtful,
        "note": joined_notes(grade["note"], remark),
    }
