"""A model's card: enough to build its prompts and find its replies without loading it."""

import json
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from confscreen.inference.replies import digest
from confscreen.inference.weights import cache_folder, gguf_parts, source_hash_file
from confscreen.study.files import fingerprint, sha256, write_text
from confscreen.study.models import Model


@dataclass(frozen=True)
class ModelCard:
    weights: str  # SHA-256 of the GGUF, of the safetensors behind it, or of the name on a server
    chat_template: str | None = None
    bos: str = ""
    eos: str = ""
    billions: float | None = None

    def write(self, path: Path) -> None:
        write_text(path, json.dumps(asdict(self), indent=2))

    @classmethod
    def read(cls, path: Path) -> "ModelCard":
        return cls(**json.loads(path.read_bytes()))


def server_card(model: Model) -> ModelCard:
    place = model.revision or str(model.url).rstrip("/")
    return ModelCard(digest(["server", place, model.model, model.logprobs]))


def local_card(model: Model, path: Path) -> ModelCard:
    """A converted model is known by its source, since quantising may round differently on another machine."""
    card = gguf_card(path)
    return replace(card, weights=source_hash_file(path).read_text()) if model.is_converted else card


def gguf_card(path: Path) -> ModelCard:
    """Hashing takes seconds per gigabyte, so the card is kept until the file changes."""
    parts = [Path(part) for part in gguf_parts(str(path))]
    state = [list(ModelCard.__annotations__), *([str(part.resolve()), fingerprint(part)] for part in parts)]
    kept = cache_folder() / "cards" / f"{digest(state)}.json"
    if not kept.is_file():
        _read_card(parts).write(kept)
    return ModelCard.read(kept)


def _read_card(parts: list[Path]) -> ModelCard:
    from confscreen.inference.llama_model import LlamaModel

    with closing(LlamaModel(parts[0], vocabulary_only=True)) as model:
        bos, eos = (model.piece(token).decode() if token >= 0 else "" for token in (model.bos, model.eos))
        template, billions = model.metadata("tokenizer.chat_template"), round(model.parameters / 1e9, 3)
    hashes = [sha256(part) for part in parts]
    return ModelCard(hashes[0] if len(parts) == 1 else digest(hashes), template, bos, eos, billions or None)
