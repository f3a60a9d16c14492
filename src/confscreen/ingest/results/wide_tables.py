"""Tables with a row for each item and a set of columns for each model, such as alpha_correct."""

import re
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from itertools import islice, pairwise
from typing import Any

from confscreen.config.items_and_imports import Import
from confscreen.ingest.results.columns.names import (
    ANSWER_NAMES,
    CONFIDENCE_NAMES,
    CORRECT_NAMES,
    ITEM_NAMES,
    KNOWN_NAMES,
    LOGPROB_NAMES,
    REPLY_NAMES,
    VERDICT_QUALIFIERS,
    VERDICT_WORDS,
    is_uncertainty,
)
from confscreen.ingest.results.columns.roles import ColumnRoles
from confscreen.ingest.results.columns.verdicts import find_roles
from confscreen.tables.file_bytes import check_rows
from confscreen.tables.table import WORD, Table, listed, name_key, name_words

KNOWN_KEYS = set(map(name_key, KNOWN_NAMES))
OF_UNCERTAINTY = {"mean", "avg", "max", "sum", "token", "answer", "semantic", "predictive", "score"}
UNIT = re.compile(r"\s*[(\[][^(\[]*[)\]]\s*$")


class _Holds(Enum):
    VERDICT = auto()
    SIGNAL = auto()
    ANSWER = auto()
    REPLY = auto()


HOLDS = {
    name_key(name): holds
    for holds, names in {
        _Holds.VERDICT: (*CORRECT_NAMES[0], *CORRECT_NAMES[1], *CORRECT_NAMES[2], *VERDICT_WORDS),
        _Holds.SIGNAL: (*CONFIDENCE_NAMES[0], *CONFIDENCE_NAMES[1]),
        _Holds.ANSWER: (*ANSWER_NAMES, "answer"),
        _Holds.REPLY: REPLY_NAMES,
    }.items()
    for name in names
}
# One name for a column that two models may spell differently.
STACKED_NAMES = {
    **dict.fromkeys(map(name_key, CORRECT_NAMES[0]), "correct"),
    **dict.fromkeys(map(name_key, set(CONFIDENCE_NAMES[0]) - set(LOGPROB_NAMES)), "confidence"),
    "answer": "prediction",  # a model's own is not the gold one
}


def wide_roles(table: Table, options: Import) -> ColumnRoles | None:
    """The roles in the table with its models one under another. None unless it is wide."""
    named = (options.correct, options.reply, *options.confidence, *options.uncertainty)
    if table.part or table.matches(*filter(None, named)):
        return None
    plain = {holds for column in table.columns if name_key(column) != "answer" and (holds := _holds(column))}
    if _is_enough(plain):
        return None
    stems, holdings = _holdings(table, options)
    if not plain - {_Holds.SIGNAL}:
        _note_unfamiliar_partners(table, holdings)
    # One verdict cannot be about the answers of several models.
    whole = [key for key, held in holdings.items() if _is_enough(held) and plain & {_Holds.VERDICT} <= held]
    if not whole:
        return None
    if len(whole) == 1 and not _is_one_model(table, stems[whole[0]], holdings[whole[0]]):
        return None
    own: dict[str, dict[str, str]] = {stems[key]: {} for key in whole}  # the columns by their stacked names
    shared, unpaired = [], []
    for column in table.columns:
        splits = [(stem, rest) for stem, rest in _splits(column) if _key(stem) in stems]
        stem, rest = max(splits, key=lambda split: len(split[0]), default=("", ""))
        if stems.get(_key(stem)) in own:
            _add(own[stems[_key(stem)]], rest, column)
        elif splits and holdings[_key(stem)] & {_Holds.VERDICT, _Holds.SIGNAL}:
            unpaired.append(column)
        else:
            shared.append(column)
    roles = find_roles(_stacked(table, own, shared), options)
    headings = {(stem, name): column for stem, columns in own.items() for name, column in columns.items()}
    remark = f"left out for want of a partner column: {listed(unpaired)}" if unpaired else None
    return replace(roles, headings=headings, harness=remark)


def _add(columns: dict[str, str], rest: str, column: str) -> None:
    name = STACKED_NAMES.get(name_key(rest), rest.casefold())
    columns[next((free for free in (name, rest) if free not in columns), column)] = column


