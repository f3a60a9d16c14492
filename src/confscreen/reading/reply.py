"""Reads an answer and a confidence from a model's reply."""

from dataclasses import dataclass
from enum import StrEnum

from confscreen.errors import UserError
from confscreen.reading.answers import find_marks, marked_answer, unmarked_answer
from confscreen.reading.bare import find_bare
from confscreen.reading.layout import Layout, Span, lay_out
from confscreen.reading.statements import Statement, find_statements
from confscreen.reading.values import Value
from confscreen.study.scales import Scale


class Status(StrEnum):
    SUCCESS = "success"
    NO_ANSWER = "no_answer"
    NO_CONFIDENCE = "no_confidence"
    TRUNCATED = "truncated"
    LOOP = "loop"


@dataclass(frozen=True)
class Reading:
    answer: str | None
    confidence: float | None  # from 0 to 1
    status: Status
    note: str | None = None  # why a reading is missing or doubtful
    cut_off: bool = False
    trace_end: int = 0  # offset of the first character after the reasoning trace
    answer_spans: tuple[Span, ...] = ()  # offsets of the answer's own text in the reply


def parse_reply(
    text: str, scale: Scale | str = "percent", *, truncated: bool = False, question: str | None = None
) -> Reading:
    """Reads a reply to a prompt that asked for an answer and a confidence on `scale`.

    `truncated` says that generation hit the token limit. `question` helps to tell an answer such as
    "71%" from a confidence. A confidence that is in doubt is None, and `note` says why.
    """
    scale = _scale(scale)
    layout = lay_out(_text(text), truncated)
    body = layout.body
    statements = find_statements(body, scale)
    marks = find_marks(body)
    mark = marks[-1] if marks else None
    if not statements:
        start, paired = (mark.end, mark.paired) if mark else (0, False)
        statements = find_bare(body, scale, start, mark is not None, paired, question or "")
    value = _confidence(statements, layout, truncated)
    spans = marked_answer(body, mark, statements) if mark else []
    spans = spans or unmarked_answer(body, statements, not (truncated or layout.loops))
    answer = " ".join(text[start:end] for start, end in spans) or None
    if scale is Scale.NONE:
        value = Value(None)
    complete = answer is not None and (value.confidence is not None or scale is Scale.NONE)
    status = Status.SUCCESS if complete else _failure(layout, truncated, answer is not None)
    cut_off = truncated or layout.trace_open
    return Reading(answer, value.confidence, status, value.note, cut_off, layout.trace_end, tuple(spans))


def parse_rating(text: str, scale: Scale | str, *, truncated: bool = False) -> Reading:
    """Reads a reply to a second turn that asked for the confidence alone."""
    scale = _scale(scale)
    layout = lay_out(_text(text), truncated)
    statements = find_statements("Confidence: " + layout.body.strip(), scale)
    value = _confidence(statements, layout, False)
    status = Status.SUCCESS if value.confidence is not None else _failure(layout, truncated, True)
    return Reading(
        None, value.confidence, status, value.note, truncated or layout.trace_open, layout.trace_end
    )


def _confidence(statements: list[Statement], layout: Layout, truncated: bool) -> Value:
    if not statements:
        return Value(None, "no confidence is stated")
    return max(reversed(statements), key=lambda s: (s.value.confidence is not None, s.form)).value


def _failure(layout: Layout, truncated: bool, answered: bool) -> Status:
    if layout.loops:
        return Status.LOOP
    if truncated or layout.trace_open:
        return Status.TRUNCATED
    return Status.NO_CONFIDENCE if answered else Status.NO_ANSWER


def _scale(scale: Scale | str) -> Scale:
    try:
        return Scale(str(scale).strip().lower())
    except ValueError:
        raise UserError(f"Unknown scale {scale!r}. Use one of: {', '.join(Scale)}.") from None


def _text(text: str) -> str:
    if not isinstance(text, str):
        raise UserError(f"A reply must be text, not {type(text).__name__}. Pass '' for an empty reply.")
    return text
