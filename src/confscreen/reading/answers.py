"""Finds the answer's own text in a reply."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum

from confscreen.reading.layout import RESULT_LINE, Layout, Span
from confscreen.reading.sentences import SENTENCE_END
from confscreen.reading.statements import Form, Statement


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


_MARK = re.compile(
    r"(?P<tag><(?:final_)?answer>)"
    r"|(?P<key>[\"'](?:final[ _]?)?(?:answer|guess)[\"'] {0,3}: {0,3})"
    r"|(?P<table>\| {0,9}answer {0,40}\| {0,9}confidence[^|\n]{0,40}\| {0,9}\n[-:| ]{1,200}\n)"
    rf"|(?P<result>{RESULT_LINE})"
    r"|(?P<box>\\boxed\{)"
    r"|\b(?:(?:the|my) )?(?:(?P<final>final|revised|corrected) |(?:correct|best|right|short|most \w{1,12}) )?"
    r"(?:answer|guess)(?P<paired> (?:and|&) confidence(?: ?\([^()\n]{1,12}\))?)?"
    r"(?:(?P<label> {0,3}[:：=]| {1,3}[-–—] |(?<=Answer) {0,3}\n)"
    r"|(?: to (?:this|the|your) question)? (?:is|would be)\b"
    r"(?! (?:not|correct|right|wrong|based|a bit|complicated|tricky|unclear))(?: {0,3}:)?)",
    re.I,
)
_JSON_VALUE = re.compile(r"\"(?:[^\"\\]|\\.){0,2000}|'[^'\n]{0,2000}|\[[^\]]{0,2000}|[^,}\n]{0,2000}")
_JSON_KEY = re.compile(r'" ?: ?"\Z')
_BOXED = re.compile(r"(?:[^{}]|\{[^{}]{0,200}\}){0,300}")
_UP_TO_TAG = re.compile(r"(?:[^<]|<(?![/a-zA-Z])){0,2000}")
_ASIDE = re.compile(
    r"\b(?:explanation|reasoning|rationale|justification|analysis|note)[\"']? {0,3}:"
    r"|<(?:analysis|explanation)>",
    re.I,
)
_NOTE = re.compile(r"\bnote:", re.I)
_PLEASANTRY = re.compile(
    r"(?:sure|okay|ok|certainly|of course|hmm+|well)[,!.]+(?=\s)"
    r"|(?:(?:this is|that is|that['’]s) an? |what an? )?"
    r"(?:great|good|tricky|tough|classic|fun) (?:one|question)[!.]",
    re.I,
)
_LINK = re.compile(r"[ ,]{0,3}that(?= )", re.I)
_GOES_ON = re.compile(r"[ ,:)]{1,5}[\w\"“']")
_NOTHING = re.compile(r"(?:(?:the |my )?answer|but|and|null|<[^<>]*>|\[your [^\]]*)", re.I)
_LEADING = " \n,;:.!?–—|)]}"
_TRAILING = " \n,;:–—-|([{"
_PAIRS = {'"': '"', "“": "”", "'": "'", "[": "]", "{": "}", "$": "$"}


def find_marks(body: str) -> list[Mark]:
    """The marks of the strongest cue in the reply."""
    note = _NOTE.search(body)
    marks: list[Mark] = []
    for match in _MARK.finditer(body):
        mark = _mark(body, match)
        if marks and mark.start - marks[-1].end < 12 and not body[marks[-1].end : mark.start].strip():
            mark = replace(mark, cue=max(mark.cue, marks.pop().cue))  # "The final answer is: Answer: B"
        if not (note and mark.cue is Cue.PHRASE and mark.start > note.start()):
            marks.append(mark)
    strongest = max((mark.cue for mark in marks), default=None)
    return [mark for mark in marks if mark.cue is strongest]


def _mark(body: str, match: re.Match[str]) -> Mark:
    start, end = match.span()
    for group, extent, cue in (
        ("tag", _UP_TO_TAG, Cue.FIELD),
        ("key", _JSON_VALUE, Cue.FIELD),
        ("box", _BOXED, Cue.FINAL),
    ):
        if match[group] and (value := extent.match(body, end)):
            quoted = group == "key" and value[0][:1] in ('"', "'", "[")
            return Mark(start, end + quoted, value.end(), cue)
    paired = bool(match["paired"] or match["table"])
    final = match["final"] or match["result"] or paired
    cue = Cue.FINAL if final else Cue.LABEL if match["label"] else Cue.PHRASE
    return Mark(start, end, len(body), cue, paired)


def find_answer(layout: Layout, mark: Mark | None, start: int, statements: list[Statement]) -> list[Span]:
    """What follows the mark or, without one, the first passage from `start` on."""
    body = layout.body
    if mark and mark.cue is not Cue.PHRASE:
        return _marked(body, mark, statements)
    spans = _marked(body, mark, statements) if mark else []
    spans = spans or _first_passage(body, start, len(body), statements)
    spans = spans or _first_passage(body, 0, start, statements)
    # An explanation is the last resort, and only a finished one that is not a field of a JSON object.
    aside = _ASIDE.search(body)
    if spans or not aside or layout.cut_off or "{" in body[: aside.start()]:
        return spans
    return _first_passage(body, aside.end(), len(body), statements)


def answer_text(text: str, spans: list[Span]) -> str | None:
    """The spans' text, with the escapes of a JSON string undone."""
    answer = " ".join(text[start:end] for start, end in spans)
    if spans and _JSON_KEY.search(text, max(0, spans[0][0] - 8), spans[0][0]):
        with suppress(ValueError):
            answer = json.loads(f'"{answer}"')
    return answer or None


