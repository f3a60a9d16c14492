"""The readings that are possible where names settle nothing, the likeliest first. None is ever chosen here."""

import re
from collections.abc import Iterator
from itertools import permutations
from typing import Any

import numpy as np

from confscreen.errors import UnclearError, UserError
from confscreen.ingest.results.columns import names
from confscreen.ingest.results.columns.draft import Draft
from confscreen.ingest.results.values.stored_replies import number_list
from confscreen.ingest.results.values.verdicts import LETTERS
from confscreen.tables.cell_numbers import Place, read_entries
from confscreen.tables.correctness_and_confidence import CORRECTNESS_WORDS, read_confidence, read_verdicts
from confscreen.tables.json_paths import structured
from confscreen.tables.table import as_text, name_words

Options = dict[str, Any]
GLANCE = 200  # rows
BAD_WORDS = "halluc err wrong incorrect fail mistake miss"
VERDICT_WORDS = f"{BAD_WORDS} correct right ok acc match pass success hit judg verdict grade eval label"
SURE_WORDS = "conf prob sure certain score belief logp likel consist agree margin"
COUNT_WORDS = "id index seed epoch time latenc token len cost unnamed"
UNSURE_WORDS = "entrop perplex ppl nll uncertain doubt loss varian"


def verdict_fault(draft: Draft, column: str) -> UnclearError | None:
    """None where every cell says right, wrong, not attempted or nothing."""
    try:
        read_verdicts(
            draft.table.values(column), place=Place(column, draft.table.where), missing=draft.roles.missing
        )
    except UnclearError as fault:
        return fault
    return None


def as_graded(draft: Draft) -> list[Options]:
    roles = draft.roles
    said = {
        role: getattr(roles, role) for role in ("reply", "answer", "probabilities") if getattr(roles, role)
    }
    return [said | {"gold": roles.gold}] if said and roles.gold else []


def as_verdict(draft: Draft, column: str) -> list[Options]:
    if not verdict_fault(draft, column):
        both = [{"correct": column}, {"wrong": column}]
        return both[::-1] if names.has_word(column, BAD_WORDS) else both
    labels = sorted(draft.distinct(column))
    if len(labels) not in (2, 3) or any("," in label or len(label) > 30 for label in labels):
        return []
    orders: list[Any] = [known for known in LETTERS if set(labels) <= set(known)] or list(
        permutations(labels)
    )
    plain = [
        o for o in orders if read_entries(o[:2], CORRECTNESS_WORDS, Place(column)).numbers.tolist() == [1, 0]
    ]
    return [{"correct": column, "verdicts": ",".join(order)} for order in plain or orders]


def verdict_readings(draft: Draft) -> list[Options]:
    table, roles, free = draft.table, draft.roles, draft.free()
    single = [column for column in free if draft.is_single(column) and len(draft.distinct(column)) > 1]
    hinted, flags, labelled = list[Options](), list[Options](), list[Options]()
    for column in single if "correct" not in draft.fixed else ():
        kind = (
            hinted
            if names.has_word(column, VERDICT_WORDS)
            else labelled
            if verdict_fault(draft, column)
            else flags
        )
        kind += as_verdict(draft, column)
    pairs = list(_matching_pairs(draft, single))
    of_flags = [pair for pair in pairs if not verdict_fault(draft, pair["gold"][0])]
    golds = (
        [roles.gold] if roles.gold else [(c,) for c in single if len(draft.distinct(c)) ** 2 <= len(table)]
    )
    shares = [{"probabilities": roles.probabilities}] if roles.probabilities else probability_readings(draft)
    inner = [c for c in free if isinstance(cell := table.first(c), list) and isinstance(cell[0], dict)]
    readings = [
        *(*as_graded(draft), *(pair for pair in pairs if pair not in of_flags), *hinted, *flags, *of_flags),
        *(share | {"gold": gold} for share in shares for gold in golds if gold != share["probabilities"]),
        *({"records": "[].".join(filter(None, (table.path, column)))} for column in inner),
    ]
    return [*readings, *labelled]


