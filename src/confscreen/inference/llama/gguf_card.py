"""The card of a GGUF file."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from confscreen.config.models import Model
from confscreen.core.files import fingerprint, sha256
from confscreen.core.replies import digest
from confscreen.inference.model_card import ModelCard
from confscreen.inference.weights.conversion_cache import origin_of
from confscreen.inference.weights.fetch import cache_folder, gguf_parts


def local_card(model: Model, path: Path) -> ModelCard:
    """A converted model is known by its source, since quantising may round differently on another machine."""
    card = gguf_card(path)
    return replace(card, weights=origin_of(path).identity) if model.is_converted else card


def gguf_card(path: Path) -> ModelCard:
    """Hashing takes seconds per gigabyte, so the card is kept until the file changes."""
    parts = [Path(part) for part in gguf_parts(str(path))]
    state = [list(ModelCard.__annotations__), *([str(part.resolve()), fingerprint(part)] for part in parts)]
    kept = cache_folder() / "cards" / f"{digest(state)}.json"
    if not kept.is_file():
        _read_card(parts).write(kept)
    return ModelCard.read(kept)


def _read_card(parts: list[Path]) -> ModelCard:
    from confscreen.inference.llama.literal_tokens import control_tokens
    from confscreen.inference.llama.model import LlamaModel

    with closing(LlamaModel(parts[0], vocabulary_only=True)) as model:
        bos, eos = (model.piece(token).decode() if token >= 0 else "" for token in (model.bos, model.eos))
        template, billions = model.metadata("tokenizer.chat_template"), round(model.parameters / 1e9, 3)
        controls = sorted(control_tokens(model))
    hashes = [sha256(part) for part in parts]
    return ModelCard(
        hashes[0] if len(parts) == 1 else digest(hashes), template, bos, eos, billions or None, controls
    )
