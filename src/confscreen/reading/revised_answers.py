"""Picks the answer and the confidence that belong together, where a reply gives several."""

import re
from dataclasses import dataclass

from confscreen.reading.answer.marks import Mark
from confscreen.reading.confidence.labelled import Form, Statement
from confscreen.reading.confidence.notation import Value

_REVISES = re.compile(
    r"\b(?:final|overall|revised?|updated?|correction|corrected|actually|wait|second thought|should be)\b",
    re.I,
)


@dataclass(frozen=True)
class Round:
    value: Value
    mark: Mark | None
    start: int = 0  # where to look for an answer that has no mark


def choose_round(body: str, statements: list[Statement], marks: list[Mark]) -> Round:
    """The first answer with its confidence, unless the reply goes on to revise them."""
    stated = [statement for statement in statements if statement.value.confidence is not None]
    if not stated:
        strongest_unread = max(statements, key=lambda s: s.form, default=None)
        reason = strongest_unread.value if strongest_unread else Value(None, "no confidence is stated")
        return Round(reason, marks[-1] if marks else None)
    strongest = max(statement.form for statement in stated)
    stated = [statement for statement in stated if statement.form is strongest]
    if marks and not _leads(body, stated, marks):
        stated = [statement for statement in stated if statement.end > marks[0].start] or stated
    first, last = stated[0], stated[-1]
    agree = all(statement.value.confidence == first.value.confidence for statement in stated)
    if first is not last and _REVISES.search(body, first.end, last.end):
        later = [mark for mark in marks if first.end <= mark.start < last.end]
        if later or not agree:
            value = Value(last.value.confidence, "the reply revises itself, and its last version was read")
            paragraph = body[: last.start].rstrip().rfind("\n\n")
            return Round(value, _mark_for(last, marks), max(stated[-2].end, paragraph))
    mark = _mark_for(first, marks)
    if agree:
        return Round(first.value, mark)
    between = body[first.end : stated[1].start]
    follows_answer = not _opens_reply(body, first)
    marks_again = any(first.end <= m.start < stated[1].start for m in marks)
    writes_again = follows_answer and strongest is Form.FIELD and re.search(r"\n[^\n\w]{0,9}\w", between)
    if writes_again or (marks_again and (follows_answer or len(marks) > 1)):
        note = "the reply gives several answers, and the first was read"
        return Round(Value(first.value.confidence, note), mark)
    return Round(Value(None, "the reply states different confidences"), mark)


def _leads(body: str, stated: list[Statement], marks: list[Mark]) -> bool:
    """Whether the reply gives its confidence first. It does not if another label follows the last answer."""
    first, last = (re.split(r"[:\d]", body[s.start : s.end].lower())[0] for s in (stated[0], stated[-1]))
    return _opens_reply(body, stated[0]) and (first == last or stated[-1].start < marks[-1].start)


def _opens_reply(body: str, statement: Statement) -> bool:
    return not re.search(r"\w", body[: statement.start])


def _mark_for(statement: Statement, marks: list[Mark]) -> Mark | None:
    """The last mark before the statement, or else the first one after it."""
    before = [mark for mark in marks if mark.start < statement.start]
    return before[-1] if before else next(iter(marks), None)
