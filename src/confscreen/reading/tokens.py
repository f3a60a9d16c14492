"""Log-probabilities of the parts of a reply."""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import fsum

from confscreen.errors import UserError
from confscreen.reading.layout import Span
from confscreen.reading.reply import Reading


@dataclass(frozen=True)
class TokenMeasures:
    answer_logprob: float | None  # mean over the tokens that overlap the answer
    mean_logprob: float | None  # mean over the tokens after the reasoning trace
    trace_tokens: int


def measure_tokens(tokens: Sequence[bytes], logprobs: Sequence[float], reading: Reading) -> TokenMeasures:
    """`reading` must come from the tokens' bytes, joined and decoded as UTF-8 with errors="replace"."""
    if len(tokens) != len(logprobs):
        raise UserError(
            f"The reply has {len(tokens)} tokens and {len(logprobs)} log-probabilities. Give one each."
        )
    answer: list[float] = []
    visible: list[float] = []
    spans = sorted(reading.answer_spans, reverse=True)
    for (start, end), logprob in zip(_character_spans(tokens), logprobs, strict=True):
        while spans and spans[-1][1] <= start:
            spans.pop()
        in_answer = bool(spans) and spans[-1][0] < end and start < end
        if in_answer:
            answer.append(logprob)
        if in_answer or start >= reading.trace_end:
            visible.append(logprob)
    return TokenMeasures(_mean(answer), _mean(visible), len(tokens) - len(visible))


def _character_spans(tokens: Sequence[bytes]) -> Iterator[Span]:
    """The characters that each token has a byte of."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    done = 0
    for token in tokens:
        pending = decoder.getstate()[0]
        # Bytes that this token does not continue become a replacement character, which is not its own.
        start = done + (len((pending + token[:1]).decode(errors="replace")) - 1 if pending and token else 0)
        done += len(decoder.decode(token))
        yield start, done + len(decoder.getstate()[0].decode(errors="replace"))


def _mean(values: list[float]) -> float | None:
    return fsum(values) / len(values) if values else None
