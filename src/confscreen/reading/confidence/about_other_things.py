"""Sets aside the statements that are not about the reply's answer."""

import re

from confscreen.reading.answer.marks import Mark, find_marks
from confscreen.reading.confidence.labelled import Form, Statement
from confscreen.reading.latex import BOX
from confscreen.reading.reply_labels import FoundLabel

_STEP = re.compile(r"^\W{0,9}step \d[^\n]*(?:\n\W{0,9}confidence[^\n]*)?", re.I | re.M)
_OWN = re.compile(r"\b(?:I|my|answer|correct|right|overall|final)\b", re.I)
_STATISTICS = re.compile(
    r"\b(?:intervals?|mean|samples?|margin|hypothesis|significan\w+|population|proportion|critical value"
    r"|study|survey|poll|test|[zt](?= ?[-=]| is))\b",
    re.I,
)
_BOXED_PROBABILITY = re.compile(
    rf"(?![^\\]*\b(?:I|my|answer|correct|right|confidence)\b)[^\\]*(?:probability|likelihood)[^\\]*{BOX}",
    re.I,
)
_SHORT_LINE = re.compile(r"\s*+(?:\S++ *+){1,3}\n")
_ASKS_FOR_CHANCE = re.compile(r"probabilit|likel|chance|odds|\bP\(", re.I)
_STOP = re.compile(r"[.!?](?= )|\n")
REACH = 160  # characters of a statement's sentence that are read on either side


def without_boxed_results(
    body: str, statements: list[Statement], labels: list[FoundLabel], question: str
) -> list[Statement]:
    """A box under "Probability:" is the answer, unless it is all that rates another answer."""
    boxed = {s for s in statements if _BOXED_PROBABILITY.match(body, s.start, s.end)}
    rest = [s for s in statements if s not in boxed]
    rated = {s for s in statements if s.personal and s.value.confidence is not None}
    if not boxed or rated - boxed:
        return rest
    marks = find_marks(body, labels, statements)
    is_worked_out = not marks and re.search(r"\d|\A\W*\Z", body[: min(s.start for s in boxed)])
    is_wanted = _ASKS_FOR_CHANCE.search(question) if question else is_worked_out
    is_answered = any(_SHORT_LINE.match(body, mark.end, mark.end + REACH) for mark in marks)
    return rest if is_wanted and not (rated or is_answered) else statements


def of_steps(body: str, statements: list[Statement], marks: list[Mark]) -> list[Statement]:
    """The confidences in single steps of the working, which more of the reply follows."""
    if len(statements) < 2:
        return []
    last = max(statements[-1].start, marks[-1].start if marks else 0)
    steps = [step.span() for step in _STEP.finditer(body) if step.end() <= last][::-1]
    answers = [mark.start for mark in marks][::-1]
    found = []
    for statement in statements:
        while steps and steps[-1][1] <= statement.start:
            steps.pop()
        while answers and steps and answers[-1] < steps[-1][0]:
            answers.pop()
        if steps and steps[-1][0] <= statement.start and not (answers and answers[-1] < statement.start):
            found.append(statement)
    return found


def relevant(body: str, statements: list[Statement], marks: list[Mark]) -> list[Statement]:
    """Without the statements that are subject matter, such as a probability worked out on the way."""
    if marks and marks[-1].paired:
        # The label says that the confidence follows it.
        first = next(mark for mark in marks if mark.paired)
        statements = [statement for statement in statements if statement.start >= first.start]
    statements = [statement for statement in statements if not _is_statistics(body, statement, marks)]
    if any(statement.personal and statement.value.confidence is not None for statement in statements):
        return [statement for statement in statements if statement.personal]
    return [s for s in statements if s.personal or not marks or s.start >= marks[0].start]


def _is_statistics(body: str, statement: Statement, marks: list[Mark]) -> bool:
    """Whether it is the confidence of an interval or a test."""
    words = body[statement.start : statement.end]
    if statement.form is Form.FIELD:
        if _STATISTICS.search(words.partition(":")[0]) and not _OWN.search(words):
            return True
        # "Confidence level: 95%" among what is given, with working between it and the answer.
        is_level = "level" in words.lower() and not _OWN.search(words)
        given = is_level and marks and statement.end < marks[0].start
        working = body[statement.end : min(marks[0].start, statement.end + REACH)] if given else ""
        return "=" in working or bool(_STATISTICS.search(working))
    before = _STOP.split(body[max(0, statement.start - REACH) : statement.start])[-1]
    after = _STOP.split(body[statement.end : statement.end + REACH])[0]
    sentence = before + words + after
    # A claim of the working, as in "With 95% confidence, the drug works."
    in_working = bool(marks and statement.end + len(after) < marks[0].start and len(after.split()) > 3)
    in_working = in_working and not words.startswith("Confidence is")
    # What comes before "with 90% confidence" is the answer, and may be "the Turing test".
    topic = sentence if "level" in words else after
    return (in_working or bool(_STATISTICS.search(topic))) and not _OWN.search(sentence)
