"""A model's card: enough to build its prompts and find its replies without loading it."""

import hashlib
import json
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

from confscreen.inference.replies import digest
from confscreen.inference.weights import cache_folder, gguf_parts
from confscreen.study.files import fingerprint, write_text
from confscreen.study.models import Model


@dataclass(frozen=True)
class ModelCard:
    weights: str  # SHA-256 of the GGUF; for a server, a hash of what identifies the model there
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
    hashes = [_sha256(part) for part in parts]
    return ModelCard(hashes[0] if len(parts) == 1 else digest(hashes), template, bos, eos, billions or None)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
