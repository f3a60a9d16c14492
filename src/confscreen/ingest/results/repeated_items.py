"""Which rows of a results table are one item."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from confscreen.config.items_and_imports import Roles
from confscreen.ingest.results.columns.policy_decisions import wording_column
from confscreen.ingest.results.groups import Group, split_groups
from confscreen.tables.table import Table

Codes = NDArray[np.intp]


@dataclass(frozen=True)
class Identity:
    """Of a group's rows."""

    ids: list[str]  # all different
    clusters: list[str] | None  # the id of each item's first row; None if no item repeats
    copies: list[int] | None = None  # where only first rows are kept, how many rows each stands for


def group_items(table: Table, roles: Roles) -> list[tuple[Group, Identity]]:
    ids = _row_ids(table, roles)
    links = [] if roles.repeats == "all" else _links(table, roles, ids)
    identified = []
    for group in split_groups(table, roles):
        first = _first_rows(group.rows, links)
        is_first = first == np.arange(len(first))
        if roles.repeats == "first":
            group = Group(group.values, group.rows[is_first])
        own = _made_unique([ids[row] for row in group.rows.tolist()])
        is_thinned = roles.repeats == "first" and not is_first.all()
        copies = np.unique(first, return_counts=True)[1].tolist() if is_thinned else None
        single = roles.repeats == "first" or is_first.all()
        identified.append(
            (group, Identity(own, None if single else [own[row] for row in first.tolist()], copies))
        )
    return identified


def repeated_rows(groups: Sequence[tuple[Group, Identity]]) -> list[list[int]]:
    """The rows of each item that has several in its group."""
    items = defaultdict[tuple[int, str], list[int]](list)
    for number, (group, identity) in enumerate(groups):
        for row, cluster in zip(group.rows.tolist(), identity.clusters or (), strict=False):
            items[number, cluster].append(row)
    return [rows for rows in items.values() if rows[1:]]


def _row_ids(table: Table, roles: Roles) -> list[str]:
    """A row without an id is called by its place among the data, which a title does not shift."""
    parts = []
    for column in [column for column in roles.item if column != roles.question] or roles.item:
        texts = table.texts(column)
        if all(text.endswith(".0") for text in texts if text):  # pandas writes whole numbers so beside a gap
            texts = [text and text.removesuffix(".0") for text in texts]
        parts.append(texts)
    joined = [" ".join(filter(None, row)) for row in zip(*parts, strict=True)] if parts[1:] else None
    return [text or f"row {row}" for row, text in enumerate(joined or (parts or [table.texts(None)])[0], 1)]


def _links(table: Table, roles: Roles, ids: list[str]) -> list[Sequence[Hashable]]:
    """Keys for each row. Rows that share any key but None are one item."""
    if {"cluster", "decided_by"} <= table.columns.keys():  # our own trials, which have settled it
        return [table.texts("cluster")]
    by_id: list[Sequence[Hashable]] = [ids] if roles.item else []
    if hashes := wording_column(table):
        return [table.texts(hashes), *by_id]
    asked = [text and " ".join(text.casefold().split()) for text in table.texts(roles.question)]
    if len(set(asked) - {None}) < 2:  # one instruction for all rows
        return by_id
    # "Which of these is true?" is another question with other options, or with another answer.
    details = map(table.texts, (*roles.gold, *roles.options, *roles.context))
    wordings = [parts if parts[0] else None for parts in zip(asked, *details, strict=True)]
    return [wordings, *([list(zip(ids, asked, strict=True))] if roles.question in roles.item else by_id)]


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
