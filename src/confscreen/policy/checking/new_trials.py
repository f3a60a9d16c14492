"""Finding the values of a policy's signal, and any labels, in a file of new rows."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from confscreen.analysis.as_deployed import deployed_values
from confscreen.config.items_and_imports import Import
from confscreen.core.answer_form import AnswerForm
from confscreen.core.cells import Signal
from confscreen.core.trials import CLASS, Decider, Trials
from confscreen.errors import UserError
from confscreen.grading.graders import GRADERS
from confscreen.ingest.answer_forms import read_bare
from confscreen.ingest.results.columns.policy_decisions import (
    GOLD_KEYS,
    POLICY_ID,
    VALUE,
    VERDICT_KEYS,
    is_own_output,
)
from confscreen.ingest.results.finding import RecordFinder
from confscreen.ingest.results.loading import labelled_or_not, load_results, own_trials
from confscreen.policy.checking.comparable import check_units, has_classes
from confscreen.policy.checking.stored_trials import stored_values
from confscreen.policy.deciding import Policy
from confscreen.policy.file_format import PolicyFile, SavedSignal
from confscreen.policy.records import HELPS, SOURCES, as_held, has_column, needed, signal_inputs
from confscreen.reading.result import WITHHELD
from confscreen.stats.counts import Bools, Floats
from confscreen.stats.terms import Kind
from confscreen.tables.file_bytes import Source, open_source
from confscreen.tables.json_paths import structured
from confscreen.tables.table import Table, listed, name_key

SAVED_DIGITS = range(8, 17)  # that a CSV file or a spreadsheet keeps of a number


def trials_and_values(
    policy: Policy, options: Import, *, labels_count: bool = False
) -> tuple[Trials, Floats]:
    """With the values of the policy's signal, which are NaN where there is no answer to give."""
    saved, source = policy.saved, open_source(options.path)
    own = own_trials(source)
    if own and not (options.confidence or options.uncertainty):
        trials, values = stored_values(saved, own, source, options.model)
    else:
        inputs = (saved.signal, *(saved.fit.inputs if saved.fit else ()))
        options = options.but(missing=tuple({*options.missing, *(v for own in inputs for v in own.missing)}))
        finder = RecordFinder(source)
        load = partial(_from_results_file, policy, finder=finder)
        is_labelled = labels_count and _has_labels(options, finder)
        trials, values = load(options) if is_labelled else labelled_or_not(load, options)
        if saved.prompting:
            values = np.where(_withheld(saved.form, trials), np.nan, values)
    return trials, values


def _has_labels(options: Import, finder: RecordFinder) -> bool:
    """Named, or under a plain name. A fault in those must be told, and not taken for a lack of labels."""
    if options.correct or options.wrong or options.gold or options.grading:
        return True
    with suppress(UserError):
        table = finder.find(options).table
        return any(
            name_key(c) in VERDICT_KEYS | GOLD_KEYS and table.first(c) is not None for c in table.columns
        )
    return False


def _from_results_file(policy: Policy, options: Import, finder: RecordFinder) -> tuple[Trials, Floats]:
    saved, source = policy.saved, finder.source
    table = Table(source.name, {}, [])
    with suppress(UserError):  # the reader says what is wrong
        table = finder.find(options).table
    if set(table.texts(table.find(POLICY_ID))) - {saved.identity, None}:
        raise UserError(f"{source.name} holds another policy's values. Check it against that policy.")
    if table and is_own_output(table) and table.first(VALUE) is None:
        raise UserError(f"No row of {source.name} has a value of the signal. Its column `reason` says why.")
    named = [*options.confidence, *options.uncertainty]
    if not (named or table.find(POLICY_ID)) and (
        found_again := _from_outputs(policy, options, source, table)
    ):
        return found_again
    own = saved.signal
    if saved.fit and len(named) == 1 and named[0].partition("=")[0].casefold() not in (own.name, VALUE):
        raise UserError(
            f"The policy decides on {own.name}, which is fitted, and not on {named[0]}. Leave that out; "
            f"or, if that column holds the fitted value, call it {own.name}."
        )
    usual = (VALUE if table.find(POLICY_ID) else None, own.file_column, own.name, own.column, VALUE)
    column = named[0] if len(named) == 1 else None if named else _column_of(table, *usual)
    wanted = [own] if column or not (saved.fit and saved.fit.inputs) else list(saved.fit.inputs)
    found = [column] if column else [_column_of(table, s.file_column, s.name) for s in wanted]
    changes: dict[str, object] = {
        "by": _grouped_by(saved, options, table),
        "classes": saved.form.classes or False,
    }
    columns = [name for name in found if name] if all(found) and (column or not named) else []
    if columns:
        scaled = [_scaled(c, signal, options, table) for c, signal in zip(columns, wanted, strict=True)]
        changes |= {"confidence": tuple(scaled), "uncertainty": (), "scale": None}
    cells = _graded_as_the_study(saved, options.model_copy(update=changes), source)
    having = []
    for trials in cells:
        held = trials.cell.signals if columns else [_signal_in(trials, signal) for signal in wanted]
        if all(held):
            having.append((trials, [signal for signal in held if signal]))
    if not having:
        names = listed(signal.file_column or signal.name for signal in wanted)
        raise UserError(f"{source.name} has no {names}, which the policy goes by. Name it with --confidence.")
    trials, signals = having[_the_policys_cell(saved, [trials for trials, _ in having], source)]
    values = {}
    for theirs, ours in zip(signals, wanted, strict=True):
        check_units(theirs, ours, source, f"Give --scale {ours.scale} if they are the same.")
        values[ours.column] = deployed_values(trials, theirs.column)
    if wanted != [own]:
        return trials, _combined(policy, trials, values, source)
    return trials, _unrounded(values[own.column], policy) if table.find(POLICY_ID) else values[own.column]


