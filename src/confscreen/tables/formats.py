"""The one way in for users' tables. The format is known by the content, not by the file's name."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from confscreen.errors import UnclearError, UserError
from confscreen.tables.csv_and_xlsx import read_delimited, read_workbook
from confscreen.tables.file_bytes import ZIP_START, Source, check_bytes, check_rows, open_source
from confscreen.tables.json_records import JSON_START, read_json
from confscreen.tables.table import Table, listed, name_key

COMMON_NAMES = ("model", "condition", "item_id", "id", "question", "answer", "correct", "confidence")


def read_table(path: Path | str, expected: Iterable[str] = (), *, sheet: str | None = None) -> Table:
    """Read CSV, TSV, JSON, JSON Lines, Parquet or xlsx; `-` is standard input.

    `expected` names columns that the table may have, which tells its header from a title above it.
    A table may come back with no rows.
    """
    try:
        table = parse_table(open_source(path), expected, sheet=sheet)
    except UnclearError as doubt:
        raise UserError(f"{doubt} Keep one to a file.") from None
    if table.part:
        lists = listed(map(str, dict.fromkeys(table.values(table.part))))
        raise UserError(f"{table.name} holds several lists of records ({lists}). Keep one to a file.")
    return table.unnested()


def parse_table(
    source: Source, expected: Iterable[str] = (), *, sheet: str | None = None, records: str | None = None
) -> Table:
    """`records` is the path to the records in a JSON file."""
    keys = set(map(name_key, (*COMMON_NAMES, *expected)))
    if source.data.startswith(b"PAR1"):
        table = _read_parquet(source)
    elif source.data.startswith(ZIP_START):
        table = read_workbook(source, keys, sheet)
    else:
        text = source.text()
        is_json = JSON_START.match(text)
        table = (
            read_json(source.name, text, keys, records)
            if is_json
            else read_delimited(source.name, text, keys)
        )
    check_rows(source.name, len(table))
    return table


def _read_parquet(source: Source) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(source.data))
        check_rows(source.name, file.metadata.num_rows)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_bytes(source.name, sum(group.total_byte_size for group in groups))
        table = file.read()
    except (pa.ArrowException, OSError):
        raise UserError(f"{source.name} is a damaged or unfinished Parquet file. Write it again.") from None
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    columns: dict[str, Any] = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        # Widening by way of the digits keeps a 32-bit 0.95 from falling just under 0.95.
        columns[name] = column.cast(pa.string()).cast(pa.float64()) if column.type == pa.float32() else column
    return Table(source.name, columns, range(1, table.num_rows + 1))
