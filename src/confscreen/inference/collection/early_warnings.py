"""Saying early in a run that many replies are of no use, while stopping it still saves time."""

from collections import Counter
from collections.abc import Sequence

from confscreen.core.items import Item
from confscreen.core.model_roles import Role
from confscreen.core.reasoning_traces import trained_traces
from confscreen.core.replies import LEAST_CHOICE_MASS, Finish, Reply, Request, Turn
from confscreen.errors import UserError
from confscreen.inference.collection.findings import Thinking, findings_of, thinking_in
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import Replies

LEAST_COUNT = 4
LEAST_SHARE = 0.2


class Alerts:
    """Watches the replies of one turn. Each trouble is named once."""

    def __init__(self, conversation: Conversation, replies: int) -> None:
        self._conversation = conversation
        self._least = min(LEAST_COUNT, (replies + 1) // 2)
        self._seen = 0
        self._counts: Counter[str] = Counter()
        self._named: set[str] = set()

    def see(self, request: Request, reply: Reply) -> str | None:
        """A warning, if this reply makes one due."""
        self._seen += 1
        if not (trouble := self._trouble(request, reply)) or trouble in self._named:
            return None
        self._counts[trouble] += 1
        if (count := self._counts[trouble]) < max(self._least, LEAST_SHARE * self._seen):
            return None
        self._named.add(trouble)
        return f"{count} of the first {self._seen} replies {trouble}"

    def _trouble(self, request: Request, reply: Reply) -> str | None:
        if reply.withheld:
            return "were filtered or refused by the server. They count as trials with no answer."
        model, role = self._conversation.model, self._conversation.role
        thinks = thinking_in(self._conversation, None, request, reply) is not Thinking.NONE
        avoids_choices = reply.choice_mass is not None and reply.choice_mass < LEAST_CHOICE_MASS
        if (thinks or avoids_choices) and self._conversation.may_yet_think and request.turn is Turn.FIRST:
            return None  # it is about to get room
        if thinks and model.thinking is False:
            return "hold a trace despite `thinking: false`. Remove it, and the model gets room to think."
        if avoids_choices and not thinks:
            return "begin with none of the allowed replies, so those are not weighed."
        if reply.finish != Finish.LENGTH or reply.choice_probabilities:
            return self._lack(request, reply)
        if requested := request.decoding.requested_limit:
            return f"were cut at {requested} tokens. Raise that limit under the model's `request`."
        limit = request.decoding.max_tokens
        if thinks and role is Role.INSTRUCT:
            remedy = "The model thinks: give it `role: reasoning`, or `thinking: false`."
        elif role is Role.REASONING and request.decoding.thinking_budget is None:
            budget = "" if model.url else " a `thinking_budget`,"
            remedy = f"Give the model a higher `max_tokens`,{budget} or `thinking: false`."
        else:
            remedy = f"Raise {self._setting(limit, request.turn is Turn.RATING)}."
        return f"were cut at {limit:,} tokens. {remedy}"

    def _lack(self, request: Request, reply: Reply) -> str | None:
        model = self._conversation.model
        if reply.all_placeholders:
            return "have placeholders for log-probabilities, which are left out."
        if model.url and model.logprobs and reply.text and not reply.logprobs:
            return "have no log-probabilities, so they give no signal that needs them."
        if request.decoding.choices and not reply.has_alternatives:
            return "list no alternative to their first word, so the allowed replies are not weighed."
        return None

    def _setting(self, limit: int, rating: bool) -> str:
        probe, model = self._conversation.probe, self._conversation.model
        if self._conversation.role is Role.INSTRUCT and limit != model.max_tokens:
            if rating and probe.rating and limit == probe.rating.max_tokens:
                return "the probe's `rating.max_tokens`"
            if not rating and limit == probe.max_tokens:
                return "the probe's `max_tokens`"
        return "the model's `max_tokens`"


def check_logprobs(conversation: Conversation, items: Sequence[Item], store: Replies) -> None:
    """Stops a cell that would be paid for in vain. One reply without them may be an accident."""
    if not conversation.may_lack_logprobs:
        return
    findings = findings_of(conversation, items, store)
    if findings.lacks_logprobs and findings.without_logprobs > 1:
        raise UserError(
            f"{conversation.model.url} returned no log-probabilities, which this probe needs. Use another "
            "probe; or turn them on there, and give the model a new `revision`."
        )


def unchecked_choices(conversation: Conversation, items: Sequence[Item], store: Replies) -> str | None:
    """Early releases weighed choices without noting how much they held, so those replies show no thinking."""
    template = conversation.card.chat_template or ""
    if not (items and conversation.may_yet_think and trained_traces().closing.search(template)):
        return None
    stored = store.get(conversation.first(items[0]))
    if not (stored and stored.choice_probabilities and stored.choice_mass is None):
        return None
    return (
        "these replies are from an earlier release, and are meaningless if the model thinks, as its template "
        "suggests. Give it `role: reasoning` if it does, or else `role: instruct`."
    )
