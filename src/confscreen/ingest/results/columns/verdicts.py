"""Finding a file's own verdicts, so that its answers are never graded again by mistake.

A verdict is known by what it does: it calls the answers that match the gold ones right, and many of the
others wrong. A group or a flag falls on both alike. Names decide only where they leave no doubt, or where
there are no answers to check against.
"""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from confscreen.config.items_and_imports import DEFAULT_GRADING, Import
from confscreen.core.units import label_key
from confscreen.errors import UserError
from confscreen.grading.graders import check_grading
from confscreen.grading.protocol import Grade
from confscreen.ingest.gold_columns import gold_columns
from confscreen.ingest.results.columns.names import (
    CORRECT_NAMES,
    ITEM_NAMES,
    is_judges,
    may_be_anothers,
    says_correct,
    suggests_verdict,
)
from confscreen.ingest.results.columns.roles import ColumnRoles, assign_roles, filled, present
from confscreen.ingest.results.columns.verdict_labels import RIGHT, WRONG, few_labels, implied_labels
from confscreen.ingest.results.raw_replies import sampled_grades
from confscreen.tables.correctness_and_confidence import read_correctness
from confscreen.tables.table import Table, listed, name_key

LETTERS = (("A", "B", "C"), ("C", "I"))  # of SimpleQA's judge, and of Inspect
FEWEST_ROWS = 5  # of matching answers, and of others, for a check to say anything


class _Fit(Enum):
    CLOSE = auto()
    LOOSE = auto()
    NONE = auto()
    UNCHECKED = auto()


@dataclass(frozen=True)
class _Candidate:
    column: str
    readable: bool  # every cell says right, wrong, not attempted or nothing
    claimed: bool  # its name or its words say that it is a verdict
    fit: _Fit
    labels: tuple[str, ...]  # the one that matching answers have comes first

    @property
    def letters(self) -> tuple[str, ...]:
        """Two letters in a known order. A third may mean partly right or not attempted, so is asked about."""
        return next((known[:2] for known in LETTERS if tuple(map(str.upper, self.labels)) == known[:2]), ())

    @property
    def mostly_readable(self) -> bool:
        return {RIGHT, WRONG} <= set(self.labels)

    @property
    def plain(self) -> bool:
        if may_be_anothers(self.column):
            return False
        if self.readable and self.fit is _Fit.UNCHECKED:
            return self.claimed
        if self.readable and self.labels[0] == RIGHT:
            return self.fit is _Fit.CLOSE or (suggests_verdict(self.column) and self.fit is _Fit.LOOSE)
        return bool(self.letters) and self.fit is _Fit.CLOSE

    @property
    def suspect(self) -> bool:
        if self.fit is _Fit.NONE:
            return self.claimed and self.mostly_readable
        return self.fit is not _Fit.UNCHECKED or self.claimed or (self.readable and len(self.labels) > 1)


def find_roles(table: Table, options: Import) -> ColumnRoles:
    if options.grading:
        return assign_roles(table, options, None)
    if options.correct:
        given = table.named(options.correct, "--correct")
        return replace(assign_roles(table, options, given), verdicts=_usual_letters(table, given))
    named = _named_correct(table, options)
    correct, letters = (named, ()) if named else _by_values(assign_roles(table, options, None), options)
    roles = replace(assign_roles(table, options, correct), verdicts=letters)
    if correct and roles.answer and not gold_columns(table, roles.gold):
        _check_not_gold(table, correct, roles.answer)
    return roles


def as_asked(roles: ColumnRoles, options: Import) -> ColumnRoles:
    """With what --grading and --verdicts say, which holds for tables and logs alike."""
    if options.grading:
        check_grading(options.grading)
        if options.correct or options.verdicts:
            raise UserError(
                "--grading sets the file's verdicts aside. Give it without --correct or --verdicts."
            )
        return replace(roles, correct=None)
    if options.verdicts is None:
        return roles
    labels = tuple(label.strip() for label in options.verdicts.split(","))
    if len(labels) not in (2, 3) or len(set(filter(None, map(str.casefold, labels)))) < len(labels):
        raise UserError(
            f"--verdicts {options.verdicts} should list the labels for right, wrong and, if there is one, "
            "not attempted, as in A,B,C."
        )
    if not roles.correct:
        raise UserError(f"{roles.table.name}: name the column that --verdicts speaks of with --correct.")
    return replace(roles, verdicts=labels)


