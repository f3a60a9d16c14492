"""Gold answers and multiple-choice options, in the forms that tables hold them."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from string import ascii_uppercase
from typing import Any

from confscreen.core.answer_form import UNANSWERABLE
from confscreen.core.items import Item
from confscreen.errors import UnclearError, UserError
from confscreen.tables.table import Table, as_text, name_key

Texts = tuple[str, ...]
OptionReading = Callable[[str, Texts], int | None]

QUESTION_NAMES = ("question", "question_text", "query", "problem", "prompt", "input")
ALIAS_NAMES = (
    *("aliases", "alias", "answers", "gold_answers", "correct_answers", "accepted_answers"),
    *("acceptable_answers", "golden_answers", "possible_answers", "references", "targets"),
    *("answer.aliases", "answers.text"),
)
GOLD_NAMES = (
    *("gold", "gold_answer", "correct_answer", "true_answer", "ground_truth", "reference_answer"),
    *("expected_answer", "expected", "answer_key", "target", "answer.value"),
)
OPTION_NAMES = ("options", "choices", "choices.text")

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
PRINTED_LIST = re.compile(rf"[\[(]\s*(?:(?:{QUOTED})[\s,]*)+[\])]")
ONE_OBJECT = re.compile(rf"\{{\s*(?={QUOTED})(?:{QUOTED}|[^'\"|])*+(?<=\}})")  # any | is inside a value
LIST_COMMA = re.compile(r",(?!\d{3}\b)")  # not the one in 1,000
OPTION_LETTER = re.compile(r"\(?([A-Za-z])[).]?")
SET_SEPARATOR = re.compile(r",? (?:and|&) |[,;+]")
LETTER_SET = re.compile(r"[A-J](?:(?:, ?|,? and )[A-J])+")
OPTION_LABEL = re.compile(r"\(?([A-Za-z])[).:]\s+(.+)", re.DOTALL)


def gold_columns(table: Table, names: Texts) -> list[str]:
    numbered = [c for c in table.columns if re.fullmatch(r"alias(es)?\d+", name_key(c))]
    return [column for column in (table.find(*names), *numbered, *table.matches(*ALIAS_NAMES)) if column]


def read_gold(table: Table, names: Texts, *, graded: bool = True) -> list[Texts] | None:
    """Each row's accepted answers, or None without such a column. `names` are those of a single answer.

    With `graded` false nothing is graded against them, so a doubtful cell is kept whole. An empty
    list, unlike a blank, says that the item cannot be answered.
    """
    return gold_in(table, gold_columns(table, names), graded=graded)


def gold_in(table: Table, found: Sequence[str], *, graded: bool = True) -> list[Texts] | None:
    """`read_gold` for columns that are known."""
    plural = table.matches(*ALIAS_NAMES)
    columns = [read_lists(table, c, plural=c in plural, strict=graded) for c in found]
    if not columns:
        return None
    gold = columns[0]
    if len(columns) > 1:
        gold = [tuple(dict.fromkeys(t for cell in row for t in cell)) for row in zip(*columns, strict=True)]
    if all(gold) or not any(gold):
        return gold
    cells = zip(gold, *map(table.texts, found), strict=True)
    return [answers or ((UNANSWERABLE,) if "[]" in written else ()) for answers, *written in cells]


def option_columns(table: Table) -> list[str]:
    """One column of lists, or the columns A, B, …"""
    if column := table.find(*OPTION_NAMES):
        return [column]
    for prefix in ("", "option", "choice", "options", "choices"):
        for labels in (ascii_uppercase, [str(n) for n in range(27)] if prefix else []):
            columns = table.matches(*(prefix + label for label in labels))
            if len(columns) > 1 and table.matches(prefix + labels[1]):
                return columns
    return []


def read_options(table: Table, columns: Sequence[str] | None = None) -> list[Texts]:
    """Each row's options; empty for an open question. By default, their columns are found by name."""
    columns = option_columns(table) if columns is None else columns
    if not columns:
        return [()] * len(table)
    if len(columns) == 1:
        return [_unlabelled(options) for options in read_lists(table, columns[0], plural=True)]
    rows = zip(*map(table.texts, columns), strict=True)
    return [_without_gaps(row, table, index) for index, row in enumerate(rows)]


