"""Finds the words that announce a reply's answer."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from confscreen.reading.answer.json_key import answer_field
from confscreen.reading.answer.worked_solution import NOTE, OPENS_WORKING
from confscreen.reading.confidence.labelled import AND_ITS, Statement
from confscreen.reading.keyword_search import matches_near
from confscreen.reading.latex import BETWEEN_BOXES, BOX, closing_braces
from confscreen.reading.reply_labels import FoundLabel, Labelled
from confscreen.reading.trace_and_markup import RESULT_LINE


class Cue(IntEnum):
    """A stronger cue overrules a weaker one."""

    PHRASE = 1  # "the answer is"
    LABEL = 2  # "Answer:"
    FINAL = 3  # "Final answer:", \boxed{}
    FIELD = 4  # <answer>, "answer":


@dataclass(frozen=True)
class Mark:
    """Words that announce an answer. The answer starts at `end` and is over by `limit`."""

    start: int
    end: int
    limit: int
    cue: Cue
    paired: bool = False  # "Answer and confidence:"
    boxed: bool = False
    tentative: bool = False  # a phrase or a box, which may also give a result on the way


_MARK = re.compile(
    r"(?P<tag><(?:final_)?answer>)"
    r"|(?P<key>[\"'](?:final[ _]?)?(?:answer|guess)[\"'] {0,3}: {0,3})"
    r"|(?P<table>\| {0,9}answer {0,40}\| {0,9}confidence[^|\n]{0,40}\| {0,9}\n[-:| ]{1,200}\n)"
    r"|(?P<verdict>\[\[(?=(?:(?-i:[A-Z](?: ?[<>=]{1,2} ?[A-Z])?)|tie|yes|no)\]\])"
    r"|rating: ?\[\[(?=[\d.]{1,4}\]\]))"
    rf"|(?P<result>{RESULT_LINE})"
    r"|(?P<letter>(?<=\n)A:(?= {0,3}[-$]{0,2}\d[\d,./]{0,30}(?: [a-z]{1,20})? {0,3}(?:\n|\Z)))"
    rf"|(?P<box>{BOX}(?! {{0,3}}\}})|\\boxed (?=[^\s{{]))"
    r"|\b(?:the|my) (?:correct )?answers are:?(?= \(?(?-i:[A-J])\b)"
    r"|\b(?:(?:the|my) )?"
    r"(?:(?P<final>final|exact|revised|corrected) |(?:correct|best|right|short|most \w{1,12}) )?"
    r"(?:answer|guess|(?:(?<=correct )|(?<=best ))(?:option|choice)(?= is| ?:))"
    rf"(?P<paired>(?:{AND_ITS}|(?:(?<=^answer)|(?<=final answer)), (?:overall )?)confidence(?: level| score)?"
    r"(?: {0,3}[(\[][^()\n]{1,12}[)\]])?)?"
    r"(?:(?P<label>\}? {0,3}[:：=]| {1,3}[-–—] |(?<=Answer) {0,3}\n)"
    r"|(?: to (?:this|the|your) question)? (?:is|would be)\b"
    r"(?! (?:not|correct|right|wrong|based|a bit|complicated|tricky|unclear"
    r"|(?:in)?accurate|incorrect|widely|straightforward|ambiguous"
    r"|well[- ](?:\w{1,20}ed|known|understood)\b))(?: {0,3}:)?)",
    re.I | re.M,
)
_JSON_VALUE = re.compile(r"\"(?:[^\"\\]|\\.){0,2000}|'[^'\n]{0,2000}|\[[^\]]{0,2000}|[^,}\n]{0,2000}")
_OPEN_BOX = re.compile(r"[^$\n]{0,2000}")  # one that lacks its closing brace, or both
_UP_TO_TAG = re.compile(r"(?:[^<]|<(?![/a-zA-Z])){0,2000}")
_KEYWORD = re.compile(r"answer|guess|option|choice|####|box|\nA:|\[\[", re.I)
_PLAIN_ANSWER = re.compile(r"[ :$(\\\"“-]{0,9}[\dA-Z]")  # unlike "the answer is in metres"
_OPENS_LINE = re.compile(r"(?:^|[.!:)}$] )[ ]{0,9}(?:\w{1,9} )?\Z", re.M)
_ONLY_MARKUP = re.compile(r"[ \n${]{0,40}")


def find_marks(body: str, labels: list[FoundLabel], statements: list[Statement]) -> list[Mark]:
    """The marks of the strongest cue in the reply, and the later ones that overrule them."""
    marks: list[Mark] = []
    for mark in sorted([*_worded(body, statements), *_listed(body, labels)], key=lambda mark: mark.start):
        if marks and _ONLY_MARKUP.fullmatch(body, min(marks[-1].end, mark.start), mark.start):
            earlier = marks.pop()  # "The final answer is: Answer: B"
            cue, tentative = max(mark.cue, earlier.cue), mark.tentative and earlier.tentative
            mark = replace(mark, cue=cue, tentative=tentative)
            if earlier.boxed:
                mark = replace(mark, boxed=True, limit=min(mark.limit, earlier.limit))
        elif marks and marks[-1].boxed and BETWEEN_BOXES.fullmatch(body, marks[-1].limit, mark.end):
            mark = replace(marks.pop(), limit=mark.limit)
        marks.append(mark)
    strongest = max((mark.cue for mark in marks), default=None)
    if strongest is not Cue.FIELD and (field := answer_field(body)):
        return [Mark(field[0], *field[1], Cue.FIELD)]
    kept: list[Mark] = []
    for mark in marks:
        if mark.cue is strongest or (kept and _overrules(body, mark, kept[-1])):
            kept.append(mark)
    return kept


def _overrules(body: str, weaker: Mark, earlier: Mark) -> bool:
    """Whether a mark gives the answer although a stronger one came before it."""
    if earlier.cue is Cue.FIELD or earlier.paired:
        return False
    if weaker.cue is Cue.LABEL:
        return bool(_OPENS_LINE.search(body, max(0, weaker.start - 24), weaker.start))
    said = body[earlier.end : min(weaker.start, earlier.end + 200)]
    is_working = OPENS_WORKING.match(said.lstrip()) or "=" in said.strip().partition("\n")[0]
    return bool((earlier.tentative or is_working) and _PLAIN_ANSWER.match(body, weaker.end))


def _worded(body: str, statements: list[Statement]) -> Iterator[Mark]:
    """Without a phrase that is part of a note or of a confidence, or a box that holds the confidence."""
    notes = [note.span() for note in NOTE.finditer(body)]
    ends = [statement.end for statement in statements]
    opening = len(body) - len(body.lstrip())
    stated_ends = (s.end for s in statements if s.start > opening and s.value.confidence is not None)
    rated = next(stated_ends, len(body))
    # Once an answer has its confidence, a note runs to the end of the reply.
    last_word = next((start for start, _ in notes if start >= rated), len(body))
    has_options = "\nB:" in body
    braces = closing_braces(body) if "box" in body else {}
    for match in matches_near(_KEYWORD, _MARK, body):
        mark = _mark(body, match, braces)
        index = bisect_right(ends, mark.end)
        stated = statements[index].start if index < len(ends) else len(body)  # the next confidence
        if mark.cue is Cue.PHRASE:
            note = bisect_right(notes, (mark.start, len(body))) - 1
            if mark.start > last_word or (note >= 0 and mark.start < notes[note][1]):
                continue
            if stated < mark.start:
                continue  # "My confidence in this answer is"
        if mark.boxed and stated < mark.limit and not body[mark.end : stated].strip(" {"):
            continue
        if not (match["letter"] and has_options):
            yield mark


def _listed(body: str, labels: list[FoundLabel]) -> Iterator[Mark]:
    for label in labels:
        if label.announces is Labelled.BOTH:
            yield Mark(label.start, label.end, len(body), Cue.FINAL, paired=True)
        if label.announces is not Labelled.ANSWER:
            continue
        if body[label.start] in "\"'":
            yield _json_mark(
                body, label.start, label.end + 1 if body.startswith(" ", label.end) else label.end
            )
        else:
            yield Mark(label.start, label.end, len(body), Cue.LABEL)


def _json_mark(body: str, start: int, end: int) -> Mark:
    value = _JSON_VALUE.match(body, end)
    opening = end + 1 if body.startswith(('"', "'", "["), end) else end
    return Mark(start, opening, value.end() if value else end, Cue.FIELD)


def _mark(body: str, match: re.Match[str], braces: dict[int, int]) -> Mark:
    start, end = match.span()
    if match["box"] and (value := _OPEN_BOX.match(body, end)):
        return Mark(start, end, braces.get(end - 1, value.end()), Cue.FINAL, boxed=True, tentative=True)
    if match["verdict"]:
        return Mark(start, end, body.index("]]", end), Cue.FINAL, tentative=True)
    if match["tag"] and (value := _UP_TO_TAG.match(body, end)):
        return Mark(start, end, value.end(), Cue.FIELD)
    if match["key"]:
        return _json_mark(body, start, end)
    paired = bool(match["paired"] or match["table"])
    final = match["final"] or match["result"] or paired
    cue = Cue.FINAL if final else Cue.LABEL if match["label"] or match["letter"] else Cue.PHRASE
    return Mark(start, end, len(body), cue, paired, tentative=cue is Cue.PHRASE)
