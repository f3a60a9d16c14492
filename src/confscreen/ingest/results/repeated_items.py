"""Which rows of a results table are one item, and whether they are its samples or differ by design."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse, islice

import numpy as np
from numpy.typing import NDArray

from confscreen.config.items_and_imports import Import
from confscreen.ingest.gold_columns import QUESTION_NAMES, Texts, option_columns
from confscreen.ingest.results.columns.names import CONTEXT_NAMES, VAGUE_ITEM_NAMES, counts_samples, tells_end
from confscreen.ingest.results.columns.policy_decisions import wording_column
from confscreen.ingest.results.columns.roles import ColumnRoles
from confscreen.ingest.results.groups import Group, group_labels, split_groups
from confscreen.tables.table import as_text, name_key

Codes = NDArray[np.intp]
MOST_LEVELS = 500  # of a column that tells models or conditions apart
MOST_PROMPTS = 10  # a column called `prompt` with so few values names prompts, not questions
SENTENCE_BYTES = 20  # a shorter text is a label, in any script


@dataclass(frozen=True)
class Identity:
    """Of a group's rows."""

    ids: list[str]  # all different
    clusters: list[str] | None  # the id of each item's first row; None if no item repeats


def group_items(
    roles: ColumnRoles, options: Import, gold: list[Texts] | None
) -> tuple[ColumnRoles, list[tuple[Group, Identity]]]:
    """The groups, and the roles with any column that turned out to tell conditions apart."""
    ids, question = _row_ids(roles), _question_column(roles)
    links = [] if options.repeats == "all" else _links(roles, options, ids, question, gold)
    while True:
        groups = split_groups(roles)
        firsts = [_first_rows(group.rows, links) for group in groups]
        factor = None if options.repeats else _factor(roles, groups, firsts, question)
        if factor is None:
            break
        roles = replace(roles, by=(*roles.by, factor))
    identified = []
    for group, first in zip(groups, firsts, strict=True):
        is_first = first == np.arange(len(first))
        if options.repeats == "first":
            group = Group(group.values, group.rows[is_first])
        own = _made_unique([ids[row] for row in group.rows.tolist()])
        single = options.repeats == "first" or is_first.all()
        identified.append((group, Identity(own, None if single else [own[row] for row in first.tolist()])))
    return roles, identified


def _row_ids(roles: ColumnRoles) -> list[str]:
    """A row without an id is called by its place among the data, which a title does not shift."""
    texts = roles.table.texts(roles.item)
    if all(text.endswith(".0") for text in texts if text):  # pandas writes whole numbers so beside a gap
        texts = [text and text.removesuffix(".0") for text in texts]
    return [text or f"row {row}" for row, text in enumerate(texts, 1)]


def _question_column(roles: ColumnRoles) -> str | None:
    """Not one that holds one instruction for all rows, or the names of a few prompts."""
    column = roles.table.find(*QUESTION_NAMES)
    most = MOST_PROMPTS if roles.item and name_key(column or "") == "prompt" else 1
    return column if len(set(roles.table.texts(column)) - {None}) > most else _repeating_column(roles)


def _repeating_column(roles: ColumnRoles) -> str | None:
    """Questions or ids under another name: more of them than rows for each, and most repeat."""
    table = roles.table
    if roles.item and len(set(table.texts(roles.item))) < len(table):
        return None
    ids, found = table.matches(*VAGUE_ITEM_NAMES), {}
    for column in roles.unused():
        opening = [as_text(cell) or "" for cell in islice(table.values(column), 200)]
        if column in ids or 2 * sum(map(_is_sentence, opening)) > len(opening):
            counts = Counter(filter(None, table.texts(column)))
            repeated = sum(count for count in counts.values() if count > 1)
            if len(counts) > MOST_PROMPTS and len(counts) ** 2 >= len(table) and 2 * repeated > len(table):
                found[column] = len(counts)
    return max(found, key=found.__getitem__, default=None)


def _is_sentence(text: str) -> bool:
    """Unlike a subject's name or a date. Some scripts have no spaces."""
    return len(text.encode()) >= SENTENCE_BYTES and (text.count(" ") >= 4 or not text.isascii())


