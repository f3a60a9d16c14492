"""The items of a study, from a user's file or a benchmark's."""

from collections.abc import Mapping
from pathlib import Path

from confscreen.certify.looks import planned_steps
from confscreen.config.benchmarks import BENCHMARKS
from confscreen.config.items_and_imports import Items
from confscreen.config.probes import ProbeNeeds
from confscreen.core.answer_form import REFUSAL, UNANSWERABLE, AnswerForm
from confscreen.core.items import Item
from confscreen.errors import UserError
from confscreen.ingest.gold_columns import ALIAS_NAMES, GOLD_NAMES, OPTION_NAMES, QUESTION_NAMES, gold_columns
from confscreen.ingest.items.benchmarks import (
    benchmark_path,
    headerless_mmlu,
    repeats_questions,
    with_metadata,
)
from confscreen.ingest.items.chats import with_last_turns_as_answers
from confscreen.ingest.items.fields import describe, gold_fields, gold_values
from confscreen.ingest.items.forms import find_classes, gold_classes
from confscreen.ingest.items.named_columns import (
    LABEL_NAMES,
    SINGLE_GOLD,
    TEXT_NAMES,
    with_answer,
    with_question,
)
from confscreen.ingest.items.rows import ID_NAMES, in_set, items_in, with_unique_ids
from confscreen.ingest.items.sampling import distinct, nested_draw, paper_draw, with_copies
from confscreen.tables.formats import read_table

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
    """A set's items, once it is clear that its probes can ask them."""
    return study_steps(source, seed, needs, in_steps=False, offline=offline)[-1]


def study_steps(
    source: Items, seed: int, needs: ProbeNeeds, *, in_steps: bool, offline: bool = False
) -> list[list[Item]]:
    """What has been asked by the end of each step: a seeded sample, and in the end the whole set."""
    path = source.path or benchmark_path(BENCHMARKS[str(source.hub)], offline=offline)
    name, pool, items = _drawn(path, source, seed, needs)
    if needs.options and (open_question := next((item for item in items if not item.options), None)):
        raise UserError(
            f"The probe {needs.options} weighs each item's options, but item '{open_question.id}' of "
            f"{source.path or source.benchmark} has none. Add a column `options`, or use another probe."
        )
    sizes = planned_steps(len({item.wording for item in items}))[:-1] if in_steps else ()
    return [*(nested_draw(name, pool, size, seed) for size in sizes), items]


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
    return _drawn(path, source, seed, ProbeNeeds(dict(placeholders or {}), None))[-1]


def _drawn(
    path: Path | str, source: Items, seed: int, needs: ProbeNeeds
) -> tuple[str, list[Item], list[Item]]:
    """The file's name, the items that a smaller sample comes from, and those that were drawn."""
    named = list(filter(None, (source.question, source.answer)))
    table = headerless_mmlu(path) or with_metadata(read_table(path, (*HEADER_NAMES, *named)))
    table = with_question(table, source.question, [*needs.placeholders, *named, *source.fields])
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
        items = paper_draw(table.name, items, n, seed)
        return table.name, items, items
    items = distinct(items) if repeats_questions(table) else with_copies(with_unique_ids(table, items), items)
    return table.name, items, items if n is None else nested_draw(table.name, items, n, seed)
