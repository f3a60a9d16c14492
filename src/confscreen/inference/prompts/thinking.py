"""Models that think before they answer: the room that they get, and their answer apart from the trace."""

from dataclasses import replace

from confscreen.config.models import Model
from confscreen.core.reasoning_traces import OwnMarks, trained_traces
from confscreen.core.replies import Decoding, Reply

TRACE_BUDGET = 1024
ANSWER_ROOM = 512  # after the budget is spent
SERVER_ROOM = 8192  # a server's trace cannot be closed for it, and a cut one is paid for in vain
UNTHINKING_ROOM = 1024


def with_room(decoding: Decoding, model: Model, answer_tokens: int | None, *, on_server: bool) -> Decoding:
    """A thinking model's limits. A `max_tokens` of the user's own comes with no default budget."""
    if model.thinking is False:
        return replace(decoding, max_tokens=model.max_tokens or UNTHINKING_ROOM)
    if on_server:
        limit, budget = model.max_tokens or SERVER_ROOM, None
    elif model.max_tokens:
        limit, budget = model.max_tokens, model.thinking_budget
    else:
        budget = model.thinking_budget or TRACE_BUDGET
        limit = budget + max(ANSWER_ROOM, answer_tokens or 0)
    waits = bool(decoding.choices) if on_server else decoding.is_held
    return replace(
        decoding,
        max_tokens=limit,
        thinking_budget=budget,
        held_after_trace=waits or None,
        # Elsewhere they change nothing that is generated, and so must not change the key.
        trace_marks=model.trace_marks if budget or waits else None,
    )


def without_trace(text: str, *, opened: bool) -> str:
    """Not the reply parser's idea of the answer: a change to the parser must never change a prompt."""
    traces = trained_traces()
    trace = traces.find(text, opened=opened)
    return traces.opening.split(text[trace.end if trace else 0 :], maxsplit=1)[0].strip()


def with_trace_apart(reply: Reply, marks: OwnMarks, *, opened: bool) -> Reply:
    """As many servers send it, so that whoever reads it need know no marks."""
    trace = trained_traces(marks).find(reply.text, opened=opened and not reply.reasoning)
    if trace is None:
        return reply
    thoughts, answer = reply.text[: trace.end], reply.text[trace.end :]
    return replace(reply, text=answer, reasoning=(reply.reasoning or "") + thoughts)
