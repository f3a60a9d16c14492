"""A model's card: enough to build its prompts and find its replies without loading it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from confscreen.core.files import write_text


@dataclass(frozen=True)
class ModelCard:
    weights: str  # SHA-256 of the GGUF, of the safetensors behind it, or of the name on a server
    chat_template: str | None = None
    bos: str = ""
    eos: str = ""
    billions: float | None = None
    control_tokens: list[str] = field(default_factory=list)

    def write(self, path: Path) -> None:
        write_text(path, json.dumps(asdict(self), indent=2))

    @classmethod
    def read(cls, path: Path) -> "ModelCard":
        return cls(**json.loads(path.read_bytes()))
