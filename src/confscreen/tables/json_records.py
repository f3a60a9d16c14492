"""Tables in JSON and JSON Lines, in the shapes that scripts and pandas write."""

import json
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, takewhile
from typing import Any

from confscreen.errors import UnclearError, UserError
from confscreen.tables.file_bytes import check_rows
from confscreen.tables.json_paths import follow, path_to, record_steps
from confscreen.tables.table import Table, listed, name_key, name_words

BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff]|(?:#|//|```).*)*+")  # with comments and Markdown fences
JSON_START = re.compile(BETWEEN_VALUES.pattern + r"(\{|\[\s*[\[\]{])")
RECORD_LISTS = ("samples", "data", "results", "items", "records", "rows", "trials", "questions")
SHARED_TEXTS = 100_000
SETTINGS = {"meta", "metadata", "config", "settings", "args", "summary", "metrics", "stats", "run", "info"}
DEEPEST = 8  # levels of objects in which records are looked for
FEWEST_IDS = 10  # keys of an object of unfamiliar objects, for it to be records and not settings


@dataclass(frozen=True)
class _Found:
    """A collection of records in a document."""

    keys: tuple[str, ...]  # that lead to it
    table: Table
    familiar: int  # how many of its fields have an expected name


def read_json(name: str, text: str, expected: set[str], records: str | None = None) -> Table:
    """Of a path such as `runs[].rows`, only the part before `[].` is followed here."""
    values = _values(name, text)
    first = list(islice(values, 2))
    if len(first) > 1:
        check_rows(name, text.count("\n{"))
    path = record_steps(records)[0] if records else ""
    if len(first) > 1 and not path.startswith("["):
        return _from_records(name, chain(first, values))
    document = first[0][1] if len(first) == 1 else [value for _, value in chain(first, values)]
    if isinstance(document, list) and not path.startswith("["):
        return _from_records(name, enumerate(document, 1))
    node = follow(path)(document) if path else document
    if path and not (node and isinstance(node, list | dict)):
        keys = f" Its keys are {listed(document)}." if isinstance(document, dict) else ""
        raise UserError(
            f"{name} has no records at {path!r}.{keys} Give --records a path such as run.results."
        )
    table = (
        _from_records(name, enumerate(node, 1))
        if isinstance(node, list)
        else _from_object(name, node, expected, path)
    )
    context = (document if isinstance(document, dict) else {}) | table.context
    return replace(table, context=context, path=path or table.path)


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


def _from_object(name: str, document: dict[str, Any], expected: set[str], path: str) -> Table:
    """The largest collection, if it has no rival. Rivals with the same fields are stacked."""
    found = list(_collections(name, document, expected, ()))
    own = len(expected & set(map(name_key, document)))
    is_item = isinstance(document.get("question"), str)  # whose options may well have familiar fields
    if not found or (
        own > 2 and not any((f.familiar and not is_item) or len(f.table) >= FEWEST_IDS for f in found)
    ):
        return _from_records(name, [(1, document)], document)
    longest, best = max(len(f.table) for f in found), max(found, key=lambda f: (f.familiar, len(f.table)))
    rivals = [f for f in found if 2 * len(f.table) >= longest or _are_siblings(f, best)]
    if best.familiar > 1 and 2 * len(best.table) >= longest:
        rivals = [f for f in rivals if f.familiar]
    usual = [f for f in rivals if f.keys and f.keys[-1].casefold() in RECORD_LISTS]
    if len(usual) == 1 and usual[0].familiar == best.familiar:
        rivals = usual
    if len(rivals) > 1 and not all(_are_siblings(f, best) for f in rivals):
        paths = [".".join(filter(None, (path, path_to(f.keys)))) for f in rivals]
        raise UnclearError(
            f"{name} holds several lists of records ({listed(paths)}).", *({"records": p} for p in paths)
        )
    steps = list(zip(*(f.keys for f in rivals), strict=False))
    shared = [keys[0] for keys in takewhile(lambda keys: len(set(keys)) == 1, steps)]
    context = node = document
    for key in shared[:-1] if len(rivals) == 1 else shared:
        node = node[key]
        context = context | node
    table = rivals[0].table if len(rivals) == 1 else _stacked(name, rivals)
    return replace(table, context=context, path=path_to(shared) or None)


def _are_siblings(one: _Found, other: _Found) -> bool:
    """The worked examples in a block of settings have the results' fields too, but lie at another depth."""
    return len(one.keys) == len(other.keys) and _alike(one.table.columns, other.table.columns)


def _collections(name: str, node: Any, expected: set[str], keys: tuple[str, ...]) -> Iterator[_Found]:
    try:
        table = _as_table(name, node, expected)
    except UserError:
        lists = [node] if isinstance(node, list) else [own for own in node.values() if isinstance(own, list)]
        if not keys or max(map(len, lists), default=0) >= FEWEST_IDS:
            raise
        return  # the short lists of a block of settings need make no table
    is_folders = table and table.key and len(table) < FEWEST_IDS and not table.matches(*expected)
    inner = []
    if isinstance(node, dict) and len(keys) < DEEPEST and (table is None or is_folders):
        inner = [f for key, child in node.items() for f in _collections(name, child, expected, (*keys, key))]
    if table is None or any(f.familiar and len(f.table) >= FEWEST_IDS for f in inner):
        yield from inner
    else:
        fields = {name_key(c.rpartition(".")[2]) for c in table.take([0][: len(table)]).unnested().columns}
        familiar = len(expected & fields)
        if familiar or not keys or not table.key or len(table) >= FEWEST_IDS:
            yield _Found(keys, table, familiar)


def _as_table(name: str, node: Any, expected: set[str]) -> Table | None:
    if isinstance(node, list) and node and isinstance(node[0], dict):
        return _from_records(name, enumerate(node, 1))
    if not isinstance(node, dict) or not node:
        return None
    node = _without_settings(node)
    names, rows, values = node.get("columns"), node.get("data"), list(node.values())
    widths = {len(row) if isinstance(row, list) else None for row in rows} if isinstance(rows, list) else None
    if isinstance(names, list) and widths is not None and widths <= {len(names)}:
        return _from_records(
            name, enumerate((dict(zip(map(str, names), r, strict=True)) for r in node["data"]), 1)
        )
    if _all_alike(values):
        inner = list(values[0].values())
        if not any(isinstance(cell, list | dict) for cell in inner) and (
            expected & set(map(name_key, node)) or all(map(str.isdecimal, values[0]))
        ):  # column → row label → cell
            labels = dict.fromkeys(label for column in values for label in column)
            return _from_records(
                name, enumerate(({k: node[k].get(label) for k in node} for label in labels), 1)
            )
        if len(inner) > len(values) and _all_alike(inner):
            return None  # by model, and then by id
        table = _from_records(name, enumerate(values, 1))
        key = table.free_name("key")
        return replace(table.having({key: [k for k in node if node[k]]}), key=key)
    lists = {key: value for key, value in node.items() if isinstance(value, list) and value}
    scalars = set(map(name_key, node.keys() - lists.keys()))
    is_columns = len(lists) > 1 and not any(isinstance(cells[0], dict) for cells in lists.values())
    lengths = set(map(len, lists.values()))
    if not is_columns or "question" in scalars:
        return None
    if not expected & set(map(name_key, lists)) and (len(lengths) > 1 or min(lengths) < FEWEST_IDS):
        return None
    if len(lengths) > 1:
        sizes = listed(f"{key} {len(value)}" for key, value in lists.items())
        raise UserError(f"{name} has columns of different lengths ({sizes}). Give each a value per row.")
    return Table(name, dict(lists), range(1, lengths.pop() + 1))


def _without_settings(node: dict[str, Any]) -> dict[str, Any]:
    """Many records by their ids may have a few other entries among them."""
    records = {
        key: value
        for key, value in node.items()
        if isinstance(value, dict | None) and not (name_words(key) and set(name_words(key)) <= SETTINGS)
    }
    return (
        records
        if len(records) >= max(FEWEST_IDS, len(node) / 2) and _all_alike(list(records.values()))
        else node
    )


def _alike(fields: Iterable[str], others: Iterable[str]) -> bool:
    ours, theirs = set(fields), set(others)
    return 2 * len(ours & theirs) >= max(len(ours), len(theirs))


def _all_alike(values: list[Any]) -> bool:
    """Objects of one kind, but for a few, as where a request failed."""
    if len(values) < 2 or not all(isinstance(value, dict) or value is None for value in values):
        return False
    usual = Counter(frozenset(value or ()) for value in values).most_common(1)[0][0]
    alike = sum(_alike(value or (), usual) for value in values)
    return bool(usual and values[0]) and (alike == len(values) or alike >= max(FEWEST_IDS, len(values) / 2))


def _stacked(name: str, parts: list[_Found]) -> Table:
    """One list for each model, say. A part is called by the keys that tell it from the others."""
    same = set.intersection(*(set(enumerate(part.keys)) for part in parts))
    labels = [
        ".".join(key for depth, key in enumerate(part.keys) if (depth, key) not in same) for part in parts
    ]
    tables = [part.table for part in parts]
    columns = {
        column: [cell for table in tables for cell in table.columns.get(column, [None] * len(table))]
        for column in dict.fromkeys(column for table in tables for column in table.columns)
    }
    stacked = Table(name, columns, [row for table in tables for row in table.rows], key=tables[0].key)
    part = stacked.free_name("list")
    owners = [label for label, table in zip(labels, tables, strict=True) for _ in table.rows]
    return replace(stacked.having({part: owners}), part=part)


def _from_records(name: str, records: Iterable[tuple[int, Any]], context: dict | None = None) -> Table:
    columns: dict[str, list[Any]] = {}
    column_of: dict[str, list[Any]] = {}  # by the key as it is spelt, which may vary between records
    spellings: dict[str, str] = {}
    numbers = array("q")
    shared: dict[str, str] = {}  # a model's name is held once, not once a row
    for number, record in records:
        if not isinstance(record, dict):
            raise UserError(
                f'{name}, row {number} is not an object. Write each row as {{"column": value, …}}, '
                "or give the path to the rows with --records."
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
