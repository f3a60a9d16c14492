"""The rows of an items file as items."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import ascii_uppercase

from confscreen.core.answer_form import FORM_PLACEHOLDERS, AnswerForm
from confscreen.core.items import OPTION_PLACEHOLDERS, Item
from confscreen.core.placeholders import placeholder_key
from confscreen.errors import UserError
from confscreen.ingest.gold_columns import (
    QUESTION_NAMES,
    gold_columns,
    option_columns,
    read_gold,
    read_options,
    right_options,
)
from confscreen.ingest.items.chats import questions_in
from confscreen.ingest.items.finding import without_role
from confscreen.ingest.items.named_columns import ID_NAMES, SINGLE_GOLD
from confscreen.ingest.items.prompt_columns import column_texts, gives_answer_away, named_columns, passages
from confscreen.ingest.items.sampling import text_hash
from confscreen.tables.table import Table, as_text

Columns = dict[str, list[str | None]]


def items_in(
    table: Table, context: str | bool, wanted: Mapping[str, str], *, labelled: bool = True
) -> list[Item]:
    """One item for each row. `wanted` has the placeholders of the study, each with a probe that holds it."""
    if not table:
        raise UserError(f"{table.name} has no items. Give it rows with id, question and aliases.")
    question_column = table.find(*QUESTION_NAMES)
    gold = read_gold(table, SINGLE_GOLD) or (None if labelled else [()] * len(table))
    if question_column is None or gold is None:
        taken = (question_column, *gold_columns(table, SINGLE_GOLD), *option_columns(table))
        raise without_role(table, "answer" if question_column else "question", taken)
    _check_no_option_is_blank(table)
    options = read_options(table)
    gold = right_options(table, gold, options)
    id_column = table.find(*ID_NAMES)
    others: Columns = {c: table.texts(c) for c in _other_columns(table, id_column, question_column)}
    context_column, shown = _shown_columns(table, context, wanted, gold, has_options=any(options))
    items = []
    rows = zip(table.texts(id_column), questions_in(table, question_column), gold, options, strict=True)
    for index, (given_id, (question, history), aliases, choices) in enumerate(rows):
        if not question or (labelled and not aliases):
            absent = "accepted answer" if question else "question"
            hint = " Write [] if it cannot be answered." if question else ""
            raise UserError(f"{table.where(index)} has no {absent}. Fill it in, or remove the row.{hint}")
        if len(choices) == 1 or len(choices) > len(ascii_uppercase):
            raise UserError(
                f"{table.where(index)} needs 2 to 26 options, not {len(choices)}. Separate them with |."
            )
        columns = {c: t for c in others if (t := others[c][index])} | {
            c: shown[c][index] or "" for c in shown
        }
        items.append(
            Item(given_id or "", question, aliases, choices, columns, context_column, history=history)
        )
    return _told_apart(items, sorted(shown.keys() - {context_column, id_column}))


def in_set(items: list[Item], form: AnswerForm, gold: Sequence[tuple[str, ...]] | None) -> list[Item]:
    """With their set's form, any `gold` in place of their own, and an id each.

    People do give one text two labels, and both rows count.
    """
    if gold:
        items = [replace(item, aliases=aliases) for item, aliases in zip(items, gold, strict=True)]
    labels = Counter(wording for wording, _ in {(item.wording, item.aliases) for item in items})
    finished = []
    for item in items:
        if form.names and labels[item.wording] > 1:
            item = replace(item, variant=text_hash(repr((item.variant, item.aliases))))
        finished.append(replace(item, id=item.id or f"q-{text_hash(item.wording)[:12]}", form=form))
    return finished


def with_unique_ids(table: Table, items: list[Item]) -> list[Item]:
    """A row that repeats another is dropped; any other reuse of an id is a mistake."""
    first: dict[str, int] = {}
    for index, item in enumerate(items):
        earlier = first.setdefault(item.id, index)
        same_question = items[earlier].wording == item.wording
        if not same_question or replace(items[earlier], columns=item.columns) != item:
            raise UserError(
                f"{table.where(index)} repeats the {'question' if same_question else f'id {item.id!r}'} "
                f"of row {table.rows[earlier]}. Merge the two rows, or give each its own id."
            )
    return [items[index] for index in first.values()]


def _check_no_option_is_blank(table: Table) -> None:
    for column in option_columns(table):
        for index, cell in enumerate(table.values(column)):
            filled = [as_text(option) is not None for option in cell] if isinstance(cell, list) else []
            if filled != sorted(filled, reverse=True):
                raise UserError(
                    f"{table.where(index)}: an option is empty, which would shift the letters. Fill it in."
                )


def _shown_columns(
    table: Table,
    context: str | bool,
    wanted: Mapping[str, str],
    gold: Sequence[Sequence[str]],
    *,
    has_options: bool,
) -> tuple[str | None, Columns]:
    """The passage's column, and all the columns that prompts hold."""
    context_column, texts = passages(table, context)
    own, shown = ["question", *(OPTION_PLACEHOLDERS if has_options else ())], {}
    own += [name for name in FORM_PLACEHOLDERS if name in wanted and not table.matches(name)]
    if context_column:
        # A passage may well end in the answer, so only its name can tell against it.
        if _is_gold(table, context_column) or gives_answer_away(context_column, [], []):
            raise UserError(f"{table.name}: {context_column} gives the answer away. Name another `context`.")
        own += ["context", placeholder_key(context_column)]
        shown[context_column] = texts
    for name, column in named_columns(table, wanted, own).items():
        shown[column] = column_texts(table, column)
        if _is_gold(table, column) or gives_answer_away(column, shown[column], gold):
            raise UserError(
                f"The probe {wanted[name]} has the placeholder {{{name}}}, which would give the answer of "
                f"{table.name} away. Remove it, or write {{{{{name}}}}} to send the braces as text. "
                "If the column is a passage to answer from, name it as `context` under `items`."
            )
    return context_column, shown


def _told_apart(items: list[Item], columns: list[str]) -> list[Item]:
    """Only items that differ in nothing else are marked, so that a new probe moves no other id or draw."""
    if not columns:
        return items
    pairs = [(item.wording, " | ".join(item.columns[column] for column in columns)) for item in items]
    variants = Counter(wording for wording, _ in set(pairs))
    return [
        replace(item, variant=text_hash(variant)) if variants[wording] > 1 else item
        for item, (wording, variant) in zip(items, pairs, strict=True)
    ]


def _is_gold(table: Table, column: str) -> bool:
    return column.partition(".")[0] in {gold.partition(".")[0] for gold in gold_columns(table, SINGLE_GOLD)}


def _other_columns(table: Table, *used: str | None) -> list[str]:
    """Those that hold single values, and no part of the item or of its gold answer."""
    taken = {*used, *gold_columns(table, SINGLE_GOLD), *option_columns(table)}
    parents = {column.partition(".")[0] for column in taken if column and "." in column}
    return [
        column
        for column in table.columns
        if column not in taken
        and column.partition(".")[0] not in parents
        and not any(isinstance(value, list | dict) for value in table.values(column))
    ]
