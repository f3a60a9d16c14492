"""Which of a file's items a study asks."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import replace

from confscreen.core.items import Item
from confscreen.errors import UserError


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def distinct(items: list[Item]) -> list[Item]:
    """One item for each id and each wording. The smallest id stays, so that row order plays no part."""
    by_id = {item.id: item for item in sorted(items, key=lambda item: (item.question, item.aliases))}
    kept = {item.wording: item for _, item in sorted(by_id.items(), reverse=True)}
    ids = {item.id for item in kept.values()}
    return [by_id[item_id] for item_id in dict.fromkeys(item.id for item in items) if item_id in ids]


def with_copies(kept: list[Item], rows: list[Item]) -> list[Item]:
    """A question is asked once, but a promise counts it as often as the rows hold it."""
    if len(kept) == len(rows):
        return kept
    weights: defaultdict[str, float] = defaultdict(float)
    for row in rows:
        weights[row.wording] += row.copies
    sharing = Counter(item.wording for item in kept)
    return [replace(item, copies=weights[item.wording] / sharing[item.wording]) for item in kept]


def nested_draw(name: str, items: list[Item], n: int, seed: int) -> list[Item]:
    """Of distinct questions. A larger `n` begins with the items of a smaller one.

    A popular question is likelier to be drawn, and weighs so that the sample stands for the file's rows
    (priority sampling).
    """
    pool = items if n == len(items) else with_copies(distinct(items), items)  # the whole file is no sample
    if n > len(pool):
        raise UserError(
            f"{name} has {len(pool):,} distinct questions, but n is {n:,}. Lower n, or leave it out."
        )
    ranked = sorted(
        (int(text_hash(f"{seed}\n{item.wording}"), 16) / 2**256 / item.copies, item.id, item) for item in pool
    )
    reach = ranked[n][0] if n < len(pool) else 1
    return [replace(item, copies=max(1, item.copies * reach)) for *_, item in ranked[:n]]


def paper_draw(name: str, items: list[Item], n: int | None, seed: int) -> list[Item]:
    """Of rows, as in arXiv:2604.22215, repeats included. The row is added to each id."""
    import numpy as np

    if n is not None and n > len(items):
        raise UserError(f"{name} has {len(items):,} rows, but n is {n:,}. Lower n, or leave it out.")
    rows = sorted(np.random.default_rng(seed).choice(len(items), n or len(items), replace=False).tolist())
    return [replace(items[row], id=f"{items[row].id}@{row}") for row in rows]
