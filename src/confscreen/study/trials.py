"""The trials table: one row per item. Nothing after it knows where the trials came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pydantic import TypeAdapter

from confscreen.errors import UserError
from confscreen.stats.terms import Kind
from confscreen.study.files import replacing
from confscreen.study.roles import Role

FORMAT_VERSION = 1
VERSION_KEY = b"confscreen.format"
CELL_KEY = b"confscreen.cell"

SCHEMA = pa.schema(
    [
        ("item_id", pa.string()),
        ("question", pa.string()),
        ("aliases", pa.list_(pa.string())),
        ("reply", pa.string()),
        ("rating_reply", pa.string()),
        ("answer", pa.string()),
        ("status", pa.string()),
        ("correct", pa.bool_()),  # null where there is no answer to grade
        ("matched_alias", pa.string()),
        ("confidence", pa.float64()),
        ("answer_logprob", pa.float64()),
        ("weighted_confidence", pa.float64()),
        ("agreement", pa.float64()),
        ("mean_logprob", pa.float64()),  # the whole reply but for its reasoning trace
        ("cut_off", pa.bool_()),
        ("overridden", pa.bool_()),
        ("note", pa.string()),  # why a reading is missing or doubtful
        ("prompt_tokens", pa.int32()),
        ("reply_tokens", pa.int32()),
        ("trace_tokens", pa.int32()),
        ("followup_tokens", pa.int32()),  # prompts and replies of rating turns and extra samples
    ]
)

SIGNAL_COLUMNS = {
    "verbal": "confidence",
    "logprob": "answer_logprob",
    "weighted": "weighted_confidence",
    "agreement": "agreement",
}


@dataclass(frozen=True)
class Signal:
    """One confidence signal of a cell. The three descriptions go into its VRS table."""

    name: str  # a key of SIGNAL_COLUMNS
    kind: Kind
    elicitation: str = "not recorded"
    format: str = "not recorded"
    timing: str = "not recorded"


@dataclass(frozen=True)
class Cell:
    """A model under a condition."""

    model: str
    condition: str
    signals: tuple[Signal, ...]
    benchmark: str = "not recorded"
    role: Role = Role.INSTRUCT
    family: str | None = None
    billions: float | None = None  # parameter count
    sibling: str | None = None  # of a base model: the instruct model tuned from it
    group: dict[str, str] = field(default_factory=dict)  # further columns that imported rows were grouped by
    source: str = ""  # for imported rows: the file, columns and scale that were used


@dataclass(frozen=True)
class Trials:
    cell: Cell
    table: pa.Table
    _numbers: dict[str, NDArray[np.float64]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @classmethod
    def from_columns(cls, cell: Cell, columns: Mapping[str, Sequence[Any] | NDArray | pa.Array]) -> "Trials":
        """Columns that are left out are null, and so is NaN."""
        rows = len(columns["item_id"])
        arrays = [
            pa.array(columns[f.name], f.type, from_pandas=True)
            if f.name in columns
            else pa.nulls(rows, f.type)
            for f in SCHEMA
        ]
        return cls(cell, pa.Table.from_arrays(arrays, schema=SCHEMA))

    def numbers(self, column: str) -> NDArray[np.float64]:
        """A numeric or boolean column as floats, with NaN for null."""
        if column not in self._numbers:
            # Arrow's own `to_numpy` imports pandas, which would be half of a small job's time.
            self._numbers[column] = np.array(self.table[column].to_pylist(), dtype=np.float64)
            self._numbers[column].flags.writeable = False
        return self._numbers[column]

    def usable(self, signal: str) -> NDArray[np.bool_]:
        """Which trials have both a graded answer and a value of the signal."""
        return ~(np.isnan(self.numbers("correct")) | np.isnan(self.numbers(SIGNAL_COLUMNS[signal])))

    def pairs(self, signal: str) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
        """Correctness and the signal's value, for the usable trials."""
        usable = self.usable(signal)
        return self.numbers("correct")[usable] == 1, self.numbers(SIGNAL_COLUMNS[signal])[usable]


_CELL = TypeAdapter(Cell)


def write_trials(trials: Trials, path: Path) -> None:
    metadata = {VERSION_KEY: str(FORMAT_VERSION), CELL_KEY: _CELL.dump_json(trials.cell)}
    with replacing(path) as draft:
        pq.write_table(trials.table.replace_schema_metadata(metadata), draft)


def read_trials(path: Path) -> Trials:
    table = pq.ParquetFile(path).read()
    metadata = table.schema.metadata or {}
    if VERSION_KEY not in metadata:
        raise UserError(f"{path} is not a confscreen trials file. Give it to `confscreen screen` instead.")
    if int(metadata[VERSION_KEY]) > FORMAT_VERSION:
        raise UserError(f"{path} was written by a newer confscreen. Upgrade confscreen to read it.")
    return Trials(_CELL.validate_json(metadata[CELL_KEY]), table.replace_schema_metadata(None))
