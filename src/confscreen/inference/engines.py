"""What runs a model, and the table of engines."""

from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import Protocol, cast

from confscreen.config.models import Model
from confscreen.config.section import suggest
from confscreen.core.replies import Reply, Request
from confscreen.errors import UserError, one_line
from confscreen.inference.model_card import ModelCard

# Each is a module that is a `Backend`. It imports its heavy libraries only in `card` and `start`.
ENGINES = {
    "llama": "confscreen.inference.llama.backend",
    "server": "confscreen.inference.server.backend",
}

WorkListener = Callable[[float | None], None]  # told the share of the work done, or None while it is unknown


def ignore_work(_share: float | None) -> None:
    pass


class ItemRefusedError(UserError):
    """The model will never take this item, as when it is too long. It may take the others."""

    def __init__(self, message: str, item_id: str = "", reason: str = "") -> None:
        super().__init__(message)
        self.item_id = item_id
        self.reason = one_line(reason)  # it names no item and no address


class Engine(Protocol):
    """A model that is ready to answer."""

    def generate(
        self, requests: Sequence[Request], on_work: WorkListener = ignore_work
    ) -> Iterator[tuple[Request, Reply]]:
        """Yield each reply as it finishes, in any order."""

    def close(self) -> None: ...


class Backend(Protocol):
    """What is known of an engine before it starts."""

    SOURCES: tuple[str, ...]  # the keys of a model that it can run: path, hub or url
    TAKES_MESSAGES: bool  # it applies the chat template itself, so a prompt is the messages as JSON
    USES_CORES: bool  # it computes on the machine that runs the job

    def card(self, model: Model, *, fetch: bool) -> ModelCard | None:
        """None only where weights would have to be fetched, and `fetch` is false."""

    def can_weigh(self, model: Model, choices: tuple[str, ...]) -> bool:
        """Whether it can give the probability of each of these replies."""

    def start(self, model: Model, card: ModelCard, threads: int) -> Engine: ...


def backend_for(model: Model) -> Backend:
    """The one that the model names, or else the first that takes its source."""
    if model.engine and model.engine not in ENGINES:
        raise UserError(f"There is no engine '{model.engine}'. {suggest(model.engine, ENGINES)}")
    for name in [model.engine] if model.engine else ENGINES:
        backend = cast(Backend, import_module(ENGINES[name]))
        if any(getattr(model, key) for key in backend.SOURCES):
            return backend
    raise UserError(
        f"The engine '{name}' needs `{'` or `'.join(backend.SOURCES)}`. Give it, or drop `engine`."
    )
