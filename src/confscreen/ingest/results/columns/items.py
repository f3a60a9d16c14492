"""Which columns say what item a row is of, and whether an item's rows are its samples."""

import re
from collections import Counter

from confscreen.ingest.results.columns import names
from confscreen.ingest.results.columns.draft import Draft
from confscreen.tables.table import name_key, name_words

MOST_LEVELS = 500  # of a column that tells models or conditions apart
FEWEST_ITEMS = 10
OUTPUT_WORDS = "respon repl reason explan output rationale raw answer complet generat pred thought time date"


def with_items(draft: Draft) -> Draft:
    table = draft.table
    ids = draft.called(*names.ITEM_NAMES, fits=lambda column: not column.casefold().endswith(".id"))
    draft = draft.but(item=tuple(ids[:1] or filter(None, [table.key])))
    roles = draft.roles
    if "item" in draft.fixed or not (roles.item and roles.question) or roles.repeats == "all":
        return draft
    own = (roles.model_column, roles.condition, *roles.by, *roles.item)
    if (items := draft.count(*own)) == len(table) or (wordings := draft.count(*own, roles.question)) == items:
        return draft
    # One id has several questions. With several gold answers or subjects too, they are no wordings of one.
    restarts = any(draft.count(*own, c) == wordings for c in table.matches(*names.SUBJECT_NAMES))
    if restarts or draft.count(*own, *roles.gold) > items or name_key(roles.item[0]) == "sampleid":
        return draft.but(item=(*roles.item, roles.question))
    if name_key(roles.question) == "prompt" or draft.count(*roles.gold) > 1:
        return draft
    doubt = f"rows with one {roles.item[0]} have different questions, which may be wordings of one"
    raise draft.doubt(doubt, {"item": (*roles.item, roles.question)}, {"item": roles.item})


def ask_about_repeats(draft: Draft, repeated: list[list[int]]) -> None:
    """`repeated` has the rows of each item that has several, by the roles as they stand."""
    roles = draft.roles
    is_unknown = not (repeated or roles.question or draft.fixed & {"item", "question"})
    for column in draft.varied() if (repeated or is_unknown) and not roles.repeats else ():
        if repeated and _is_dealt_out(draft, column, repeated):
            is_model = not roles.model_column and names.has_word(column, "model engine llm system provider")
            apart = {"model_column": column} if is_model else {"by": (column,)}
            doubt = f"each item has rows for several values of {column}, which may be settings"
            raise draft.doubt(doubt, apart, {"repeats": "pool"}, {"repeats": "all"})
        if is_unknown and _may_be_the_item(draft, column):
            doubt = f"most rows share their {column} with another, so they may be samples of one item"
            raise draft.doubt(doubt, {"item": (column,)}, {"repeats": "all"})


def _is_dealt_out(draft: Draft, column: str, items: list[list[int]]) -> bool:
    """Whether items with the usual number of rows have the same values. `run` 1, 2, 3 only counts them."""
    values = draft.distinct(column)
    is_counter = set(name_words(column.rpartition(".")[2])) <= names.SAMPLE_WORDS
    if len(values) > MOST_LEVELS or (is_counter and len({re.sub(r"\d+", "", v) for v in values}) == 1):
        return False
    labels, size = draft.table.texts(column), Counter(map(len, items)).most_common(1)[0][0]
    hands = Counter(tuple(sorted(labels[row] or "" for row in rows)) for rows in items if len(rows) == size)
    usual, count = hands.most_common(1)[0]
    return len(set(usual)) > 1 and count >= max(2, 0.9 * hands.total())


def _may_be_the_item(draft: Draft, column: str) -> bool:
    """Ids or sentences, more of them than rows for each, which mostly repeat, each with one gold answer."""
    roles, rows, cell = draft.roles, len(draft.table), str(draft.table.first(column))
    is_sentence = cell.count(" ") >= 4 or (len(cell) > 6 and not cell.isascii())
    is_id = name_words(column)[-1:] in (["id"], ["idx"], ["uid"], ["uuid"])
    if not (is_id or is_sentence or _counts_evenly(draft, column)) or names.has_word(column, OUTPUT_WORDS):
        return False
    items, distinct = draft.count(roles.model_column, roles.condition, *roles.by, column), draft.count(column)
    is_many = distinct > FEWEST_ITEMS and distinct * items >= rows
    return is_many and items <= 0.75 * rows and draft.count(column, *roles.gold) == distinct


def _counts_evenly(draft: Draft, column: str) -> bool:
    """Under any name, numbers that nearly all occur equally often are no measurements."""
    if not re.fullmatch(r"\S*\d", str(draft.table.first(column))):
        return False
    times = Counter(Counter(draft.table.texts(column)).values())
    return max(times.values()) >= 0.9 * times.total()
