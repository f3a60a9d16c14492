"""The readings that are possible where names settle nothing, the likeliest first. None is chosen here."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np

from confscreen.ingest.results.columns.draft import GLANCE, Draft
from confscreen.ingest.results.columns.names import has_word
from confscreen.ingest.results.values.stored_replies import number_list
from confscreen.ingest.results.values.verdicts import label_orders
from confscreen.tables.json_paths import structured
from confscreen.tables.table import as_text, name_words

Options = dict[str, Any]
FEWEST_ROWS = 5  # of each of two kinds, for a comparison to say anything
BAD_WORDS = "halluc err wrong incorrect fail mistake miss"
VERDICT_WORDS = f"{BAD_WORDS} correct right ok acc match pass success hit judg verdict grade eval"
SURE_WORDS = "conf prob sure certain score belief logp likel consist agree margin"
UNSURE_WORDS = "entrop perplex ppl nll uncertain doubt loss varian"
COUNT_WORDS = "id index seed epoch time latenc token len cost unnamed"


def as_graded(draft: Draft) -> list[Options]:
    said = draft.roles.model_dump(include={"reply", "answer", "probabilities"}, exclude_defaults=True)
    return [said | {"gold": draft.roles.gold}] if said and draft.roles.gold else []


def as_verdict(draft: Draft, column: str) -> list[Options]:
    if draft.fault(column):
        return [{"correct": column, "verdicts": order} for order in label_orders(draft.distinct(column))]
    both = [{"correct": column}, {"wrong": column}]
    return both[::-1] if has_word(column, BAD_WORDS) else both


def verdict_readings(draft: Draft) -> list[Options]:
    table, roles, varied = draft.table, draft.roles, draft.varied()
    ranked = [(1 if draft.fault(pair["gold"][0]) else 3, pair) for pair in _matching_pairs(draft)]
    for column in varied if "correct" not in draft.fixed else ():
        rank = 0 if has_word(column, VERDICT_WORDS) else 5 if draft.fault(column) else 2
        if rank < 5 or (len(draft.distinct(column)) == 2 and not ranked):
            ranked += [(rank, reading) for reading in as_verdict(draft, column)]
    golds = (
        [roles.gold] if roles.gold else [(c,) for c in varied if len(draft.distinct(c)) ** 2 <= len(table)]
    )
    alone = [(c,) for c in (*roles.confidence, *varied) if has_word(c, "prob score")]  # of one of two classes
    for columns in (
        [roles.probabilities] if roles.probabilities else (*_distributions(draft.but(options=())), *alone)
    ):
        ranked += [
            (2 if roles.gold else 4, {"probabilities": columns, "gold": gold})
            for gold in golds
            if gold != columns
        ]
    for column in draft.free():
        if isinstance(cell := table.first(column), list) and isinstance(cell[0], dict):
            ranked.append((0, {"records": "[].".join(filter(None, (table.path, column)))}))
    return [*as_graded(draft), *map(itemgetter(1), sorted(ranked, key=itemgetter(0)))]


def _matching_pairs(draft: Draft) -> Iterator[Options]:
    """Columns of which one often is the other, or holds it. A pair of like columns is given once."""
    roles, seen, shares = draft.roles, set(), sum(_distributions(draft), ())
    said = [roles.answer] if roles.answer else [*draft.varied(), *filter(None, [roles.reply])]
    texts = {c: [(as_text(cell) or "").casefold() for cell in draft.table.values(c)[:GLANCE]] for c in said}
    free = sorted(
        (c for c in draft.free() if c not in shares),
        key=lambda column: not has_word(column, "gold tru ground ref expect label"),
    )
    for gold in roles.gold[:1] or [
        c for c in free if len(draft.distinct(c)) > 1 and not has_word(c, COUNT_WORDS)
    ]:
        cells = map(structured, draft.table.values(gold)[:GLANCE])
        lists = (map(as_text, cell if isinstance(cell, list) else [cell]) for cell in cells)
        accepted = [[text.casefold() for text in own if text] for own in lists]
        for answer in (column for column in said if column != gold and (column, gold) not in seen):
            rows = list(zip(texts[answer], accepted, strict=True))
            equal = sum(text in own for text, own in rows)
            within = sum(" " in text and any(f" {t} " in _spaced(text) for t in own) for text, own in rows)
            if len(rows) / 10 <= max(equal, within) < len(rows):
                seen.add((gold, answer))
                is_reply = answer == roles.reply or within > equal
                yield {"reply" if is_reply else "answer": answer, "gold": roles.gold or (gold,)}


def counterparts(draft: Draft, column: str) -> set[str]:
    """The columns that often match it, so that either may be the gold answer to the other."""
    sides = (draft.roles.but(answer=column), draft.roles.but(gold=(column,)))
    pairs = (pair for roles in sides for pair in _matching_pairs(replace(draft, roles=roles)))
    return {c for pair in pairs for c in (pair.get("answer") or pair["reply"], *pair["gold"])} - {column}


def _spaced(text: str) -> str:
    return re.sub(r"[.,:;)*]*\s[(*]*", " ", f" {text} ")


def _distributions(draft: Draft) -> list[tuple[str, ...]]:
    """Columns of lists of numbers, and columns with like names that are probabilities together."""
    families = defaultdict[tuple[str, ...], list[str]](list)
    for column in draft.varied():
        words = name_words(column)
        for shared in dict.fromkeys((*words[:at], *words[at + 1 :]) for at in range(len(words))):
            families[shared] += [column] if np.isfinite(draft.numbers(column, GLANCE)).any() else []
    found: list[tuple[str, ...]] = [
        (c,) for c in draft.free() if len(number_list(draft.table.first(c)) or ()) > 1
    ]
    for shared, columns in families.items():
        total = np.sum([draft.numbers(column, GLANCE) for column in columns], axis=0)
        if columns[1:] and (
            has_word(" ".join(shared), "prob logit logp") or np.mean(abs(total - 1) < 0.05) > 0.5
        ):
            found.append(tuple(columns))
    return found


def is_of_one_class(draft: Draft, column: str) -> bool:
    """A classifier's probability of "yes" is lower wherever it says "no"."""
    roles = draft.roles
    said = next((c for c in (roles.answer, *roles.gold[:1]) if c and len(draft.distinct(c)) == 2), None)
    if not said:
        return False
    texts, values = np.array(draft.table.texts(said), dtype=object), draft.numbers(column)
    if said != roles.answer:  # the gold answer is what the model said wherever it was right
        values = np.where(draft.rightness() == 1, values, np.nan)
    low, high = sorted(
        (values[(texts == label) & ~np.isnan(values)] for label in draft.distinct(said)),
        key=lambda own: own.sum() / max(1, own.size),
    )
    return bool(
        min(low.size, high.size) >= FEWEST_ROWS and low.min() < high.max() and low.max() <= high.min()
    )


