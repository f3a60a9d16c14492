"""Reading the raw replies of an imported file, whose prompt is not known."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nsmallest
from string import ascii_uppercase
from zlib import crc32

from confscreen.config.items_and_imports import DEFAULT_GRADING, Import
from confscreen.core.items import Item
from confscreen.core.scales import Scale
from confscreen.errors import UserError
from confscreen.grading.multiple_choice import picked
from confscreen.grading.protocol import Grade
from confscreen.ingest.gold_columns import (
    QUESTION_NAMES,
    Texts,
    as_one_set,
    read_gold,
    read_options,
    right_options,
)
from confscreen.ingest.results.columns.names import CUT_FLAG_NAMES, tells_end
from confscreen.ingest.results.columns.roles import ColumnRoles, present
from confscreen.ingest.to_trials import grade_reading
from confscreen.reading.reply import parse_reply
from confscreen.reading.reply_labels import ReplyLabels
from confscreen.reading.result import Reading, Status
from confscreen.tables.cell_numbers import Place
from confscreen.tables.correctness_and_confidence import read_flags
from confscreen.tables.table import Table

STATED_SCALES = (Scale.PERCENT, Scale.PROBABILITY, Scale.CATEGORICAL, Scale.BINARY)  # ties go to the first
# Reasons for a reply's end, perhaps as an enum prints them: FinishReason.MAX_TOKENS
AT_THE_LIMIT = re.compile(
    r"(?:\w+\.)?(?:(?:max|model).?)?(?:length|max\w{0,12}tokens|(?:token.?)?limit|truncated)", re.IGNORECASE
)
CHECKED_ROWS = 400


@dataclass(frozen=True)
class RowReply:
    text: str
    item: Item  # with no aliases where the file has no gold answer
    answer: str | None = None  # where the file has already taken the answer out of the reply
    truncated: bool = False
    labels: ReplyLabels | None = None


def row_replies(roles: ColumnRoles, gold: list[Texts] | None, options: Import) -> list[RowReply]:
    table = roles.table
    gold, choices = gold or [()] * len(table), read_options(table)
    if not roles.correct:
        gold = right_options(table, gold, choices)
    questions = [question or "" for question in table.texts(table.find(*QUESTION_NAMES))]
    items = map(Item, [""] * len(table), questions, gold, choices)
    beside_reply = roles.reply and roles.answer and not roles.correct
    answers = [text or "" for text in table.texts(roles.answer)] if beside_reply else [None] * len(table)
    texts = [text or "" for text in table.texts(roles.reply or roles.answer)]
    cut = _cut_rows(table) if roles.reply else [False] * len(table)
    labels = ReplyLabels(options.answer_label, options.confidence_label)
    rows = [RowReply(*row, labels) for row in zip(texts, items, answers, cut, strict=True)]
    return rows if roles.correct else _with_sets(rows, Scale.PERCENT if roles.reply else Scale.NONE)


def _cut_rows(table: Table) -> list[bool]:
    """Whether any column says that the reply hit the token limit."""
    said = [read_flags(table.values(c), Place(c)).tolist() for c in present(table, CUT_FLAG_NAMES)]
    for column in filter(tells_end, table.columns):
        said.append([bool(AT_THE_LIMIT.fullmatch(reason or "")) for reason in table.texts(column)])
    return list(map(any, zip([False] * len(table), *said, strict=True)))


def _with_sets(rows: list[RowReply], scale: Scale) -> list[RowReply]:
    """A list of right options is a set to be named whole, if answers often name several. Else any will do."""
    sets = {index: letters for index, row in enumerate(rows) if (letters := as_one_set(row.item))}
    sample = nsmallest(CHECKED_ROWS, (rows[index] for index in sets), key=_content_key)
    several = sum(
        len(picked(read_row(row, scale).answer or "", row.item.options, len(ascii_uppercase))) > 1
        for row in sample
    )
    if 5 * several <= len(sample):
        return rows
    return [
        replace(row, item=replace(row.item, aliases=(sets[index],))) if index in sets else row
        for index, row in enumerate(rows)
    ]


def _content_key(row: RowReply) -> int:
    """For choosing rows so that their order plays no part."""
    return crc32(f"{row.item.question}{row.item.aliases}{row.text}".encode())


def sampled_grades(roles: ColumnRoles, options: Import) -> dict[int, Grade]:
    """By row, the rules' grades of a few hundred answers. Empty where the file cannot be graded."""
    try:
        gold = read_gold(roles.table, roles.gold) if roles.reply or roles.answer else None
        replies = row_replies(roles, gold, options) if gold else []
    except UserError:
        return {}  # it is raised again if the answers do have to be graded
    rows = nsmallest(CHECKED_ROWS, range(len(replies)), key=lambda row: _content_key(replies[row]))
    scale = likeliest_scale([replies[row] for row in rows[:50]]) if roles.reply else Scale.NONE
    grades = {r: grade_reading(replies[r].item, read_row(replies[r], scale), DEFAULT_GRADING) for r in rows}
    return {row: grade for row, grade in grades.items() if grade}


def read_row(row: RowReply, scale: Scale) -> Reading:
    """On Scale.NONE the text is a bare answer."""
    reading = parse_reply(
        row.text, scale, truncated=row.truncated, question=row.item.question, labels=row.labels
    )
    if row.answer is None:
        return reading
    own = parse_reply(row.answer, Scale.NONE, question=row.item.question, labels=row.labels)
    if own.gradable and reading.confidence is None and scale is not Scale.NONE:
        lack = reading.status if reading.cut_off else Status.NO_CONFIDENCE
        return replace(own, status=lack, note=reading.note if reading.gradable else None)
    return replace(own, confidence=reading.confidence)


def likeliest_scale(rows: Sequence[RowReply]) -> Scale:
    """The one on which the most replies give a confidence."""
    # Sorted first, so that the order of the rows plays no part.
    sample = sorted((row.text, row.item.question) for row in rows)[:: max(1, len(rows) // 300)]

    def readable(scale: Scale) -> int:
        readings = (parse_reply(text, scale, question=asked, labels=rows[0].labels) for text, asked in sample)
        return sum(reading.confidence is not None for reading in readings)

    return max(STATED_SCALES, key=readable)
