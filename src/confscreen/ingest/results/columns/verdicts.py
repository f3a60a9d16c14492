"""Which answers are right: by a column of the file's, or by grading one column against another."""

import re

import numpy as np

from confscreen.config.items_and_imports import NONE
from confscreen.core.units import label_key
from confscreen.errors import UnclearError
from confscreen.ingest.gold_columns import ALIAS_NAMES
from confscreen.ingest.results.columns import names
from confscreen.ingest.results.columns.draft import Draft
from confscreen.ingest.results.columns.possible import as_graded, as_verdict, verdict_fault, verdict_readings
from confscreen.ingest.results.values.raw_replies import Grades, sampled_grades
from confscreen.ingest.results.values.verdicts import read_marks, read_right
from confscreen.tables.cell_numbers import Place, read_entries
from confscreen.tables.table import listed, name_words

FEWEST_ROWS = 5  # of matching answers, and of others, for a comparison to say anything
MOST_LABELS = 5
MOST_RIGHT = 0.1  # of the rows that are marked as abstentions; with more, the model did answer
DENIAL = re.compile(r"\b(?:incorrect|not correct|wrong|correct\W+(?:no|false|0))\b", re.IGNORECASE)


def with_verdict(draft: Draft) -> Draft:
    """The file's own comes first. Answers are graded only where no column may be one."""
    table, is_open = draft.table, "correct" not in draft.fixed
    if is_open and (plain := _plain_verdict(draft)):
        draft = plain
    if draft.roles.correct or draft.roles.wrong:
        return _with_either(draft)
    grading = _with_either(draft)
    graded, grades = (
        as_graded(grading),
        sampled_grades(table, grading.roles) if is_open or grading.roles != draft.roles else {},
    )
    claimed = _claimed(draft) if is_open else []
    if claimed and all(_follows(read_marks(table, c), grades, expected=True) is not False for c in claimed):
        return _with_either(draft.with_one("correct", claimed))
    if not graded:
        doubt = f"{table.name} does not plainly say which answers are right, among {listed(table.columns)}."
        raise UnclearError(doubt, *verdict_readings(grading), *verdict_readings(draft))
    # An `answer` that nearly always matches may be the model's own, and one that never does, no answer.
    odd = (
        grading.roles != draft.roles
        and grades
        and not 0.1 <= np.mean(list(map(bool, grades.values()))) <= 0.98
    )
    if odd and (others := [reading for reading in verdict_readings(draft) if reading not in graded]):
        doubt = f"{table.name}: {listed(grading.roles.gold)} may not be the gold answer."
        raise UnclearError(doubt, *others, *graded)
    if suspects := [c for c in grading.free() if is_open and (c in claimed or _may_judge(draft, c, grades))]:
        doubt = f"{table.name}: {listed(suspects)} may say which answers are right. If no reading below uses it, add a column `correct` of true and false."
        raise UnclearError(doubt, *(reading for c in suspects for reading in as_verdict(draft, c)), *graded)
    return grading


def _plain_verdict(draft: Draft) -> Draft | None:
    table = draft.table
    exact = draft.called(names.CORRECT_NAMES[0], judged=True)
    for role, columns in (
        ("correct", exact),
        ("correct", list(filter(names.says_correct, draft.free()))),
        ("wrong", draft.called(names.WRONG_NAMES, judged=True)),
    ):
        if readable := [column for column in columns if not verdict_fault(draft, column)]:
            if table.matches("correct") == readable and _may_be_gold(draft, readable[0]):
                doubt = f"{table.name}: {readable[0]} may be the gold answer, or say whether {draft.roles.answer} was right."
                raise UnclearError(
                    doubt, {"correct": readable[0]}, {"answer": draft.roles.answer, "gold": tuple(readable)}
                )
            return draft.with_one(role, readable)
    if exact and (fault := verdict_fault(draft, exact[0])):
        raise UnclearError(str(fault), *fault.readings, *verdict_readings(_with_either(draft)))
    return None


def _may_be_gold(draft: Draft, column: str) -> bool:
    answer = draft.roles.answer
    if not answer or draft.roles.gold or "gold" in draft.fixed:
        return False
    no_other = set(draft.called(names.EITHER_NAMES)) <= {column}
    return no_other and set(map(label_key, draft.distinct(answer))) == set(
        map(label_key, draft.distinct(column))
    )


