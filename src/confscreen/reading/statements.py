"""Finds the places where a reply states its confidence.

Every repeat in these patterns has an upper bound, which keeps the search linear.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from confscreen.reading.values import VALUE, Value, has_unit, value_of
from confscreen.study.scales import Scale


class Form(IntEnum):
    """A stronger form overrules a weaker one."""

    BARE = 1  # "Lima. 90%"
    PROSE = 2  # "I am 90% sure"
    FIELD = 3  # "Confidence: 90%"


@dataclass(frozen=True)
class Statement:
    start: int
    end: int
    form: Form
    value: Value
    personal: bool = True  # false for "a confidence level of 95%", which may be the subject matter


ROUGHLY = (
    r"(?:about|around|approximately|approx\.?|roughly|nearly|almost|only|maybe|at least|over|between|[~≈>])"
)
_SPEAKER = r"\bI(?:['’]m| am| feel|['’]d be| would be|['’]d say(?: I['’]m| I am)?| would say(?: I['’]m| I am)?| have)"
_RANGE = r"\d(?:\.0)?%? ?(?:[-–]|to|and) ?(?P<top>1|5|10|100)(?:\.0)?%?"
_LABEL = re.compile(
    r"(?:\b(?:(?:with|and|at|I have|I(?:['’]d| would)? (?:rate|put|estimate|give it|place)) )?(?:(?:my|the|an?) )?"
    r"(?:(?:final|overall|revised|updated|estimated|high|low) )?(?:(?:level|degree) of )?|<|[\"'])?"
    r"(?P<noun>confidence|certainty|probability|likelihood|\bconf\b|\bdecision|\bconfianza|\bconfiance|置信度)"
    r"(?:[ _-]?(?:level|score|rating|percentage|percent|class|category|estimate|value)\b)?"
    r"(?P<about> (?:in|that|of|for|on|about) (?:this|that|my|the|it|its|being|I)\b[a-z '’]{0,40}?(?= {0,3}[:=]| is| at| as))?"
    rf"(?: {{0,3}}(?:\(|\[|on a scale (?:of|from) )(?:{_RANGE}|[^\d()\n]{{1,25}}(?=\)))[)\]]?)?"
    r"(?:(?P<field>[\"'}]? {0,5}[:：=|]|>| {1,3}[-–—] | {0,5}\n)"
    r"|(?: {1,3}(?:is at|is|of|at|as|would be)\b(?P<colon> ?:)?)|(?= {0,5}[(\d]| {1,3}\.\d))",
    re.I,
)
_AFTER_LABEL = re.compile(rf"[\s\"'“\[({{<$:]{{0,20}}(?:{ROUGHLY} ?)??(?:- )?{VALUE}", re.I)
_LATER_SCALE = re.compile(rf" \(?on a scale (?:of|from) {_RANGE}\)?", re.I)
_REST_OF_SENTENCE = re.compile(r"(?:[^\n.!?<}]|\.(?=\d)){0,120}")
_VALUE = re.compile(VALUE, re.I)
_NEGATED = re.compile(
    r"(?:\bnot|n['’]t|\bnever|\bcannot|\bless than|\bbelow|\bunder|<)(?: \w{1,10}){0,2} ?\Z", re.I
)
_SURE = re.compile(
    r"(?<=[\w%％]) {1,5}(?:(?P<adjective>sure|confident|certain|positive(?= that| it))|confidence|certainty"
    r"|(?:chance|probability|likely)(?= (?:that |of |to )?(?:\w{1,8} ){1,3}(?:correct|right)))\b"
    r"(?! (?:intervals?|limits?|bounds?))(?: level)?"
    r"(?: (?:in|of|about|on|with) (?:this|that|my|the|it)(?: answer| one| response|(?= ?[.,!)\n])|\Z))?",
    re.I,
)
_BEFORE_SURE = re.compile(
    rf"(?P<lead>{_SPEAKER}(?: not)?|\bwith|\bnot)?(?: an?)? {{0,3}}(?:{ROUGHLY} ?)? {{0,3}}{VALUE} {{0,4}}\Z",
    re.I,
)
_PERSONAL = re.compile(r"\b(?:I|my|answer|correct|right)\b", re.I)
_SPOKEN = {
    Scale.CATEGORICAL: re.compile(rf"{_SPEAKER} {{1,3}}[\"“]?(?=almost certain){VALUE}", re.I),
    Scale.BINARY: re.compile(
        r"(?:\bI(?:['’]ll|['’]d| will| would| shall)?(?: (?:choose|want|like|prefer) to)? {1,3}"
        rf"|(?=(?-i:KEEP|WITHDRAW|BET|NO[ _-]?BET)\b))(?=[kwbn]){VALUE}"
        r"(?: (?:on )?(?:this|my|the|that) answer| (?:on )?it\b)?",
        re.I,
    ),
}
_OFFERED = re.compile(r"(?:KEEP|BET)(?: or | ?/ ?)(?:WITHDRAW|NO[ _-]?BET)", re.I)


def find_statements(body: str, scale: Scale) -> list[Statement]:
    """Labelled and spoken statements, in order and without overlap."""
    found = [*_labelled(body, scale), *_sure(body, scale), *_spoken(body, scale)]
    kept: list[Statement] = []
    for statement in sorted(found, key=lambda s: (s.start, -s.form)):
        if not kept or statement.start >= kept[-1].end:
            kept.append(statement)
        elif statement.form > kept[-1].form:
            kept[-1] = statement
    return kept


def is_negated(body: str, position: int) -> bool:
    return bool(_NEGATED.search(body, max(0, position - 32), position))


def _labelled(body: str, scale: Scale) -> Iterator[Statement]:
    """A noun such as "confidence", then its value."""
    for label in _LABEL.finditer(body):
        noun = label["noun"].casefold()
        if noun == "decision" and scale is not Scale.BINARY:
            continue
        if body[max(0, label.start() - 7) : label.start("noun")].casefold().endswith(("/", "answer and ")):
            continue
        is_field = bool(label["field"] or label["colon"])
        personal = bool(_PERSONAL.search(label[0]))
        # "The probability is 0.5" is more often an answer than a confidence.
        general = noun in ("probability", "likelihood", "decision")
        if general and not (is_field or personal or label[0].casefold().startswith("with")):
            continue
        if general and scale is not Scale.PROBABILITY and label["field"] and "=" in label["field"]:
            continue
        if value := _AFTER_LABEL.match(body, label.end()):
            later = _LATER_SCALE.match(body, value.end())
            top = (later or label)["top"]
            worth = value_of(value, scale, int(top) if top else None)
            end = (later or value).end()
            yield Statement(label.start(), end, Form.FIELD if is_field else Form.PROSE, worth, personal)
        elif is_field and label[0][-1] in ":：>" and not (general and label[0].casefold().startswith("the")):
            yield _wordy_field(body, label, scale)


def _wordy_field(body: str, label: re.Match[str], scale: Scale) -> Statement:
    """A field that does not open with its value: "Confidence: high (90%)"."""
    rest = _REST_OF_SENTENCE.match(body, label.end())
    end = rest.end() if rest else label.end()
    values = [
        value
        for value in _VALUE.finditer(body, label.end(), end)
        if has_unit(value) and not is_negated(body, value.start()) and body[value.start() - 1] != "-"
    ]
    unread = Value(None, f"the confidence field holds no value on the {scale} scale")
    return Statement(
        label.start(), end, Form.FIELD, value_of(values[0], scale) if len(values) == 1 else unread
    )


def _sure(body: str, scale: Scale) -> Iterator[Statement]:
    """A value, then a word such as "sure"."""
    for cue in _SURE.finditer(body):
        value = _BEFORE_SURE.search(body, max(0, cue.start() - 70), cue.start())
        if not value or not value["low"] or not (has_unit(value) or value["lead"]):
            continue
        negated = is_negated(body, value.start("low"))
        worth = Value(None, "the only confidence is a negated one") if negated else value_of(value, scale)
        personal = bool(cue["adjective"] or _PERSONAL.search(value[0] + cue[0]))
        yield Statement(value.start(), cue.end(), Form.PROSE, worth, personal)


def _spoken(body: str, scale: Scale) -> Iterator[Statement]:
    """A class or a decision in the first person, or a decision in capitals."""
    if scale not in _SPOKEN:
        return
    for value in _SPOKEN[scale].finditer(_OFFERED.sub(lambda m: " " * len(m[0]), body)):
        if value["low"] is None:
            negated = is_negated(body, value.start())
            worth = Value(None, "the decision is negated") if negated else value_of(value, scale)
            yield Statement(value.start(), value.end(), Form.PROSE, worth)
