"""New questions as items, read as the policy's study read its own."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from confscreen.config.items_and_imports import NONE
from confscreen.core.answer_form import AnswerForm
from confscreen.core.items import OPTION_PLACEHOLDERS, Item
from confscreen.core.placeholders import placeholder_key
from confscreen.errors import UnclearError, UserError
from confscreen.ingest.items.fields import gold_values, take_fields, without_gold
from confscreen.ingest.items.forms import gold_classes
from confscreen.ingest.items.named_columns import with_answer, with_id, with_options, with_question
from confscreen.ingest.items.rows import in_set, items_in
from confscreen.policy.file_format import Prompting
from confscreen.tables.json_paths import with_field
from confscreen.tables.table import Table

Question = str | Sequence[Mapping[str, Any]]  # a text, or a chat's messages


def items_to_ask(prompting: Prompting, form: AnswerForm, given: Table) -> list[Item]:
    """One for each row. Gold answers may be absent."""
    try:
        return _items(prompting, form, given)
    except UnclearError as doubt:
        raise UserError(f"{doubt} Give the columns the names that they had in the policy's study.") from None


def _held(table: Table, name: str | None) -> str | None:
    """A column that the study named, if these rows have it too."""
    with suppress(UserError):
        return name if name in (None, NONE) or with_field(table, str(name), "") else None
    return None


def _items(prompting: Prompting, form: AnswerForm, given: Table) -> list[Item]:
    table = given.unnested()
    question, answer = _held(table, prompting.question), _held(table, prompting.answer)
    table = with_id(table, _held(table, prompting.id))
    if any(_held(table, name) for name in prompting.options):
        table = with_options(table, prompting.options)
    table = with_question(table, question, [*prompting.columns, *(field.name for field in form.fields)])
    gold: list[tuple[str, ...]] | None = None
    if form.fields:
        table, gold = _gold_fields(table, prompting.answer, form)
    else:
        table = with_answer(table, answer, prompting.columns)
    context = prompting.context and (_held(table, prompting.context) or table.find("context"))
    present = set(map(placeholder_key, table.columns))
    for column in prompting.columns:
        if placeholder_key(column) not in present:
            raise UserError(f"The policy's prompt holds `{column}`. Give it for {table.name}.")
    wanted = dict.fromkeys(prompting.columns, "of the policy")
    items = items_in(table, context or not prompting.hides_context, wanted, labelled=False)
    items = in_set(items, form, gold_classes(table, items, form.classes, new=True) if form.classes else gold)
    for index, item in enumerate(items):
        where = table.where(index) if len(items) > 1 else table.name
        if item.context and not prompting.context:
            raise UserError(
                f"The policy was made without passages. Leave `{item.context_column}` out of {where}."
            )
        if prompting.needs_context and not item.context:
            raise UserError(f"The policy's prompt holds a passage. Give `{prompting.context}` for {where}.")
        if prompting.probe.weigh_options and not item.options:
            raise UserError(f"The policy weighs a question's options. Give `options` for {where}.")
    if not prompting.context:
        return items
    return [
        replace(
            item, columns=item.columns | {prompting.context: item.context}, context_column=prompting.context
        )
        for item in items
    ]


def described_item(question: Question | None, columns: Mapping[str, Any]) -> Item:
    """A question that is not to be asked, but only recorded. It need not suit any prompt."""
    if not question:
        return Item("", "", ())
    return items_in(as_table([{"question": question, **columns}]).unnested(), True, {}, labelled=False)[0]


def as_table(rows: Sequence[Mapping[str, Any]]) -> Table:
    listing = (*OPTION_PLACEHOLDERS, "question", "messages")

    def cell(name: str, value: Any) -> Any:
        is_list = isinstance(value, tuple) or (name in listing and getattr(value, "ndim", 0) > 0)
        return list(value) if is_list else value

    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [cell(name, row.get(name)) for row in rows] for name in names}
    return Table("the question" + ("s" if len(rows) > 1 else ""), columns, range(1, len(rows) + 1))


def _gold_fields(table: Table, answer: str | None, form: AnswerForm) -> tuple[Table, list[tuple[str, ...]]]:
    """The table without its gold answers, and those. A row that lacks the gold object has none."""
    with suppress(UserError):  # no row has any
        rest, values = take_fields(table, answer, form.names, new=True)
        lacking = without_gold(table, rest)
        rows = zip(table.rows, gold_values(values), strict=True)
        return rest, [() if row in lacking else gold for row, gold in rows]
    return table, [()] * len(table)