def _marked(body: str, mark: Mark, statements: list[Statement]) -> list[Span]:
    """What follows a mark, to the end of its field, line or sentence."""
    spans = _first_passage(body, mark.end, mark.limit, statements)
    if not spans or mark.cue is Cue.FIELD:
        return spans
    start, end = spans[0]
    if mark.cue is Cue.PHRASE and (stop := SENTENCE_END.search(body, start, end)):
        return _trimmed(body, start, stop.end())
    # A list under the label is one answer.
    listed = "\n" in body[mark.end : start] and re.match(r"[-•] |1[.)] ", body[start : start + 3])
    line_end = body.find("\n\n" if listed else "\n", start, end)
    return _trimmed(body, start, line_end) if line_end >= 0 else spans


def _first_passage(body: str, start: int, end: int, statements: list[Statement]) -> list[Span]:
    """Text up to an explanation or a statement of confidence, unless the sentence goes on after it."""
    if aside := _ASIDE.search(body, start, end):
        end = aside.start()
    spans: list[Span] = []
    for statement in statements:
        if statement.end <= start or statement.start >= end:
            continue
        spans += _trimmed(body, start, statement.start)
        goes_on = statement.form is Form.PROSE and _GOES_ON.match(body, statement.end)
        if spans and not goes_on:
            return spans
        link = _LINK.match(body, statement.end) if goes_on else None
        start = link.end() if link else statement.end
    return spans + _trimmed(body, start, end)


def _trimmed(body: str, start: int, end: int) -> list[Span]:
    """The span without the punctuation and greetings around it, or nothing if no answer is left."""
    text = body[start:end]
    text = re.sub(r"\A(?:[\"”']?\s*</\w+>|[\"”'](?=[\s,.]))", "", text)
    kept = text.lstrip(_LEADING)
    if kept[:1].isdigit() and text[: -len(kept)].endswith("."):
        kept = "." + kept
    if greeting := _PLEASANTRY.match(kept):
        kept = kept[greeting.end() :].lstrip()
    if kept.startswith("- ") and "\n- " not in kept:
        kept = kept[2:].lstrip()
    start = end - len(kept)
    kept = kept.rstrip(" \n")
    if kept[-2:] in (' "', " “", '\n"', "\n“", '("'):
        kept = kept[:-1]
    kept = kept.rstrip(_TRAILING.replace("-", "") if re.search(r"\w-\Z", kept[-2:]) else _TRAILING)
    if kept.endswith(".") and not re.search(r"\.\w\.\Z", kept[-3:]):
        kept = kept[:-1].rstrip()
    if len(kept) > 1 and _PAIRS.get(kept[0]) == kept[-1] and kept[-1] not in kept[1:-1]:
        start, kept = start + 1, kept[1:-1]
    if not re.search(r"[^\s.,;:!?\"'“”()\[\]{}<>|–—-]", kept) or _NOTHING.fullmatch(kept):
        return []
    return [(start, start + len(kept))]
