"""Tables with a row for each item and a set of columns for each model, such as alpha_correct."""

import re
from collections.abc import Iterator, Set
from dataclasses import replace
from enum import Enum, auto
from itertools import pairwise
from typing import Any

from confscreen.config.items_and_imports import Roles
from confscreen.ingest.results.columns import names
from confscreen.ingest.results.records import Records
from confscreen.tables.file_bytes import check_rows
from confscreen.tables.table import WORD, Table, listed, name_key, name_words


class _Holds(Enum):
    VERDICT = auto()
    SIGNAL = auto()
    ANSWER = auto()
    REPLY = auto()


HOLDS = {
    name_key(name): holds
    for holds, tiers in {
        _Holds.VERDICT: (*names.CORRECT_NAMES, tuple(names.JUDGES), ("result", "outcome")),
        _Holds.SIGNAL: names.CONFIDENCE_NAMES,
        _Holds.ANSWER: (*names.ANSWER_NAMES, ("answer",)),
        _Holds.REPLY: names.REPLY_NAMES,
    }.items()
    for name in sum(tiers, ())
}
# One name for a column that two models may spell differently.
STACKED_NAMES = {
    **dict.fromkeys(map(name_key, names.CORRECT_NAMES[0]), "correct"),
    **dict.fromkeys(map(name_key, names.STATED_NAMES), "confidence"),
    "answer": "prediction",  # a model's own is not the gold one
}
NAMED = dict.fromkeys(("confidence", "uncertainty"), _Holds.SIGNAL)
NAMED |= {"correct": _Holds.VERDICT, "wrong": _Holds.VERDICT, "reply": _Holds.REPLY, "answer": _Holds.ANSWER}
NO_MODELS = {*names.JUDGES, "gold", "true", "correct", "reference"}
Sets = dict[str, dict[str, str]]  # for each model, its columns by the rest of their names


def wide_records(table: Table, given: Roles) -> Records | None:
    """The table with its models one under another. None unless it is wide. Options name the columns' ends."""
    named = {
        name.partition("=")[0]: holds
        for role, holds in NAMED.items()
        for name in given.columns().get(role, ())
    }
    keys = HOLDS | {name_key(name): holds for name, holds in named.items()}

    def holds(name: str, column: str) -> _Holds | None:
        found = keys.get(name_key(name)) or (_Holds.SIGNAL if names.is_uncertainty(name) else None)
        is_prose = " " in str(table.first(column)) and not column.startswith(f"{name}.")
        return _Holds.ANSWER if found is _Holds.REPLY and not is_prose else found  # as response_time is not

    plain = {holds(c, c) for c in table.columns if "".join(name_words(c)) == name_key(c) != "answer"} - {None}
    is_exact = given.probabilities or any(len(table.matches(n)) == 1 or re.search(r"[.\[]", n) for n in named)
    if table.part or is_exact or _is_enough(plain):
        return None
    gold = table.matches(*sum(names.SINGLE_GOLD_NAMES, given.gold))
    sets = _sets([column for column in table.columns if column not in gold])
    held = {
        stem: {c: kind for rest, c in own.items() if (kind := holds(rest, c))} for stem, own in sets.items()
    }
    whole = _whole_sets(sets, held, plain)
    if not whole or (len(whole) == 1 and not _is_one_model(table, whole[0], set(held[whole[0]].values()))):
        return None
    owners = {column: (stem, rest) for stem in sorted(whole, key=len) for rest, column in sets[stem].items()}
    own: Sets = {stem: {} for stem in whole}
    for column, (stem, rest) in owners.items():
        name = (
            None
            if name_key(rest) in map(name_key, named.keys() - STACKED_NAMES.values())
            else STACKED_NAMES.get(name_key(rest))
        )
        own[stem][next((n for n in (name or rest.casefold(), rest) if n not in own[stem]), column)] = column
    lone = {
        c for kinds in held.values() for c, kind in kinds.items() if kind in (_Holds.VERDICT, _Holds.SIGNAL)
    }
    unpaired = [c for c in table.columns if c in lone and c not in owners and not holds(c, c)]
    shared = [column for column in table.columns if column not in owners and column not in unpaired]
    headings = {(stem, name): column for stem, columns in own.items() for name, column in columns.items()}
    remark = f"left out for want of a partner column: {listed(unpaired)}" if unpaired else None
    return Records(_stacked(table, own, shared), remark=remark, headings=headings)


