"""One line of the reply store."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from confscreen.core.hidden_states import state_bytes
from confscreen.core.replies import Finish, Reply, Request

FORMAT_VERSION = 1
# Fields that the first release did not write. They are written only where they hold something.
LATER_FIELDS = {
    "forced",
    "reasoning_tokens",
    "refusal",
    "entropies",
    "states",
    "field_states",
    "thinking_budget",
    "thinking",
    "overrides",
    "classes",
    "schema",
    "held_after_trace",
    "trace_marks",
    "choice_mass",
}


@dataclass(frozen=True)
class StoredReply:
    key: str
    format: int
    time: float
    reply: Reply


class NewerFormatError(Exception):
    pass


_CHECKER = TypeAdapter(StoredReply)
_REPLY_FIELDS = Reply.__dataclass_fields__.keys() - LATER_FIELDS


def record_line(weights: str, request: Request, reply: Reply, time: float) -> bytes:
    record = {
        "key": request.key(weights),
        "format": FORMAT_VERSION,
        "time": time,
        "weights": weights,
        "prompt": request.prompt,
        **({"literals": request.literals} if request.literals else {}),
        "decoding": _in_use(asdict(request.decoding)),
        "sample": request.sample,
        **({"retraces": replace(request, retraces=None).key(weights)} if request.retraces else {}),
        "reply": _in_use(vars(reply)),
    }
    return json.dumps(record).encode() + b"\n"


def read_line(line: bytes) -> StoredReply:
    """Raises ValueError if the record is damaged."""
    fields = json.loads(line)
    if (
        isinstance(fields, dict)
        and isinstance(fields.get("format"), int)
        and fields["format"] > FORMAT_VERSION
    ):
        raise NewerFormatError
    record = _CHECKER.validate_python(fields)
    reply = record.reply
    whole = fields["reply"].keys() >= _REPLY_FIELDS and len(reply.tokens) == len(reply.logprobs)
    whole &= reply.entropies is None or len(reply.entropies) == len(reply.tokens)
    for states in (reply.states or "", *(reply.field_states or {}).values()):
        state_bytes(states)
    if not whole or reply.finish not in list(Finish):
        raise ValueError("the reply is not whole")
    return record


def _in_use(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value for name, value in fields.items() if value not in (None, ()) or name not in LATER_FIELDS
    }
