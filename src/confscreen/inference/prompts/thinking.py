"""Models that think before they answer: how a reply shows it, and the room that they get."""

from dataclasses import replace

from confscreen.config.models import Model
from confscreen.core.reasoning_traces import TRAINED_OPENING, find_trace
from confscreen.core.replies import Decoding, Finish, Reply, Request

TRACE_BUDGET = 1024
ANSWER_ROOM = 512  # after the budget is spent
SERVER_ROOM = 8192  # a server's trace cannot be closed for it, and a cut one is paid for in vain
UNTHINKING_ROOM = 1024


def with_room(decoding: Decoding, model: Model, answer_tokens: int | None, *, on_server: bool) -> Decoding:
    """A thinking model's limits. A `max_tokens` of the user's own comes with no default budget."""
    if model.thinking is False:
        return replace(decoding, max_tokens=model.max_tokens or UNTHINKING_ROOM)
    if on_server:
        return replace(decoding, max_tokens=model.max_tokens or SERVER_ROOM)
    if model.max_tokens:
        return replace(decoding, max_tokens=model.max_tokens, thinking_budget=model.thinking_budget)
    budget = model.thinking_budget or TRACE_BUDGET
    return replace(decoding, max_tokens=budget + max(ANSWER_ROOM, answer_tokens or 0), thinking_budget=budget)


def shows_thinking(request: Request, reply: Reply) -> bool:
    """An empty trace does not count, nor does a mark that the prompt holds, which may be a mere echo."""
    if (reply.reasoning or "").strip() or reply.reasoning_tokens:
        return True
    if not reply.text:
        return reply.finish == Finish.LENGTH  # its tokens went into a trace that the server hides
    trace = find_trace(reply.text, trained_only=True)
    if not (trace and trace.marks):
        return False
    opening, closing = trace.marks.opening, trace.marks.closing
    thoughts = reply.text[: trace.end].replace(opening, "").replace(closing, "").strip()
    return bool(thoughts) and opening not in request.prompt and closing not in request.prompt


def without_trace(text: str, *, opened: bool) -> str:
    """Not the reply parser's idea of the answer: a change to the parser must never change a prompt."""
    trace = find_trace(text, opened=opened, trained_only=True)
    return TRAINED_OPENING.split(text[trace.end if trace else 0 :], maxsplit=1)[0].strip()