def _sets(columns: list[str]) -> Sets:
    """For every stem that may be a model's name, as it is first spelt."""
    sets: Sets = {}
    spellings: dict[str, str] = {}
    for column in columns:
        for stem, rest in _splits(column):
            if not set(name_words(stem)) <= NO_MODELS:
                key = re.sub(r"[\W_]+", " ", stem.casefold()).strip()
                sets.setdefault(spellings.setdefault(key, stem), {})[rest] = column
    return sets


def _whole_sets(sets: Sets, held: dict[str, dict[str, _Holds]], plain: set[_Holds | None]) -> list[str]:
    """The stems whose columns can be screened."""
    kinds = {stem: set(own.values()) for stem, own in held.items()}
    # One verdict cannot be about the answers of several models.
    whole = [stem for stem in sets if _is_enough(kinds[stem]) and plain & {_Holds.VERDICT} <= kinds[stem]]
    # Beside alpha_confidence and beta_confidence, alpha_ok and beta_ok may be the verdicts.
    bare = [stem for stem in sets if kinds[stem] == {_Holds.SIGNAL} and name_key(stem) not in HOLDS]
    others = [{name_key(rest) for rest, c in sets[stem].items() if c not in held[stem]} for stem in bare]
    whole += bare if bare[1:] and plain <= {_Holds.SIGNAL} and set.intersection(*others) else []
    # Of gpt_answer_correct the model is gpt, and of gpt_turbo_correct it is not.
    return [s for s in whole if not any(len(o) < len(s) and held[s].keys() <= held[o].keys() for o in whole)]


def _stacked(table: Table, own: Sets, shared: list[str]) -> Table:
    check_rows(table.name, len(table) * len(own))
    stacked_names = dict.fromkeys(name for columns in own.values() for name in columns)
    columns: dict[str, list[Any]] = {c: table.values(c) * len(own) for c in shared if c not in stacked_names}
    for name in stacked_names:
        sources = (of_model.get(name, name if name in shared else None) for of_model in own.values())
        columns[name] = [cell for c in sources for cell in (table.values(c) if c else [None] * len(table))]
    stacked = replace(table, columns=columns, rows=list(table.rows) * len(own))
    if not (table.key or table.matches(*sum(names.ITEM_NAMES, ()))):
        columns["item_id"] = [f"row {row}" for row in range(1, len(table) + 1)] * len(own)
    part = stacked.free_name("columns")
    return replace(stacked.having({part: [stem for stem in own for _ in table.rows]}), part=part)


def _is_enough(held: Set[_Holds | None]) -> bool:
    """For screening."""
    return _Holds.REPLY in held or (_Holds.SIGNAL in held and len(held) > 1)


def _is_one_model(table: Table, stem: str, held: Set[_Holds | None]) -> bool:
    """Whether a lone set of columns is named after its model: gpt4_correct, but not answer_correct."""
    nested = any(column.startswith(f"{stem}.") for column in table.columns)
    return {_Holds.VERDICT, _Holds.SIGNAL} <= held and not (
        nested or set(name_words(stem)) <= names.VERDICT_QUALIFIERS
    )


def _splits(column: str) -> Iterator[tuple[str, str]]:
    """Each way to cut a name between two words into a stem and the rest."""
    words = list(WORD.finditer(column))
    for before, after in pairwise(words):
        head, tail = column[: before.end()].strip(), column[after.start() :].strip()
        gap = column[before.end() : after.start()]
        yield head + ")" * gap.count(")"), tail
        yield tail.rstrip(")]") if "(" in gap or "[" in gap else tail, head