def signal_readings(draft: Draft) -> list[Options]:
    """A column whose name gives no hint may run either way."""
    together = _distributions(draft)
    ranked: list[tuple[int, Options]] = [(0, {"probabilities": columns}) for columns in together]
    ranked += [
        (0, {"logprobs": c}) for c in draft.free() if max(number_list(draft.table.first(c)) or [1]) <= 0
    ]
    for column in (c for c in draft.varied() if has_word(c, SURE_WORDS) or c not in sum(together, ())):
        if is_of_one_class(draft, column):
            ranked.append((0, {"probabilities": (column,), "answer": draft.roles.answer}))
        numbers, is_unsure = draft.numbers(column, GLANCE), has_word(column, UNSURE_WORDS)
        if re.search(r"\w.* .*\d ?%|confiden", str(draft.table.first(column))[-200:], re.IGNORECASE):
            ranked.append((1, {"reply": column, "confidence": (column,)}))
        elif is_unsure or has_word(column, SURE_WORDS):
            ranked.append((0, {"uncertainty" if is_unsure else "confidence": (column,)}))
        elif not has_word(column, COUNT_WORDS) and (
            np.isfinite(numbers).any() or draft.distinct(column) & {"low", "high"}
        ):
            rank = 5 if len(draft.distinct(column)) == 2 else 3 if (numbers > 100).any() else 1
            ranked += [(rank, {"confidence": (column,)}), (rank + 3, {"uncertainty": (column,)})]
    return list(map(itemgetter(1), sorted(ranked, key=itemgetter(0))))
