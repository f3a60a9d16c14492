"""Records that each hold several trials: a model with its results, or a question with its samples."""

from dataclasses import replace
from typing import Any

from confscreen.config.items_and_imports import Roles
from confscreen.errors import UserError
from confscreen.ingest.gold_columns import ALIAS_NAMES, GOLD_NAMES, OPTION_NAMES, QUESTION_NAMES
from confscreen.ingest.results.columns import names
from confscreen.ingest.results.values.stored_replies import holds_completions
from confscreen.tables.file_bytes import check_rows
from confscreen.tables.json_paths import record_steps
from confscreen.tables.json_records import FEWEST_IDS
from confscreen.tables.table import Table, name_key

OF_A_TRIAL = (
    *(*names.CORRECT_NAMES[0], *names.STATED_NAMES, *names.PROBABILITIES_NAMES),
    *sum((*names.REPLY_NAMES, *names.ANSWER_NAMES), ()),
)
ITEM_NAMES = sum(names.ITEM_NAMES, ())
OF_AN_ITEM = (*ITEM_NAMES, *QUESTION_NAMES, *GOLD_NAMES)
PLURALS = {
    **dict.fromkeys(("responses", "replies", "completions", "generations", "outputs"), "response"),
    "predictions": "prediction",
    "confidences": "confidence",
}
Record = dict[str, Any]


def one_row_a_trial(table: Table, given: Roles) -> Table:
    """Lists are opened where --records leads into them, and then while all the trials are in lists."""
    steps = record_steps(given.records) if given.records else []
    for step in steps[table.path is not None :]:
        column = table.named(step, "--records") if step else None
        if column and not _first_list(table, column):
            raise UserError(
                f"{table.name}: {column} holds no lists. Give --records the path to lists of records."
            )
        table = _opened(table, [column], []) if column else table
    chosen = (given.correct, given.wrong, given.reply, given.answer, *given.confidence, *given.uncertainty)
    named = [name.partition("=")[0] for name in chosen if name]
    while lists := _lists_of_trials(table, named, given):
        table = _opened(table, lists, named)
    return table


def _lists_of_trials(table: Table, named: list[str], given: Roles) -> list[str]:
    own = [c for c in table.matches(*named or OF_A_TRIAL) if not _first_list(table, c)]
    inside = [name for name in named if "[" in name] or table.matches(
        *names.PROBABILITIES_NAMES, *given.probabilities
    )
    if own or inside or any(holds_completions(table, column) for column in table.columns):
        return []
    lists = {column: _first_list(table, column) for column in table.matches(*named, *OF_A_TRIAL, *PLURALS)}
    parallel = [column for column, first in lists.items() if first and not isinstance(first[0], dict | list)]
    # A lone list of replies will do, unless the record has one score for them all.
    is_scored = table.matches(*OF_A_TRIAL, *sum(names.CORRECT_NAMES, ()))
    if len(parallel) > 1 or (parallel and not is_scored):
        return parallel
    wanted = set(map(name_key, [name.rpartition(".")[2] for name in named] or OF_A_TRIAL))
    found = [c for c in table.columns if _fields(_first_list(table, c)[:1]) & wanted and c not in named]
    return found if len(found) == 1 else []


def _first_list(table: Table, column: str) -> list[Any]:
    return cell if isinstance(cell := table.first(column), list) else []


def _fields(records: list[Any]) -> set[str]:
    """At any depth of objects."""
    objects = [record for record in records if isinstance(record, dict)]
    return {key for record in objects for key in (*map(name_key, record), *_fields(list(record.values())))}


def _opened(table: Table, lists: list[str], named: list[str]) -> Table:
    if isinstance(_first_list(table, lists[0])[0], dict):
        cells, used = table.values(lists[0]), lists
        inner = [[r for r in cell if isinstance(r, dict)] if isinstance(cell, list) else [] for cell in cells]
    else:
        used, inner = _zipped(table, lists, table.matches(*named))
    check_rows(table.name, sum(map(len, inner)))
    records = [record for records in inner for record in records]
    owners = [row for row, records in enumerate(inner) for _ in records]
    outer = replace(table, columns={c: cells for c, cells in table.columns.items() if c not in used})
    flat = outer.take(owners)
    for name in dict.fromkeys(name for record in records for name in record):
        # An inner `id` numbers the samples of the item that the outer one names.
        free, path = f"sample_{name}" if name in outer.matches(*ITEM_NAMES) else name, f"{lists[0]}.{name}"
        is_named = any(f"{own}.".startswith(f"{path}.") for own in named)
        flat.columns[path if is_named else free] = [record.get(name) for record in records]
    flat = flat.unnested()
    if outer.matches(*OF_AN_ITEM):
        if not (outer.matches(*ITEM_NAMES) or outer.key):
            flat.columns["item_id"] = [f"row {row + 1}" for row in owners]
        return flat
    if flat.part or outer.matches(*names.MODEL_NAMES) or len(table) == 1:
        return replace(flat, key=None)
    if outer.key and len(flat) < len(outer) ** 2 and len(outer) >= FEWEST_IDS:
        return flat  # an item's few samples, and not a model's many results
    labels = (c for c in (outer.key, *outer.columns) if c and set(map(type, outer.values(c))) == {str})
    if part := next((c for c in labels if len(set(outer.values(c))) == len(outer)), None):
        return replace(flat, part=part, key=None)
    raise UserError(
        f"{table.name} has a list of results in each record, and does not say what the records are. "
        'Give each a "model", or an "id" if its results are samples of one question.'
    )


def _zipped(table: Table, parallel: list[str], named: list[str]) -> tuple[list[str], list[list[Record]]]:
    """Lists of one length, with an entry for each trial."""
    lengths = [len(cell) if isinstance(cell, list) else None for cell in table.values(parallel[0])]
    # Where each record is one question, a list of gold answers is its aliases.
    one_item = any(not _first_list(table, column) for column in table.matches(*ITEM_NAMES, *QUESTION_NAMES))
    whole = table.matches(*sum(names.SINGLE_GOLD_NAMES, ("answer", *ALIAS_NAMES, *OPTION_NAMES)))
    used = []
    for column in dict.fromkeys((*parallel, *(c for c in table.columns if not (one_item and c in whole)))):
        own = [len(cell) if isinstance(cell, list) else None for cell in table.values(column)]
        if own == lengths:
            used.append(column)
        elif column in parallel:
            row = next(row for row, length in enumerate(own) if length != lengths[row])
            raise UserError(
                f"{table.where(row)}: {parallel[0]} and {column} are lists of different lengths. "
                "Give each an entry for every trial."
            )
    singular = [column if column in named else PLURALS.get(name_key(column), column) for column in used]
    rows = zip(lengths, zip(*map(table.values, used), strict=True), strict=True)
    return used, [
        [dict(zip(singular, entries, strict=True)) for entries in zip(*lists, strict=True)] if length else []
        for length, lists in rows
    ]
