"""Columns that mark the rows in which the model gave no answer."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from confscreen.ingest.results.columns.names import NOT_ATTEMPTED_NAMES
from confscreen.ingest.results.columns.roles import ColumnRoles
from confscreen.ingest.to_trials import Answers
from confscreen.reading.result import Status
from confscreen.tables.cell_numbers import Place
from confscreen.tables.correctness_and_confidence import read_flags

MOST_RIGHT = 0.1  # of the marked rows; with more, the model did answer, and only chose to hold back


@dataclass(frozen=True)
class AbstentionFlag:
    marked: NDArray[np.bool_]  # by row of the file
    plain: bool  # its name leaves no doubt


def read_abstention_flags(roles: ColumnRoles) -> list[AbstentionFlag]:
    plain = roles.table.matches(*NOT_ATTEMPTED_NAMES)
    return [
        AbstentionFlag(read_flags(roles.table.values(column), Place(column)), column in plain)
        for column in roles.abstention_flags()
    ]


def without_abstentions(
    columns: dict[str, Any], answers: Answers | None, flags: list[AbstentionFlag], rows: NDArray[np.intp]
) -> tuple[dict[str, Any], Answers | None]:
    """The columns and answers of these rows, with a status and no grade for those that are marked."""
    if not flags:
        return columns, answers
    grades = answers.grades if answers else None
    correct = columns["correct"].to_pylist() if grades is None else [g and g.correct for g in grades]
    right, abstained = np.array(correct, dtype=bool), np.zeros(len(rows), dtype=bool)
    for flag in flags:
        marked = flag.marked[rows]
        if flag.plain or right[marked].sum() <= MOST_RIGHT * marked.sum():
            abstained |= marked
    status = pa.array([str(Status.NOT_ATTEMPTED)] * len(rows), mask=~abstained)
    columns = columns | {"status": status.fill_null(columns["status"]) if "status" in columns else status}
    if answers and grades is not None:
        kept = [None if marked else graded for marked, graded in zip(abstained, grades, strict=True)]
        return columns, replace(answers, grades=kept)
    return columns | {"correct": pa.array(right, mask=abstained | [c is None for c in correct])}, answers
