"""Loading anyone's results as trials: find the records, settle their roles, and apply those."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from confscreen.config.items_and_imports import NONE, Import, Roles
from confscreen.config.section import as_yaml
from confscreen.core.cells import Origin
from confscreen.core.trials import Trials
from confscreen.core.trials_file import VERSION_KEY, read_trials
from confscreen.errors import Choice, ChoiceError, UserError
from confscreen.grading.graders import check_grading
from confscreen.ingest.results.choices import as_commands, settled_or_asked
from confscreen.ingest.results.columns.items import ask_about_repeats
from confscreen.ingest.results.columns.names import MODEL_NAMES
from confscreen.ingest.results.columns.roles import settle_roles
from confscreen.ingest.results.finding import RecordFinder
from confscreen.ingest.results.records import Records
from confscreen.ingest.results.repeated_items import group_items, repeated_rows
from confscreen.ingest.results.to_trials import import_trials
from confscreen.ingest.results.values.stored_replies import one_row_a_choice
from confscreen.tables.file_bytes import Source, open_source

Loaded = TypeVar("Loaded")


def load_results(options: Import, source: Source | None = None) -> list[Trials]:
    """One `Trials` for each group of rows and each set of signals. The path `-` is standard input."""
    source = source or open_source(options.path)
    own = own_trials(source)
    if own and options == Import(path=options.path, model=options.model):
        origin = own.cell.origin or Origin(options.path)
        return [replace(own, cell=replace(own.cell, model=options.model or own.cell.model, origin=origin))]
    if options.grading:
        check_grading(options.grading)
    finder, name = RecordFinder(source), own.cell.model if own else source.stem
    return settled_or_asked(lambda given: _read(finder.find(given), given, name), options)


def _read(records: Records, given: Import, file_name: str) -> list[Trials]:
    draft = settle_roles(records, given)
    draft = replace(draft, table=one_row_a_choice(draft.table, draft.roles))
    table, roles = draft.table, draft.roles
    groups = group_items(table, roles)
    if not records.is_log:
        ask_about_repeats(draft, repeated_rows(groups))
    beside = next((name for key in MODEL_NAMES if isinstance(name := table.context.get(key), str)), None)
    model = given.model or records.model_name or beside or file_name
    cells = import_trials(replace(records, table=table, model_name=model), roles, groups)
    settled = roles.but(records=given.records or table.path).said()
    switched_off = given.columns().keys() - settled.keys() - {"by"}
    options = {r: settled.get(r, NONE) for r in Roles.model_fields if r in settled or r in switched_off}
    return [
        replace(t, cell=replace(t.cell, origin=t.cell.origin and replace(t.cell.origin, options=options)))
        for t in cells
    ]


def labelled_or_not(load: Callable[[Import], Loaded], options: Import) -> Loaded:
    """For a command that needs no labels. Where it is unclear which they are, it takes none."""
    try:
        return load(options)
    except UserError as error:
        try:
            return load(options.but(unlabelled="all"))
        except UserError:
            raise error from None


def own_trials(source: Source) -> Trials | None:
    if source.path and source.data.startswith(b"PAR1"):
        with suppress(pa.ArrowException, OSError):  # the table reader says what is wrong with it
            if VERSION_KEY in (pq.read_schema(pa.BufferReader(source.data)).metadata or {}):
                return read_trials(source.path)
    return None


def under_label(trials: Trials, label: str) -> Trials:
    condition = label if trials.cell.condition == "imported" else f"{label}, {trials.cell.condition}"
    return replace(trials, cell=replace(trials.cell, condition=condition))


def import_files(sources: Sequence[Import]) -> list[Trials]:
    """Where two files give the same model and condition, the files' names tell them apart."""
    if repeated := [path for path, count in Counter(source.path for source in sources).items() if count > 1]:
        raise UserError(f"{repeated[0]} is given twice. Name each file once.")
    loaded = [
        (s.path, trials)
        for s, cells in zip(sources, each_file(sources, load_results), strict=True)
        for trials in cells
    ]
    counts = Counter((trials.cell.model, trials.cell.condition) for _, trials in loaded)
    return [under_label(t, path) if counts[t.cell.model, t.cell.condition] > 1 else t for path, t in loaded]


def each_file(sources: Sequence[Import], load: Callable[[Import], Loaded]) -> list[Loaded]:
    """One command's options hold for all its files, so a reading that is offered must suit the others too."""

    def suits(path: str, choice: Choice) -> bool:
        with suppress(UserError):
            return path == "-" or bool(load(Import(path=path, **choice.options)))
        return False

    loaded = []
    for source in sources:
        try:
            loaded.append(load(source))
        except ChoiceError as error:
            paths = [other.path for other in sources]
            error.choices = [c for c in error.choices if all(suits(p, c) for p in paths if p != source.path)]
            if not error.choices:
                raise UserError(
                    f"{error.doubt} No reading suits all the files. Give it alone to see its own."
                ) from None
            raise as_commands(error, paths) from None
    return loaded


def import_named(name: str, source: Import) -> list[Trials]:
    """A file of a study's `imports`. Its name there becomes the condition, or the first part of it."""
    try:
        return [under_label(trials, name) for trials in load_results(source)]
    except ChoiceError as error:
        raise error.shown_as(lambda options: as_yaml({name: {"path": source.path} | options})[1:-1]) from None
