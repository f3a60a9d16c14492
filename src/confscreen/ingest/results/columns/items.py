"""Which columns say what item a row is of, and whether an item's rows are its samples."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from confscreen.errors import UnclearError
from confscreen.ingest.results.columns import names
from confscreen.ingest.results.columns.draft import Draft
from confscreen.ingest.results.groups import Group, group_labels
from confscreen.ingest.results.repeated_items import Identity
from confscreen.tables.table import name_key, name_words

MOST_LEVELS = 500  # of a column that tells models or conditions apart
FEWEST_ITEMS = 10
OUTPUT_WORDS = "respon repl reason explan output rationale raw answer complet generat pred thought time date"


def with_items(draft: Draft) -> Draft:
    table = draft.table
    ids = draft.called(
        *names.ITEM_NAMES, fits=lambda c: "." not in c or name_key(c.rpartition(".")[2]) != "id"
    )
    draft = draft.but(item=tuple(ids[:1] or filter(None, [table.key])))
    roles = draft.roles
    if "item" in draft.fixed or not (roles.item and roles.question) or roles.repeats == "all":
        return draft
    columns = [c for c in (roles.model_column, roles.condition, *roles.by, *roles.item) if c]

    def count(*further: str) -> int:
        return len(set(zip(*(group_labels(table, c) for c in (*columns, *further)), strict=True)))

    if (items := count()) == len(table) or (wordings := count(roles.question)) == items:
        return draft
    # One id has several questions. With several gold answers or subjects too, they are no wordings of one.
    if any(count(c) > items for c in roles.gold[:1]) or any(
        count(c) == wordings for c in table.matches(*names.SUBJECT_NAMES)
    ):
        return draft.but(item=(*roles.item, roles.question))
    if name_key(roles.question) == "prompt" or any(len(draft.distinct(c)) > 1 for c in roles.gold[:1]):
        return draft
    doubt = (
        f"{table.name}: rows with one {roles.item[0]} have different questions, which may be wordings of one."
    )
    raise UnclearError(doubt, {"item": (*roles.item, roles.question)}, {"item": roles.item})


def ask_about_repeats(draft: Draft, groups: Sequence[tuple[Group, Identity]]) -> None:
    """Raises where the rows may belong together in another way than the roles say."""
    table, roles = draft.table, draft.roles
    if roles.repeats:
        return
    items = defaultdict[tuple[int, str], list[int]](list)
    for number, (group, identity) in enumerate(groups):
        for row, cluster in (
            zip(group.rows.tolist(), identity.clusters, strict=True) if identity.clusters else ()
        ):
            items[number, cluster].append(row)
    repeated = [rows for rows in items.values() if rows[1:]]
    for column in filter(draft.is_single, draft.free()) if repeated else ():
        if _is_dealt_out(draft, column, repeated):
            doubt = f"{table.name}: each item has rows for several values of {column}, which may be settings and not samples."
            as_model = (
                []
                if roles.model_column
                or roles.model
                or not names.has_word(column, "model engine llm system provider")
                else [{"model_column": column}]
            )
            raise UnclearError(doubt, *as_model, {"by": (column,)}, {"repeats": "pool"}, {"repeats": "all"})
    if not (repeated or roles.question or draft.fixed & {"item", "question"}):
        for column in filter(draft.is_single, draft.free()):
            if _may_be_the_item(draft, column, [group for group, _ in groups]):
                doubt = f"{table.name}: most rows share their {column} with another, so they may be samples of one item."
                raise UnclearError(doubt, {"item": (column,)}, {"repeats": "all"})


def _is_dealt_out(draft: Draft, column: str, items: list[list[int]]) -> bool:
    """Whether items with the usual number of rows have the same values. `run` 1, 2, 3 only counts them."""
    values = draft.distinct(column)
    is_counter = set(name_words(column.rpartition(".")[2])) <= names.SAMPLE_WORDS
    if not 1 < len(values) <= MOST_LEVELS or (
        is_counter and len({re.sub(r"\d+", "", v) for v in values}) == 1
    ):
        return False
    labels, size = group_labels(draft.table, column), Counter(map(len, items)).most_common(1)[0][0]
    hands = Counter(tuple(sorted(labels[row] for row in rows)) for rows in items if len(rows) == size)
    usual, count = hands.most_common(1)[0]
    return len(set(usual)) > 1 and count >= max(2, 0.9 * hands.total())


def _may_be_the_item(draft: Draft, column: str, groups: list[Group]) -> bool:
    """Ids or sentences, more of them than rows for each, which mostly repeat, each with one gold answer."""
    table, cell = draft.table, draft.table.first(column)
    is_sentence = isinstance(cell, str) and (cell.count(" ") >= 4 or (len(cell) > 6 and not cell.isascii()))
    is_id = name_words(column)[-1:] in (["id"], ["idx"], ["uid"], ["uuid"])
    if not (is_id or is_sentence) or names.has_word(column, OUTPUT_WORDS) or column == draft.roles.cluster:
        return False
    texts, gold = table.texts(column), table.texts(next(iter(draft.roles.gold), None))
    counts = [Counter(filter(None, (texts[row] for row in group.rows.tolist()))) for group in groups]
    distinct, repeats = len(set(texts)), sum(n for own in counts for n in own.values() if n > 1)
    many = distinct > FEWEST_ITEMS and distinct**2 * len(groups) >= len(table)
    return many and 2 * repeats > len(table) and len(set(zip(texts, gold, strict=True))) == distinct
