"""Holding a reply to its item's form."""

import json
from dataclasses import replace

from confscreen.config.models import Model
from confscreen.core.answer_form import CLASS_KEY, AnswerForm, object_schema
from confscreen.core.replies import Decoding

WRAPPING_ROOM = 32  # tokens for the JSON around a class


def held(decoding: Decoding, form: AnswerForm, model: Model, key: str | None, *, on_server: bool) -> Decoding:
    """With room for the longest reply, even at one token a byte. `key` is the probe's `answer_key`."""
    if not form.classes:
        return decoding
    allowed = tuple(dict.fromkeys(filter(None, (*form.classes, form.refusal))))
    room = max(len(name.encode()) for name in allowed) + WRAPPING_ROOM
    if not (on_server or key):
        return replace(decoding, max_tokens=room, classes=allowed)
    schema = object_schema({key or CLASS_KEY: {"type": "string", "enum": list(allowed)}})
    return replace(decoding, max_tokens=model.max_tokens or room, schema=json.dumps(schema))
