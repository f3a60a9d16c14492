"""Trials as a Parquet file, with the cell's description in its metadata."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter
from pydantic_core import to_json

from confscreen.core.cells import Cell
from confscreen.core.files import replacing
from confscreen.core.trials import SCHEMA, Trials
from confscreen.core.trials_migration import cell_of_format_1
from confscreen.errors import UserError

FORMAT_VERSION = 2
VERSION_KEY = b"confscreen.format"
CELL_KEY = b"confscreen.cell"


def write_trials(trials: Trials, path: Path) -> None:
    metadata = {VERSION_KEY: str(FORMAT_VERSION), CELL_KEY: to_json(trials.cell, inf_nan_mode="strings")}
    with replacing(path) as draft:
        pq.write_table(trials.table.replace_schema_metadata(metadata), draft)


def read_trials(path: Path) -> Trials:
    table = pq.ParquetFile(path).read()
    metadata = table.schema.metadata or {}
    if VERSION_KEY not in metadata:
        raise UserError(f"{path} is not a confscreen trials file. Give it to `confscreen screen` instead.")
    version, cell = int(metadata[VERSION_KEY]), json.loads(metadata[CELL_KEY])
    if version > FORMAT_VERSION:
        raise UserError(f"{path} was written by a newer confscreen. Upgrade confscreen to read it.")
    for column in SCHEMA:
        if column.name not in table.column_names:  # it came with a later release
            table = table.append_column(column, pa.nulls(len(table), column.type))
    return Trials(
        TypeAdapter(Cell).validate_python(cell_of_format_1(cell) if version == 1 else cell),
        table.replace_schema_metadata(None),
    )