def _links(
    roles: ColumnRoles, options: Import, ids: list[str], question: str | None, gold: list[Texts] | None
) -> list[Sequence[Hashable]]:
    """Keys for each row. Rows that share any key but None are one item."""
    table = roles.table
    if {"cluster", "decided_by"} <= table.columns.keys():  # our own trials, which have settled it
        return [table.texts("cluster")]
    if hashes := wording_column(table):
        return [table.texts(hashes), ids] if options.item else [table.texts(hashes)]
    if question is None:
        return [ids] if roles.item else []
    asked = [text and " ".join(text.casefold().split()) for text in table.texts(question)]
    # "Which of these is true?" is another question with other options, or with another answer.
    details = [table.texts(column) for column in (*option_columns(table), *table.matches(*CONTEXT_NAMES))]
    wordings = [parts if parts[0] else None for parts in zip(asked, gold or asked, *details, strict=True)]
    if not roles.item:
        return [wordings]
    # An id with two questions has started again, unless its one gold answer shows them to be two wordings.
    # With no gold answers to go by, a whole prompt is likelier than a question to vary for one item.
    if gold and len(set(gold)) > 1:
        reworded = len(set(zip(ids, gold, strict=True))) == len(set(ids))
    else:
        reworded = name_key(question) == "prompt"
    return [wordings, ids if options.item or reworded else list(zip(ids, asked, strict=True))]


def _first_rows(rows: Codes, links: list[Sequence[Hashable]]) -> Codes:
    """For each of these rows, the place among them of its item's first."""
    places = np.arange(len(rows))
    joins = []
    for keys in links:
        own = [keys[row] for row in rows.tolist()]
        if len(set(own)) < len(own):
            seen: dict[Hashable, int] = {}
            joins.append(
                [place if key is None else seen.setdefault(key, place) for place, key in enumerate(own)]
            )
    if len(joins) < 2 or joins[0] == joins[1]:
        return np.array(joins[0]) if joins else places
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = np.tile(places, len(joins)), np.concatenate(joins)
    graph = coo_array((np.ones(len(ends[0])), ends), shape=(len(rows), len(rows)))
    items = connected_components(graph, directed=False)[1]
    return np.asarray(np.unique(items, return_index=True)[1][items])


def _factor(roles: ColumnRoles, groups: list[Group], firsts: list[Codes], question: str | None) -> str | None:
    """A column, other than a count of samples, whose values were dealt out to each item's rows by design."""
    table = roles.table
    repeats = []
    for group, first in zip(groups, firsts, strict=True):
        repeated = np.bincount(first)[first] > 1
        if repeated.any():
            repeats.append((group.rows[repeated], first[repeated]))
    if not repeats:
        return None
    prompts = [] if question or table.find(*QUESTION_NAMES) in roles.by else table.matches("prompt")
    for column in dict.fromkeys((*filterfalse(tells_end, roles.unused()), *prompts)):
        values = set(table.texts(column))
        if 1 < len(values) <= MOST_LEVELS and not _numbers_samples(column, values):
            levels = np.unique(group_labels(table, column), return_inverse=True)[1]
            spreads = np.array([_spread(items, levels[rows]) for rows, items in repeats])
            if _too_even(*spreads.sum(axis=0)) or any(_too_even(*own, alone=True) for own in spreads):
                return column
    return None


def _numbers_samples(column: str, values: Iterable[str | None]) -> bool:
    """`run` does if it holds 1, 2, 3 or r1, r2, r3, and not if it holds baseline and tuned."""
    return counts_samples(column) and len({re.sub(r"\d+", "", value) for value in values if value}) == 1


def _spread(items: Codes, levels: Codes) -> tuple[float, int]:
    """Pearson's chi-squared of items against levels, and its degrees of freedom."""
    usual = np.bincount(levels)[levels] > 1  # a label that occurs once may be a slip of the hand
    items, levels = items[usual], levels[usual]
    if not len(items):
        return 0, 0
    per_item, per_level = np.bincount(items), np.bincount(levels)
    pairs, counts = np.unique(items * len(per_level) + levels, return_counts=True)
    item, level = np.divmod(pairs, len(per_level))
    statistic = len(items) * ((counts**2 / (per_item[item] * per_level[level])).sum() - 1)
    return statistic, int((np.count_nonzero(per_item) - 1) * (np.count_nonzero(per_level) - 1))


def _too_even(statistic: float, freedom: int, *, alone: bool = False) -> bool:
    """An outcome, such as a reply's length, gives a chi-squared near its freedom. A design gives one near 0.

    One group among many needs more freedom, since each is a further chance of a coincidence.
    """
    if alone and freedom < 60:
        return False
    share = 1 / 3 if freedom >= 30 else 1 / 6 if freedom >= 8 else 1e-6
    return freedom > 0 and statistic <= share * freedom


def _made_unique(ids: list[str]) -> list[str]:
    taken = set(ids)
    if len(taken) == len(ids):
        return ids
    seen: Counter[str] = Counter()
    unique = []
    for item in ids:
        seen[item] += 1
        while seen[item] > 1 and f"{item} #{seen[item]}" in taken:
            seen[item] += 1
        unique.append(item if seen[item] == 1 else f"{item} #{seen[item]}")
    return unique
