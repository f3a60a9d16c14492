"""Tables in JSON and JSON Lines, in the shapes that scripts and pandas write."""

import json
import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from confscreen.errors import UserError
from confscreen.tables.file_bytes import check_rows
from confscreen.tables.table import Table, listed, name_key

BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff]|(?:#|//|```).*)*+")  # with comments and Markdown fences
JSON_START = re.compile(BETWEEN_VALUES.pattern + r"(\{|\[\s*[\[\]{])")
RECORD_LISTS = ("samples", "data", "results", "items", "records", "rows", "trials", "questions")
SHARED_TEXTS = 100_000


def read_json(name: str, text: str, expected: set[str]) -> Table:
    values = _values(name, text)
    first = list(islice(values, 2))
    if len(first) > 1:
        check_rows(name, text.count("\n{"))
        return _from_records(name, chain(first, values))
    document = first[0][1]
    if isinstance(document, list):
        return _from_records(name, enumerate(document, 1))
    return _from_object(name, document, expected)


def _values(name: str, text: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value, with the line on which it starts."""
    decode = json.JSONDecoder(strict=False).raw_decode
    line, start, end = 1, 0, 0
    while (gap := BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decode(text, start)
        except json.JSONDecodeError as error:
            # A cut-off line of JSON Lines is noticed only on the next one.
            at_fault = line if text.startswith('{"', start) else error.lineno
            raise UserError(
                f"{name}, row {at_fault} is not valid JSON ({error.msg.removesuffix(' at')}). "
                "Mend or remove it."
            ) from None
        except (RecursionError, ValueError):
            raise UserError(f"{name}, row {line} holds a value too large to read. Remove it.") from None
        yield line, value


def _from_object(name: str, document: dict[str, Any], expected: set[str]) -> Table:
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        rows = document["data"]
        if all(isinstance(row, list) and len(row) == len(document["columns"]) for row in rows):
            names = list(map(str, document["columns"]))
            return _from_records(name, enumerate((dict(zip(names, r, strict=True)) for r in rows), 1))
    if (inner := _wrapped(document)) is not None:
        table = _from_object(name, inner, expected)
        return replace(table, context=document | table.context)
    if values and all(isinstance(value, dict) for value in values):
        if expected & set(map(name_key, document)):  # column → row label → cell
            labels = dict.fromkeys(label for column in values for label in column)
            records = [{key: column.get(label) for key, column in document.items()} for label in labels]
        else:  # id → record
            records = [{"key": key} | record for key, record in document.items()]
        return _from_records(name, enumerate(records, 1))
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    tables = [key for key, value in lists.items() if isinstance(value[0], dict)]
    if len(tables) > 1:
        known = [key for key in tables if key.casefold() in RECORD_LISTS]
        # A list of totals or settings has few of the fields that the results have.
        fields = {key: expected & set(map(name_key, lists[key][0])) for key in tables}
        usual = fields[max(tables, key=lambda key: (bool(fields[key]), len(lists[key])))]
        alike = [key for key in tables if usual and 2 * len(fields[key] & usual) >= len(usual)]
        if len(known) != 1 and len(alike) > 1:
            return _from_lists(name, {key: lists[key] for key in alike}, document)
        if len(known) != 1 and not alike:
            raise UserError(f"{name} holds several lists of records ({listed(tables)}). Keep one to a file.")
        tables = known if len(known) == 1 else alike
    if tables:
        context = {key: value for key, value in document.items() if key != tables[0]}
        return _from_records(name, enumerate(document[tables[0]], 1), context)
    scalars = set(map(name_key, document.keys() - lists.keys()))
    if len(lists) > 1 and expected & set(map(name_key, lists)) and "question" not in scalars:
        if len(lengths := set(map(len, lists.values()))) > 1:
            sizes = listed(f"{key} {len(value)}" for key, value in lists.items())
            raise UserError(f"{name} has columns of different lengths ({sizes}). Give each a value per row.")
        context = {key: value for key, value in document.items() if key not in lists}
        return Table(name, dict(lists), range(1, lengths.pop() + 1), context)
    return _from_records(name, [(1, document)], document)


def _wrapped(document: dict[str, Any]) -> dict[str, Any] | None:
    """The object with the lists of records, where they are one level down, as under "results"."""

    def record_lists(value: Any) -> int:
        lists = [v for v in value.values() if isinstance(v, list)] if isinstance(value, dict) else []
        return sum(bool(entries) and isinstance(entries[0], dict) for entries in lists)

    counts = {key: count for key, value in document.items() if (count := record_lists(value))}
    named = [key for key in counts if key.casefold() in (*RECORD_LISTS, "models")]
    inner = named or [key for key in counts if len(counts) == 1 and counts[key] > 1]
    return document[inner[0]] if len(inner) == 1 and not record_lists(document) else None


def _from_lists(name: str, lists: dict[str, list[Any]], document: dict[str, Any]) -> Table:
    """One list for each model, say."""
    context = {key: value for key, value in document.items() if key not in lists}
    table = _from_records(name, chain.from_iterable(enumerate(rows, 1) for rows in lists.values()), context)
    part = table.free_name("list")
    labels = [key for key, records in lists.items() for record in records if record]
    return replace(table, columns=table.columns | {part: labels}, part=part)


def _from_records(name: str, records: Iterable[tuple[int, Any]], context: dict | None = None) -> Table:
    columns: dict[str, list[Any]] = {}
    column_of: dict[str, list[Any]] = {}  # by the key as it is spelt, which may vary between records
    spellings: dict[str, str] = {}
    numbers = array("q")
    shared: dict[str, str] = {}  # a model's name is held once, not once a row
    for number, record in records:
        if not isinstance(record, dict):
            raise UserError(
                f'{name}, row {number} is not an object. Write each row as {{"column": value, …}}.'
            )
        if not record:
            continue
        row = len(numbers)
        for key, value in record.items():
            if (column := column_of.get(key)) is None:
                first = spellings.setdefault(key.strip().casefold(), key)
                column = column_of[key] = columns.setdefault(key if first in record else first, [])
            if len(column) != row:
                column += [None] * (row - len(column))
                del column[row:]
            column.append(shared.setdefault(value, value) if type(value) is str else value)
        numbers.append(number)
        if len(numbers) % SHARED_TEXTS == 1:
            check_rows(name, len(numbers))
            shared.clear()
    for column in columns.values():
        column += [None] * (len(numbers) - len(column))
    return Table(name, dict(columns), numbers, context or {})
