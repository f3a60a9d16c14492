"""Saying early in a run that many replies are of no use, while stopping it still saves time."""

from collections import Counter
from collections.abc import Callable

from confscreen.core.model_roles import Role
from confscreen.core.replies import Finish, Reply, Request, Turn
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.prompts.thinking import shows_thinking

LEAST_COUNT = 4
LEAST_SHARE = 0.2


class Alerts:
    """Watches the replies of one turn. Each trouble is named once."""

    def __init__(self, conversation: Conversation, replies: int, warn: Callable[[str], None]) -> None:
        self._conversation, self._warn = conversation, warn
        self._least = min(LEAST_COUNT, (replies + 1) // 2)
        self._seen = 0
        self._counts: Counter[str] = Counter()
        self._named: set[str] = set()

    def see(self, request: Request, reply: Reply) -> None:
        self._seen += 1
        if not (trouble := self._trouble(request, reply)) or trouble in self._named:
            return
        self._counts[trouble] += 1
        if (count := self._counts[trouble]) >= max(self._least, LEAST_SHARE * self._seen):
            self._named.add(trouble)
            self._warn(f"{count} of the first {self._seen} replies {trouble}")

    def _trouble(self, request: Request, reply: Reply) -> str | None:
        if reply.withheld:
            return "were filtered or refused by the server. They count as trials with no answer."
        model, role = self._conversation.model, self._conversation.role
        thinks = shows_thinking(request, reply)
        if thinks and model.thinking is False:
            return "hold a trace despite `thinking: false`. Remove it, and the model gets room to think."
        if reply.finish != Finish.LENGTH:
            return (
                "have placeholders for log-probabilities, which are left out."
                if reply.all_placeholders
                else None
            )
        limit = request.decoding.max_tokens
        if thinks and role is Role.INSTRUCT:
            remedy = "The model thinks: give it `role: reasoning`, or `thinking: false`."
        elif role is Role.REASONING and request.decoding.thinking_budget is None:
            budget = "" if model.url else " a `thinking_budget`,"
            remedy = f"Give the model a higher `max_tokens`,{budget} or `thinking: false`."
        else:
            remedy = f"Raise {self._setting(limit, request.turn is Turn.RATING)}."
        return f"were cut at {limit:,} tokens. {remedy}"

    def _setting(self, limit: int, rating: bool) -> str:
        probe, model = self._conversation.probe, self._conversation.model
        if self._conversation.role is Role.INSTRUCT and limit != model.max_tokens:
            if rating and probe.rating and limit == probe.rating.max_tokens:
                return "the probe's `rating.max_tokens`"
            if not rating and limit == probe.max_tokens:
                return "the probe's `max_tokens`"
        return "the model's `max_tokens`"
