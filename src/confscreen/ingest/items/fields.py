"""An items file whose gold answers are objects: its fields, and the kind of each."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

from confscreen.config.items_and_imports import Items
from confscreen.config.probes import ProbeNeeds
from confscreen.config.section import suggest
from confscreen.core.answer_form import ABSENT, Field, Schema, nullable, object_schema
from confscreen.core.json_members import value_text
from confscreen.errors import UserError
from confscreen.grading.classes import class_key, classes_among, is_closed
from confscreen.grading.fields import has_own_kind, is_absent
from confscreen.ingest.gold_columns import gold_columns
from confscreen.ingest.items.named_columns import LABEL_NAMES, SINGLE_GOLD
from confscreen.ingest.items.prompt_columns import unprinted
from confscreen.tables.table import Table, as_text, listed, name_key

OBJECT_NAMES = (*SINGLE_GOLD, "answers", *LABEL_NAMES, "labels", "fields")
MOST_CLASSES = 20  # of a field that is held to them
LEAST_OF_A_CLASS = 3
LEAST_ROOM = 64  # characters
Values = dict[str, list[Any]]  # by field, for each row


def gold_fields(table: Table, source: Items, needs: ProbeNeeds) -> tuple[Table, Values]:
    """The table without its gold answers, and their values. Where they are no objects, there are none."""
    if not table:
        return table, {}
    asking = None if table.matches("fields") else needs.placeholders.get("fields")
    rest, values = take_fields(table, source.answer, source.fields)
    if not (source.fields or asking):
        # TriviaQA's gold answer is an object too, and a text in braces may be one answer.
        if gold_columns(table, SINGLE_GOLD) and (
            needs.prose or gold_columns(rest, SINGLE_GOLD) or _wraps(table)
        ):
            return table, {}
        if values and needs.prose:
            raise UserError(
                f"The gold answers of {table.name} have the fields {listed(values)}, and the probe "
                f"{needs.prose} asks for no JSON. Use the probe extract, or list them as `fields`."
            )
    if asking and not values:
        raise UserError(
            f"The probe {asking} needs fields, but the gold answers of {table.name} are no objects. "
            "Name their column as `answer` under `items`, or list columns as `fields`."
        )
    if values and not table.matches("classes") and (probe := needs.placeholders.get("classes")):
        raise UserError(
            f"The probe {probe} needs classes, but {table.name} has fields. Use the probe extract."
        )
    if values and (rows := without_gold(table, rest)):
        raise UserError(
            f"{table.where(table.rows.index(min(rows)))} has no gold object. "
            "Fill it in, or remove the row. Write {} if all its fields are absent."
        )
    return (rest, values) if values else (table, {})


def without_gold(table: Table, rest: Table) -> set[int]:
    """The rows that lack the gold object. `rest` is what `take_fields` has left of the table."""
    kept = {column.partition(".")[0] for column in rest.columns}
    taken = {column.partition(".")[0] for column in table.columns} - kept
    return {row for parent in taken for row in table.lacking.get(parent, ())}


def take_fields(
    table: Table, answer: str | None, names: tuple[str, ...], *, new: bool = False
) -> tuple[Table, Values]:
    """`names` are keys of the gold object or, failing that, columns. Without any, all its keys are taken.

    `new` rows, which a policy is asked, give just these fields. A rare key may be in none of them.
    """
    parent, values = _gold_object(table, answer)
    gone = [column for column in table.columns if parent and f"{column}.".startswith(f"{parent}.")]
    if names:
        chosen: Values = {}
        for name in names:
            keys = [key for key in values if f"{key}.".startswith(f"{name}.")]
            if keys := keys or [key for key in values if name_key(key) == name_key(name)]:
                chosen |= {name: _joined(values, keys, name)} if new else {key: values[key] for key in keys}
            elif column := table.find(name):
                chosen[name] = list(map(unprinted, table.values(column)))
                gone.append(column)
            elif new and any(f"{own}.".startswith(f"{key}.") for own in names for key in values):
                chosen[name] = [None] * len(table)
            else:
                known = values or table.columns
                raise UserError(f"{table.name} has no field {name!r} for `fields`. {suggest(name, known)}")
        values = chosen
    return replace(table, columns={c: cells for c, cells in table.columns.items() if c not in gone}), values


def describe(values: Values) -> tuple[Field, ...]:
    fields = []
    for name, own in values.items():
        longest = max(len(_text(value).encode()) for value in own)
        # A power of two, so that a few more items seldom change a request.
        room = max(LEAST_ROOM, 1 << (2 * longest).bit_length())
        fields.append(Field(name, json.dumps(_schema(own, closed=True)), room))
    return tuple(fields)


def gold_values(values: Values) -> list[tuple[str, ...]]:
    """For each row, in the fields' order."""
    return list(zip(*(map(_text, own) for own in values.values()), strict=True))


