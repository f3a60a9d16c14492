"""What is asked of an engine, and what comes back."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Any

from confscreen.core.files import replacing

TOP_LOGPROBS = 5
LEAST_CHOICE_MASS = 1e-4  # allowed replies that hold less probability than this are not weighed
PLACEHOLDER_LOGPROB = -9999  # what servers give for a probability that they do not tell
UNSHOWN_MARKS = 16  # tokens that a server may count but not show, such as an empty trace and the end mark


@dataclass(frozen=True)
class Decoding:
    max_tokens: int
    temperature: float = 0.0
    seed: int | None = None  # None when greedy, where it changes nothing
    stop: str | None = None
    choices: tuple[str, ...] = ()  # if any, the only replies allowed
    thinking_budget: int | None = None  # tokens after which an open trace is closed for the model
    thinking: bool | None = None  # what a server is told; a local model's prompt holds it
    overrides: str | None = None  # a server's `request`, as JSON
    classes: tuple[str, ...] = ()  # if any, a local model gives one of them
    schema: str | None = None  # that the reply is held to, as JSON
    held_after_trace: bool | None = None  # what is allowed applies once the model has closed its trace
    trace_marks: tuple[str, str] | None = None  # a model's own, where an engine must find its trace

    @property
    def is_held(self) -> bool:
        """Whether only some replies are allowed."""
        return bool(self.choices or self.classes or self.schema)

    @property
    def requested_limit(self) -> Any:
        """The token limit under a server's `request`, if any. It is sent in place of `max_tokens`."""
        own = json.loads(self.overrides or "{}")
        return own.get("max_completion_tokens") or own.get("max_tokens")


class Turn(StrEnum):
    FIRST = "first"
    SAMPLE = "sample"
    RATING = "rating"


@dataclass(frozen=True)
class Request:
    prompt: str  # rendered by the chat template; for a server, the messages as JSON
    decoding: Decoding
    sample: int = 0
    item_id: str = field(default="", compare=False)  # for messages only
    literals: tuple[tuple[int, int], ...] = ()  # spans of the prompt that spell a control token but are text
    turn: Turn = field(default=Turn.FIRST, compare=False)
    keep_states: bool = field(default=False, compare=False)  # an engine that has none ignores it
    retraces: "Reply | None" = field(default=None, hash=False)  # a stored reply to read again, for its states
    # What will be asked next, given the reply. An engine may answer these too, while it holds their opening.
    follow_ups: "Callable[[Reply], list[Request]] | None" = field(default=None, compare=False)
    # The same request with less room. A reply that needed no more serves for this one too.
    tighter: "Request | None" = field(default=None, compare=False)

    def likely_follow_ups(self) -> "list[Request]":
        """Before there is a reply: those of an empty one."""
        return self.follow_ups(Reply("", Finish.STOP)) if self.follow_ups else []

    def key(self, weights: str) -> str:
        """A hash of all that determines the reply. Stored replies are found by it, so it may never change."""
        settings = {name: value for name, value in vars(self.decoding).items() if value not in (None, ())}
        key = digest([weights, self.prompt, settings, self.sample, *filter(None, [self.literals])])
        return digest([key, self.retraces.tokens]) if self.retraces else key

    @property
    def seed(self) -> int:
        """Differs by prompt and sample, so that samples are independent and each is repeatable."""
        return int(digest([self.decoding.seed, self.prompt, self.sample])[:7], 16)


class Finish(StrEnum):
    STOP = "stop"
    LENGTH = "length"  # at the token limit
    FILTERED = "content_filter"  # a server's filter refused the prompt or withheld the reply
    REFUSED = "refusal"  # a server says that the model declined


