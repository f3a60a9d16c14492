"""Loading anyone's results as trials: a table, a harness's log, or a trials file of our own."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from confscreen.errors import UserError
from confscreen.study.imported import import_trials
from confscreen.study.inspect_logs import archive_layout, inspect_layout, is_inspect_log
from confscreen.study.layout import KNOWN_NAMES, ImportOptions, Layout, find_layout
from confscreen.study.lm_eval_logs import is_lm_eval_log, lm_eval_layout
from confscreen.study.raw_replies import RawReply, ReadReplies, ReplyReader
from confscreen.study.sources import Source, open_source
from confscreen.study.tables import parse_table
from confscreen.study.trials import VERSION_KEY, Trials, read_trials

__all__ = ["ImportOptions", "RawReply", "ReadReplies", "ReplyReader", "load_results"]


def load_results(path: Path | str, options: ImportOptions, read_replies: ReplyReader) -> list[Trials]:
    """One `Trials` for each group of rows and each confidence column. `-` is standard input."""
    if options.repeats not in (None, "first", "all"):
        raise UserError(f"--repeats is {options.repeats!r}. Use first or all.")
    source = open_source(path)
    own = _own_trials(source)
    if own and replace(options, model=None) == ImportOptions():
        return [replace(own, cell=replace(own.cell, model=options.model or own.cell.model))]
    layout = _layout(source, options)
    model = options.model or (own and own.cell.model) or layout.model_name or source.stem
    del source  # the file's bytes may be most of the memory in use
    return import_trials(replace(layout, model_name=model), options, read_replies)


def _own_trials(source: Source) -> Trials | None:
    if source.path and source.data.startswith(b"PAR1"):
        with suppress(pa.ArrowException, OSError):  # the table reader says what is wrong with it
            if VERSION_KEY in (pq.read_schema(pa.BufferReader(source.data)).metadata or {}):
                return read_trials(source.path)
    return None


def _layout(source: Source, options: ImportOptions) -> Layout:
    named = (options.correct, options.confidence, options.item, options.reply, options.gold, *options.by)
    try:
        if layout := archive_layout(source, options):
            return layout
    except (AttributeError, KeyError, TypeError) as error:
        raise _unfamiliar(source, error) from error
    table = parse_table(source, (*KNOWN_NAMES, *filter(None, named)), sheet=options.sheet)
    try:
        if is_inspect_log(table):
            return inspect_layout(table, options)
        if is_lm_eval_log(table):
            return lm_eval_layout(source, table, options)
    except UserError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise _unfamiliar(source, error) from error
    if {"results", "configs", "n-shot"} <= table.columns.keys():
        raise UserError(
            f"{source.name} holds lm-evaluation-harness's totals, and no confidence. "
            "Give the samples_*.jsonl file that --log_samples writes."
        )
    if not table:
        raise UserError(f"{source.name} has no rows. Give it a header, and a row for each answer.")
    return find_layout(table.unnested(), options)


def _unfamiliar(source: Source, error: Exception) -> UserError:
    return UserError(
        f"{source.name} is a harness's log, but not laid out as expected ({error!r:.80}). "
        "Export its samples as a table with the columns correct and confidence."
    )
