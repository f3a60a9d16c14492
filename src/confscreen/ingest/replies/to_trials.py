"""A cell's stored replies as trials."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from math import nan
from typing import Any

from confscreen.config.probes import Probe
from confscreen.core.cells import Cell
from confscreen.core.hidden_states import state_bytes
from confscreen.core.items import Item
from confscreen.core.model_roles import Role
from confscreen.core.replies import Content, ItemReplies
from confscreen.core.trials import AS_READ, CLASS, Decider, Trials
from confscreen.errors import UserError
from confscreen.grading.fields import by_field
from confscreen.grading.graders import same_answer
from confscreen.grading.protocol import Grade
from confscreen.ingest.answer_forms import checked, predicted_class
from confscreen.ingest.replies.overrides import Override
from confscreen.ingest.replies.read_by_probe import noted, read_first, with_rating
from confscreen.ingest.to_trials import Answers, assemble, grade_reading, item_columns
from confscreen.reading.reply_labels import ReplyLabels
from confscreen.reading.result import WITHHELD, Reading, Status
from confscreen.reading.token_logprobs import TokenMeasures, measure_reply
from confscreen.signals.combined import STATES, TOKEN_FEATURES
from confscreen.signals.definition import Attempt
from confscreen.signals.registry import definitions


@dataclass(frozen=True)
class Asked:
    """How a cell's replies were asked for, and are to be graded."""

    probe: Probe
    contents: Sequence[Content]
    grading: str
    labels: ReplyLabels | None = None


@dataclass(frozen=True)
class Measurement:
    """What one item's replies show. No gold answer has a part in it."""

    reading: Reading
    tokens: TokenMeasures
    values: Mapping[str, float | None]  # of every signal and token feature, by column
    states: bytes | None
    answer_class: str | None = None

    @property
    def withheld(self) -> str | None:
        """Why no policy passes the answer on, whatever its threshold."""
        if self.reading.status in WITHHELD:
            return self.reading.note
        return None if self.reading.gradable else "the reply has no whole answer"


def measure_item(
    asked: Asked, role: Role, item: Item, replies: ItemReplies, override: Override | None = None
) -> Measurement:
    attempt = _attempt(role, asked, item, replies, override)
    values = {definition.column: definition.compute(attempt) for definition in definitions(asked.contents)}
    if Content.LOGPROBS in asked.contents:
        values |= {column: feature(attempt.tokens) for column, feature in TOKEN_FEATURES.items()}
    first, reading = replies.first, attempt.reading
    own_states = (first.field_states or {}).get(item.part.name) if item.part else None
    states = own_states or first.states if Content.STATES in asked.contents else None
    named = predicted_class(reading, item)
    return Measurement(reading, attempt.tokens, values, state_bytes(states) if states else None, named)


def read_cell(
    cell: Cell,
    asked: Asked,
    items: Sequence[Item],
    replies: Iterable[ItemReplies],
    overrides: Sequence[Override] = (),
) -> Trials:
    """`cell` is given its signals here."""
    defined = definitions(asked.contents)
    own_signals = tuple(d.signal(**vars(d.method(asked.probe))) for d in defined)
    cell = replace(cell, signals=own_signals, form=asked.probe.form_for(items[0].form))
    by_item = {override.item_id: override for override in overrides}
    rows, readings, grades = [], [], []
    parts = [item.parts for item in items]
    for item, own in ((part, own) for several, own in zip(parts, replies, strict=True) for part in several):
        override = by_item.pop(item.id, None)
        measured = measure_item(asked, cell.role, item, own, override)
        as_read = measure_item(asked, cell.role, item, own) if override else measured
        readings.append(measured.reading)
        grades.append(_graded(item, measured.reading, asked.grading, override))
        signals = {
            **measured.values,
            **({STATES: measured.states} if Content.STATES in asked.contents else {}),
        }
        decider = Decider.OVERRIDE if override and "correct" in override.values else Decider.RULES
        decided = {"overridden": bool(override), "decided_by": grades[-1] and str(decider)}
        rows.append(_reply_columns(own, measured.tokens) | signals | decided | {CLASS: as_read.answer_class})
        if overrides:
            rows[-1] |= _as_read(item, as_read, measured.reading, asked.grading)
    for stray in by_item.values():
        raise UserError(f"{stray.where}: the study has no item '{stray.item_id}'. Correct or remove the row.")
    columns = item_columns(list(chain(*parts))) | {name: [row[name] for row in rows] for name in rows[0]}
    stated = next((signal.column for signal in cell.signals if signal.stated), None)
    return assemble(cell, columns, stated, Answers(readings, grades))


