"""What a server's error says, in any of the documented shapes."""

import json
import re
from dataclasses import dataclass
from typing import Any

BAD_GATEWAY = 502
BROKEN_OFF = (None, "error", "abort", "insufficient_system_resource")
_FILTER_CODE = re.compile(r"content_(?:filter|policy)|ResponsibleAIPolicy|data_inspection_failed", re.I)
_FILTER_WORDS = re.compile(r"\bmoderation\b|\bflagged\b", re.I)
_OUT_OF_ROOM = re.compile(r"could not finish the message|model output limit was reached", re.I)
PASSING = (408, 409, 429)  # these and a server's own errors may not happen again


@dataclass(frozen=True)
class ServerFailure:
    status: int
    words: str  # the provider's own
    field: str | None = None  # of the request, where the provider names it apart
    filtered: bool = False  # this prompt will never be answered

    @property
    def out_of_room(self) -> bool:
        """The model spent its tokens before its answer began."""
        return self.status == 400 and bool(_OUT_OF_ROOM.search(self.words))

    @property
    def lasts(self) -> bool:
        return self.status < 500 and self.status not in PASSING

    def names(self, field: str, *other_names: str) -> bool:
        """In any case, and with spaces or nothing for its underscores."""
        spellings = "|".join(re.escape(name).replace("_", "[_ -]?") for name in (field, *other_names))
        return field == self.field or bool(re.search(rf"(?<!\w)(?:{spellings})(?!\w)", self.words, re.I))


def failure_in(status: int, content: bytes) -> ServerFailure | None:
    """None unless the response is an error. One that came with status 200 is given its true status."""
    try:
        body = json.loads(content)
    except ValueError:
        body = None
    body = _mapping(body[0] if isinstance(body, list) and body else body)
    choices = body.get("choices")
    choice = _mapping(choices[0] if isinstance(choices, list) and choices else None)
    error = body.get("error") or choice.get("error")
    if status < 400 and not error:
        if not choice or choice.get("finish_reason") not in BROKEN_OFF:
            return None
        error = "it broke off its reply"
    details = {"message": error} if isinstance(error, str) else _mapping(error) or body
    code, extra = details.get("code"), _mapping(details.get("metadata"))
    if status < 400:
        status = code if isinstance(code, int) and 400 <= code < 600 else BAD_GATEWAY
    # A router passes on the words of the provider behind it as `raw`.
    said = " ".join(str(part) for part in (details.get("message"), extra.get("raw")) if part)
    labels = [
        code,
        details.get("type"),
        extra.get("error_type"),
        _mapping(details.get("innererror")).get("code"),
    ]
    # Other errors may echo the prompt, so their words prove nothing.
    by_words = (status == 403 or code == "invalid_prompt") and _FILTER_WORDS.search(said)
    filtered = bool(by_words or "flagged_input" in extra or _FILTER_CODE.search(str(labels)))
    words = said or content.decode(errors="replace")
    return ServerFailure(status, words, details.get("param"), filtered and status in (400, 403, 451))


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
