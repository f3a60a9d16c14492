"""Records that each hold several trials: a model with its results, or a question with its samples."""

from dataclasses import replace
from typing import Any

from confscreen.errors import UserError
from confscreen.ingest.gold_columns import GOLD_NAMES, QUESTION_NAMES
from confscreen.ingest.results.columns.names import (
    ANSWER_NAMES,
    CONFIDENCE_NAMES,
    CORRECT_NAMES,
    ITEM_NAMES,
    MODEL_NAMES,
    REPLY_NAMES,
    suggests_verdict,
)
from confscreen.tables.file_bytes import check_rows
from confscreen.tables.table import Table, name_key

OF_A_TRIAL = (*CORRECT_NAMES[0], *CONFIDENCE_NAMES[0], *REPLY_NAMES, *ANSWER_NAMES)
OF_AN_ITEM = (*ITEM_NAMES, *QUESTION_NAMES, *GOLD_NAMES)
PLURALS = {
    **dict.fromkeys(("responses", "replies", "completions", "generations", "outputs"), "response"),
    "predictions": "prediction",
    "confidences": "confidence",
}
Record = dict[str, Any]


def one_row_a_trial(table: Table) -> Table:
    """The table itself, unless it has no trials but in lists."""
    of_a_trial = table.matches(*OF_A_TRIAL)
    if not all(_first_list(table, column) for column in of_a_trial):
        return table
    lists = {column: _first_list(table, column) for column in table.matches(*OF_A_TRIAL, *PLURALS)}
    parallel = [column for column, first in lists.items() if first and not isinstance(first[0], dict | list)]
    # A lone list of replies will do, unless the record has one score for them all.
    lone = parallel and not of_a_trial and not any(map(suggests_verdict, table.columns))
    if len(parallel) > 1 or lone:
        used, inner = _zipped(table, parallel)
    elif len(used := [column for column in table.columns if _holds_trials(table, column)]) == 1:
        cells = table.values(used[0])
        inner = [[r for r in cell if isinstance(r, dict)] if isinstance(cell, list) else [] for cell in cells]
    else:
        return table
    check_rows(table.name, sum(map(len, inner)))
    records = [record for records in inner for record in records]
    owners = [row for row, records in enumerate(inner) for _ in records]
    outer = replace(table, columns={c: cells for c, cells in table.columns.items() if c not in used})
    flat = outer.take(owners)
    for name in dict.fromkeys(name for record in records for name in record):
        # An inner `id` numbers the samples of the item that the outer one names.
        free = f"sample_{name}" if name in outer.matches(*ITEM_NAMES) else name
        flat.columns[free] = [record.get(name) for record in records]
    if outer.matches(*OF_AN_ITEM):
        if not outer.matches(*ITEM_NAMES):
            flat.columns["item_id"] = [f"row {row + 1}" for row in owners]
        return flat
    if flat.part or outer.matches(*MODEL_NAMES) or len(table) == 1:
        return flat
    labels = (c for c in outer.columns if all(isinstance(cell, str) for cell in outer.values(c)))
    if part := next((c for c in labels if len(set(outer.values(c))) == len(outer)), None):
        return replace(flat, part=part)
    raise UserError(
        f"{table.name} has a list of results in each record, and does not say what the records are. "
        'Give each a "model", or an "id" if its results are samples of one question.'
    )


def _first_list(table: Table, column: str) -> list[Any]:
    cell = next((cell for cell in table.values(column) if cell is not None and cell != []), None)
    return cell if isinstance(cell, list) else []


def _holds_trials(table: Table, column: str) -> bool:
    first = _first_list(table, column)[:1]
    keys = set(map(name_key, first[0])) if first and isinstance(first[0], dict) else set()
    return bool(keys & set(map(name_key, OF_A_TRIAL)))


def _zipped(table: Table, parallel: list[str]) -> tuple[list[str], list[list[Record]]]:
    """Lists of one length, with an entry for each trial."""
    lengths = [len(cell) if isinstance(cell, list) else None for cell in table.values(parallel[0])]
    # Where each record is one question, a list of gold answers is its aliases.
    one_item = any(not _first_list(table, column) for column in table.matches(*ITEM_NAMES, *QUESTION_NAMES))
    of_items = [] if one_item else table.matches(*GOLD_NAMES, "answer")
    used = []
    for column in dict.fromkeys((*parallel, *table.matches(*ITEM_NAMES, *QUESTION_NAMES), *of_items)):
        own = [len(cell) if isinstance(cell, list) else None for cell in table.values(column)]
        if own == lengths:
            used.append(column)
        elif column in parallel:
            row = next(row for row, length in enumerate(own) if length != lengths[row])
            raise UserError(
                f"{table.where(row)}: {parallel[0]} and {column} are lists of different lengths. "
                "Give each an entry for every trial."
            )
    names = [PLURALS.get(name_key(column), column) for column in used]
    rows = zip(lengths, zip(*map(table.values, used), strict=True), strict=True)
    return used, [
        [dict(zip(names, entries, strict=True)) for entries in zip(*lists, strict=True)] if length else []
        for length, lists in rows
    ]
