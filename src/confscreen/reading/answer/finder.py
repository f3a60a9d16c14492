"""Finds the final answer: in a reply, in what is given to a grader, and in a benchmark's own solution."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass

from confscreen.core.scales import Scale
from confscreen.reading.answer.marks import Cue, Mark, find_marks
from confscreen.reading.answer.worked_solution import (
    OPENS_WORKING,
    conclusion,
    opens_with_step,
    states_result,
    without_arithmetic,
)
from confscreen.reading.confidence.about_other_things import relevant, without_boxed_results
from confscreen.reading.confidence.labelled import Form, Statement, find_statements
from confscreen.reading.latex import BETWEEN_BOXES, BOX, TEXT_COMMAND, closing_braces, without_layout
from confscreen.reading.revised_answers import choose_round
from confscreen.reading.sentences import SENTENCE_END
from confscreen.reading.trace_and_markup import Span, lay_out

_JSON_KEY = re.compile(r'" ?: ?"\Z')
_LISTED_LETTERS = re.compile(r"[\"']?[A-J](?:[\"'],? ?[\"'][A-J])+[\"']?")
_EXPLANATION = re.compile(
    r"\b(?:explanation|reasoning|rationale|justification|analysis)[\"']? {0,3}:|<(?:analysis|explanation)>",
    re.I,
)
# A note in brackets ends the answer only where the sentence ends with it.
_ASIDE = re.compile(
    rf"{_EXPLANATION.pattern}|\bnote[\"']? {{0,3}}:(?![^()\n]{{0,200}}\),? (?-i:[a-z]))", re.I
)
_PLEASANTRY = re.compile(
    r"(?:sure|okay|ok|certainly|of course|hmm+|well)[,!.]+(?=\s)"
    r"|(?:(?:this is|that is|that['’]s) an? |what an? )?"
    r"(?:great|good|tricky|tough|classic|fun) (?:one|question)[!.]",
    re.I,
)
_OPENS_LIST = re.compile(r"[-•] |1[.)] |\(?[A-J][).][^\n]{0,200}\n {0,4}\(?[A-J][).]")
_OPENS_PARTS = re.compile(r"\(?[ai1]\)[^\n]{0,200}\n {0,4}\(?(?:b|ii|2)\)")
_LINK = re.compile(r"[ ,]{0,3}that(?= )", re.I)
# A reason for the confidence is no part of the answer.
_GOES_ON = re.compile(r"[ ,:)]{1,5}(?!(?:as|because|since|based on|given)\b)[\w\"“']")
_NOTHING = re.compile(r"(?:(?:the |my )?answer|but|and|null|<[^<>]*>|\[your [^\]]*)", re.I)
_LEADING = " \n,;:.!?–—)]}，。；：、"
_TRAILING = " \n,;:–—([{，。；：、（"
_WRAPPED = re.compile(r"\"[^\"]*\"|“[^”]*”|'[^']*'|\[[^\]]*\]|\$(?:\\\$|[^$])*+\$")
# Brackets and bars that are notation: "[0, 1]", "|x|"
_NOTATION = re.compile(r"\A\[[^,'\"A-Z]+,[^,]+\]\Z|\|(?=-\d|[^|]*[a-z])[^|\s][^|]*(?<=\S)\|")
_WORD = re.compile(r"(?<![\\{a-z])(?<!\{ )[a-z]{3}", re.I)  # outside LaTeX


def final_answer(text: str, question: str = "", *, numeric: bool = False) -> str:
    """What a text marks as its answer, or else concludes. Any other text is an answer as it stands.

    `numeric` says that a number is wanted, so that less is needed to take a passage for working.
    """
    layout = lay_out(text, False, question)
    body = layout.body
    statements = without_boxed_results(body, find_statements(body, Scale.NONE, []), [], question)
    marks = find_marks(body, [], statements)
    finder = Finder(body, layout.shielded(), relevant(body, statements, marks), question)
    mark = choose_round(body, finder.statements, marks).mark
    spans = finder.marked(mark) if mark else []
    if numeric or not spans:
        spans = finder.concluded(*(spans[-1] if spans else (0, len(body))), numeric=numeric) or spans
    return answer_text(text[layout.trace_end :], spans) or text


def solution_result(gold: str) -> str:
    """What follows GSM8K's `####`, or is in MATH's last box. No words mark it: they could be a title."""
    before, mark, result = gold.strip().rpartition("####")
    if mark and result and "\n" not in result and not before[-1:].strip():
        return result.strip()
    boxes = [mark for mark in find_marks(gold, [], []) if mark.boxed] if "box" in gold else []
    return final_answer(gold[boxes[-1].start : boxes[-1].limit + 1]) if boxes else gold


@dataclass(frozen=True)
class Finder:
    """Finds the spans of the answer in a reply's body, around its statements of confidence."""

    body: str
    shielded: str  # for trimming
    statements: list[Statement]
    question: str

    def answer(self, mark: Mark | None, start: int, cut_off: bool) -> list[Span]:
        """What follows the mark or, without one, the first passage from `start` on, or its conclusion."""
        if mark and (spans := self.marked(mark)):
            return spans
        if mark and mark.cue is not Cue.PHRASE:
            # An empty label may follow working that has reached its result.
            return [] if mark.cue is Cue.FIELD or cut_off else self.concluded(0, mark.start)
        spans = self._unmarked(start, len(self.body)) or self._unmarked(0, start)
        # An explanation is the last resort, and only a finished one that is not a field of a JSON object.
        aside = None if spans else _ASIDE.search(self.body)
        if not aside or cut_off or "{" in self.body[: aside.start()]:
            return spans
        return self._unmarked(aside.end(), len(self.body))

    def marked(self, mark: Mark) -> list[Span]:
        """What follows a mark, to the end of its field, line or sentence, unless the working comes first."""
        spans = self._first_passage(mark.end, mark.limit)
        if not spans or mark.cue is Cue.FIELD or mark.boxed:
            return spans
        if not (line := _first_line(self.shielded, mark, spans)):
            return []
        said = self.body[slice(*line[0])]
        if OPENS_WORKING.match(said) or heads_steps(self.body, mark, spans[0][1]):
            return self.concluded(mark.end, mark.limit) or line
        is_long = mark.cue is not Cue.PHRASE and not states_result(said) and len(said.split(maxsplit=5)) > 5
        # Later lines overrule neither the label's own line, nor a formula under "Final answer:".
        is_formula = mark.cue is Cue.FINAL and not _WORD.search(said)
        limit = mark.limit if "\n" in self.body[mark.end : line[0][0]] and not is_formula else line[-1][1]
        result = self.concluded(mark.end, limit) if is_long else []
        return result or [without_arithmetic(self.body, span) for span in line]

    def concluded(self, start: int, end: int, numeric: bool = False) -> list[Span]:
        """The conclusion of the first passage, if that is a worked solution. A note does not end it."""
        passage = self._first_passage(start, end, _EXPLANATION)
        result = conclusion(self.body, passage[-1], self.question, numeric) if passage else None
        return trimmed(self.shielded, *result) if result else []

    def _unmarked(self, start: int, end: int) -> list[Span]:
        return self.concluded(start, end) or self._first_passage(start, end)

    def _first_passage(self, start: int, end: int, asides: re.Pattern[str] = _ASIDE) -> list[Span]:
        """Text up to an explanation or a statement of confidence, unless the sentence goes on after it."""
        if aside := asides.search(self.body, start, end):
            end = aside.start()
        spans: list[Span] = []
        for statement in self.statements:
            if statement.end <= start or statement.start >= end:
                continue
            spans += trimmed(self.shielded, start, statement.start)
            goes_on = statement.form is Form.PROSE and _GOES_ON.match(self.body, statement.end)
            if spans and not goes_on:
                return spans
            link = _LINK.match(self.body, statement.end) if goes_on else None
            start = link.end() if link else statement.end
        return spans + trimmed(self.shielded, start, end)