def _claimed(draft: Draft) -> list[str]:
    """Columns that are verdicts by their name or their words, though not beyond doubt."""

    def is_spelt(column: str) -> bool:
        words = (
            set(map(label_key, draft.distinct(column)))
            if isinstance(draft.table.first(column), str)
            else set()
        )
        return bool(words & {"correct", "right"} and words & {"incorrect", "not correct", "wrong"})

    own = [c for c in draft.free() if not names.OTHERS & set(name_words(c))]
    usual = [
        *draft.called(names.CORRECT_NAMES[1], judged=True),
        *filter(names.is_judges, own),
        *filter(is_spelt, own),
    ]
    for columns in (dict.fromkeys(usual), draft.called(names.CORRECT_NAMES[2], judged=True)):
        if found := [c for c in columns if not (verdict_fault(draft, c) or _may_be_gold(draft, c))]:
            return found
    return []


def _with_either(draft: Draft) -> Draft:
    """A column such as `answer` is the gold one where something else holds what the model said."""
    roles = draft.roles
    either = draft.called(names.EITHER_NAMES, fits=lambda column: "." not in column)
    to_read = roles.reply and not (roles.correct or roles.wrong)
    if not (roles.answer or to_read or roles.probabilities):
        said = [column for column in either if column not in draft.table.matches("label")]
        draft = draft.but(answer=next(iter(said), None))
        either = [column for column in either if column != draft.roles.answer]
    has_gold = "gold" in draft.fixed or set(roles.gold) - set(draft.table.matches(*ALIAS_NAMES))
    return draft if has_gold else draft.with_one("gold", either)


def _may_judge(draft: Draft, column: str, grades: Grades) -> bool:
    """Whether a column follows the rules' grades, without merely repeating them."""
    texts = draft.table.texts(column)
    labels = set(texts)
    if len(labels) < 2:
        return False
    if len(labels) <= MOST_LABELS:
        splits = [np.array([text == label for text in texts]) for label in labels]
    elif names.is_score(column):
        scores = read_entries(texts, {}, Place(column)).numbers
        splits = [scores > (np.fmin.reduce(scores) + np.fmax.reduce(scores)) / 2]
    else:
        splits = [
            np.array([row in grades and not DENIAL.search(text or "") for row, text in enumerate(texts)])
        ]
    splits += [~split for split in splits]
    if any(grades and all(split[row] == grade for row, grade in grades.items()) for split in splits):
        return False
    fits = [_follows(split, grades, expected=False) for split in splits]
    return any(fits) or names.is_judges(column) or (None in fits and not verdict_fault(draft, column))


def _follows(said_right: np.ndarray, grades: Grades, *, expected: bool) -> bool | None:
    """A verdict calls the answers that match right, and many others wrong. None if there is no telling."""
    matching, others = (
        [not said_right[row] for row in grades if grades[row] is right] for right in (True, False)
    )
    if len(matching) < FEWEST_ROWS or len(others) < FEWEST_ROWS:
        return None
    denied, rejected = float(np.mean(matching)), float(np.mean(others))
    if expected:  # a lenient judge rejects few of the others, and a strict metric denies many matches
        return denied < rejected / 3 or (rejected >= 0.95 and denied <= rejected - 0.1)
    return denied < rejected / 3 and rejected >= 0.2


def with_abstentions(draft: Draft) -> Draft:
    table, roles = draft.table, draft.roles
    flags = draft.called(
        (*names.NOT_ATTEMPTED_NAMES, *names.DECLINED_NAMES),
        fits=lambda c: "." not in c and bool(read_marks(table, c).any()),
    )
    if flags and "abstained" not in draft.fixed:
        has_own = roles.correct or roles.wrong
        grades = (
            dict(enumerate(read_right(table, roles).numbers == 1))
            if has_own
            else sampled_grades(table, roles)
        )
        for flag in flags:
            marked = [
                bool(grades[row]) for row in np.flatnonzero(read_marks(table, flag)).tolist() if row in grades
            ]
            if sum(marked) > MOST_RIGHT * len(marked):
                doubt = f"{table.name}: {flag} marks answers that are right, so they may have been given and held back."
                raise UnclearError(doubt, {"abstained": (NONE,)}, {"abstained": tuple(flags)})
    return draft.but(abstained=tuple(flags))
