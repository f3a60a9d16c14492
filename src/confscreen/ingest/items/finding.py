"""Finding an items file's records, and the columns that a role may be in where no name says."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from confscreen.errors import UnclearError, UserError
from confscreen.ingest.items.benchmarks import headerless_mmlu, with_metadata
from confscreen.ingest.items.named_columns import ID_NAMES
from confscreen.tables.file_bytes import check_rows, open_source
from confscreen.tables.formats import parse_table
from confscreen.tables.json_paths import record_steps
from confscreen.tables.table import Table, as_text, listed


def item_table(path: Path | str, expected: Iterable[str], records: str | None) -> Table:
    """`expected` names columns that the file may have. An inner record has its outer ones' fields too."""
    if table := headerless_mmlu(path):
        return table
    table = parse_table(open_source(path), expected, records=records).unnested()
    if table.part:
        paths = [".".join(filter(None, (table.path, p))) for p in dict.fromkeys(table.values(table.part))]
        raise UnclearError(
            f"{table.name} holds several lists of records ({listed(paths)}).",
            *({"records": p} for p in paths),
        )
    for step in filter(None, record_steps(records or "")[table.path is not None :]):
        table = _opened(table, table.named(step, "`records`"))
    return with_metadata(table)


def _opened(table: Table, column: str) -> Table:
    if not _holds_records(table, column):
        raise UserError(f"{table.name}: {column} holds no lists of records. Correct `records`.")
    cells = [cell if isinstance(cell, list) else [] for cell in table.values(column)]
    inner = [(row, record) for row, cell in enumerate(cells) for record in cell if isinstance(record, dict)]
    check_rows(table.name, len(inner))
    outer = replace(table, columns={c: own for c, own in table.columns.items() if c != column})
    names = dict.fromkeys(name for _, record in inner for name in record)
    fields = {name: [record.get(name) for _, record in inner] for name in names}
    path = "[].".join((table.path or "", column))
    return replace(outer.take([row for row, _ in inner]).having(fields).unnested(), path=path)


def _holds_records(table: Table, column: str) -> bool:
    return isinstance(cell := table.first(column), list) and isinstance(cell[0], dict)


def without_role(table: Table, key: str, taken: Iterable[str | None]) -> UnclearError:
    """For a file with no column by the name of `key`, which is question or answer."""
    used = {*taken, *table.matches(*ID_NAMES), table.key}
    free = [column for column in table.columns if column not in used and table.first(column) is not None]
    lists = [column for column in free if _holds_records(table, column)]
    if key == "question":
        words = {c: len((as_text(table.first(c)) or "").split()) for c in free if c not in lists}
        free = sorted((c for c in words if isinstance(table.first(c), str)), key=lambda c: -words[c])
    return UnclearError(
        f"{table.name} has no {key} column, only {listed(table.columns)}.",
        *({"records": f"{table.path or ''}[].{column}"} for column in lists),
        *({key: column} for column in free),
    )