def _matching_pairs(draft: Draft, columns: list[str]) -> Iterator[Options]:
    """Columns of which one often is the other, or holds it. Of two alike, the first is taken for gold."""
    roles, seen = draft.roles, set()
    said = list(filter(None, [roles.answer or roles.reply])) or columns
    golds = roles.gold[:1] or [c for c in draft.free() if c in columns or not draft.is_single(c)]
    cells = {c: draft.table.values(c)[:GLANCE] for c in {*said, *golds}}
    texts = {c: [(as_text(cell) or "").casefold() for cell in cells[c]] for c in said}
    for gold in golds:
        lists = (cell if isinstance(cell, list) else [cell] for cell in map(structured, cells[gold]))
        accepted = [[text.casefold() for text in map(as_text, own) if text] for own in lists]
        for answer in (column for column in said if column != gold and (column, gold) not in seen):
            rows = list(zip(texts[answer], accepted, strict=True))
            equal = sum(text in own for text, own in rows)
            within = sum(" " in text and any(_has_phrase(text, t) for t in own) for text, own in rows)
            if len(rows) / 10 <= max(equal, within) and equal < len(rows):
                seen.add((gold, answer))
                is_reply = answer == roles.reply or (within > equal and not roles.reply)
                yield {"reply" if is_reply else "answer": answer, "gold": roles.gold or (gold,)}


def _has_phrase(text: str, phrase: str) -> bool:
    return phrase in text and bool(re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text))


def probability_readings(draft: Draft) -> list[Options]:
    """Lists of numbers, columns that add up to one, and the probability of one of two classes."""
    table, families = draft.table, dict[tuple[int, str], list[str]]()
    lists = [(c,) for c in draft.free() if len(number_list(table.first(c)) or ()) > 1]
    for column in filter(draft.is_single, draft.free()):
        words = name_words(column) or [column]
        for key in ((0, words[0]), (1, words[-1]), (2, "")):
            if not np.isnan(read_entries([table.first(column)], {}, Place(column)).numbers[0]) and (
                key[0] < 2 or len(words[0]) == 1
            ):
                families.setdefault(key, []).append(column)
    for columns in families.values():
        total = sum(read_entries(table.values(c)[:GLANCE], {}, Place(c)).numbers for c in columns)
        if columns[1:] and (
            np.isclose(total, 1, atol=0.05).mean() > 0.5
            or all(names.has_word(c, "prob logit logp") for c in columns)
        ):
            lists.append(tuple(columns))
    alone = [
        c
        for c in (*draft.roles.confidence, *draft.free())
        if c in table.columns and names.has_word(c, "prob score") and draft.is_single(c)
    ]
    return [{"probabilities": columns} for columns in dict.fromkeys([*lists, *((c,) for c in alone)])]


def signal_readings(draft: Draft) -> list[Options]:
    """A column whose name gives no hint may run either way."""
    table, ranked = draft.table, list[tuple[int, Options]]()
    for column in draft.free():
        cell, unsure = table.first(column), names.has_word(column, UNSURE_WORDS)
        if values := number_list(cell):
            ranked += [(0, {"logprobs": column})] if max(values) <= 0 else []
        elif isinstance(cell, str) and " " in cell and re.search(r"\d ?%|confiden", cell, re.IGNORECASE):
            ranked.append((1, {"reply": column, "confidence": (column,)}))
        elif not draft.is_single(column) or len(draft.distinct(column)) < 2:
            continue
        elif unsure or names.has_word(column, SURE_WORDS):
            ranked.append((0, {"uncertainty" if unsure else "confidence": (column,)}))
        elif not names.has_word(column, COUNT_WORDS):
            rank = _unlikeliness(draft, column)
            ranked += [(rank, {"confidence": (column,)}), (rank + 2, {"uncertainty": (column,)})]
    shares = [
        r
        for r in probability_readings(draft)
        if r["probabilities"][1:] or number_list(table.first(r["probabilities"][0]))
    ]
    return [*shares, *(reading for _, reading in sorted(ranked, key=lambda entry: entry[0]))]


def _unlikeliness(draft: Draft, column: str) -> int:
    try:
        read_confidence(draft.table.values(column)[:GLANCE], missing=draft.roles.missing)
    except UserError:
        return 2
    return 1 if len(draft.distinct(column)) > 2 else 5
