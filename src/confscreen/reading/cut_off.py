"""What a cut leaves unfinished."""

import re
from dataclasses import replace

from confscreen.reading.answer.finder import heads_steps
from confscreen.reading.answer.marks import Cue, Mark
from confscreen.reading.answer.worked_solution import OPENS_WORKING, is_under_way
from confscreen.reading.confidence.labelled import Statement
from confscreen.reading.confidence.notation import TENS, Value
from confscreen.reading.sentences import SENTENCE_END
from confscreen.reading.trace_and_markup import Layout, Span

_OPEN_NUMBER = re.compile(
    rf"\d(?<!\b100)(?:[.,]| ?(?:[-–/]|to|out(?: of)?)? ?)\Z|\b(?i:{'|'.join(TENS)})[ -]?\Z"
)
_RESUMES = re.compile(r"(?:[.!] |\n)\W{0,9}(?:now|next|then|(?:but )?wait|step \d)\b", re.I)
_AFTERTHOUGHT = re.compile(r", (?:which|who|whose|where|also|an?|the|located|known)\b| \(| [-–—] |; ")
_SUBJECT_ALONE = re.compile(
    r"(?:the|an?|in|on|at|for|as|if|when|since|after|based|according|well|sure|given)\b", re.I
)
_PREDICATE = re.compile(r"\b(?:is|was|are|were)\b (?:[\w'’.-]+ ){0,6}[\"“]?[A-Z\d][^ ]*\Z")


def unless_unfinished(statements: list[Statement], layout: Layout) -> list[Statement]:
    """A number at the very point of a cut may have had more digits: 9 for 95."""
    if not statements or not layout.ends_at_cut:
        return statements
    last = statements[-1]
    number = _OPEN_NUMBER.search(layout.body, max(last.start, last.end - 7))
    if not number or number.start() >= last.end:
        return statements
    return [*statements[:-1], replace(last, value=Value(None, "the confidence may be unfinished"))]


def breaks_off(
    layout: Layout, span: Span, mark: Mark | None, statements: list[Statement], question: str
) -> bool:
    """Whether the reply was cut before its answer was complete."""
    body, (start, end) = layout.body, span
    if not layout.ends_at_cut or (statements and statements[-1].start >= end):
        return False
    if mark is None:
        if is_under_way(body[statements[-1].end if statements else 0 :].lstrip(" .\n"), question):
            return True
    elif (
        OPENS_WORKING.match(body[mark.end : mark.end + 80].lstrip())
        or heads_steps(body, mark, len(body))
        or (mark.boxed and body[mark.limit : mark.limit + 1] != "}")
        or (mark.tentative and _RESUMES.search(body, end))
    ):
        return True
    if re.search(r"[\w}\"]", body[end:]):
        return False
    if stop := SENTENCE_END.search(body, start):
        # "12." may be the start of 12.5.
        return stop.end() == len(body) and bool(re.search(r"(?<!\d{4})(?<=\d)\.\Z", body[-6:]))
    if re.fullmatch(r"\(?[A-J]\)?", body[start:end]) and re.search(r"^\(?B[).:] ", question, re.M):
        return False
    exact = mark is not None and mark.cue is Cue.FIELD
    return layout.loops or exact or not _only_adds(body[start:], marked=mark is not None)


def _only_adds(sentence: str, marked: bool) -> bool:
    """Whether an unfinished sentence had given its answer, as "Lima, which was" has."""
    afterthought = _AFTERTHOUGHT.search(sentence, 0, 300)
    if not afterthought:
        return False
    said = sentence[: afterthought.start()].rstrip()
    if _PREDICATE.search(said):
        # In "The man who was King, also", the verb is not the sentence's own.
        return len(re.findall(r"\b(?:is|was|are|were)\b", said)) > len(
            re.findall(r"\b(?:that|who|which) (?:is|was|are|were)\b", said)
        )
    return len(said.split()) <= 4 and (marked or not _SUBJECT_ALONE.match(said))
