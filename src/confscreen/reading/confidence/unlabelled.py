"""Finds a confidence that has no label and is known by its place alone, as in "Lima, 90%"."""

import re
from dataclasses import replace
from difflib import get_close_matches

from confscreen.core.scales import Scale
from confscreen.reading.answer.marks import Mark
from confscreen.reading.confidence.labelled import ROUGHLY, Form, Statement, is_negated
from confscreen.reading.confidence.notation import CLASS, VALUE, Value, has_unit, value_of
from confscreen.reading.sentences import SENTENCE_END

_LINE = re.compile(r"\S[^\n]*")
_CLOSING = r"[ .!|\"'”’)\]}]{0,12}"
_ENDS_LINE = re.compile(rf"{VALUE}{_CLOSING}(?: \([^()\d]{{1,100}}\)\.?)?\Z", re.I)
_OPENS_LINE = re.compile(rf"[-\"'“(\[ ]{{0,6}}{VALUE}[\"'”)\] ]{{0,6}}(?:[.,:;!] |[-–—] |(?<=[\"”] ))", re.I)
_OPENERS = " \"'“‘["
_SET_OFF = re.compile(r"(?:[,.;:!?|(–—]|\s-|[\"”] )[ \"'“\[]{0,6}\Z")
_LEADS_ON = re.compile(
    rf"(?:\b(?:is|are|was|were|be|of|by|to|at|just|equals?|up to|than)|(?<!\w){ROUGHLY}|[=+×/])"
    r" ?:?\s{0,9}\Z",
    re.I,
)
_ENDS_IN_NAME = re.compile(r"(?:\b[A-Z\d][\w'’-]{0,30}|[)%]) {1,5}\Z")
_ASKS_FOR_SHARE = re.compile(
    r"\b(?:what|which|how)\b[^.?\n]{0,40}\b(?:percent|per cent|proportion|fraction|probability)"
    r"|\bwhat (?:%|(?:is (?:the|its) )?(?:share|chance|likelihood)\b)",
    re.I,
)
_ASKS_FOR_NUMBER = re.compile(
    r"\d|\bhow (?:many|much|long|far|old)\b|\b(?:number|value|angle|age|rate)\b", re.I
)
_OPTION = re.compile(r"\(?([A-J])[).] {1,5}")
_OPTION_THEN_COMMA = re.compile(
    r"(?:[A-J](?:, ?| and )){0,9}\(?[A-J](?:[).](?: [^\n]{0,200}[^\W\d])?)? {0,5}, {0,5}"
)
_FIELD_THEN_COMMA = re.compile(
    r"(?:[^\s,;()\[\]]|,(?=\d))+(?: (?:[^\s,;()\[\]]|,(?=\d))+){0,3} {0,3}[,;] {1,3}"
)
_DAY = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d", re.I)
_ASKS_FOR_SEVERAL = re.compile(
    r"\b(?:(?:which|what|name|next|the) two|coordinates|pair|roots"
    r"|(?:numbers|values|solutions) (?:of|are))\b",
    re.I,
)
_UNKNOWN_LABEL = re.compile(
    r"(?:\A|(?<=[,.;(，。]))[-• ]{0,9}"
    r"[^\W\d][^,.;:：()\d]{0,40}(?:\([^()]{1,12}\))? {0,3}[:：] {0,5}\Z"
)
_NOT_PLAIN = Value(None, "it is not plain whether the last number is a confidence")
_VALUE = re.compile(VALUE, re.I)
_WORDS_OF_A_CLASS = re.compile(
    r"\W{0,3}(?:(?:chances?|(?:un)?likely|certain|almost|highly|very|really|are|good|slight)\W{1,3}){1,5}",
    re.I,
)
_CITED = re.compile(rf"(?P<quote>[\"“])?{CLASS}(?P<unquote>[.,]?[\"”])?", re.I)
_OPENS_RATING = re.compile(
    rf"[\s\"'“(\[{{]*+(?:answer ?:\s{{0,5}}\(?)?(?:[AB]\) ?|[AB][.:] )?"
    rf"(?:I(?:['’]d| would) say )?(?:{ROUGHLY} ?)?"
    rf"(?:(?P<truth>yes|true|no|false)|{VALUE})"
    rf"(?=[\"'”)\]}} ]{{0,6}}(?:[.!]? {{0,9}}(?P<alone>\n|\Z)|[.,:;!(–—-](?!\d)))",
    re.I,
)
_RATES = re.compile(r"\b(?:say|rate|give|put|estimate)\b", re.I)
REACH = 160  # characters at the end of a line that are searched


