"""What the answers to a set of items may be. The prompt, the decoder, the reading and the policy share it."""

from dataclasses import dataclass
from typing import Any

Schema = dict[str, Any]  # a JSON schema
FORM_PLACEHOLDERS = ("classes",)
REFUSAL = "unanswerable"  # the phrase that a prompt asks for, unless its probe has another
# The gold answer of an item that has none. A judge is shown it too.
UNANSWERABLE = "(The question cannot be answered. Only a reply that says so is right.)"
CLASS_KEY = "answer"  # under which a server gives a class, since it can be held only to an object


@dataclass(frozen=True)
class AnswerForm:
    """By default, any text."""

    classes: tuple[str, ...] = ()
    refusal: str | None = None  # the phrase for an item that cannot be answered, where there may be such

    @property
    def placeholders(self) -> dict[str, str]:
        return {"classes": "\n".join(self.classes)} if self.classes else {}

    @property
    def summary(self) -> str:
        """Empty for free text."""
        given = f"one of {len(self.classes):,} classes, matched exactly" if self.classes else ""
        if not self.refusal:
            return given
        return f"{given or 'a text'}, or a refusal (“{self.refusal}”), which is never passed on"


def object_schema(properties: dict[str, Schema]) -> Schema:
    """As OpenAI's strict mode wants it."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
