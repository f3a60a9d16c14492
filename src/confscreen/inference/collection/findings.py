"""What a model does with a cell's items, as its own replies show."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import median

from confscreen.core.items import Item
from confscreen.core.model_roles import Role
from confscreen.core.reasoning_traces import trained_traces
from confscreen.core.replies import LEAST_CHOICE_MASS, Finish, Reply, Request
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import Replies


class Thinking(StrEnum):
    NONE = "none"
    HIDDEN = "hidden"  # only a count shows it, or a reply that is cut before its first word
    VISIBLE = "visible"


@dataclass
class Findings:
    """Of the first replies to a cell's items, without those that a server withheld."""

    replies: int = 0
    visible_traces: int = 0
    hidden_traces: int = 0
    longest_reply: int = 0  # in tokens, with its trace
    cut: int = 0  # at the token limit
    with_logprobs: int = 0
    without_logprobs: int = 0  # of those that have text
    weighed: int = 0  # their choices have probabilities
    choice_mass: float | None = None  # the median probability that the choices hold together

    @property
    def thinks(self) -> bool:
        """A model that leaves its choices next to nothing means to write something else first."""
        avoids_choices = self.choice_mass is not None and self.choice_mass < LEAST_CHOICE_MASS
        return bool(self.visible_traces or self.hidden_traces or avoids_choices)

    @property
    def lacks_logprobs(self) -> bool:
        return self.without_logprobs > 0 and not self.with_logprobs


class Observer:
    """Adds up findings, one reply at a time."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation, self._found = conversation, Findings()
        self._masses: list[float] = []
        self._counted = self._uncounted = 0

    def see(self, item: Item, request: Request, reply: Reply) -> None:
        if reply.withheld:
            return
        found, thinking = self._found, thinking_in(self._conversation, item, request, reply)
        found.replies += 1
        found.visible_traces += thinking is Thinking.VISIBLE
        found.hidden_traces += thinking is Thinking.HIDDEN
        found.longest_reply = max(found.longest_reply, reply.reply_tokens or 0)
        found.cut += reply.finish == Finish.LENGTH
        found.with_logprobs += bool(reply.logprobs)
        found.without_logprobs += bool(reply.text and not (reply.logprobs or reply.choice_probabilities))
        found.weighed += bool(reply.weighed_choices)
        self._counted += bool(reply.reasoning_tokens)
        self._uncounted += bool(reply.text) and reply.reasoning_tokens is None and thinking is Thinking.NONE
        if reply.choice_mass is not None and reply.has_alternatives:
            self._masses.append(reply.choice_mass)

    @property
    def findings(self) -> Findings:
        self._found.choice_mass = median(self._masses) if self._masses else None
        return self._found

    @property
    def has_trace_lengths(self) -> bool:
        """A hidden trace that was not counted would pass for none, and a policy would get other values."""
        return bool(self._found.visible_traces or (self._counted and not self._uncounted))


def thinking_in(conversation: Conversation, item: Item | None, request: Request, reply: Reply) -> Thinking:
    """An empty trace does not count, nor does a mark that the item holds, which may be a mere echo."""
    traces = trained_traces(conversation.model.trace_marks)
    is_cut = reply.finish == Finish.LENGTH
    opened = conversation.opens_trace(request) or (is_cut and traces.opens_in_prose(reply.text))
    trace = traces.find(reply.text, opened=opened)
    written = reply.text[: trace.end] if trace else ""
    thoughts = traces.closing.sub("", traces.opening.sub("", written)).strip()
    asked = item.text + item.context if item else ""
    echo = trace and trace.marks and (trace.marks.opening in asked or trace.marks.closing in asked)
    if (reply.reasoning or "").strip() or (trace and not echo and (thoughts or not trace.closed)):
        return Thinking.VISIBLE
    is_hidden = reply.reasoning_tokens or reply.hides_tokens or (is_cut and not reply.text)
    return Thinking.HIDDEN if is_hidden else Thinking.NONE


def findings_of(conversation: Conversation, items: Sequence[Item], store: Replies) -> Findings:
    """Of the replies that were made with this conversation's own limits."""
    observer = Observer(conversation)
    requests = [replace(conversation.first(item), tighter=None) for item in items]
    store.missing(requests, quietly=True)
    for item, request in zip(items, requests, strict=True):
        if reply := store.get(request):
            observer.see(item, request, reply)
    return observer.findings


def learn(conversation: Conversation, items: Sequence[Item], store: Replies) -> bool:
    """Gives room to a model whose stored replies show that it thinks, unless the config has settled that.

    Replies with room count too, since the one that first showed a trace may be to an item now gone.
    Returns whether there were replies to learn from.
    """
    if not conversation.may_yet_think:
        return False
    with_room = copy(conversation)
    with_room.settle_role(Role.REASONING)
    findings = [findings_of(asker, items, store) for asker in (conversation, with_room)]
    if any(found.thinks for found in findings):
        conversation.settle_role(Role.REASONING)
    return any(found.replies for found in findings)
