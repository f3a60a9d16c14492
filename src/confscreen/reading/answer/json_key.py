"""Finds the key that holds the answer in a JSON reply. The object may be malformed or cut off."""

import re
from collections.abc import Iterator

from confscreen.reading.trace_and_markup import Span

_FIELD = re.compile(
    r"(?<=[{,])\s{0,40}[\"'](?P<key>\w[\w -]{0,60})[\"'] {0,3}:\s{0,9}"
    r"(?P<value>\"(?:[^\"\\]|\\.)*+|'[^'\n]*+|\[[^\]]*+|[^,{}\n]*+)"
)
_CONFIDENCE = re.compile(r"confiden|certain|probab|likelihood|\bconf\b")
_COMMENTARY = re.compile(
    r"expla|reason|rational|justif|analys|thought|think|step|work|evidence|source|citation|note|comment"
    r"|question|context|input|alternat|differential|calculation|\b(?:why|id|type|format|units?|options|choices)\b"
)
_ANSWER_KEYS = (  # from the plainest down
    re.compile(r"final answer"),
    re.compile(r"answer|guess"),
    re.compile(r"final|predict|choice|option|select|diagnosis|label|verdict|result|conclusion|winner"),
    re.compile(r"decision|prefer|category|class|intent|sentiment"),
    re.compile(r"output|response|solution|value"),
    re.compile(r""),
)


def answer_field(body: str) -> tuple[int, Span] | None:
    """Where the answer's key starts, and its value, which is empty if several keys could hold the answer."""
    fields = list(_fields(body)) if "{" in body else []
    if not any(_CONFIDENCE.search(key) for key, _ in fields) and not body.lstrip().startswith("{"):
        return None
    others = [
        (key, field) for key, field in fields if not (_CONFIDENCE.search(key) or _COMMENTARY.search(key))
    ]
    for pattern in _ANSWER_KEYS:
        if fitting := [(key, field) for key, field in others if pattern.search(key)]:
            first_key, field = fitting[0]
            start, end = field.span("value")
            if field["value"][0] in "\"'[":
                start += 1
            rivals = any(key != first_key and other["value"] != field["value"] for key, other in fitting)
            return field.start("key") - 1, (start, start if rivals else end)
    return None


def _fields(body: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Those with a value of their own, each with its key as lower-case words."""
    for field in _FIELD.finditer(body):
        if field["value"].strip():
            yield re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", field["key"]).lower(), field