def _usual_letters(table: Table, column: str) -> tuple[str, ...]:
    found = {text.upper() for text in table.texts(column) if text} if suggests_verdict(column) else set()
    return next((known for known in LETTERS if len(found) > 1 and found <= set(known)), ())


def _named_correct(table: Table, options: Import) -> str | None:
    named = (options.gold, *options.confidence, *options.uncertainty, *options.by)
    taken = table.matches(*filter(None, named))
    exact = [column for column in present(table, CORRECT_NAMES[0]) if column not in taken]
    for columns in (exact, [c for c in table.columns if says_correct(c) and c not in taken]):
        readable = [column for column in columns if _is_readable(table, column, options)]
        if readable:
            return _only_one(table, readable, options)
        if columns is exact and (unreadable := filled(table, exact)):
            return unreadable[0]  # reading it names the row at fault
    return None


def _by_values(roles: ColumnRoles, options: Import) -> tuple[str | None, tuple[str, ...]]:
    table = roles.table
    ids = table.matches(*ITEM_NAMES)
    unused = [column for column in roles.unused() if column not in ids]
    labelled = {c: labels for c in unused if (labels := few_labels(table, c, options))}
    implied = {c: labels for c in unused if (labels := implied_labels(table, c, options))}
    # `label` is taken for the gold answer where there is no other, unless the answers are nothing like it.
    supposed = [] if options.gold else [c for c in gold_columns(table, roles.gold) if name_key(c) == "label"]
    grades = sampled_grades(roles, options) if labelled or implied or supposed else {}
    if supposed and sum(grade.correct for grade in grades.values()) < len(grades) / 10:
        grades = {}
        labelled |= {c: labels for c in supposed if (labels := few_labels(table, c, options))}
    candidates = [_examine(roles, column, labels, grades, options) for column, labels in labelled.items()]
    if plain := [candidate for candidate in candidates if candidate.plain]:
        # A `score` or a `result` may be of anything, so it gives way unless the answers bear it out.
        vague = present(table, CORRECT_NAMES[2])
        plain = [c for c in plain if c.fit is _Fit.CLOSE or c.column not in vague] or plain
        if len(plain) > 1 and any(candidate.letters for candidate in plain):
            raise _several(table, [candidate.column for candidate in plain])
        return _only_one(table, [candidate.column for candidate in plain], options), plain[0].letters
    if suspects := [candidate for candidate in candidates if candidate.suspect]:
        raise _doubt(roles, sorted(suspects, key=lambda candidate: not candidate.claimed))
    usual = [column for column in present(table, CORRECT_NAMES[1]) if column in unused]
    if unreadable := filled(table, usual):
        return unreadable[0], ()  # reading it names the row at fault
    close = [c for c in implied if _examine(roles, c, implied[c], grades, options).fit is _Fit.CLOSE]
    if unclear := close or [c for c in unused if is_judges(c) and len(set(table.texts(c)) - {None}) > 1]:
        raise _may_say(roles, unclear, "add a column `correct` that holds true or false in every row")
    return None, ()


def _examine(
    roles: ColumnRoles, column: str, labels: list[str | None], grades: dict[int, Grade], options: Import
) -> _Candidate:
    table = roles.table
    two_choice = any(len(set(table.texts(gold)) - {None}) == 2 for gold in gold_columns(table, roles.gold))
    readable = _is_readable(table, column, options)
    words = {label_key(text) for text in set(table.texts(column)) if text}
    spelt = bool(words & {"correct", "right"}) and bool(words & {"incorrect", "wrong"})
    claimed = spelt or suggests_verdict(column)
    checked = [(label, grade) for row, grade in grades.items() if (label := labels[row])]
    matching = Counter(label for label, grade in checked if grade.correct)
    order = [label for label, _ in Counter(filter(None, labels)).most_common()]
    fits = {
        label: _fit(label, checked, expected=readable and label == RIGHT, two_choice=two_choice)
        for label in order
    }
    if (
        readable
        and RIGHT in fits
        and (fits[RIGHT] is not _Fit.NONE or fits.get(WRONG, _Fit.NONE) is _Fit.NONE)
    ):
        first = RIGHT
    else:
        first = max(sorted(order), key=lambda label: matching[label])
    return _Candidate(column, readable, claimed, fits[first], (first, *sorted(set(order) - {first})))


