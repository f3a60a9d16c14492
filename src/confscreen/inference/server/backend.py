"""The backend for an OpenAI-compatible server."""

from confscreen.config.models import Model
from confscreen.core.replies import digest
from confscreen.inference.engines import Engine
from confscreen.inference.model_card import ModelCard

SOURCES = ("url",)
TAKES_MESSAGES = True
USES_CORES = False


def card(model: Model, *, fetch: bool = False) -> ModelCard:
    place = model.revision or str(model.url).rstrip("/")
    return ModelCard(digest(["server", place, model.model, model.logprobs]))


def can_weigh(model: Model, choices: tuple[str, ...]) -> bool:
    """A server shows only the first token's alternatives, so the first letter must tell choices apart."""
    return model.logprobs and len({choice[0].lower() for choice in choices}) == len(choices)


def start(model: Model, card: ModelCard, threads: int) -> Engine:
    from confscreen.inference.server.client import ServerEngine

    return ServerEngine(model)
