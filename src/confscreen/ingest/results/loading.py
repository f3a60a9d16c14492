"""Loading anyone's results as trials: a table, a harness's log, or a trials file of our own."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq

from confscreen.config.items_and_imports import Import
from confscreen.core.cells import Origin
from confscreen.core.trials import Trials
from confscreen.core.trials_file import VERSION_KEY, read_trials
from confscreen.errors import UserError
from confscreen.ingest.results.columns.names import KNOWN_NAMES
from confscreen.ingest.results.columns.roles import ColumnRoles
from confscreen.ingest.results.columns.verdicts import as_asked, find_roles
from confscreen.ingest.results.harnesses.inspect_ai import archive_roles, inspect_roles, is_inspect_log
from confscreen.ingest.results.harnesses.lm_eval import is_lm_eval_log, lm_eval_roles
from confscreen.ingest.results.harnesses.openai_batch import batch_roles, is_batch_output
from confscreen.ingest.results.harnesses.promptfoo import is_promptfoo_log, promptfoo_roles
from confscreen.ingest.results.nested_records import one_row_a_trial
from confscreen.ingest.results.to_trials import import_trials
from confscreen.ingest.results.wide_tables import wide_roles
from confscreen.tables.file_bytes import Source, open_source
from confscreen.tables.formats import parse_table


def load_results(options: Import, source: Source | None = None) -> list[Trials]:
    """One `Trials` for each group of rows and each set of signals. The path `-` is standard input."""
    source = source or open_source(options.path)
    own = own_trials(source)
    if own and options == Import(path=options.path, model=options.model):
        origin = own.cell.origin or Origin(options.path)
        return [replace(own, cell=replace(own.cell, model=options.model or own.cell.model, origin=origin))]
    roles = as_asked(_roles(source, options), options)
    model = options.model or (own and own.cell.model) or roles.model_name or source.stem
    del source  # the file's bytes may be most of the memory in use
    return import_trials(replace(roles, model_name=model), options)


def own_trials(source: Source) -> Trials | None:
    if source.path and source.data.startswith(b"PAR1"):
        with suppress(pa.ArrowException, OSError):  # the table reader says what is wrong with it
            if VERSION_KEY in (pq.read_schema(pa.BufferReader(source.data)).metadata or {}):
                return read_trials(source.path)
    return None


def _roles(source: Source, options: Import) -> ColumnRoles:
    named = (options.correct, options.item, options.reply, options.gold, options.cluster, *options.by)
    named += (*options.confidence, *options.uncertainty)
    try:
        if roles := archive_roles(source, options):
            return roles
    except (AttributeError, KeyError, TypeError) as error:
        raise _unfamiliar(source, error) from error
    table = parse_table(source, (*KNOWN_NAMES, *filter(None, named)), sheet=options.sheet)
    try:
        if is_inspect_log(table):
            return inspect_roles(table, options)
        if is_lm_eval_log(table):
            return lm_eval_roles(source, table, options)
        if is_promptfoo_log(table):
            return promptfoo_roles(table, options)
        if is_batch_output(table):
            return batch_roles(table, options)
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
    table = one_row_a_trial(table).unnested()
    return wide_roles(table, options) or find_roles(table, options)


def _unfamiliar(source: Source, error: Exception) -> UserError:
    return UserError(
        f"{source.name} is a harness's log, but not laid out as expected ({error!r:.80}). "
        "Export its samples as a table with the columns correct and confidence."
    )


def under_label(trials: Trials, label: str) -> Trials:
    condition = label if trials.cell.condition == "imported" else f"{label}, {trials.cell.condition}"
    return replace(trials, cell=replace(trials.cell, condition=condition))


def import_files(sources: Sequence[Import]) -> list[Trials]:
    """Where two files give the same model and condition, the files' names tell them apart."""
    if repeated := [path for path, count in Counter(source.path for source in sources).items() if count > 1]:
        raise UserError(f"{repeated[0]} is given twice. Name each file once.")
    loaded = [(source.path, trials) for source in sources for trials in load_results(source)]
    counts = Counter((trials.cell.model, trials.cell.condition) for _, trials in loaded)
    return [under_label(t, path) if counts[t.cell.model, t.cell.condition] > 1 else t for path, t in loaded]


def import_named(name: str, source: Import) -> list[Trials]:
    """A file of a study's `imports`. Its name there becomes the condition, or the first part of it."""
    return [under_label(trials, name) for trials in load_results(source)]