def heads_steps(body: str, mark: Mark, end: int) -> bool:
    """Whether a mark stands over the first of several calculations, and not over the result."""
    is_open = mark.cue is not Cue.FIELD and not mark.boxed
    return is_open and opens_with_step(body[mark.end : end], final=mark.cue is Cue.FINAL)


def answer_text(text: str, spans: list[Span]) -> str | None:
    """The spans' text, without the escapes of JSON or the layout of LaTeX. A list of letters is "A, C"."""
    answer = " ".join(text[start:end] for start, end in spans)
    if _LISTED_LETTERS.fullmatch(answer):
        return ", ".join(filter(str.isalpha, answer))
    before = text[max(0, spans[0][0] - 8) : spans[0][0]] if spans else ""
    if _JSON_KEY.search(before):
        with suppress(ValueError):
            answer = json.loads(f'"{answer}"')
    if answer.startswith("{") and (command := re.search(rf"{TEXT_COMMAND}\Z", before)):
        # It wraps only a part, as in "\text{(B) } 5".
        answer = command[0] + answer if "math" in command[0] else re.sub(r"\A\{([^{}]*)\}", r"\1", answer)
    answer = BETWEEN_BOXES.sub(lambda joint: " or " if joint["word"] == "or" else ", ", answer)
    if "\n- " not in answer:  # A lone bullet was trimmed, so this is a sign.
        answer = re.sub(r"\A[-–]\s*", "-", answer)
    return without_layout(answer) or None