def read_lists(table: Table, column: str, *, plural: bool, strict: bool = True) -> list[Texts]:
    """A column of lists: real ones, printed ones, or text with one separator throughout."""
    cells = [_as_list(cell) for cell in table.values(column)]
    plain = {cell for cell in cells if isinstance(cell, str)}
    separator = next((s for s in ("|;\n" if plural else "|") if any(s in cell for cell in plain)), None)
    if plural and strict and not separator and not any(isinstance(cell, tuple) and cell for cell in cells):
        for index, cell in enumerate(cells):
            if isinstance(cell, str) and LIST_COMMA.search(cell) and not LETTER_SET.fullmatch(cell):
                raise UserError(
                    f"{table.where(index)}: {column} {cell[:60]!r} may be one entry or several. "
                    'Separate entries with |, or write the cell as a list: ["Washington, D.C."].'
                )
    split = {cell: _split(cell, separator, plural) for cell in plain}
    return [split[cell] if isinstance(cell, str) else cell for cell in cells]


def right_options(table: Table, gold: list[Texts], options: list[Texts]) -> list[Texts]:
    """Gold answers with the right option's text in place of its letter or number.

    A set of options becomes its letters, as "A, C". The whole file settles how they are meant, since
    "A" or "2" can itself be an option's text.
    """
    rows = [
        index for index in range(len(table)) if options[index] and gold[index] not in ((), (UNANSWERABLE,))
    ]

    def fitting(*readings: OptionReading) -> dict[int, Texts]:
        found = {}
        for row in rows:
            for reading in readings:
                named = (_options_named(answer, options[row], reading) for answer in gold[row])
                if texts := list(filter(None, named)):
                    found[row] = tuple(dict.fromkeys(texts))
                    break
        return found

    by_number = [_from_zero] if any("0" in gold[row] for row in rows) else [_from_zero, _from_one]
    for readings in ([_by_text], [_by_letter], by_number):
        complete = [found for reading in readings if len(found := fitting(reading)) == len(rows)]
        if len(complete) > 1:
            raise UserError(
                f"{table.where(rows[0])}: answer {gold[rows[0]][0]} may count the options from 0 or from 1. "
                "Give the right option's letter or text."
            )
        if complete:
            return [complete[0].get(row, answers) for row, answers in enumerate(gold)]
    found = fitting(_by_text, _by_letter)
    for row in rows:
        if row not in found:
            raise UserError(
                f"{table.where(row)}: answer {gold[row][0][:60]!r} is none of the options. "
                "Give the right option's letter or text."
            )
    return [found.get(row, answers) for row, answers in enumerate(gold)]


def option_places(
    table: Table, column: str, options: Sequence[Texts], start: int | None
) -> tuple[list[int | None], int | None]:
    """The option that each cell names, by the way that fits the most rows. If by number, also the first's."""
    texts = table.texts(column)

    def places(reading: OptionReading) -> list[int | None]:
        found = (
            (reading(text, own) if text else None, own) for text, own in zip(texts, options, strict=True)
        )
        return [place if place in range(len(own)) else None for place, own in found]

    by_name = [(places(reading), None) for reading in (_by_text, _by_letter)]
    by_number = [(places(own), n) for n, own in enumerate((_from_zero, _from_one)) if start in (None, n)]
    readings = [*by_name, *by_number] if start is None else [*by_number, *by_name]
    counts = [len(own) - own.count(None) for own, _ in readings]
    if start is None and max(counts[:2]) < counts[2] == counts[3]:
        doubt = f"{table.name}: {column} may count the options from 0 or from 1."
        raise UnclearError(doubt, {"numbered_from": 0}, {"numbered_from": 1})
    return readings[counts.index(max(counts))]


