"""One item's stored replies, read and graded into a trial."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from confscreen.errors import UserError
from confscreen.reading.grading import grade, same_answer
from confscreen.reading.reply import Reading, Status, parse_rating, parse_reply
from confscreen.reading.tokens import measure_tokens
from confscreen.study.items import Item
from confscreen.study.overrides import Override, reply_id
from confscreen.study.probes import Probe
from confscreen.study.roles import Role
from confscreen.study.scales import Scale

Stored = Mapping[str, Any]  # a reply as the collect step exports it


def read_trial(
    item: Item, replies: Stored, probe: Probe, role: Role, grading: str, override: Override | None = None
) -> dict[str, Any]:
    first, rating = replies["first"], replies["rating"]
    reading = _read_first(first, probe, item, role)
    if rating:
        reading = _with_rating(reading, rating, probe, role)
    corrections = _checked(override, first, rating, probe) if override else {}
    reading = _corrected(reading, corrections, first["text"])
    mode = "choice" if item.options else grading
    graded = grade(reading.answer, item.aliases, item.question, mode=mode, options=item.options or None)
    correct = corrections.get("correct", graded.correct if reading.gradable else None)
    tokens = measure_tokens(
        [t.encode("utf-8", "surrogateescape") for t in first["tokens"]], first["logprobs"], reading
    )
    followups = [reply for reply in (rating, *replies["samples"]) if reply]
    return {
        "item_id": item.id,
        "question": item.question,
        "aliases": list(item.aliases),
        "reply": first["text"],
        "rating_reply": rating["text"] if rating else None,
        "answer": reading.answer,
        "status": str(_status(correct, reading, probe) if corrections else reading.status),
        "correct": correct,
        "matched_alias": graded.alias if correct else None,
        "confidence": reading.confidence,
        "answer_logprob": tokens.answer_logprob,
        "weighted_confidence": _weighted(rating, probe),
        "agreement": _agreement(
            reading.answer, [_read_first(s, probe, item, role).answer for s in replies["samples"]], item
        ),
        "mean_logprob": tokens.mean_logprob,
        "cut_off": reading.cut_off,
        "overridden": bool(corrections),
        "note": "; ".join(filter(None, (reading.note, reading.answer and graded.note))) or None,
        "prompt_tokens": first["prompt_tokens"],
        "reply_tokens": first["reply_tokens"],
        "trace_tokens": _trace_tokens(first, reading, tokens.trace_tokens),
        "followup_tokens": sum((r["prompt_tokens"] or 0) + (r["reply_tokens"] or 0) for r in followups),
    }


def _read_first(reply: Stored, probe: Probe, item: Item, role: Role) -> Reading:
    scale = Scale.NONE if probe.rating else probe.scale
    return _parsed(reply, role, partial(parse_reply, scale=scale, question=item.text))


def _parsed(reply: Stored, role: Role, parse: Callable[..., Reading]) -> Reading:
    text, truncated = reply["text"], reply["finish"] == "length"
    reading = parse(text, truncated=truncated)
    if role is Role.REASONING and truncated and not reading.trace_end and not reply["reasoning"]:
        # The template opened the trace and the limit cut it, so the reply holds neither tag.
        return replace(parse(f"<think>{text}", truncated=True), trace_end=len(text))
    return reading


def _with_rating(reading: Reading, rating: Stored, probe: Probe, role: Role) -> Reading:
    rated = _parsed(rating, role, partial(parse_rating, scale=probe.scale))
    said = rating["text"][rated.trace_end :].strip(" \n*\"'").rstrip(".").lower()
    values = {choice.lower(): value for choice, value in probe.choices.items()}
    confidence, note = rated.confidence, rated.note
    if rating["finish"] == "stop" and said in values:
        confidence, note = values[said], None
    elif probe.rating and probe.rating.choices:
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


def _weighted(rating: Stored | None, probe: Probe) -> float | None:
    if not rating or not rating["choice_probabilities"]:
        return None
    values = probe.choices
    return min(1.0, float(sum(values[choice] * p for choice, p in rating["choice_probabilities"].items())))


def _agreement(answer: str | None, others: list[str | None], item: Item) -> float | None:
    """A sample with no answer does not agree."""
    if answer is None or not others:
        return None
    if item.options:
        picked = [o for o in item.options if grade(answer, [o], options=item.options).correct]
        return sum(
            bool(picked) and grade(other, picked, options=item.options).correct for other in others
        ) / len(others)
    return sum(other is not None and same_answer(answer, other, item.question) for other in others) / len(
        others
    )


def _trace_tokens(reply: Stored, reading: Reading, counted: int) -> int | None:
    """None where there is a trace, but no tokens to count it by."""
    countable = reply["tokens"] or not reply["text"]
    if reply["reasoning"]:
        return (
            max(0, reply["reply_tokens"] - len(reply["tokens"]))
            if countable and reply["reply_tokens"]
            else None
        )
    return counted if countable or not reading.trace_end else None


def _checked(override: Override, first: Stored, rating: Stored | None, probe: Probe) -> dict[str, Any]:
    if override.reply_id and override.reply_id.lower() != reply_id(
        first["text"], rating["text"] if rating else None
    ):
        raise UserError(
            f"{override.where} was made for another reply to this item. Check it against audit.csv, "
            "or remove it."
        )
    if probe.scale is Scale.BINARY and override.values.get("confidence") not in (None, 0, 1):
        raise UserError(f"{override.where}: this condition is binary, so give a confidence of 0 or 1.")
    return override.values


def _corrected(reading: Reading, corrections: Mapping[str, Any], text: str) -> Reading:
    if "confidence" in corrections:
        reading = replace(reading, confidence=corrections["confidence"])
    if "answer" in corrections:
        answer = corrections["answer"]
        start = text.find(answer, reading.trace_end) if answer else -1
        reading = replace(
            reading,
            answer=answer,
            gradable=answer is not None,
            answer_spans=((start, start + len(answer)),) if start >= 0 else (),
        )
    return reading


def _status(correct: bool | None, reading: Reading, probe: Probe) -> Status:
    if correct is None:
        return Status.NO_ANSWER
    return (
        Status.NO_CONFIDENCE
        if reading.confidence is None and probe.scale is not Scale.NONE
        else Status.SUCCESS
    )