def _first_line(body: str, mark: Mark, spans: list[Span]) -> list[Span]:
    start, end = spans[0]
    if mark.cue is Cue.PHRASE and (stop := SENTENCE_END.search(body, start, end)):
        return trimmed(body, start, stop.end())
    # A list under the label is one answer.
    listed = "\n" in body[mark.end : start] and _OPENS_LIST.match(body, start, end)
    listed = listed or _OPENS_PARTS.match(body, start, end)
    line_end = body.find("\n\n" if listed else "\n", start, end)
    return trimmed(body, start, line_end) if line_end >= 0 else spans


def _is_notation(text: str) -> bool:
    return any(not _WORD.search(found[0]) for found in _NOTATION.finditer(text))


def trimmed(body: str, start: int, end: int) -> list[Span]:
    """The span without the punctuation and greetings around it, or nothing if no answer is left."""
    text = re.sub(r"\A(?:[\"”']?\s*</\w+>|[\"”'](?=[\s,.]))", "", body[start:end])
    bar = "" if _is_notation(text) else "|"
    kept = text.lstrip(_LEADING + bar)
    if kept[:1].isdigit() and text[: -len(kept)].endswith("."):
        kept = "." + kept
    if greeting := _PLEASANTRY.match(kept):
        kept = kept[greeting.end() :].lstrip()
    if kept.startswith("- ") and "\n- " not in kept and not body.endswith(("=", "≈"), 0, start):
        kept = kept[2:].lstrip()
    start = end - len(kept)
    kept = kept.rstrip(" \n")
    if box := re.search(rf"{BOX}[ {{]*\Z", kept[-60:]):  # it held the confidence
        kept = kept[: -len(box[0])].rstrip(" \n$")
    if kept.count("}") > kept.count("{"):  # of a group that began before the answer
        kept = kept.removesuffix("}").rstrip()
    if kept[-2:] in (' "', " “", '\n"', "\n“", '("'):
        kept = kept[:-1]
    kept = kept.rstrip(_TRAILING + bar + ("" if re.search(r"\w-\Z", kept[-2:]) else "-"))
    if kept.endswith(".") and not re.search(r"(?:\.\w|\\right)\.\Z", kept[-7:]):
        kept = kept[:-1].rstrip()
    for _ in range(2):  # text commands may nest
        if kept[:1] == "{" and closing_braces(kept).get(0) == len(kept) - 1:
            inner = kept[1:-1].lstrip()
            start, kept = start + len(kept) - 1 - len(inner), inner.rstrip(" .")
    if _WRAPPED.fullmatch(kept) and not (kept[0] == "[" and _is_notation(kept)):
        start, kept = start + 1, kept[1:-1]
    if not re.search(r"[^\s.,;:!?\"'“”()\[\]{}<>|–—-]", kept) or _NOTHING.fullmatch(kept):
        return []
    return [(start, start + len(kept))]
