"""What the answers to a set of items may be. The prompt, the decoder, the reading and the policy share it."""

from dataclasses import dataclass
from typing import Any

Schema = dict[str, Any]  # a JSON schema
FORM_PLACEHOLDERS = ("classes",)
CLASS_KEY = "answer"  # under which a server gives a class, since it can be held only to an object


@dataclass(frozen=True)
class AnswerForm:
    """By default, any text."""

    classes: tuple[str, ...] = ()

    @property
    def placeholders(self) -> dict[str, str]:
        return {"classes": "\n".join(self.classes)} if self.classes else {}

    @property
    def summary(self) -> str:
        """Empty for free text."""
        return f"one of {len(self.classes):,} classes, matched exactly" if self.classes else ""


def object_schema(properties: dict[str, Schema]) -> Schema:
    """As OpenAI's strict mode wants it."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