def _stacked(table: Table, own: dict[str, dict[str, str]], shared: list[str]) -> Table:
    check_rows(table.name, len(table) * len(own))
    names = dict.fromkeys(name for columns in own.values() for name in columns)
    columns: dict[str, list[Any]] = {c: table.values(c) * len(own) for c in shared if c not in names}
    for name in names:
        sources = (of_model.get(name, name if name in shared else None) for of_model in own.values())
        columns[name] = [cell for c in sources for cell in (table.values(c) if c else [None] * len(table))]
    stacked = replace(table, columns=columns, rows=list(table.rows) * len(own))
    stems = [stem for stem in own for _ in table.rows]
    if "key" in shared and len(own) > len(table):  # JSON by model and then by item, not the other way round
        return replace(stacked, columns=columns | {"item_id": stems}, part="key")
    if not table.matches(*ITEM_NAMES):
        columns["item_id"] = [f"row {row}" for row in range(1, len(table) + 1)] * len(own)
    part = stacked.free_name("columns")
    return replace(stacked, columns=columns | {part: stems}, part=part)


def _holdings(table: Table, options: Import) -> tuple[dict[str, str], dict[str, set[_Holds]]]:
    """By the key of each stem that may be a model's name: its spelling, and what its columns hold."""
    named = {name_key(name): _Holds.SIGNAL for name in (*options.confidence, *options.uncertainty)}
    named |= {name_key(options.correct): _Holds.VERDICT} if options.correct else {}
    stems: dict[str, str] = {}
    holdings: dict[str, set[_Holds]] = {}
    for column in table.columns:
        found = [
            (stem, holds)
            for stem, rest in _splits(column)
            if (holds := named.get(name_key(rest)) or _holds(UNIT.sub("", rest)))
        ]
        if found and "".join(name_words(column)) not in KNOWN_KEYS:
            stem, holds = min(found, key=lambda split: len(split[0]))
            if holds is _Holds.REPLY and not _is_prose(table, column):
                holds = _Holds.ANSWER  # or no reply at all, as response_time is not
            if not set(name_words(stem)) <= VERDICT_WORDS:
                stems.setdefault(_key(stem), stem)
                holdings.setdefault(_key(stem), set()).add(holds)
    return stems, holdings


def _note_unfamiliar_partners(table: Table, holdings: dict[str, set[_Holds]]) -> None:
    """Beside alpha_confidence and beta_confidence, alpha_ok and beta_ok may be the verdicts."""
    partners: dict[str, set[str]] = {key: set() for key, held in holdings.items() if held == {_Holds.SIGNAL}}
    for column in table.columns:
        for stem, rest in _splits(column):
            if _key(stem) in partners and not _holds(UNIT.sub("", rest)):
                partners[_key(stem)].add(name_key(rest))
    if len(partners) > 1 and set.intersection(*partners.values()):
        for key in partners:
            holdings[key].add(_Holds.VERDICT)


def _is_prose(table: Table, column: str) -> bool:
    cells = list(islice(filter(None, table.values(column)), 50))
    return 2 * sum(isinstance(cell, str) and len(cell.split()) > 1 for cell in cells) > len(cells)


def _is_enough(held: set[_Holds]) -> bool:
    """For screening."""
    return _Holds.REPLY in held or (_Holds.SIGNAL in held and len(held) > 1)


def _is_one_model(table: Table, stem: str, held: set[_Holds]) -> bool:
    """Whether a lone set of columns is named after its model: gpt4_correct, but not answer_correct."""
    nested = any(column.startswith(f"{stem}.") for column in table.columns)
    return {_Holds.VERDICT, _Holds.SIGNAL} <= held and not (
        nested or set(name_words(stem)) <= VERDICT_QUALIFIERS
    )


def _holds(name: str) -> _Holds | None:
    words = name_words(name)
    is_signal = is_uncertainty(name) and len(set(words) - OF_UNCERTAINTY) == 1
    return HOLDS.get("".join(words)) or (_Holds.SIGNAL if is_signal else None)


def _splits(column: str) -> Iterator[tuple[str, str]]:
    """Each way to cut a name between two words into a stem and the rest."""
    words = list(WORD.finditer(column))
    for before, after in pairwise(words):
        head, tail = column[: before.end()].strip(), column[after.start() :].strip()
        gap = column[before.end() : after.start()]
        yield head + ")" * gap.count(")"), tail
        yield tail.rstrip(")]") if "(" in gap or "[" in gap else tail, head


def _key(stem: str) -> str:
    return re.sub(r"[\W_]+", " ", stem.casefold()).strip()
