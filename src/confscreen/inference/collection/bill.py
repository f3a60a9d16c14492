"""The tokens and the time that requests will take, going by the stored replies that are most like them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from math import isnan, nan
from statistics import fmean

from confscreen.core.replies import Reply, Request
from confscreen.inference.reply_store import PastReply, ReplyStore
from confscreen.inference.shared_opening import shared_length

MOST_READ = 1000  # stored replies for one estimate
CHARACTERS_A_TOKEN = 4  # until a reply shows better
SAME_DECODING = ("max_tokens", "temperature", "thinking", "thinking_budget", "overrides")


@dataclass(frozen=True)
class Bill:
    prompt_tokens: float = 0
    reply_tokens: float = 0
    seconds: float = 0  # NaN where no stored reply shows a speed
    basis: int = 0  # the stored replies that it goes by
    at_limit: bool = False  # for want of any, some replies are taken to be as long as they may be

    def __add__(self, other: "Bill") -> "Bill":
        return Bill(
            self.prompt_tokens + other.prompt_tokens,
            self.reply_tokens + other.reply_tokens,
            self.seconds + other.seconds,
            self.basis + other.basis,
            self.at_limit or other.at_limit,
        )

    def times(self, factor: float) -> "Bill":
        return replace(
            self,
            prompt_tokens=self.prompt_tokens * factor,
            reply_tokens=self.reply_tokens * factor,
            seconds=self.seconds * factor,
        )


class Precedents:
    """The stored replies to one kind of turn: to `requests` or, failing those, to other items asked alike."""

    def __init__(
        self, store: ReplyStore, blank: Request, requests: Sequence[Request], *, local: bool
    ) -> None:
        self._store, self._blank, self._requests, self._local = store, blank, requests, local

    @cached_property
    def _past(self) -> list[PastReply]:
        keys = {request.key(self._store.weights) for request in self._requests}
        if own := list(islice(self._store.history(keys), MOST_READ)):
            return own
        prompts = [self._blank.prompt, *(request.prompt for request in self._requests)]
        backwards = [prompt[::-1] for prompt in prompts]
        opening, ending = prompts[0][: shared_length(prompts)], backwards[0][: shared_length(backwards)][::-1]
        alike = (
            past
            for past in self._store.history()
            if past.prompt.startswith(opening) and past.prompt.endswith(ending)
            if all(past.decoding.get(name) == getattr(self._blank.decoding, name) for name in SAME_DECODING)
        )
        return list(islice(alike, MOST_READ))

    @property
    def replies(self) -> list[Reply]:
        return [past.reply for past in self._past]

    def bill(self, missing: Sequence[Request]) -> Bill:
        if not missing:
            return Bill()
        prompts = sum(len(request.prompt) for request in missing) * self._tokens_a_character()
        if not self._past:
            return Bill(prompts, sum(request.decoding.max_tokens for request in missing), nan, at_limit=True)
        # A server's first reply waits for its client to load. A local model's is when a whole batch is read.
        times = [p.seconds for p in self._past if not isnan(p.seconds) and (self._local or not p.is_first)]
        seconds = len(missing) * fmean(times) if times else nan
        return Bill(prompts, len(missing) * fmean(map(_reply_tokens, self.replies)), seconds, len(self._past))

    def _tokens_a_character(self) -> float:
        known = self._past or islice(self._store.history(), MOST_READ)
        counts = [(past.reply.prompt_tokens, len(past.prompt)) for past in known if past.reply.prompt_tokens]
        if not counts:
            return 1 / CHARACTERS_A_TOKEN
        return sum(tokens for tokens, _ in counts) / sum(length for _, length in counts)


def _reply_tokens(reply: Reply) -> float:
    """Some servers give no count."""
    if reply.reply_tokens is not None:
        return reply.reply_tokens
    return len(reply.tokens) or len(reply.text + (reply.reasoning or "")) / CHARACTERS_A_TOKEN