def _from_outputs(
    policy: Policy, options: Import, source: Source, table: Table
) -> tuple[Trials, Floats] | None:
    """By the reading that made the policy, where the file has the outputs that this needs."""
    saved = policy.saved
    if not saved.outputs:
        return None
    given = {role: value for role, value in options.said().items() if role in (*SOURCES, *HELPS)}
    roles = saved.outputs.but(**given)
    if roles.confidence:
        roles = roles.but(confidence=(f"{roles.reply}={roles.confidence[0].rpartition('=')[2]}",))
    if not (held := as_held(roles, table)):
        if saved.fit and roles.logprobs and not table.find(VALUE, saved.signal.name):
            raise UserError(
                f"{source.name} lacks {listed(needed(roles))}. Name them with --reply and --logprobs."
            )
        return None
    columns, derived = signal_inputs(saved)
    scaled = [_scaled(signal.file_column or "", signal, options, table) for signal in columns]
    by = _grouped_by(saved, options, table)
    changes = held.said() | {"confidence": (*held.confidence, *scaled), "scale": None, "by": by}
    cells = load_results(options.but(**changes, classes=saved.form.classes or False), source)
    trials = cells[_the_policys_cell(saved, cells, source)]
    values = {column: deployed_values(trials, column) for column in derived}
    for ours, theirs in zip(columns, (s for s in trials.cell.signals if s.file_column), strict=True):
        check_units(theirs, ours, source, f"Give --scale {ours.scale} if they are the same.")
        values[ours.column] = deployed_values(trials, theirs.column)
    return trials, _combined(policy, trials, values, source) if saved.fit else values[saved.signal.column]


def _grouped_by(saved: PolicyFile, options: Import, table: Table) -> tuple[str, ...]:
    return (*options.by, *(c for c in saved.group if c not in options.by and table.find(c)))


def _combined(policy: Policy, trials: Trials, values: dict[str, Floats], source: Source) -> Floats:
    if policy.takes_class and not has_classes(trials):
        raise UserError(
            f"{source.name} has no predicted classes, which the policy goes by. "
            f"Give it the column {policy.saved.answer_column or 'prediction'}."
        )
    return policy.combine(values, trials.table[CLASS].to_pylist())


def _column_of(table: Table, *names: str | None) -> str | None:
    """The first of these that holds single values. It may be a path."""
    for name in filter(None, names):
        found = table.find(name)
        if found and not isinstance(structured(table.first(found)), list | dict):
            return found
        if not found and re.search(r"[.\[]", name) and has_column(table, name):
            return name
    return None


def _withheld(form: AnswerForm, trials: Trials) -> Bools:
    """The answers that a study's policy would not have passed on, whatever their values."""
    answers = trials.table["answer"].to_pylist()
    barred = {answer for answer in set(answers) if answer and read_bare(answer, form).status in WITHHELD}
    return np.array([answer in barred for answer in answers], dtype=bool)


def _unrounded(values: Floats, policy: Policy) -> Floats:
    """Saved as 0.333333333, a third must still reach a threshold of a third."""
    assert policy.threshold is not None
    limit = policy.saved.signal.units.to_unit(policy.threshold)
    return np.where(np.isin(values, [float(f"{limit:.{n}g}") for n in SAVED_DIGITS]), limit, values)


def _scaled(column: str, signal: SavedSignal, options: Import, table: Table) -> str:
    """New values may not span their scale, so it is given. But a probability may now be a percent."""
    if "=" in column and column not in table.columns:
        return column
    is_open = signal.units.kind is Kind.PROBABILITY and not table.find(POLICY_ID)
    scale = options.scale or (None if is_open else signal.scale)
    return f"{column}={scale}" if scale else column


def _graded_as_the_study(saved: PolicyFile, options: Import, source: Source) -> list[Trials]:
    cells = load_results(options, source)
    by_rules = any(Decider.RULES in trials.table["decided_by"].to_pylist() for trials in cells)
    if not by_rules or options.grading or not saved.prompting:
        return cells
    if saved.prompting.judged or saved.prompting.grading not in GRADERS:
        raise UserError(
            "The policy's study was graded by a judge or by your own code, which rules may not agree with. "
            f"Give {source.name} a column `correct`, or name a grader with --grading."
        )
    return load_results(options.model_copy(update={"grading": saved.prompting.grading}), source)


def _signal_in(trials: Trials, wanted: SavedSignal) -> Signal | None:
    same = (
        s for s in trials.cell.signals if s.name == wanted.name and s.lower_is_surer == wanted.lower_is_surer
    )
    return next(same, None)


def _the_policys_cell(saved: PolicyFile, cells: Sequence[Trials], source: Source) -> int:
    """A file's only model may be named after the file, so names count only where there is a choice."""
    left = [
        (index, trials.cell)
        for index, trials in enumerate(cells)
        if all(
            trials.cell.group.get(c, label).casefold() == label.casefold() for c, label in saved.group.items()
        )
    ]
    if len({cell.model for _, cell in left}) > 1:
        left = [(index, cell) for index, cell in left if cell.model.casefold() == saved.model.casefold()]
    if len(left) > 1:
        # A study's `imports` put their own name in front of a condition.
        left = [
            (index, cell) for index, cell in left if f", {saved.condition}".endswith(f", {cell.condition}")
        ]
    if len(left) != 1:
        held = listed(f"{trials.cell.model} / {trials.cell.condition}" for trials in cells)
        raise UserError(
            f"{source.name} holds {held}, and the policy is for {saved.model} / {saved.condition}. "
            "Give a file with its rows alone."
        )
    return left[0][0]
