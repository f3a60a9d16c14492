"""Finds a confidence that has no label and is known by its place alone, as in "Lima, 90%"."""

import re

from confscreen.reading.statements import ROUGHLY, Form, Statement
from confscreen.reading.values import VALUE, has_unit, value_of
from confscreen.study.scales import Scale

_LINE = re.compile(r"\S[^\n]*")
_CLOSING = r"[ .!\"'”’)\]}]{0,12}"
_ENDS_LINE = re.compile(rf"{VALUE}{_CLOSING}(?: \([^()\d]{{1,100}}\)\.?)?\Z", re.I)
_OPENS_LINE = re.compile(rf"[-\"'“(\[ ]{{0,6}}{VALUE}[\"'”)\] ]{{0,6}}(?:[.,:;!] |[-–—] |(?<=[\"”] ))", re.I)
_OPENERS = " \"'“‘["
_SET_OFF = re.compile(r"(?:[,.;:!?|(–—]|\s-|[\"”] )[ \"'“\[]{0,6}\Z")
_LEADS_ON = re.compile(
    rf"(?:\b(?:is|are|was|were|be|of|by|to|at|just|equals?|up to|than)|(?<!\w){ROUGHLY}|[=+×/]) ?:?\s{{0,9}}\Z",
    re.I,
)
_ENDS_IN_NAME = re.compile(r"(?:\b[A-Z\d][\w'’-]{0,30}|[)%]) {1,5}\Z")
_ASKS_FOR_SHARE = re.compile(
    r"\b(?:what|which|how)\b[^.?\n]{0,40}\b(?:percent|per cent|proportion|fraction|probability)|\bwhat %",
    re.I,
)
REACH = 160  # characters at the end of a line that are searched


def find_bare(
    body: str, scale: Scale, start: int, labelled: bool, paired: bool, question: str
) -> list[Statement]:
    """Looks at the first two lines from `start` and the last one.

    `labelled`: an answer label ends at `start`, so what comes first is the answer.
    `paired`: that label announces a confidence too, so a plain number will do.
    """
    lines = [(line.start(), line.start() + len(line[0].rstrip())) for line in _LINE.finditer(body, start)]
    alone: list[Statement] = []
    beside: list[Statement] = []
    for first, last in sorted({*lines[:2], *lines[-1:]}):
        opens_reply = first == lines[0][0]
        if value := _ENDS_LINE.search(body, max(first, last - REACH), last):
            before = body[max(start, value.start() - 40) : value.start()]
            statement = Statement(value.start(), last, Form.BARE, value_of(value, scale))
            if body[first : value.start()].strip(_OPENERS + "(") in ("", "-"):
                is_answer = opens_reply and (
                    labelled or bool(value["low"] and _ASKS_FOR_SHARE.search(question))
                )
                introduced = value["low"] and (before.rstrip().endswith(":") or _LEADS_ON.search(before))
                if _fits(value, scale, plain=not opens_reply) and not (is_answer or introduced):
                    alone.append(statement)
                    continue
            elif _fits(value, scale, plain=paired) and (
                paired or _stands_apart(value, before, scale, question)
            ):
                beside.append(statement)
                continue
        value = _OPENS_LINE.match(body, first, last)
        if value and not (opens_reply and (labelled or value["low"])) and _fits(value, scale, plain=False):
            beside.append(Statement(first, value.end(), Form.BARE, value_of(value, scale)))
    return alone[-1:] or beside


def _fits(value: re.Match[str], scale: Scale, plain: bool) -> bool:
    """Whether the value is of the kind that was asked for. `plain` admits a number without a unit."""
    if value["name"]:
        return scale is Scale.CATEGORICAL
    if value["decision"]:
        return scale is Scale.BINARY
    if scale is Scale.NONE or value["both"] or value["whole"] not in (None, "10", "100"):
        return False
    if value["percent"]:
        return True
    if value_of(value, scale).confidence is None or not (value["low"][-1].isdigit() or value["whole"]):
        return False
    return has_unit(value) or (plain and (scale is Scale.PERCENT or value["low"] in ("0", "1")))


def _stands_apart(value: re.Match[str], before: str, scale: Scale, question: str) -> bool:
    """Whether a value at the end of a line is something other than the end of its sentence."""
    if not value["low"]:
        return bool(_SET_OFF.search(before) or before.endswith(("  ", ' "', " “")))
    if _LEADS_ON.search(before):
        return False
    if value["percent"] and _ASKS_FOR_SHARE.search(question) and not re.search(r"\d", before):
        return False
    if _SET_OFF.search(before) or _ENDS_IN_NAME.search(before):
        return True
    return scale is Scale.PROBABILITY and not value["percent"] and before.endswith(" ")