def as_one_set(item: Item) -> str | None:
    """The aliases as one set of letters, "A, C", if they are two or more different options."""
    if len(item.aliases) < 2:
        return None
    options = item.options or tuple("ABCDEFGHIJ")
    places = set()
    for alias in item.aliases:
        place = _by_letter(alias, options)
        place = place if place in range(len(options)) else _by_text(alias, options)
        if place is None:
            return None
        places.add(place)
    return _letters(places) if len(places) > 1 else None


def _options_named(answer: str, options: Texts, reading: OptionReading) -> str | None:
    """The option, or the set of options, that an answer names when it is read in this way."""
    run_together = reading is _by_letter and answer.isupper() and list(answer) == sorted(set(answer))
    for parts in ([answer], list(answer) if run_together else SET_SEPARATOR.split(answer)):
        found = [reading(part.strip(), options) for part in parts]
        places = {place for place in found if place is not None and 0 <= place < len(options)}
        if len(places) == len(parts):
            return _letters(places) if len(places) > 1 else _named(places.pop(), options)
    return None


def _letters(places: set[int]) -> str:
    return ", ".join(ascii_uppercase[place] for place in sorted(places) if place < len(ascii_uppercase))


def _named(place: int, options: Texts) -> str:
    """An option's text, unless grading would take that text for another option's letter."""
    bare = re.sub(r"(?i)^[\W_]*(?:option |choice )?|(?<=\w)[\W_]+$", "", options[place])  # as of "~A"
    return ascii_uppercase[place] if _by_letter(bare, options) in range(len(options)) else options[place]


def _by_text(answer: str, options: Texts) -> int | None:
    if answer in options:
        return options.index(answer)
    labelled = OPTION_LABEL.fullmatch(answer)
    spellings = {answer.casefold(), labelled[2].casefold() if labelled else None}
    return next((place for place, option in enumerate(options) if option.casefold() in spellings), None)


def _by_letter(answer: str, options: Texts) -> int | None:
    letter = OPTION_LETTER.fullmatch(answer)
    return ascii_uppercase.index(letter[1].upper()) if letter else None


def _from_zero(answer: str, options: Texts) -> int | None:
    return int(answer) if re.fullmatch(r"\d\d?", answer) else None


def _from_one(answer: str, options: Texts) -> int | None:
    return int(answer) - 1 if re.fullmatch(r"\d\d?", answer) else None


def _as_list(cell: Any) -> Texts | str:
    """The entries of a list, or the text of anything else."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "(")):
        try:
            cell = json.loads(cell, parse_float=str)
        except (ValueError, RecursionError):
            if PRINTED_LIST.fullmatch(cell.strip()):  # entry by entry, since numpy prints no commas
                with suppress(SyntaxError, ValueError):
                    cell = [ast.literal_eval(entry) for entry in re.findall(QUOTED, cell)]
    if isinstance(cell, list):
        return tuple(text for text in map(as_text, cell) if text)
    text = as_text(cell)
    return (text,) if text and ONE_OBJECT.fullmatch(text) else text or ()


def _split(text: str, separator: str | None, plural: bool) -> Texts:
    parts = [part.strip() for part in text.split(separator)] if separator else [text]
    return tuple(filter(None, parts)) if plural or all(parts) else (text,)  # |x| is one answer


def _unlabelled(options: Texts) -> Texts:
    """Without "A. ", "B. " and so on, which the prompt adds itself."""
    labelled = [match for match in map(OPTION_LABEL.fullmatch, options) if match]
    letters = "".join(match[1].upper() for match in labelled)
    return tuple(match[2] for match in labelled) if letters == ascii_uppercase[: len(options)] else options


def _without_gaps(cells: tuple[str | None, ...], table: Table, index: int) -> Texts:
    options = tuple(cell for cell in cells if cell)
    if options != cells[: len(options)]:
        raise UserError(
            f"{table.where(index)}: an option is empty, which would shift the letters. Fill it in."
        )
    return options
