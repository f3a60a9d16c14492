"""The signal of a model that thinks: it thinks longer about what it does not know."""

from confscreen.core.replies import Content
from confscreen.core.units import SCORE
from confscreen.signals.definition import Attempt, Definition, Method


def _tokens_thought(attempt: Attempt) -> float | None:
    """Where a server counts no trace and lists no tokens, the whole reply's count stands in."""
    counted = attempt.tokens.trace_tokens
    return attempt.replies.first.reply_tokens if counted is None else counted


TRACE_LENGTH = Definition(
    name="trace_length",
    column="trace_length",
    meaning="the length of the model's reasoning",
    needs=frozenset({Content.TRACES}),
    method=lambda _: Method(
        SCORE, "the number of tokens in the reasoning trace", "tokens, fewer is surer", "before the answer"
    ),
    compute=_tokens_thought,
    lower_is_surer=True,
)
