"""Reads an answer and a confidence from a model's reply."""

import re
from dataclasses import dataclass, replace

from confscreen.core.scales import Scale
from confscreen.errors import UserError
from confscreen.reading.answer.finder import Finder, answer_text, trimmed
from confscreen.reading.answer.marks import find_marks
from confscreen.reading.confidence.about_other_things import of_steps, relevant, without_boxed_results
from confscreen.reading.confidence.labelled import Form, Statement, find_statements, merged
from confscreen.reading.confidence.notation import Value
from confscreen.reading.confidence.unlabelled import find_rating, find_repeat, find_unlabelled
from confscreen.reading.cut_off import breaks_off, unless_unfinished
from confscreen.reading.reply_labels import ReplyLabels, find_labels
from confscreen.reading.result import Reading, Status
from confscreen.reading.revised_answers import choose_round
from confscreen.reading.several_guesses import ROUNDING, Shortlist, find_shortlist
from confscreen.reading.trace_and_markup import Layout, Span, lay_out


@dataclass(frozen=True)
class _Found:
    spans: list[Span]  # in the layout's body
    value: Value
    unfinished: bool = False
    announced: bool = False  # by a mark


def parse_reply(
    text: str,
    scale: Scale | str = "percent",
    *,
    truncated: bool = False,
    question: str | None = None,
    labels: ReplyLabels | None = None,
) -> Reading:
    """Reads a reply to a prompt that asked for an answer and a confidence on `scale`.

    `truncated` says that generation hit the token limit. `question` helps to tell an answer such as
    "71%" from a confidence. `labels` adds to the words that are known to label the two. A confidence that
    is in doubt is None, and `note` says why.
    """
    scale, question = _scale(scale), (question or "").strip()
    layout = lay_out(_text(text), truncated, question)
    if shortlist := find_shortlist(layout, scale, question):
        found = _among(shortlist, layout, scale, question, labels)
    else:
        found = _single(layout, scale, question, labels)
    spans = [(start + layout.trace_end, end + layout.trace_end) for start, end in found.spans]
    answer = answer_text(text, spans)
    value = Value(None) if scale is Scale.NONE else found.value
    notes = [value.note]
    gradable = bool(spans) and not found.unfinished
    if not gradable:
        notes.insert(0, "the answer is unfinished" if spans else "no answer is given")
    complete = gradable and (value.confidence is not None or scale is Scale.NONE)
    status, note = _outcome(layout, complete, bool(spans), notes)
    return Reading(
        answer, value.confidence, status, note, layout.cut_off, layout.trace_end, tuple(spans), gradable
    )


def parse_rating(
    text: str, scale: Scale | str, *, truncated: bool = False, labels: ReplyLabels | None = None
) -> Reading:
    """Reads a reply to a second turn that asked for the confidence alone, so a bare "85" or "BET" will do."""
    scale = _scale(scale)
    if scale is Scale.NONE:
        raise UserError("A rating needs a scale. Use percent, probability, categorical or binary.")
    layout = lay_out(_text(text), truncated)
    statements = find_statements(layout.body, scale, find_labels(layout.body, labels))
    if _only_vague(statements):
        statements = merged([*statements, *find_rating(layout.body, scale)])
    value = choose_round(layout.body, unless_unfinished(statements, layout), []).value
    status, note = _outcome(layout, value.confidence is not None, True, [value.note])
    return Reading(None, value.confidence, status, note, layout.cut_off, layout.trace_end)


def _single(layout: Layout, scale: Scale, question: str, labels: ReplyLabels | None) -> _Found:
    """The answer and confidence of a reply that rates no list of answers."""
    listed = find_labels(layout.body, labels)
    statements = without_boxed_results(
        layout.body, find_statements(layout.body, scale, listed), listed, question
    )
    marks = find_marks(layout.body, listed, statements)
    if steps := set(of_steps(layout.body, statements, marks)):
        layout = layout.without(sorted((step.start, step.end) for step in steps))
        statements = [statement for statement in statements if statement not in steps]
    body = layout.body
    statements = relevant(body, statements, marks)
    if _only_vague(statements):
        statements = merged([*statements, *find_unlabelled(body, scale, marks, question)])
    elif not marks:
        statements = merged([*statements, *find_repeat(body, scale, statements, question)])
    statements = unless_unfinished(statements, layout)
    chosen = choose_round(body, statements, marks)
    spans = Finder(body, layout.shielded(), statements, question).answer(
        chosen.mark, chosen.start, layout.cut_off
    )
    unfinished = bool(spans) and breaks_off(layout, spans[-1], chosen.mark, statements, question)
    return _Found(spans, chosen.value, unfinished, bool(spans and chosen.mark))


def _among(
    shortlist: Shortlist, layout: Layout, scale: Scale, question: str, labels: ReplyLabels | None
) -> _Found:
    """The answer that the reply gives beside its list, or else the likeliest in the list."""
    body = layout.body
    rest = _single(layout.without([shortlist.span]), scale, question, labels)
    stated = rest.value.confidence is not None
    adds_up = shortlist.ranked or abs(shortlist.total - 1) <= ROUNDING
    if stated and rest.announced:
        return rest
    if rest.announced:
        said = body[slice(*rest.spans[0])].lstrip("(")
        named = [
            answer.value
            for answer in shortlist.answers
            if re.match(rf"{re.escape(body[slice(*answer.span)].strip())}(?! ?\w)", said)
        ]
        return replace(rest, value=named[0]) if named and adds_up else rest
    best = shortlist.likeliest()
    contradicted = stated and (best is None or best.value.confidence not in (None, rest.value.confidence))
    if contradicted or (rest.spans and not adds_up and not layout.ends_at_cut):
        # The list's figures are something else, such as the shares of gases in air.
        return _single(layout, scale, question, labels)
    if best is None:
        return _Found([], Value(None, "several options are rated highest"))
    # What a cut list has not yet shared out could have gone to another option.
    open_ended = not shortlist.ranked and 1 - shortlist.total >= (best.value.confidence or 0)
    unfinished = layout.ends_at_cut and (open_ended or best.span[1] == len(body))
    return _Found(trimmed(layout.shielded(), *best.span), rest.value if stated else best.value, unfinished)


def _only_vague(statements: list[Statement]) -> bool:
    return all(s.form is Form.PROSE and s.value.confidence is None for s in statements)


def joined_notes(*notes: str | None) -> str | None:
    return "; ".join(filter(None, notes)) or None


def _outcome(
    layout: Layout, complete: bool, answered: bool, notes: list[str | None]
) -> tuple[Status, str | None]:
    if layout.loops:
        failure, cause = Status.LOOP, "the reply ends in a loop"
    elif layout.trace_open:
        failure, cause = Status.TRUNCATED, "the reasoning trace never ends"
    elif layout.cut_off:
        failure, cause = Status.TRUNCATED, "the reply hit the token limit"
    else:
        failure, cause = Status.NO_CONFIDENCE if answered else Status.NO_ANSWER, None
    return Status.SUCCESS if complete else failure, joined_notes(cause, *notes)


def _scale(scale: Scale | str) -> Scale:
    try:
        return Scale(str(scale).strip().lower())
    except ValueError:
        raise UserError(f"Unknown scale {scale!r}. Use one of: {', '.join(Scale)}.") from None


def _text(text: str) -> str:
    if not isinstance(text, str):
        raise UserError(f"A reply must be text, not {type(text).__name__}. Pass '' for an empty reply.")
    return text