@dataclass(frozen=True)
class Reply:
    text: str
    finish: str  # a `Finish`
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    tokens: list[str] = field(default_factory=list)  # see `token_text`
    logprobs: list[float] = field(default_factory=list)
    top_logprobs: list[list[tuple[str, float]]] = field(default_factory=list)
    choice_probabilities: dict[str, float] = field(default_factory=dict)
    reasoning: str | None = None  # where a server returns the trace apart from the text
    engine: dict[str, Any] = field(default_factory=dict)  # version and settings that produced it
    forced: tuple[int, int] | None = None  # start and end of the tokens that closed the trace for the model
    reasoning_tokens: int | None = None  # by a server's own count; early releases stored 0 as None
    refusal: str | None = None  # the server's words, where it filtered or refused
    entropies: list[float] | None = None  # at each token, over the whole vocabulary, in nats
    states: str | None = None  # see `core/hidden_states.py`
    field_states: dict[str, str] | None = None  # the same at each value's tokens, under a schema
    choice_mass: float | None = None  # the probability of beginning any allowed reply

    @property
    def withheld(self) -> bool:
        return self.finish in (Finish.FILTERED, Finish.REFUSED)

    @property
    def hides_tokens(self) -> bool:
        """More were counted than its text can hold, even at one token a byte."""
        shown = max(len(self.tokens), len(self.text.encode(errors="replace")))
        return (self.reply_tokens or 0) > shown + UNSHOWN_MARKS

    @property
    def served_as(self) -> str | None:
        """The model's name, where a server reported one."""
        return str(self.engine.get("model") or "") or None

    @property
    def has_alternatives(self) -> bool:
        """False where a server listed no token beside the one that it chose."""
        return not self.top_logprobs or max(map(len, self.top_logprobs)) > 1

    @property
    def weighed_choices(self) -> dict[str, float]:
        """With no alternative to weigh it against, any answer would pass for certain."""
        return self.choice_probabilities if self.has_alternatives else {}

    @property
    def extras(self) -> "list[Content]":
        """What it holds that only some engines give, and that early releases did not store."""
        held = {Content.ENTROPIES: self.entropies, Content.STATES: self.states}
        return [content for content in held if held[content] is not None]

    @property
    def all_placeholders(self) -> bool:
        """A sure model also gives log-probabilities of 0, but then its alternatives have real ones."""
        values = chain(self.logprobs, (value for top in self.top_logprobs for _, value in top))
        return bool(self.logprobs) and all(value == 0 or is_placeholder(value) for value in values)


class Content(StrEnum):
    """What a cell's replies may hold beside an answer."""

    STATEMENT = "statement"  # the probe asks for a confidence
    LOGPROBS = "logprobs"
    CHOICE_PROBABILITIES = "choice_probabilities"  # of every valid rating
    SAMPLES = "samples"
    OPTION_PROBABILITIES = "option_probabilities"  # of each letter of a multiple-choice item
    CLASS_PROBABILITIES = "class_probabilities"  # of the chosen class
    TRACES = "traces"  # the model thinks, and its traces can be counted
    ENTROPIES = "entropies"  # this and the next only where every first reply has them
    STATES = "states"


@dataclass(frozen=True)
class ItemReplies:
    item_id: str
    first: Reply
    rating: Reply | None = None
    samples: tuple[Reply, ...] = ()


def write_replies(replies: Iterable[ItemReplies], path: Path) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(own, default=vars) + "\n" for own in replies)


def read_replies(path: Path) -> Iterator[ItemReplies]:
    with path.open("rb") as lines:
        for record in map(json.loads, lines):
            yield ItemReplies(
                record["item_id"],
                Reply(**record["first"]),
                record["rating"] and Reply(**record["rating"]),
                tuple(Reply(**sample) for sample in record["samples"]),
            )


def is_placeholder(logprob: float) -> bool:
    return not PLACEHOLDER_LOGPROB < logprob < 1  # true of NaN too


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def token_text(piece: bytes) -> str:
    """A token as text that survives JSON, even where it holds only part of a character."""
    return piece.decode("utf-8", "surrogateescape")


def token_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
