"""The backend for weights on this machine."""

from confscreen.config.models import Model
from confscreen.errors import UserError
from confscreen.inference.engines import Engine
from confscreen.inference.llama.gguf_card import local_card
from confscreen.inference.model_card import ModelCard
from confscreen.inference.weights.fetch import equivalent_gguf, fetch_gguf, find_gguf

SOURCES = ("path", "hub")
TAKES_MESSAGES = False
USES_CORES = True


def card(model: Model, *, fetch: bool) -> ModelCard | None:
    path = fetch_gguf(model) if fetch else find_gguf(model) or equivalent_gguf(model)
    return local_card(model, path) if path else None


def can_weigh(model: Model, choices: tuple[str, ...]) -> bool:
    return True


def start(model: Model, card: ModelCard, threads: int) -> Engine:
    from confscreen.inference.llama.engine import LlamaEngine
    from confscreen.inference.llama.library import require_gpu

    if model.resources.gpu:
        require_gpu()
    # The cache may have been cleared, or the file replaced, since the card was made.
    path = fetch_gguf(model)
    if local_card(model, path).weights != card.weights:
        raise UserError(f"{path} changed after it was hashed. Delete results/models, and run again.")
    return LlamaEngine(path, threads=threads, batch=model.batch, gpu_layers=model.gpu_layers)