def _joined(values: Values, keys: list[str], name: str) -> list[Any]:
    """One field's values, also where they are objects that were unnested."""
    if not keys[0].startswith(f"{name}."):
        return values[keys[0]]
    rows = (zip(keys, row, strict=True) for row in zip(*(values[key] for key in keys), strict=True))
    return [{key[len(name) + 1 :]: value for key, value in row if not is_absent(value)} for row in rows]


def _gold_object(table: Table, answer: str | None) -> tuple[str | None, Values]:
    for wanted in [answer] if answer else OBJECT_NAMES:
        for column in table.columns:
            parent = wanted if column.startswith(f"{wanted}.") else column.partition(".")[0]
            if name_key(parent) != name_key(wanted):
                continue
            own = table if parent != column else _with_objects(table, column)
            if keys := [key for key in own.columns if key.startswith(f"{parent}.")]:
                return parent, {key[len(parent) + 1 :]: own.values(key) for key in keys}
    return None, {}


def _with_objects(table: Table, column: str) -> Table:
    """Objects that were saved as text, as in a CSV file. Either all cells are, or none is taken for one."""
    cells = []
    for cell in table.values(column):
        if isinstance(cell, str) and cell.lstrip().startswith("{"):
            cell = next(iter(unprinted(f"[{cell}]")))
        cells.append(cell)
    objects = sum(isinstance(cell, dict) for cell in cells)
    for index, cell in enumerate(cells if 2 * objects > len(cells) else ()):
        if not isinstance(cell, dict):
            raise UserError(
                f"{table.where(index)}: {column} is no JSON object, as in other rows. Correct it."
            )
    return replace(table, columns={column: cells}).unnested()


def _wraps(table: Table) -> bool:
    return any("." in column for column in gold_columns(table, SINGLE_GOLD))


def _text(value: Any) -> str:
    if is_absent(value):
        return ABSENT
    return value_text(value) if isinstance(value, bool) else as_text(value) or ABSENT


def _schema(values: list[Any], *, closed: bool = False) -> Schema:
    """`closed` lets texts that keep to a few values be held to them."""
    given = [value for value in values if not is_absent(value)]
    kinds = {float if type(value) is int else type(value) for value in given}
    if kinds == {list}:
        return {"type": "array", "items": _schema([entry for value in given for entry in value])}
    if kinds == {dict}:
        keys = dict.fromkeys(key for value in given for key in value)
        return object_schema({key: nullable(_schema([value.get(key) for value in given])) for key in keys})
    if kinds in ({bool}, {float}):
        return {"type": "boolean" if kinds == {bool} else "number"}
    texts = list(map(_text, given))
    classes = classes_among(texts) if closed and is_closed(texts) else ()
    counts = Counter(map(class_key, texts)).values()
    if (
        0 < len(classes) <= MOST_CLASSES
        and min(counts) >= LEAST_OF_A_CLASS
        and not any(map(has_own_kind, classes))
    ):
        return {"type": "string", "enum": list(classes)}
    return {"type": "string"}