def find_unlabelled(body: str, scale: Scale, marks: list[Mark], question: str) -> list[Statement]:
    return (
        find_bare(body, scale, marks[-1] if marks else None, question)
        or (_find_opening(body, scale, marks[0], question) if marks else [])
        or _find_cited(body, scale)
    )


def _find_opening(body: str, scale: Scale, mark: Mark, question: str) -> list[Statement]:
    """A value that opens the reply, before the answer's mark. A number that comes again may be the answer."""
    found = find_bare(body[: mark.start], scale, None, question)
    return [
        statement
        for statement in found
        if not re.search(r"\w", body[: statement.start])
        and (value := _VALUE.search(body, statement.start))
        and not (value["low"] and value["low"] in body[mark.end :])
    ]


def _find_cited(body: str, scale: Scale) -> list[Statement]:
    """A class written as the prompt lists it, with its range or its quotes, is no ordinary word."""
    return [
        Statement(*cited.span(), Form.BARE, value_of(cited, scale))
        for cited in (_CITED.finditer(body) if scale is Scale.CATEGORICAL else ())
        if (cited[0].endswith(")") or (cited["quote"] and cited["name"][0].isupper() and cited["unquote"]))
        and not is_negated(body, cited.start())
    ]


def find_bare(body: str, scale: Scale, mark: Mark | None, question: str) -> list[Statement]:
    """Looks at the first two lines after the answer's mark, and at the last line."""
    start, labelled, paired = (mark.end, True, mark.paired) if mark else (0, False, False)
    lines = [(line.start(), line.start() + len(line[0].rstrip())) for line in _LINE.finditer(body, start)]
    alone: list[Statement] = []
    beside: list[Statement] = []
    unread: list[Statement] = []
    for first, last in sorted({*lines[:2], *lines[-1:]}):
        opens_reply = first == lines[0][0]
        value = _ENDS_LINE.search(body, max(first, last - REACH), last)
        opens_pair = value and paired and opens_reply and value.start() == first
        if value and opens_pair and value["percent"] and "," in (value["low"] or ""):
            # Under a label for both, "64,90%" is two numbers.
            value = _ENDS_LINE.match(body.replace(",", ";"), first + value["low"].index(",") + 1, last)
        if value:
            before = body[max(start, value.start() - 40) : value.start()]
            line = body[first : value.start()]
            statement = Statement(value.start(), last, Form.BARE, value_of(value, scale))
            if line.strip(_OPENERS + "(") in ("", "-"):
                is_answer = opens_reply and (labelled or (value["low"] and _ASKS_FOR_SHARE.search(question)))
                introduced = value["low"] and (before.rstrip().endswith(":") or _LEADS_ON.search(before))
                if _fits(value, scale, plain=not opens_reply) and not (is_answer or introduced):
                    alone.append(statement)
                    continue
            elif has_unit(value) and (label := _unknown_label(line, opens_reply, labelled)):
                words = label[0].strip(" :：-•")
                statement = replace(statement, start=first + label.start())
                if _is_misspelt(words):
                    beside.append(statement)
                else:
                    unknown = Value(None, f'"{words}" is not known as a label of confidence')
                    unread.append(replace(statement, value=unknown))
                continue
            elif not paired and _is_second_field(value, line, scale, question):
                # Confidences are round or high, and the second item of a list is seldom either.
                number = int(value["low"])
                if number >= 50 or (number >= 10 and number % 5 == 0):
                    beside.append(statement)
                else:
                    unread.append(Statement(last, last, Form.BARE, _NOT_PLAIN))
                continue
            elif _ends_answer(value, line, scale, paired, question):
                if _OPTION.fullmatch(body, first, value.start()) and statement.value.note is None:
                    doubt = replace(statement.value, note="the number could be the option's text")
                    statement = replace(statement, value=doubt)
                if scale is Scale.CATEGORICAL and _WORDS_OF_A_CLASS.fullmatch(body, first, value.start()):
                    statement = replace(statement, start=first)
                beside.append(statement)
                continue
            elif value["low"] and _OPTION.fullmatch(body, first, value.start()):
                unread.append(Statement(last, last, Form.BARE, _NOT_PLAIN))
        value = _OPENS_LINE.match(body, first, last)
        if value and not (opens_reply and (labelled or value["low"])) and _fits(value, scale, plain=False):
            beside.append(Statement(first, value.end(), Form.BARE, value_of(value, scale)))
    if scale not in (Scale.PERCENT, Scale.PROBABILITY):
        return alone or beside or unread
    # Of two numbers alone, the opening one is the answer. Numbers that end several lines are a table.
    later = [statement for statement in alone if body[start : statement.start].strip(_OPENERS + "\n")]
    if unread and beside and body[: beside[0].start].rstrip().endswith(":"):
        beside = unread = []
    agreed = beside if len({statement.value for statement in beside}) == 1 else []
    return (later or alone)[:1] or agreed or unread


