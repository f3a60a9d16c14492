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
    room = max(len(name.encode()) for name in form.classes) + WRAPPING_ROOM
    if not (on_server or key):
        return replace(decoding, max_tokens=room, classes=form.classes)
    schema = object_schema({key or CLASS_KEY: {"type": "string", "enum": list(form.classes)}})
    return replace(decoding, max_tokens=model.max_tokens or room, schema=json.dumps(schema))
