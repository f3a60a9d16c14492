"""What the answers to a set of items may be. The prompt, the decoder, the reading and the policy share it."""

import json
from dataclasses import dataclass
from typing import Any

Schema = dict[str, Any]  # a JSON schema
FORM_PLACEHOLDERS = ("classes", "fields")
REFUSAL = "unanswerable"  # the phrase that a prompt asks for, unless its probe has another
# The gold answer of an item that has none. A judge is shown it too.
UNANSWERABLE = "(The question cannot be answered. Only a reply that says so is right.)"
ABSENT = "null"  # a field's value, as text, where the document has none
CLASS_KEY = "answer"  # under which a server gives a class, since it can be held only to an object


@dataclass(frozen=True)
class Field:
    """One value to take from a document. It may always be null."""

    name: str
    schema_text: str  # of a value that is there, as JSON, so that a form can be hashed
    room: int  # characters that a value may take

    @property
    def schema(self) -> Schema:
        return dict(json.loads(self.schema_text))

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.schema.get("enum", ()))

    def class_of(self, answer: str) -> str:
        """What `combined` and the report tell apart among a document's answers."""
        is_named = answer == ABSENT or self.classes or self.schema["type"] == "boolean"
        return f"{self.name}: {answer if is_named else 'a value'}"


@dataclass(frozen=True)
class AnswerForm:
    """By default, any text."""

    classes: tuple[str, ...] = ()
    refusal: str | None = None  # the phrase for an item that cannot be answered, where there may be such
    fields: tuple[Field, ...] = ()  # with these, there are no classes and no refusal

    @property
    def placeholders(self) -> dict[str, str]:
        if not self.fields:
            return {"classes": "\n".join(f"- {name}" for name in self.classes)} if self.classes else {}
        kinds = (f"{_json(field.name)}: {_described(field.schema)}, or null" for field in self.fields)
        return {"fields": "\n".join(kinds), "null_fields": _json(dict.fromkeys(self.names))}

    @property
    def names(self) -> tuple[str, ...]:
        return self.classes or tuple(field.name for field in self.fields)

    @property
    def summary(self) -> str:
        """Empty for free text."""
        if self.fields:
            return f"one of a document's {len(self.fields):,} fields, decided and counted on its own"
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


def nullable(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


def _described(schema: Schema) -> str:
    if "anyOf" in schema:
        return _described(schema["anyOf"][0])
    if "enum" in schema:
        return "one of " + ", ".join(_json(name) for name in schema["enum"])
    if "items" in schema:
        return f"a list, each entry {_described(schema['items'])}"
    if "properties" in schema:
        parts = (f'"{name}" ({_described(part)})' for name, part in schema["properties"].items())
        return f"an object with {', '.join(parts)}"
    return {"string": "a text", "number": "a number", "boolean": "true or false"}[schema["type"]]


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
