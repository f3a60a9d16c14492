"""Which answers are right: by a column of the file's, or by grading one column against another."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from confscreen.config.items_and_imports import NONE
from confscreen.core.units import label_key
from confscreen.ingest.gold_columns import ALIAS_NAMES
from confscreen.ingest.results.columns import names
from confscreen.ingest.results.columns.draft import Draft
from confscreen.ingest.results.columns.possible import (
    FEWEST_ROWS,
    as_graded,
    as_verdict,
    counterparts,
    verdict_readings,
)
from confscreen.ingest.results.values.raw_replies import Grades, sampled_grades
from confscreen.ingest.results.values.verdicts import read_marks, read_right
from confscreen.tables.table import listed, name_key, name_words

MOST_LABELS = 5
MOST_RIGHT = 0.1  # of the rows that are marked as abstentions; with more, the model did answer
DENIAL = re.compile(r"\b(?:incorrect|not correct|wrong|correct\W+(?:no|false|0))\b", re.IGNORECASE)


def with_verdict(draft: Draft) -> Draft:
    """The file's own comes first. Answers are graded only where no column may be one."""
    if draft.roles.unlabelled == "all":
        said = draft.roles.answer or _own_answer(draft)
        return replace(draft, roles=draft.roles.but(correct=None, wrong=None, gold=(), answer=said))
    is_open = "correct" not in draft.fixed
    draft = _with_plain_verdict(draft) if is_open else draft
    grading = _with_either(draft)
    graded, is_guessed = as_graded(grading), grading.roles != draft.roles
    if draft.roles.verdict or (graded and not (is_open or is_guessed)):
        return grading
    grades, claimed = sampled_grades(draft.table, grading.roles), _claimed(draft) if is_open else []
    if claimed and all(
        _follows(read_marks(draft.table, c), grades, claimed=True) is not False for c in claimed
    ):
        return _with_either(draft.with_one("correct", claimed))
    if not graded:
        drafts = (grading, draft, *([] if draft.roles.answer or draft.roles.reply else [draft.but(gold=())]))
        doubt = f"no column plainly says which answers are right, among {listed(draft.table.columns)}"
        raise draft.doubt(doubt, *(reading for own in drafts for reading in verdict_readings(own)))
    # An `answer` that nearly always matches may be the model's own, and one that never does, no answer.
    is_odd = is_guessed and grades and not 0.1 <= np.mean(list(map(bool, grades.values()))) <= 0.98
    if is_odd and (others := [reading for reading in verdict_readings(draft) if reading not in graded]):
        raise draft.doubt(f"{listed(grading.roles.gold)} may not be the gold answer", *others, *graded)
    if suspects := [c for c in grading.free() if is_open and (c in claimed or _may_judge(draft, c, grades))]:
        readings = [reading for column in suspects for reading in as_verdict(draft, column)]
        remedy = "" if readings else ". If so, add a column `correct` that holds true or false"
        raise draft.doubt(f"{listed(suspects)} may say which answers are right{remedy}", *readings, *graded)
    return grading


def _with_plain_verdict(draft: Draft) -> Draft:
    exact, wrong = (draft.called(own, judged=True) for own in (names.CORRECT_NAMES[0], names.WRONG_NAMES))
    for columns in (exact, list(filter(names.says_correct, draft.free())), wrong):
        if readable := [column for column in columns if not draft.fault(column)]:
            if readable == draft.table.matches("correct") and (pair := _as_one_of_a_pair(draft, readable[0])):
                raise draft.doubt(f"{readable[0]} may be an answer", {"correct": readable[0]}, pair)
            return draft.with_one("wrong" if columns is wrong else "correct", readable)
    if exact and (fault := draft.fault(exact[0])):
        fault.readings += tuple(verdict_readings(_with_either(draft)))
        raise fault
    return draft


def _as_one_of_a_pair(draft: Draft, column: str) -> dict[str, Any] | None:
    """A lone answer, or a lone gold answer, may be to be compared with a column of the same labels."""

    def alike(other: str) -> bool:
        return set(map(label_key, draft.distinct(other))) == set(map(label_key, draft.distinct(column)))

    free = [c for c in draft.free() if c != column]
    said = [
        *filter(None, [draft.roles.answer]),
        *(c for c in free if name_key(c) == "answer" or names.has_word(c, "predict")),
    ]
    gold = [*draft.roles.gold, *(c for c in free if names.has_word(c, "label gold truth human")), *said[1:]]
    if not (said or gold or draft.roles.reply) and column in draft.called(names.CORRECT_NAMES[-1]):
        gold = [c for c in draft.varied() if c != column and alike(c)]
    if said and not gold and alike(said[0]):
        return {"answer": said[0], "gold": (column,)}
    is_answer = gold and not said and not names.says_correct(column) and alike(gold[0])
    return {"answer": column, "gold": (gold[0],)} if is_answer else None


