"""The values of a reply's JSON object, each with its place in the text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

_OPENING = re.compile(r"\{(?=\s*\")")
_KEY = re.compile(r"\s*(\"(?:[^\"\\]|\\.)*+\")\s*:\s*")
_AFTER_VALUE = re.compile(r"\s*([,}])")
_DECODER = json.JSONDecoder(strict=False)
DEEPEST = 8


@dataclass(frozen=True)
class Member:
    value: object
    span: tuple[int, int]  # with its quotes, where the model chose between a text and null, and ended it


def members(text: str, start: int = 0) -> dict[str, Member]:
    """Of the first object from `start` on, as far as it is whole and valid. `a.b` is the b inside a.

    A key that is given twice, with different values, is left out.
    """
    opening = _OPENING.search(text, start)
    found = list(_members(text, opening.end(), "", DEEPEST)) if opening else []
    last = dict(found)
    torn = {key for key, member in found if member.value != last[key].value}
    return {key: member for key, member in last.items() if key not in torn}


def value_text(value: object) -> str:
    """A text as it is, and anything else as JSON."""
    text = value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()  # JSON can spell half a character


def _members(text: str, position: int, prefix: str, depth: int) -> Iterator[tuple[str, Member]]:
    while key := _KEY.match(text, position):
        try:
            name = prefix + _DECODER.decode(key[1])
            value, end = _DECODER.raw_decode(text, key.end())
        except (ValueError, RecursionError):
            return
        if not (after := _AFTER_VALUE.match(text, end)):  # "12" may be what is left of 125
            return
        yield name, Member(value, (key.end(), end))
        if isinstance(value, dict) and depth:
            yield from _members(text, key.end() + 1, f"{name}.", depth - 1)
        if after[1] == "}":
            return
        position = after.end()