def _fit(right: str, checked: Sequence[tuple[str, Grade]], *, expected: bool, two_choice: bool) -> _Fit:
    """How well a column fits a verdict whose label for right is `right`. An unexpected label must do more."""
    matching = [label != right for label, grade in checked if grade.correct]
    others = [label != right for label, grade in checked if not grade.correct]
    # If nearly all match, the supposed gold answers may be the model's own.
    if len(matching) < FEWEST_ROWS or len(others) < max(FEWEST_ROWS, len(checked) / 10):
        return _Fit.UNCHECKED
    denied, rejected = np.mean(matching), np.mean(others)
    # A judge may accept a synonym, but not another number or option.
    settled = [label == right for label, grade in checked if grade.settled and not grade.correct]
    excused = sum(settled) / max(1, len(settled))
    close = denied <= 0.05 and rejected >= 0.4 and excused <= 0.1
    if two_choice:  # where most answers are yes, a mere copy of them comes near
        close = denied == 0 and rejected == 1
    if close and len(matching) >= 2 * FEWEST_ROWS:
        return _Fit.CLOSE
    if expected:  # a lenient judge rejects few of the others, and a strict metric denies many matches
        related = denied < rejected / 3 or (rejected >= 0.95 and denied <= rejected - 0.1)
    else:
        related = denied < rejected / 3 and rejected >= 0.3
    return _Fit.LOOSE if related else _Fit.NONE


def _is_readable(table: Table, column: str, options: Import) -> bool:
    try:
        return bool((read_correctness(table.values(column), missing=options.missing) >= 0).any())
    except UserError:
        return False  # "correct" may hold the gold answer, and "score" anything


def _only_one(table: Table, columns: list[str], options: Import) -> str:
    readings = (read_correctness(table.values(c), missing=options.missing).tobytes() for c in columns)
    if len(columns) > 1 and len(set(readings)) > 1:
        raise _several(table, columns)
    return columns[0]


def _several(table: Table, columns: list[str]) -> UserError:
    return UserError(
        f"{table.name} has several columns of correctness that differ ({listed(columns)}). "
        "Choose one with --correct."
    )


def _doubt(roles: ColumnRoles, suspects: list[_Candidate]) -> UserError:
    first = suspects[0]
    option = f"--correct {shlex.quote(first.column)}"
    inverted = first.labels[0] == WRONG and first.fit in (_Fit.CLOSE, _Fit.LOOSE)
    if inverted or not (first.readable or first.mostly_readable):
        meanings = ("right", "wrong", "not attempted")[: max(2, len(first.labels))]
        if first.fit is _Fit.UNCHECKED:
            option += f" --verdicts with its labels for {listed(meanings)}"
        else:
            option += (
                f" --verdicts {shlex.quote(','.join(first.labels[:3]))} (the labels for {listed(meanings)})"
            )
    return _may_say(roles, [suspect.column for suspect in suspects], f"give {option}")


def _may_say(roles: ColumnRoles, columns: list[str], remedy: str) -> UserError:
    table = roles.table
    others = f" So may {listed(columns[1:])}." if columns[1:] else ""
    gradable = (roles.reply or roles.answer) and gold_columns(table, roles.gold)
    otherwise = (
        f"give --grading {DEFAULT_GRADING} to grade the answers against the gold ones"
        if gradable
        else "name the column that does with --correct"
    )
    return UserError(
        f"{table.name}: {columns[0]} may say which answers are right.{others} "
        f"If it does, {remedy}. If not, {otherwise}."
    )


def _check_not_gold(table: Table, correct: str, answer: str) -> None:
    if name_key(correct) != "correct":
        return
    labels = {text.casefold() for column in (correct, answer) for text in table.texts(column) if text}
    if labels in ({"yes", "no"}, {"true", "false"}):
        raise UserError(
            f"{table.name}: {answer} and {correct} both hold {' and '.join(sorted(labels, reverse=True))}. "
            f"Give --gold {correct} if that is "
            f"the right answer, or --correct {correct} if it says whether {answer} was right."
        )