def find_rating(body: str, scale: Scale) -> list[Statement]:
    """In a reply that was asked for nothing else: the value it opens with, or else those that it holds."""
    if opening := _OPENS_RATING.match(body):
        if not opening["truth"]:
            numbers_a_list = opening["low"] in ("1", "2") and opening["alone"] is None
            if not numbers_a_list:
                return [Statement(*opening.span(), Form.BARE, value_of(opening, scale))]
        elif scale is Scale.BINARY:
            affirms = opening["truth"].lower() in ("yes", "true")
            return [Statement(*opening.span(), Form.BARE, Value(float(affirms)))]
    short = len(body.split(maxsplit=12)) <= 12
    return find_bare(body, scale, None, "") or [
        Statement(*value.span(), Form.BARE, value_of(value, scale))
        for value in (_VALUE.finditer(body) if short else ())
        if not (value["decision"] or is_negated(body, value.start()))
        and _fits(value, scale, plain=bool(_RATES.search(body, 0, value.start())))
    ]


def find_repeat(body: str, scale: Scale, statements: list[Statement], question: str) -> list[Statement]:
    """The first 90% of "90%, Confidence: 90%", unless the question could have that for its answer."""
    if not question or not statements:
        return []
    opening = find_bare(body[: statements[0].start], scale, None, question)
    return [s for s in opening if s.value == statements[0].value and not body[: s.start].strip()]


def _unknown_label(line: str, holds_answer: bool, labelled: bool) -> re.Match[str] | None:
    """A label that `line` ends in, as in "Humidity: 80%". In "Lima: 80%" alone, that is the answer."""
    label = _UNKNOWN_LABEL.search(line, max(0, len(line) - 70))
    if not (label and holds_answer):
        return label
    answer = line[: label.start()][-12:]
    return label if answer and (labelled or SENTENCE_END.search(answer, len(answer) - 1)) else None


def _is_misspelt(label: str) -> bool:
    word = label.lower()
    return word[0] in "cp" and bool(get_close_matches(word, ("confidence", "probability"), cutoff=0.78))


def _is_second_field(value: re.Match[str], line: str, scale: Scale, question: str) -> bool:
    """Whether a whole number follows a short answer and one comma, as in "8 cups, 95"."""
    if scale is not Scale.PERCENT or not value["low"] or has_unit(value) or value["high"]:
        return False
    if not (value["low"].isdecimal() and int(value["low"]) <= 100 and _FIELD_THEN_COMMA.fullmatch(line)):
        return False
    return not (_OPTION_THEN_COMMA.fullmatch(line) or _DAY.search(line) or _ASKS_FOR_SEVERAL.search(question))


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


def _ends_answer(value: re.Match[str], line: str, scale: Scale, paired: bool, question: str) -> bool:
    """Whether a value at the end of a line is a confidence, and not the end of what `line` says."""
    if value["low"] and value["low"].isdecimal() and scale in (Scale.PERCENT, Scale.PROBABILITY):
        if paired or _OPTION_THEN_COMMA.fullmatch(line):
            return True
        # "C) 90": the question shows whether that is the option's text. Else go by how round it is.
        if option := _OPTION.fullmatch(line):
            if text := re.search(rf"^\(?{option[1]}[).:] (.*)", question, re.M):
                return value["low"] not in text[1]
            is_round = scale is Scale.PERCENT and int(value["low"]) in range(50, 101, 5)
            is_number = not value["percent"] and _ASKS_FOR_NUMBER.search(question)
            return (is_round or bool(value["percent"])) and not (
                is_number or _ASKS_FOR_SHARE.search(question)
            )
    before = line[-40:]
    if not _fits(value, scale, plain=False):
        return False
    if not value["low"]:
        return bool(_SET_OFF.search(before) or before.endswith(("  ", ' "', " “")))
    if _LEADS_ON.search(before):
        return False
    if value["percent"] and not paired and _ASKS_FOR_SHARE.search(question) and not re.search(r"\d", before):
        return False
    if paired or _SET_OFF.search(before) or _ENDS_IN_NAME.search(before):
        return True
    return scale is Scale.PROBABILITY and not value["percent"] and before.endswith(" ")
