"""What a policy makes of one question."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from confscreen.core.answer_form import ABSENT
from confscreen.tables.table import listed


@dataclass(frozen=True)
class Decision:
    """The promise covers the answers whose `abstain` is false, and no others.

    Where there are `fields`, it counts each as an answer. The whole abstains if any of them does.
    """

    answer: str | None  # what the model said, also where the policy abstains
    abstain: bool
    p_correct: float | None  # an estimate, which no promise covers
    value: float | None  # of the signal, in the threshold's units
    reason: str
    reply: str | None = None  # the model's whole text
    fields: "dict[str, Decision]" = field(default_factory=dict, hash=False)  # an absent value is None


def withheld(answer: str | None, reason: str) -> Decision:
    """Whatever the threshold. It has no value, so no later reading of it can take it for an answer."""
    return Decision(answer, True, None, None, reason)


def of_document(names: Sequence[str], decisions: Sequence[Decision]) -> Decision:
    fields = {
        name: replace(own, answer=None) if own.answer == ABSENT else own
        for name, own in zip(names, decisions, strict=True)
    }
    doubted = [name for name, own in fields.items() if own.abstain]
    reason = f"it abstains from {listed(doubted)}" if doubted else "every field reaches the threshold"
    answer = json.dumps({name: own.answer for name, own in fields.items()}, ensure_ascii=False)
    return Decision(answer, bool(doubted), None, None, reason, fields=fields)
