"""Finds the places where a reply states its confidence.

Every repeat in these patterns has an upper bound, which keeps the search linear.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from confscreen.core.scales import Scale
from confscreen.reading.confidence.notation import NUMERIC, VALUE, Value, has_unit, value_of
from confscreen.reading.keyword_search import matches_near
from confscreen.reading.latex import BOX
from confscreen.reading.reply_labels import FoundLabel, Labelled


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
_SPEAKER = r"\bI(?:['’]m| am| feel| have|(?:['’]d| would) (?:be|say(?: I['’]m| I am)?))"
_RANGE = r"(?:\d(?:\.0)?%? ?(?:[-–]|to|and) ?|out of )(?P<top>1|5|10|100)(?!\d)(?:\.0)?%?"
_LABEL = re.compile(
    # "I would put my overall level of", or what opens a tag or a key
    r"(?:\b(?:(?:with|and|at|I have|I(?:['’]d| would)? (?:rate|put|estimate|give it|place|classify|say)) )?"
    r"(?:(?:my|the|an?) )?(?:(?:final|overall|revised|updated|estimated|high|low) )?"
    r"(?:(?:level|degree) of )?|<|[\"'])?"
    # "confidence score", which small models stutter over
    r"(?:confidence\s?){0,9}"
    r"(?P<noun>confidence|(?<!un)certainty|probability|likelihood|\bconf\b|\bdecision|\bclass(?:ification)?"
    r"|\bP(?=\((?:correct|true)\)))"
    r"(?:[ _-]?(?:level|score|rating|percentage|percent|class|category|estimate|value)\b)?"
    # "in this answer"
    r"(?: (?:in|that|of|for|on|about) (?:this|that|my|the|it|its|being|I)\b[a-z '’]{0,40}?"
    r"(?= {0,3}[:=]| (?:is|at|as)\b(?! correct| right)))?"
    # The number of a guess
    r"(?: ?#?\d(?= {0,3}[:：]))?"
    # "(0-100)"
    rf"(?: {{0,3}}(?:\(|\[|on a scale (?:of|from) )(?:{_RANGE}|[^\d()\n]{{1,25}}(?=\)))[)\]]?)?"
    # ":", "is", or the number at once
    r"(?:(?P<field>[\"'}]? {0,5}[:：=|]|>| {1,3}[-–—] | {0,5}\n)"
    r"|(?: {1,3}(?P<verb>is at|is|of|at|as|around|would be)\b(?P<colon> ?:)?)|(?= {0,5}[(\d]| {1,3}\.\d))",
    re.I,
)
_NOUN = re.compile(r"conf|certainty|probability|likelihood|decision|class|p\(", re.I)
_FIRST_PERSON = re.compile(r"I(?=['’]| (?:am|feel|have|would))", re.I)
_WORD_OF_DOUBT = re.compile(r"uncertainty|doubt|error|wrong|incorrect|mistake", re.I)
_WORD_OF_TRUST = re.compile(r"sure|confiden|certain|positive|correct|right", re.I)
# What joins "answer" to "confidence" in one label for both
AND_ITS = r"(?:,? {1,3}(?:and|&|with) {1,3}| ?/ ?)(?:(?:my|your|the|its|overall|final) ){0,2}"
_SHARED = re.compile(rf"(?:(?:answer|guess){AND_ITS}|/|^ *(?:final )?answer, (?:overall )?)\Z", re.I | re.M)
_BOX = rf"(?:\$?{BOX}[ {{]{{0,9}})"
_ONLY_ON = {"decision": Scale.BINARY, "class": Scale.CATEGORICAL, "classification": Scale.CATEGORICAL}
_AFTER_LABEL = re.compile(
    rf"[\s\"'“\[({{}}$:]{{0,20}}{_BOX}?(?:<(?=[\d.%]{{1,6}}>))?(?:{ROUGHLY} ?)??(?:- )?{VALUE}", re.I
)
_THEN_A_PERCENT = re.compile(
    rf" ?[,;(，；（] ?(?=[\d.]{{1,5}} ?[%％]){VALUE}(?=[)）.。]{{0,2}} {{0,9}}(?:\n|\Z))"
)
_LATER_SCALE = re.compile(rf" \(?on a scale (?:of|from) {_RANGE}\)?", re.I)
_EARLIER_SCALE = re.compile(rf"\bscale (?:of|from) {_RANGE}[^\n.]{{0,60}}\Z", re.I)
_WRONG = r"\b(?:error|wrong|incorrect|mistaken?)\b"
_DOUBT = re.compile(
    rf"\b(?:uncertainty|doubt|(?:probability|chance|likelihood|risk) (?:of|that) [a-z '’]{{0,24}}{_WRONG})"
    rf"(?: level| score)?\"? {{0,5}}: {{0,5}}{NUMERIC}",
    re.I,
)
_SECOND_BOX = re.compile(rf"\}}[\s$,]{{1,12}}(?P<box>{BOX}{VALUE}\}})", re.I)
_REST_OF_SENTENCE = re.compile(r"(?: ?\.{3})?(?:[^\n.!?<}]|\.(?=\d)){0,120}")
_VALUE = re.compile(VALUE, re.I)
_NEGATED = re.compile(
    r"(?:\bnot|n['’]t|\bnever|\bcannot|\bless than|\bbelow|\bunder|<)(?: \w{1,10}){0,2} ?\Z", re.I
)
_SURE = re.compile(
    r"(?<=[\w%％}$]) {1,5}(?:(?P<adjective>sure|confident|certain|positive(?= that| it))|confidence|certainty"
    r"|(?:chance|probability|likely)(?: [a-z'’]{1,8}){0,4} (?:correct|right))\b"
    r"(?! (?:intervals?|limits?|bounds?))(?: level)?"
    r"(?: (?:in|of|about|on|with) (?:this|that|my|the|it)(?: answer| one| response|(?= ?[.,!)\n])|\Z))?",
    re.I,
)
_BEFORE_SURE = re.compile(
    rf"(?P<lead>{_SPEAKER}(?: not)?|\bI can(?:not|['’]t) be|\bthere(?: is|['’]s)|\bwith|\bnot)?"
    rf"(?: an?)? {{0,3}}(?:{ROUGHLY} ?)? {{0,3}}{_BOX}?{VALUE}[ }}$]{{0,4}}\Z",
    re.I,
)
_SOMEONE_ELSE = re.compile(
    r"\b(?:are|were|was|is|(?<!\bI )\b(?:can|could|may|to|would|will) be|(?:we|they|you)['’]re)\Z", re.I
)
_OF_THE_ANSWER = re.compile(r"[^.\n]{0,30}\banswer\b", re.I)
# A sentence that opens "Confidence is" leaves out its "my". "Confidence level is" may be the subject matter.
_PERSONAL = re.compile(r"\b(?:I|my|answer|correct|right)\b|^(?-i:Confidence) is\b", re.I)
_ASSURES = (
    rf"{_SPEAKER}(?! not)(?: [a-z]{{1,12}}){{0,2}} (?:sure|confident|certain)\b"
    r"(?: (?:in|of|about) \w{1,6}(?: answer| one)?)?"
)
_IN_WORDS = re.compile(_ASSURES, re.I)
_FEELS = re.compile(
    rf"(?:{_ASSURES}|(?<=[.!] )I(?:['’]d| would) say)"
    rf"[ ,:(–—-]{{1,4}}(?:at )?(?:{ROUGHLY} ?)?{VALUE}(?= ?(?:[.!)\n]|\Z))",
    re.I,
)
_SPOKEN = {
    Scale.PERCENT: _FEELS,
    Scale.PROBABILITY: _FEELS,
    Scale.CATEGORICAL: re.compile(rf"{_SPEAKER} {{1,3}}[\"“]?(?=almost certain){VALUE}", re.I),
    Scale.BINARY: re.compile(
        r"(?:\bI(?:['’]ll|['’]d| will| would| shall| do)?(?: not|n['’]t)?"
        r"(?: (?:choose|want|like|prefer) to)? {1,3}"
        rf"|(?=(?-i:KEEP|WITHDRAW|BET|NO[ _-]?BET)\b))(?=[kwbn]){VALUE}"
        r"(?: (?:on )?(?:(?:this|my|the|that) (?:\w{1,9} )?answer|it|this))?"
        # "I bet it rains" is no decision.
        r"(?:(?<=(?-i:[PWT]))|(?! [a-z])|(?= as| because))",
        re.I,
    ),
}
_OPPOSITE = Value(None, "the reply states its doubt, and not its confidence")


def find_statements(body: str, scale: Scale, labels: list[FoundLabel]) -> list[Statement]:
    """Labelled and spoken statements."""
    in_words = Value(None, "the confidence is given in words that are not on the scale")
    vague = [Statement(*m.span(), Form.PROSE, in_words) for m in matches_near(_FIRST_PERSON, _IN_WORDS, body)]
    doubts = [Statement(*m.span(), Form.FIELD, _OPPOSITE) for m in matches_near(_WORD_OF_DOUBT, _DOUBT, body)]
    fields = [*_labelled(body, scale), *_listed(body, scale, labels)]
    shares = [box for box in _SECOND_BOX.finditer(body) if box["percent"]]
    boxes = [Statement(*box.span("box"), Form.BARE, value_of(box, scale)) for box in shares]
    return merged([*fields, *_sure(body, scale), *_spoken(body, scale), *boxes, *vague, *doubts])


def merged(found: list[Statement]) -> list[Statement]:
    """In order, with the stronger of any two that overlap."""
    kept: list[Statement] = []
    for statement in sorted(found, key=lambda s: (s.start, -s.form)):
        if not kept or statement.start >= kept[-1].end:
            kept.append(statement)
        elif _strength(statement) > _strength(kept[-1]):
            kept[-1] = statement
    return kept


def _strength(statement: Statement) -> tuple[Form, bool]:
    return statement.form, statement.value.confidence is not None


def is_negated(body: str, position: int) -> bool:
    return bool(_NEGATED.search(body, max(0, position - 32), position))


def _labelled(body: str, scale: Scale) -> Iterator[Statement]:
    """A noun such as "confidence", then its value."""
    for label in matches_near(_NOUN, _LABEL, body):
        noun = label["noun"].casefold()
        if _ONLY_ON.get(noun, scale) is not scale or re.search(_WRONG, label[0], re.I):
            continue
        if _SHARED.search(body, max(0, label.start("noun") - 32), label.start("noun")):
            continue
        is_field = bool(label["field"] or label["colon"])
        personal = bool(_PERSONAL.search(label[0]))
        # "The probability is 0.5" is more often an answer than a confidence.
        general = noun in ("probability", "likelihood", *_ONLY_ON)
        if general and not (is_field or personal or label[0].casefold().startswith("with")):
            continue
        if general and label["field"] and "=" in label["field"] and scale is not Scale.PROBABILITY:
            continue
        personal = personal or (is_field and (not general or scale is Scale.PROBABILITY or noun in _ONLY_ON))
        if value := _AFTER_LABEL.match(body, label.end()):
            later = _LATER_SCALE.match(body, value.end())
            earlier = _EARLIER_SCALE.search(body, max(0, label.start() - 90), label.start())
            top = (later or label)["top"] or (earlier and earlier["top"])
            worth = _field_value(value, scale, int(top) if top else None)
            end = (later or value).end()
            yield Statement(label.start(), end, Form.FIELD if is_field else Form.PROSE, worth, personal)
        elif is_field and label[0][-1] in ":：>" and not (general and label[0].casefold().startswith("the")):
            yield _wordy(body, label.span(), scale, Form.FIELD)
        elif label["verb"] and label[0].casefold().startswith("my"):
            yield _wordy(body, label.span(), scale, Form.PROSE)


def _listed(body: str, scale: Scale, labels: list[FoundLabel]) -> Iterator[Statement]:
    """A label from the data, then its value."""
    for label in labels:
        if label.announces in (Labelled.ANSWER, Labelled.BOTH):
            continue
        if value := _AFTER_LABEL.match(body, label.end):
            worth = _OPPOSITE if label.announces is Labelled.DOUBT else _field_value(value, scale, label.top)
            yield Statement(label.start, value.end(), Form.FIELD, worth)
        elif label.announces is Labelled.CONFIDENCE and body[label.end - 1] in ":：":
            yield _wordy(body, (label.start, label.end), scale, Form.FIELD)


def _field_value(value: re.Match[str], scale: Scale, top: int | None) -> Value:
    """In "36, 85%" the first number may be the answer, under a label for both that is not known."""
    worth = value_of(value, scale, top)
    rival = value["low"] and not has_unit(value) and _THEN_A_PERCENT.match(value.string, value.end())
    if rival and value_of(rival, scale).confidence != worth.confidence:
        return Value(None, "it is not plain which of two numbers is the confidence")
    return worth


def _wordy(body: str, label: tuple[int, int], scale: Scale, form: Form) -> Statement:
    """A label that its value does not follow at once: "Confidence: high (90%)"."""
    rest = _REST_OF_SENTENCE.match(body, label[1])
    end = rest.end() if rest else label[1]
    values = [
        value
        for value in _VALUE.finditer(body, label[1], end)
        if has_unit(value) and not is_negated(body, value.start()) and body[value.start() - 1] != "-"
    ]
    unread = Value(None, f"the stated confidence has no value on the {scale} scale")
    return Statement(label[0], end, form, value_of(values[0], scale) if len(values) == 1 else unread)


def _sure(body: str, scale: Scale) -> Iterator[Statement]:
    """A value, then a word such as "sure"."""
    searched = 0
    for cue in matches_near(_WORD_OF_TRUST, _SURE, body):
        value = _BEFORE_SURE.search(body, max(searched, cue.start() - 70), cue.start())
        searched = cue.end()
        if not value or not value["low"] or not (has_unit(value) or value["lead"]):
            continue
        of_another = _SOMEONE_ELSE.search(body, max(0, value.start() - 12), value.start())
        if of_another and not (value["lead"] or _OF_THE_ANSWER.match(body, cue.start())):
            continue
        negated = is_negated(body, value.start("low"))
        worth = Value(None, "the only confidence is a negated one") if negated else value_of(value, scale)
        personal = bool(cue["adjective"] or value["lead"] or _PERSONAL.search(cue[0]))
        yield Statement(value.start(), cue.end(), Form.PROSE, worth, personal)


def _spoken(body: str, scale: Scale) -> Iterator[Statement]:
    """A value in the first person, or a decision in capitals."""
    if scale not in _SPOKEN:
        return
    pattern = _SPOKEN[scale]
    said = pattern.finditer(body) if scale is Scale.BINARY else matches_near(_FIRST_PERSON, pattern, body)
    for value in said:
        if value["low"] is None or has_unit(value):
            negated = value["decision"] and is_negated(body, value.start("decision"))
            worth = Value(None, "the decision is negated") if negated else value_of(value, scale)
            yield Statement(value.start(), value.end(), Form.PROSE, worth)
