"""The items of a study, from a user's file or a benchmark's."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from confscreen.config.benchmarks import BENCHMARKS
from confscreen.config.items_and_imports import Items
from confscreen.config.probes import ProbeNeeds
from confscreen.core.answer_form import REFUSAL, UNANSWERABLE, AnswerForm
from confscreen.core.items import Item
from confscreen.errors import UserError
from confscreen.ingest.gold_columns import (
    ALIAS_NAMES,
    GOLD_NAMES,
    OPTION_NAMES,
    QUESTION_NAMES,
    gold_columns,
    option_columns,
)
from confscreen.ingest.items.benchmarks import benchmark_path, repeats_questions
from confscreen.ingest.items.chats import with_last_turns_as_answers
from confscreen.ingest.items.choices import Reading, read_or_ask
from confscreen.ingest.items.fields import describe, gold_fields, gold_values
from confscreen.ingest.items.finding import item_table
from confscreen.ingest.items.forms import find_classes, gold_classes
from confscreen.ingest.items.named_columns import (
    ID_NAMES,
    LABEL_NAMES,
    SINGLE_GOLD,
    TEXT_NAMES,
    answer_columns,
    question_column,
    with_answer,
    with_id,
    with_options,
    with_question,
)
from confscreen.ingest.items.rows import in_set, items_in, with_unique_ids
from confscreen.ingest.items.sampling import distinct, nested_draw, paper_draw, with_copies
from confscreen.tables.table import Table

HEADER_NAMES = (
    *ID_NAMES,
    *QUESTION_NAMES,
    *ALIAS_NAMES,
    *GOLD_NAMES,
    *OPTION_NAMES,
    *TEXT_NAMES,
    *LABEL_NAMES,
)


def study_items(source: Items, seed: int, needs: ProbeNeeds, *, offline: bool = False) -> list[Item]:
    return read_set(source, seed, needs, offline=offline)[0]


def read_set(source: Items, seed: int, needs: ProbeNeeds, *, offline: bool = False) -> Reading:
    """A set's items, once it is clear that its probes can ask them, and the keys that name their columns."""
    path = source.path or benchmark_path(BENCHMARKS[str(source.hub)], offline=offline)
    items, described = _read(path, source, seed, needs)
    if needs.options and (open_question := next((item for item in items if not item.options), None)):
        raise UserError(
            f"The probe {needs.options} weighs each item's options, but item '{open_question.id}' of "
            f"{source.path or source.benchmark} has none. Add a column `options`, or use another probe."
        )
    return items, described


def load_items(
    path: Path | str,
    *,
    n: int | None = None,
    seed: int = 42,
    draw: str = "nested",
    context: str | bool = True,
    placeholders: Mapping[str, str] | None = None,
) -> list[Item]:
    """All the items of a file in its order, or a seeded sample of `n`."""
    if draw not in ("nested", "paper"):
        raise UserError(f"There is no draw {draw!r}. Use nested or paper.")
    if n is not None and n < 1:
        raise UserError(f"n is {n}. Ask for at least one item, or leave n out to take them all.")
    source = Items.model_validate({"path": str(path), "n": n, "draw": draw, "context": context})
    return _read(path, source, seed, ProbeNeeds(dict(placeholders or {}), None))[0]


def _read(path: Path | str, given: Items, seed: int, needs: ProbeNeeds) -> Reading:
    expected = (*HEADER_NAMES, *filter(None, (given.question, given.answer)))
    table_at = cache(lambda records: item_table(path, expected, records))

    def read(source: Items) -> Reading:
        table = table_at(source.records)
        items = _drawn(with_options(with_id(table, source.id), source.options), source, seed, needs)
        return items, _described(table, source, needs, items)

    return read_or_ask(read, given)


def _kept(source: Items, needs: ProbeNeeds) -> list[str]:
    """The columns that are not the question."""
    return [*needs.placeholders, *filter(None, [source.answer]), *source.fields]


def _described(table: Table, source: Items, needs: ProbeNeeds, items: list[Item]) -> Items:
    """Fields, and a gold answer with columns of aliases, have no one column to name."""
    gold = [] if source.answer or items[0].form.fields else answer_columns(table, needs.placeholders)
    found = {
        "records": source.records or table.path,
        "id": source.id or table.find(*ID_NAMES),
        "options": source.options or tuple(option_columns(table)),
        "context": items[0].context_column or source.context,
        "question": source.question or question_column(table, _kept(source, needs)),
        "answer": gold[0] if len(gold) == 1 else source.answer,
    }
    return source.model_copy(update=found)


def _drawn(table: Table, source: Items, seed: int, needs: ProbeNeeds) -> list[Item]:
    table = with_question(table, source.question, _kept(source, needs))
    if not (source.answer or gold_columns(table, SINGLE_GOLD) or table.matches(*LABEL_NAMES)):
        table = with_last_turns_as_answers(table)
    table, values = gold_fields(table, source, needs)
    if values:
        items = items_in(table, source.context, needs.placeholders, labelled=False)
        form = AnswerForm(fields=describe(values))
        gold: list[tuple[str, ...]] | None = gold_values(values)
    else:
        table = with_answer(table, source.answer, needs.placeholders)
        items = items_in(table, source.context, needs.placeholders)
        refusal = REFUSAL if any(UNANSWERABLE in item.aliases for item in items) else None
        form = AnswerForm(find_classes(table, items, source, needs), refusal)
        gold = gold_classes(table, items, form.classes) if form.classes else None
    items, n = in_set(items, form, gold), source.n
    if source.draw == "paper":
        return paper_draw(table.name, items, n, seed)
    items = distinct(items) if repeats_questions(table) else with_copies(with_unique_ids(table, items), items)
    return items if n is None else nested_draw(table.name, items, n, seed)