def _attempt(
    role: Role, asked: Asked, item: Item, replies: ItemReplies, override: Override | None
) -> Attempt:
    probe, first = asked.probe, replies.first
    reading = read_first(first, probe, item, role, asked.labels)
    if replies.rating:
        reading = with_rating(reading, replies.rating, probe, role, asked.labels)
    if override:
        override.check(replies, probe)
        if "answer" in override.values and reading.status in WITHHELD:
            reading = replace(reading, status=Status.SUCCESS, note=None)
        reading = checked(override.applied_to(reading, first.text), item)
    samples = (read_first(reply, probe, item, role, asked.labels) for reply in replies.samples)
    tokens = measure_reply(first, reading)
    if Content.ENTROPIES not in asked.contents:  # some replies lack them, but none of a policy's would
        tokens = replace(tokens, entropies=(), trace_entropies=())
    if Content.LOGPROBS in asked.contents and first.text and not (first.logprobs or first.withheld):
        tokens = replace(tokens, note="the server sent no log-probabilities with this reply")
    if item.part:  # the other fields' tokens say nothing of this one
        tokens = replace(tokens, mean_logprob=tokens.answer_logprob)
    return Attempt(
        item=replace(item, aliases=()),
        probe=probe,
        replies=replies,
        reading=noted(reading, tokens.note),
        tokens=tokens,
        sampled_answers=tuple(sample.answer if sample.gradable else None for sample in samples),
        same_answer=partial(_agree, item, asked.grading),
    )


def _agree(item: Item, grading: str, first: str, second: str) -> bool:
    if item.part:
        return by_field(first, second, item.part).correct
    if item.form.classes:
        return first == second
    return same_answer(first, second, item.question, mode=grading, options=item.options)


def _graded(item: Item, reading: Reading, grading: str, override: Override | None) -> Grade | None:
    graded = grade_reading(item, reading, grading)
    if not override or "correct" not in override.values:
        return graded
    correct = override.values["correct"]
    return (
        None
        if correct is None
        else Grade(correct, graded.alias if graded and correct else None, settled=True)
    )


def _as_read(item: Item, measured: Measurement, corrected: Reading, grading: str) -> dict[str, float]:
    """What a policy, which has no overrides, makes of the replies. Its answer is graded as it reads it."""
    reading = measured.reading
    graded = None if reading.answer == corrected.answer else grade_reading(item, reading, grading)
    values = {name: None if measured.withheld else value for name, value in measured.values.items()}
    values["correct"] = float(graded.correct) if graded else None
    return {AS_READ + name: nan if value is None else value for name, value in values.items()}


def _reply_columns(replies: ItemReplies, tokens: TokenMeasures) -> dict[str, Any]:
    first, rating = replies.first, replies.rating
    follow_ups = [reply for reply in (rating, *replies.samples) if reply]
    return {
        "reply": first.text,
        "rating_reply": rating.text if rating else None,
        "mean_logprob": tokens.mean_logprob,
        "prompt_tokens": first.prompt_tokens,
        "reply_tokens": first.reply_tokens,
        "trace_tokens": tokens.trace_tokens,
        "followup_tokens": sum((r.prompt_tokens or 0) + (r.reply_tokens or 0) for r in follow_ups),
        "followup_reply_tokens": sum(reply.reply_tokens or 0 for reply in follow_ups),
    }
