"""The signal of a model that thinks: it thinks longer about what it does not know."""

from confscreen.core.replies import Content
from confscreen.core.units import SCORE
from confscreen.signals.definition import Attempt, Definition, Method


def _tokens_thought(attempt: Attempt) -> float | None:
    """Where a server counts no trace and lists no tokens, the whole reply's count stands in.

    0 is the surest value, so it needs a count that shows that nothing was hidden.
    """
    counted, reply = attempt.tokens.trace_tokens, attempt.replies.first
    may_be_hidden = counted == 0 and (not reply.reply_tokens or reply.hides_tokens)
    return (reply.reply_tokens or None) if counted is None or may_be_hidden else counted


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
