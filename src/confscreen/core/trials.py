"""The trials table: one row per item. Nothing after it knows where the trials came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from confscreen.core.cells import Cell, Signal
from confscreen.core.steps import Step

Column: TypeAlias = Sequence[Any] | NDArray | pa.Array

CHOOSING = "choosing"
PASSAGE = "passage_key"
COPIES = "n_copies"
CLASS = "answer_class"
FIELD = "answer_field"
AS_READ = "as_read_"  # before the name of a column, as it would be without the overrides

# The columns of every table. Those of signals follow, and then the items' own.
SCHEMA = pa.schema(
    [
        ("item_id", pa.string()),
        ("cluster", pa.string()),  # trials with one value are one item; null for an item of its own
        ("question", pa.string()),
        ("aliases", pa.list_(pa.string())),
        ("reply", pa.string()),
        ("rating_reply", pa.string()),
        ("answer", pa.string()),
        ("status", pa.string()),
        ("correct", pa.bool_()),  # null where there is no answer to grade
        ("matched_alias", pa.string()),
        ("decided_by", pa.string()),  # a `Decider`
        ("rule_correct", pa.bool_()),  # the rules' grade, whoever decided
        ("doubtful", pa.bool_()),  # the grade could well be the other one
        ("settled", pa.bool_()),  # the rules compared like with like, so no judge is needed
        ("mean_logprob", pa.float64()),  # the whole reply but for its reasoning trace
        ("cut_off", pa.bool_()),
        ("overridden", pa.bool_()),
        ("note", pa.string()),  # why a reading is missing or doubtful
        ("prompt_tokens", pa.int32()),
        ("reply_tokens", pa.int32()),
        ("trace_tokens", pa.int32()),
        ("followup_tokens", pa.int32()),  # prompts and replies of rating turns and extra samples
        ("followup_reply_tokens", pa.int32()),  # their replies alone
        ("wording", pa.string()),  # a hash of what makes two items the same question; null in most imports
        (CHOOSING, pa.bool_()),  # the item served to fit and choose; null where there was nothing to fit
        (PASSAGE, pa.string()),  # a hash of the passage, or of the cluster that the user named
        (COPIES, pa.float64()),  # how many rows of the items file the trial stands for; null for one
        (CLASS, pa.string()),  # null where the answer is no class, or the items have none
        (FIELD, pa.string()),  # where a document gives a trial for each field. They share its `cluster`
    ]
)


class Decider(StrEnum):
    """Who said whether an answer is right."""

    RULES = "rules"
    JUDGE = "judge"
    FILE = "file"
    OVERRIDE = "override"


@dataclass(frozen=True)
class Trials:
    cell: Cell
    table: pa.Table
    _numbers: dict[str, NDArray[np.float64]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    _statuses: dict[str, NDArray[np.bool_]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    _parts: dict[bool, "Trials"] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def from_columns(cls, cell: Cell, columns: Mapping[str, Column]) -> "Trials":
        """A column of the schema or of a signal that is left out is null, and so is NaN."""
        types = {f.name: f.type for f in SCHEMA} | {signal.column: pa.float64() for signal in cell.signals}
        rows = len(columns["item_id"])
        arrays = {
            name: _as_array(columns[name], types.get(name))
            if name in columns
            else pa.nulls(rows, types[name])
            for name in dict.fromkeys([*types, *columns])
        }
        return cls(cell, pa.table(arrays))

    @property
    def n_planned(self) -> int:
        """How many there would be, had the cell not stopped early."""
        return self.cell.step.whole.trials if self.cell.step else len(self.table)

    def at(self, step: Step) -> "Trials":
        return Trials(replace(self.cell, step=step), self.table)

    def numbers(self, column: str) -> NDArray[np.float64]:
        """A numeric or boolean column as floats, with NaN for null."""
        if column not in self._numbers:
            # Arrow's own `to_numpy` imports pandas, which would be half of a small job's time.
            self._numbers[column] = np.array(self.table[column].to_pylist(), dtype=np.float64)
            self._numbers[column].flags.writeable = False
        return self._numbers[column]

    def has_status(self, status: str) -> NDArray[np.bool_]:
        if status not in self._statuses:
            self._statuses[status] = np.array(self.table["status"].to_pylist(), dtype=object) == str(status)
        return self._statuses[status]

    def judges(self, signal: Signal) -> NDArray[np.bool_]:
        """Which trials the signal is screened and reported on."""
        rows = self.numbers(CHOOSING) == 0 if signal.held_out else np.ones(len(self.table), dtype=bool)
        return rows & ~np.isnan(self.numbers("correct")) if self.cell.labelled_at_random else rows

    def judging(self, signal: Signal) -> "Trials":
        """Those trials alone."""
        if not (signal.held_out or self.cell.labelled_at_random):
            return self
        if signal.held_out not in self._parts:
            self._parts[signal.held_out] = self.part(self.judges(signal))
        return self._parts[signal.held_out]

    def part(self, rows: NDArray[np.bool_]) -> "Trials":
        # A mask that NumPy hands to Arrow would import pandas.
        bits = pa.py_buffer(np.packbits(rows, bitorder="little"))
        mask = pa.Array.from_buffers(pa.bool_(), len(self.table), [None, bits])
        return Trials(self.cell, self.table.filter(mask))

    def sureness(self, signal: Signal) -> NDArray[np.float64]:
        """The signal's values, turned so that higher is surer."""
        values = self.numbers(signal.column)
        return 0 - values if signal.lower_is_surer else values

    def usable(self, signal: Signal) -> NDArray[np.bool_]:
        """Which trials have both a graded answer and a value of the signal."""
        return ~(np.isnan(self.numbers("correct")) | np.isnan(self.numbers(signal.column)))

    def pairs(self, signal: Signal) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
        """Correctness and sureness, for the usable trials."""
        usable = self.usable(signal)
        return self.numbers("correct")[usable] == 1, self.sureness(signal)[usable]


def _as_array(column: Column, kind: pa.DataType | None) -> pa.Array:
    return column if isinstance(column, pa.ChunkedArray) else pa.array(column, kind, from_pandas=True)
