"""What is asked of an engine, and what comes back."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Protocol

TOP_LOGPROBS = 5


@dataclass(frozen=True)
class Decoding:
    max_tokens: int
    temperature: float = 0.0
    seed: int | None = None  # None when greedy, where it changes nothing
    stop: str | None = None
    choices: tuple[str, ...] = ()  # if any, the only replies allowed


@dataclass(frozen=True)
class Request:
    prompt: str  # rendered by the chat template; for a server, the messages as JSON
    decoding: Decoding
    sample: int = 0
    item_id: str = field(default="", compare=False)  # for messages only

    def key(self, weights: str) -> str:
        """A hash of all that determines the reply. Stored replies are found by it, so it may never change."""
        settings = {name: value for name, value in asdict(self.decoding).items() if value not in (None, ())}
        return digest([weights, self.prompt, settings, self.sample])

    @property
    def seed(self) -> int:
        """Differs by prompt and sample, so that samples are independent and each is repeatable."""
        return int(digest([self.decoding.seed, self.prompt, self.sample])[:7], 16)


@dataclass(frozen=True)
class Reply:
    text: str
    finish: str  # "stop", or "length" at the token limit
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    tokens: list[str] = field(default_factory=list)  # see `token_text`
    logprobs: list[float] = field(default_factory=list)
    top_logprobs: list[list[tuple[str, float]]] = field(default_factory=list)
    choice_probabilities: dict[str, float] = field(default_factory=dict)
    reasoning: str | None = None  # where a server returns the trace apart from the text
    engine: dict[str, Any] = field(default_factory=dict)  # version and settings that produced it


WorkListener = Callable[[float | None], None]  # told the share of the work done, or None while it is unknown


def ignore_work(_share: float | None) -> None:
    pass


class Engine(Protocol):
    def generate(
        self, requests: Sequence[Request], on_work: WorkListener = ignore_work
    ) -> Iterator[tuple[Request, Reply]]:
        """Yield each reply as it finishes, in any order."""

    def close(self) -> None: ...


EngineFactory = Callable[[], Engine]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def token_text(piece: bytes) -> str:
    """A token as text that survives JSON, even where it holds only part of a character."""
    return piece.decode("utf-8", "surrogateescape")


def token_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
