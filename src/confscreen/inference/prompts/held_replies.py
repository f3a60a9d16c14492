"""Holding a reply to its item's form."""

import json
from dataclasses import replace

from confscreen.config.models import Model
from confscreen.core.answer_form import CLASS_KEY, AnswerForm, Field, Schema, nullable, object_schema
from confscreen.core.replies import Decoding

WRAPPING_ROOM = 32  # tokens for the JSON around a class


def held(decoding: Decoding, form: AnswerForm, model: Model, key: str | None, *, on_server: bool) -> Decoding:
    """With room for the longest reply, even at one token a byte. `key` is the probe's `answer_key`."""
    if form.fields:
        room = sum(len(field.name.encode()) + field.room + 16 for field in form.fields)
        values = {
            field.name: nullable(field.schema if on_server else _bounded(field)) for field in form.fields
        }
    elif form.classes:
        allowed = tuple(dict.fromkeys(filter(None, (*form.classes, form.refusal))))
        room = max(len(name.encode()) for name in allowed) + WRAPPING_ROOM
        if not (on_server or key):
            return replace(decoding, max_tokens=room, classes=allowed)
        values = {key or CLASS_KEY: {"type": "string", "enum": list(allowed)}}
    else:
        return decoding
    return replace(decoding, max_tokens=model.max_tokens or room, schema=json.dumps(object_schema(values)))


def _bounded(field: Field) -> Schema:
    """A small model may go on in one value until the reply is cut. Not all servers take these bounds."""
    schema = field.schema
    if schema["type"] == "array":
        return schema | {"maxItems": field.room // 8}
    return schema | {"maxLength": field.room} if schema["type"] == "string" else schema