def _claimed(draft: Draft) -> list[str]:
    """Columns that are verdicts by their name or their words, though not beyond doubt."""

    def is_spelt(column: str) -> bool:
        is_apt = names.has_word(column, "grad label result outcome status eval judg verdict assess")
        words = {text.casefold() for text in draft.distinct(column)} if is_apt else set()
        return bool(words & {"correct", "right"} and words & {"incorrect", "not correct", "wrong"})

    own = [column for column in draft.free() if not names.OTHERS & set(name_words(column))]
    usual, vague = (draft.called(tier, judged=True) for tier in names.CORRECT_NAMES[1:])
    for columns in ([c for c in own if c in usual or names.is_judges(c) or is_spelt(c)], vague):
        if found := [c for c in columns if not (draft.fault(c) or _as_one_of_a_pair(draft, c))]:
            return found
    return []


def _with_either(draft: Draft) -> Draft:
    """A column such as `answer` is the gold one where something else holds what the model said."""
    roles, either = draft.roles, _either(draft)
    if not (roles.answer or roles.probabilities or (roles.reply and not roles.verdict)):
        said = next((c for c in either if name_key(c) != "label"), None)
        either = [column for column in either if column != said or "answer" in draft.fixed]
        draft = draft.but(answer=_own_answer(draft) if roles.verdict else said)
    return draft if _has_gold(draft) else draft.with_one("gold", either)


def _either(draft: Draft) -> list[str]:
    return draft.called(names.EITHER_NAMES, fits=lambda column: "." not in column)


def _own_answer(draft: Draft) -> str | None:
    """Where nothing is graded. People label it and a policy may go by it, so it must not be the gold one."""
    said = next((c for c in _either(draft) if name_key(c) != "label"), None)
    if not said or "answer" in draft.fixed or draft.roles.reply:
        return None
    return (
        said if _has_gold(draft) or counterparts(draft, said) <= set(draft.table.matches("label")) else None
    )


def _has_gold(draft: Draft) -> bool:
    return bool(set(draft.roles.gold) - set(draft.table.matches(*ALIAS_NAMES)))


def _may_judge(draft: Draft, column: str, grades: Grades) -> bool:
    """Whether a column follows the rules' grades, without merely repeating them."""
    texts = draft.table.texts(column)
    if len(labels := set(texts)) == 1:
        return False
    if len(labels) <= MOST_LABELS:
        splits = [np.array(texts, dtype=object) == label for label in labels]
    elif names.is_score(column):
        scores = draft.numbers(column)
        splits = [scores > (np.fmin.reduce(scores) + np.fmax.reduce(scores)) / 2]
    else:
        splits = [np.array([row in grades and bool(DENIAL.search(t or "")) for row, t in enumerate(texts)])]
    splits += [~split for split in splits]
    if any(grades and all(split[row] == grade for row, grade in grades.items()) for split in splits):
        return False
    fits = [_follows(split, grades, claimed=False) for split in splits]
    return any(fits) or names.is_judges(column) or (None in fits and not draft.fault(column))


def _follows(said_right: np.ndarray, grades: Grades, *, claimed: bool) -> bool | None:
    """A verdict calls the answers that match right, and many others wrong. None if there is no telling."""
    matching, others = (said_right[[row for row in grades if grades[row] is own]] for own in (True, False))
    if min(len(matching), len(others)) < FEWEST_ROWS:
        return None
    denied, rejected = 1 - float(matching.mean()), 1 - float(others.mean())
    is_strict = claimed and rejected >= 0.95 and denied <= rejected - 0.1  # as a metric may be
    return is_strict or (denied < rejected / 3 and (claimed or rejected >= 0.1))


def ask_about_abstentions(draft: Draft) -> None:
    table, roles = draft.table, draft.roles
    if roles.abstained and "abstained" not in draft.fixed:
        right = read_right(table, roles).numbers == 1 if roles.verdict else None
        grades = sampled_grades(table, roles) if right is None else dict(enumerate(right))
        rows = np.flatnonzero(read_marks(table, *roles.abstained)).tolist()
        if sum(marked := [bool(grades[row]) for row in rows if row in grades]) > MOST_RIGHT * len(marked):
            doubt = f"{listed(roles.abstained)} marks answers that are right, which were given and held back"
            raise draft.doubt(doubt, {"abstained": (NONE,)}, {"abstained": roles.abstained})
