"""From a user's files or DataFrame to results. The commands and the functions both come through here."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from confscreen.analysis.cell_statistics import check_cut
from confscreen.analysis.comparisons import check_baseline
from confscreen.analysis.look_record import FOLDER_RECORD, LookRecord
from confscreen.analysis.promises import with_thresholds
from confscreen.analysis.results import SignalResult, analyse_cell
from confscreen.analysis.review import sheets_of, with_first_labels
from confscreen.config.items_and_imports import Import
from confscreen.config.section import first_problem
from confscreen.config.settings import Settings
from confscreen.core.trials import Trials
from confscreen.errors import UserError
from confscreen.ingest.results.loading import import_files, labelled_or_not, load_results
from confscreen.ingest.review_sheets import read_sheets
from confscreen.tables.file_bytes import Source, check_rows

READING = tuple(name for name in Import.model_fields if name != "path")
FRAME_NAME = "DataFrame"


def settings_of(options: Mapping[str, Any], prefix: str = "") -> Settings:
    """`prefix` goes before an option's name in a message."""
    try:
        return Settings(**{k: v for k, v in options.items() if k in Settings.model_fields and v is not None})
    except ValidationError as error:
        raise UserError(f"{prefix}{first_problem(error)}.") from None


def load_trials(data: Any, options: Mapping[str, Any]) -> list[Trials]:
    """`data` is a path, a list of paths or a pandas DataFrame."""
    if options.get("reviewed"):
        return load_to_review(data, options)
    paths = data if isinstance(data, list | tuple) else [data]
    if paths and all(isinstance(path, str | os.PathLike) for path in paths):
        return import_files([import_of(os.fspath(path), options) for path in paths])
    return load_results(import_of(FRAME_NAME, options), _as_source(data))


def load_to_review(data: Any, options: Mapping[str, Any]) -> list[Trials]:
    """The same for a file that need have no labels."""
    return labelled_or_not(lambda given: load_trials(data, given.said()), import_of(FRAME_NAME, options))


def analyse_all(cells: Sequence[Trials], settings: Settings, out: Path | None = None) -> list[SignalResult]:
    """A report's folder, `out`, remembers its looks, and its report needs the stability."""
    check_cut((signal for trials in cells for signal in trials.cell.signals), settings)
    record = LookRecord(out / FOLDER_RECORD) if out else None
    results, sheets = [], read_sheets(settings.reviewed)
    for trials in cells:
        trials = with_first_labels(trials, sheets_of(trials.cell, sheets, alone=len(cells) == 1))
        earlier = record.fitted_on(settings.seed, len(trials.table)) if record else ()
        results += analyse_cell(trials, settings, stability=bool(out), fitted_on=earlier)
    check_baseline(results, settings)
    return with_thresholds(results, settings, record)


def import_of(path: str, options: Mapping[str, Any]) -> Import:
    try:
        return Import(path=path, **{k: v for k, v in options.items() if k in READING and v is not None})
    except ValidationError as error:
        raise UserError(f"{first_problem(error)}.") from None


def _as_source(frame: Any) -> Source:
    """As JSON, which keeps every digit, and the mixed types, lists and objects that a column may hold."""
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise UserError(
            f"Cannot read a {type(frame).__name__}. Give a pandas DataFrame, or the path of a file."
        )
    check_rows(FRAME_NAME, len(frame))
    if frame.empty:
        raise UserError("The DataFrame is empty. Give it a row for each answer.")
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    columns: dict[str, list[Any]] = {}
    for label, column in frame.items():
        name = " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
        if name in columns:
            raise UserError(f"The DataFrame has several columns named {name}. Rename all but one.")
        # Widening by way of the digits keeps a 32-bit 0.95 from falling just under 0.95.
        if column.dtype.kind == "f" and column.dtype.itemsize < 8:
            column = pd.Series(
                column.to_numpy(f"f{column.dtype.itemsize}", na_value=float("nan")).astype(str).astype(float)
            )
        columns[name] = column.astype(object).where(column.notna(), None).tolist()
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    text = json.dumps(
        records, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value)
    )
    return Source(FRAME_NAME, Path(FRAME_NAME), text.encode())
