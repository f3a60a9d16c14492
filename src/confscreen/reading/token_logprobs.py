"""Log-probabilities of the parts of a reply."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import fsum

from confscreen.core.replies import Reply, is_placeholder, token_bytes
from confscreen.core.token_alignment import Place, place_tokens
from confscreen.reading.result import Reading

PLACEHOLDERS = "the server's log-probabilities are placeholders"


@dataclass(frozen=True)
class TokenMeasures:
    answer_logprob: float | None  # mean over the tokens that overlap the answer
    mean_logprob: float | None  # mean over the tokens after the reasoning trace
    trace_tokens: int | None  # None where there is a trace, but nothing to count it by
    note: str | None = None  # why log-probabilities that were returned give no measure
    # At each of the answer's tokens. Each is empty unless all of them have one.
    logprobs: tuple[float, ...] = ()
    entropies: tuple[float, ...] = ()
    margins: tuple[float, ...] = ()  # the log-probability of the likeliest token, less that of the next
    # At each token of the trace, where the engine lists them.
    trace_logprobs: tuple[float, ...] = ()
    trace_entropies: tuple[float, ...] = ()


def measure_reply(reply: Reply, reading: Reading) -> TokenMeasures:
    """Tokens that closed the trace for the model are not its own, and count nowhere."""
    places = None if reply.withheld else place_tokens(list(map(token_bytes, reply.tokens)), reply.text)
    if places is None:
        note = "the server's tokens do not spell its reply" if reply.tokens and not reply.withheld else None
        uncounted = None if reading.trace_end or reply.reasoning else 0
        return TokenMeasures(None, None, reply.reasoning_tokens or uncounted, note)
    forced = range(*reply.forced or (0, 0))
    places[forced.start : forced.stop] = [None] * len(forced)
    measures = _with_trace(_measure(places, reply, reading), places, forced, reply, reading.trace_end)
    if reply.all_placeholders:
        measures = TokenMeasures(None, None, measures.trace_tokens, PLACEHOLDERS)
    if reply.reasoning_tokens:
        return replace(measures, trace_tokens=reply.reasoning_tokens)
    if reply.reasoning:
        own = sum(place is not None for place in places) + len(forced)
        return replace(
            measures, trace_tokens=max(0, reply.reply_tokens - own) if reply.reply_tokens else None
        )
    return measures


def _measure(places: Iterable[Place], reply: Reply, reading: Reading) -> TokenMeasures:
    answer: list[int] = []
    visible: list[float] = []
    spans, trace_tokens = sorted(reading.answer_spans, reverse=True), 0
    for index, (place, logprob) in enumerate(zip(places, reply.logprobs, strict=True)):
        if place is None:
            continue
        start, end = place
        while spans and spans[-1][1] <= start:
            spans.pop()
        in_answer = bool(spans) and spans[-1][0] < end and start < end
        if in_answer:
            answer.append(index)
        if in_answer or start >= reading.trace_end:
            visible.append(logprob)
        else:
            trace_tokens += 1
    note = PLACEHOLDERS if any(map(is_placeholder, visible)) else None
    logprobs = [reply.logprobs[index] for index in answer]
    measures = TokenMeasures(_mean(logprobs), _mean(visible), trace_tokens, note)
    if measures.answer_logprob is None:
        return measures
    entropies = tuple(reply.entropies[index] for index in answer) if reply.entropies else ()
    return replace(measures, logprobs=tuple(logprobs), entropies=entropies, margins=_margins(reply, answer))


def _with_trace(
    measures: TokenMeasures, places: Sequence[Place], forced: range, reply: Reply, trace_end: int
) -> TokenMeasures:
    """The trace's tokens are those before the answer's text, whether the trace is inline or set apart."""
    if not (trace_end or reply.reasoning):
        return measures
    end = next((n for n, place in enumerate(places) if place and place[0] >= trace_end), len(places))
    own = [n for n in range(end) if n not in forced and not is_placeholder(reply.logprobs[n])]
    entropies = tuple(reply.entropies[n] for n in own) if reply.entropies else ()
    return replace(measures, trace_logprobs=tuple(reply.logprobs[n] for n in own), trace_entropies=entropies)


def _margins(reply: Reply, indices: Sequence[int]) -> tuple[float, ...]:
    if len(reply.top_logprobs) != len(reply.logprobs):
        return ()
    tops = [sorted(v for _, v in reply.top_logprobs[index] if not is_placeholder(v)) for index in indices]
    return tuple(top[-1] - top[-2] for top in tops) if all(len(top) > 1 for top in tops) else ()


def _mean(values: list[float]) -> float | None:
    return fsum(values) / len(values) if values and not any(map(is_placeholder, values)) else None
