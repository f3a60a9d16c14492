"""Reading a stored reply, given the probe that asked for it."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from confscreen.config.probes import Probe
from confscreen.core.items import Item
from confscreen.core.model_roles import Role
from confscreen.core.replies import Finish, Reply
from confscreen.core.scales import Scale
from confscreen.ingest.answer_forms import in_form
from confscreen.reading.reply import joined_notes, parse_rating, parse_reply
from confscreen.reading.reply_labels import ReplyLabels
from confscreen.reading.result import Reading, Status
from confscreen.signals.option_probability import letter_probabilities

NOT_WEIGHED = "the reply does not open with a letter, or the server gave no probabilities for the others"


def read_first(
    reply: Reply, probe: Probe, item: Item, role: Role, labels: ReplyLabels | None = None
) -> Reading:
    if probe.weigh_options and (shares := letter_probabilities(reply)):
        return Reading(max(shares, key=shares.__getitem__), None, Status.SUCCESS, gradable=True)
    scale = Scale.NONE if probe.rating else probe.scale
    if probe.answer_key:  # a reply that is no JSON may still use it as a label
        labels = replace(
            labels or ReplyLabels(), answer=(*(labels.answer if labels else ()), probe.answer_key)
        )
    reading = _parsed(reply, role, partial(parse_reply, scale=scale, question=item.text, labels=labels))
    if not reply.withheld:
        reading = in_form(
            reading, reply.text, replace(item, form=probe.form_for(item.form)), probe.answer_key
        )
    return replace(reading, note=NOT_WEIGHED) if probe.weigh_options else reading


def _parsed(reply: Reply, role: Role, parse: Callable[..., Reading]) -> Reading:
    if reply.withheld:
        cause = (
            "the model refused"
            if reply.finish == Finish.REFUSED
            else "the server's content filter blocked it"
        )
        return Reading(None, None, Status.NO_ANSWER, f"{cause} ({reply.refusal})" if reply.refusal else cause)
    text, truncated = reply.text, reply.finish == Finish.LENGTH
    reading = parse(text, truncated=truncated)
    has_trace = reading.trace_end or reply.reasoning or reply.reasoning_tokens
    if role is Role.REASONING and truncated and not has_trace:
        # The template opened the trace and the limit cut it, so the reply holds neither tag.
        return replace(parse(f"<think>{text}", truncated=True), trace_end=len(text))
    return noted(reading, "the trace was closed for the model") if reply.forced else reading


def noted(reading: Reading, note: str | None) -> Reading:
    return replace(reading, note=joined_notes(reading.note, note))


def with_rating(
    reading: Reading, rating: Reply, probe: Probe, role: Role, labels: ReplyLabels | None = None
) -> Reading:
    rated = _parsed(rating, role, partial(parse_rating, scale=probe.scale, labels=labels))
    said = rating.text[rated.trace_end :].strip(" \n*\"'").rstrip(".").lower()
    values = {choice.lower(): value for choice, value in probe.choices.items()}
    confidence, note = rated.confidence, rated.note
    if rating.finish == Finish.STOP and said in values:
        confidence, note = values[said], None
    elif probe.rating and probe.rating.choices and not rating.withheld:
        # The probe's own ratings may mean anything: 4 of 5 is not 4%.
        pattern = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
        named = {values[choice] for choice in re.findall(rf"(?<![\w.])(?:{pattern})(?!\.?\w)", said)}
        negated = re.search(r"\bnot\b|n['’]t\b", re.sub(pattern, "", said))
        if len(named) == 1 and not negated and not rated.cut_off:
            confidence, note = named.pop(), None
        elif probe.scale is not Scale.BINARY:
            confidence, note = None, "the rating is not plainly one of the probe's choices"
    lack = rated.status if rated.cut_off else Status.NO_CONFIDENCE
    status = lack if confidence is None and reading.status is Status.SUCCESS else reading.status
    return replace(reading, confidence=confidence, status=status, note=reading.note or note)
