"""Paths into JSON, in JMESPath: to a file's records, and from a record to a field."""

import ast
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from confscreen.errors import UserError
from confscreen.tables.table import Table, listed, name_key

STEP = re.compile(r"\[\*?\]\.(?=[^{(|?]*$)")  # before keys alone; any other expression is followed whole
BARE_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def follow(path: str) -> Callable[[Any], Any]:
    """Keys such as gpt-4 need no quotes in a path that is only keys and positions."""
    import jmespath

    plain = re.sub(r"[^.\[\]\"]+(?![^\[]*\])", lambda key: json.dumps(key[0]), path)
    for spelling in (path, plain):
        with suppress(jmespath.exceptions.JMESPathError):
            parsed = jmespath.compile(spelling)
            break
    else:
        raise UserError(f"{path!r} is no path. Write it in JMESPath, as in run.samples[0].text.")

    def search(node: Any) -> Any:
        try:
            return parsed.search(node)
        except (jmespath.exceptions.JMESPathError, TypeError):
            return None

    return search


def path_to(keys: Iterable[str]) -> str:
    return ".".join(key if BARE_KEY.fullmatch(key) else json.dumps(key, ensure_ascii=False) for key in keys)


def record_steps(path: str) -> list[str]:
    """`runs[].rows` leads to runs, and then to the rows of each. The first step may be empty."""
    return STEP.split(re.sub(r"^\$?\.?|(?<!\*)\[\*?\]$", "", path.strip()))


def structured(cell: Any) -> Any:
    """A list or an object that was saved as text, as in a CSV file, is that list or object."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        for read in (json.loads, ast.literal_eval, _numpy_row):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return read(cell.strip())
    return cell


def _numpy_row(text: str) -> list[float]:
    return [
        float(entry)
        for entry in re.sub(r"np\.float\d+|[(),]", " ", text).removeprefix("[").removesuffix("]").split()
    ]


def with_field(table: Table, name: str, option: str) -> tuple[Table, str]:
    """The column that the user means by a name or a path, in a table that has it."""
    path = re.sub(r"\.(\d+)(?=$|[.\[])", r"[\1]", name.removeprefix("$."))
    if name in table.columns or (table.matches(name) and not re.search(r"\S[(\[].*[)\]]$", path)):
        return table, table.named(name, option)
    if fields := fields_of(table, name):
        return table.having({name: _objects(table, fields, len(name) + 1)}), name
    parents = [c for c in table.columns if path.startswith((f"{c}.", f"{c}["))]
    if parent := max(parents, key=len, default=None):
        search = follow(path[len(parent) :].removeprefix("."))
        cells = [search(structured(cell)) for cell in table.values(parent)]
        if any(cell is not None for cell in cells):
            return table.having({name: cells}), name
    if re.match(r"\w+\(", path):  # a function, such as avg(scores)
        columns = {
            c: list(map(structured, table.values(c))) for c in table.columns if c.partition(".")[0] in path
        }
        cells = list(map(follow(path), _objects(table.having(columns), list(columns), 0)))
        if any(cell is not None for cell in cells):
            return table.having({name: cells}), name
    depth = name.count(".") + 1
    ends = [c for c in table.columns if name_key(".".join(c.split(".")[-depth:])) == name_key(name)]
    if len(ends) > 1:
        raise UserError(
            f"{table.name} has several fields {name!r} ({listed(ends)}). Give {option} one whole."
        )
    return table, ends[0] if ends else table.named(name, option)


def fields_of(table: Table, name: str) -> list[str]:
    """The columns that an object's fields became."""
    return [column for column in table.columns if column.startswith(f"{name}.")]


def _objects(table: Table, fields: list[str], start: int) -> list[Any]:
    objects: list[dict[str, Any]] = [{} for _ in table.rows]
    for field in fields:
        *parents, leaf = field[start:].split(".")
        for node, cell in zip(objects, table.values(field), strict=True):
            if cell is not None:
                for parent in parents:
                    node = node.setdefault(parent, {})
                node[leaf] = cell
    return [node or None for node in objects]
