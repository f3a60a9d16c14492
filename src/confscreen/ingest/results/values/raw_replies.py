"""Reading the raw replies of an imported file, whose prompt is not known."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nsmallest
from string import ascii_uppercase
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from confscreen.config.items_and_imports import DEFAULT_GRADING, Roles
from confscreen.core.items import Item
from confscreen.core.replies import Finish
from confscreen.core.scales import Scale
from confscreen.errors import UserError
from confscreen.grading.multiple_choice import picked
from confscreen.ingest.gold_columns import Texts, as_one_set, gold_in, read_options, right_options
from confscreen.ingest.results.columns.names import CUT_FLAG_NAMES, has_word
from confscreen.ingest.results.values.option_probabilities import weigh
from confscreen.ingest.results.values.stored_replies import MALFORMED, as_reply, choices_in
from confscreen.ingest.results.values.verdicts import read_marks
from confscreen.ingest.to_trials import grade_reading
from confscreen.reading.reply import parse_reply
from confscreen.reading.reply_labels import ReplyLabels
from confscreen.reading.result import Reading, Status
from confscreen.tables.table import Table, as_text, name_key

Grades = dict[int, bool | None]  # by row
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
    is_whole: bool = True  # the text is the reply, and not only its answer


def row_replies(table: Table, roles: Roles, gold: list[Texts] | None) -> list[RowReply]:
    """The items have gold answers only where they are to be graded against those."""
    choices = read_options(table, roles.options)
    aliases = right_options(table, gold, choices) if gold else [()] * len(table)
    questions = [question or "" for question in table.texts(roles.question)]
    items = map(Item, [""] * len(table), questions, aliases, choices)
    beside_reply = roles.reply and roles.answer and gold
    answers = [text or "" for text in table.texts(roles.answer)] if beside_reply else [None] * len(table)
    texts, cut = reply_texts(table, roles.reply or roles.answer)
    for column in roles.finish:
        cut |= says_cut(table, column, named=True)
    labels = ReplyLabels(roles.answer_label, roles.confidence_label)
    rows = [
        RowReply(*row, labels, bool(roles.reply))
        for row in zip(texts, items, answers, cut.tolist(), strict=True)
    ]
    return _with_sets(rows, Scale.PERCENT if roles.reply else Scale.NONE) if gold else rows


def reply_texts(table: Table, column: str | None) -> tuple[list[str], NDArray[np.bool_]]:
    """And whether each is a completion that hit the token limit."""
    texts, cut = [], np.zeros(len(table), dtype=bool)
    for row, cell in enumerate(table.values(column) if column else [None] * len(table)):
        if not (choices := choices_in(cell)):
            texts.append(as_text(cell) or "")
            continue
        try:
            reply = as_reply(choices[0] | {"logprobs": None, "tokens": None})
        except MALFORMED:
            raise UserError(
                f"{table.where(row)}: {column} is no whole completion. Mend or remove it."
            ) from None
        texts.append("" if reply.withheld else as_text(reply.text) or "")
        cut[row] = reply.finish == Finish.LENGTH or bool(
            AT_THE_LIMIT.fullmatch(str(choices[0].get("finish_reason")))
        )
    return texts, cut


def says_cut(table: Table, column: str, *, named: bool) -> NDArray[np.bool_]:
    """Where the column says that the reply hit the token limit, as a reason or as a flag."""
    if has_word(column, "finish stop done end termination incomplete") or named:
        reasons = np.array([bool(AT_THE_LIMIT.fullmatch(reason or "")) for reason in table.texts(column)])
        if reasons.any() or has_word(column, "finish stop done end termination"):
            return reasons
    is_flag = named or name_key(column.rpartition(".")[2]) in map(name_key, CUT_FLAG_NAMES)
    return read_marks(table, *([column] if is_flag else []))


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


def sampled_grades(table: Table, roles: Roles) -> Grades:
    """The rules' grades of a few hundred answers. Empty where the file cannot be graded."""
    try:
        if roles.probabilities and not (roles.reply or roles.answer):
            return dict(enumerate(weigh(table, roles).right)) if roles.gold else {}
        gold = gold_in(table, roles.gold) if roles.reply or roles.answer else None
        replies = row_replies(table, roles, gold) if gold else []
    except UserError:
        return {}  # it is raised again if the answers do have to be graded
    rows = nsmallest(CHECKED_ROWS, range(len(replies)), key=lambda row: _content_key(replies[row]))
    scale = likeliest_scale([replies[row] for row in rows[:50]]) if roles.reply else Scale.NONE
    grades = {r: grade_reading(replies[r].item, read_row(replies[r], scale), DEFAULT_GRADING) for r in rows}
    return {row: None if grade is None else bool(grade.correct) for row, grade in grades.items()}


def share_stating(table: Table, roles: Roles) -> float:
    """Of a few hundred replies, the share that state a confidence."""
    sample = nsmallest(CHECKED_ROWS, row_replies(table, roles.but(options=()), None), key=_content_key)
    return sum(any(read_row(row, s).confidence is not None for s in STATED_SCALES) for row in sample) / len(
        sample
    )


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
