"""Finding a policy's signal among newly labelled trials, and testing its promise on them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from confscreen.analysis.observations import number_items
from confscreen.certify.recheck import Recheck, recheck
from confscreen.config.items_and_imports import Import
from confscreen.config.probes import Probe
from confscreen.core.cells import Signal
from confscreen.core.choosing_split import question_keys
from confscreen.core.hidden_states import state_rows
from confscreen.core.json_and_csv import read_record
from confscreen.core.trials import CHOOSING, Decider, Trials
from confscreen.core.trials_file import read_trials
from confscreen.errors import UserError
from confscreen.grading.graders import GRADERS
from confscreen.ingest.results.columns.names import KNOWN_NAMES
from confscreen.ingest.results.columns.policy_decisions import POLICY_ID, VALUE
from confscreen.ingest.results.groups import group_labels
from confscreen.ingest.results.loading import load_results, own_trials
from confscreen.policy.deciding import Policy
from confscreen.policy.file_format import KEY_LENGTH, PolicyFile, SavedSignal
from confscreen.policy.from_study import fit_mark
from confscreen.signals.combined import STATES
from confscreen.stats.counts import Bools, Floats
from confscreen.stats.terms import Kind
from confscreen.tables.file_bytes import Source, open_source
from confscreen.tables.formats import parse_table
from confscreen.tables.table import Table, listed

UNFITTED = "graded.parquet"  # beside a cell's trials, with what its fit was made from
ACCOUNT = "collect.json"  # beside them too
SAVED_DIGITS = range(8, 17)  # that a CSV file or a spreadsheet keeps of a number


@dataclass(frozen=True)
class _HowAsked:
    """The part of a cell's account that holds its prompts."""

    prompt: str
    probe: Probe


@dataclass(frozen=True)
class Checked:
    result: Recheck
    model: str  # of the trials
    condition: str
    unlabelled: int  # trials that the policy would answer, but that have no grade
    learnt: int  # trials left out, because the policy was fitted on their questions


def check_policy(policy: Policy, options: Import) -> Checked:
    if policy.threshold is None:
        raise UserError(
            f"The policy has no certified threshold, so no promise to check. {policy.other_risks}"
        )
    saved, source = policy.saved, open_source(options.path)
    own = own_trials(source)
    if own and not (options.confidence or options.uncertainty):
        _check_asked_alike(saved, own, source, options.model)
        trials, values = _from_trials_file(saved, own, source)
        ours = _in_group(saved, trials, source)
        trials, values = Trials(trials.cell, trials.table.filter(ours)), values[ours]
    else:
        trials, values = _from_results_file(policy, options, source)
    graded, answered = trials.numbers("correct"), policy.answers(values)
    if trials.cell.origin is None:  # a study leaves ungraded only what is no whole answer, and is never given
        answered &= ~np.isnan(graded)
    if np.isnan(graded).all():
        raise UserError(f"{source.name} has no labels. Fill in a column `correct`, or give gold answers.")
    keys = set(saved.fit.fitted_on.split()) if saved.fit else set()
    learnt = np.array([key[:KEY_LENGTH] in keys for key in question_keys(trials)], dtype=bool)
    unlabelled = answered & np.isnan(graded) & ~learnt
    item = number_items(trials.table["cluster"].to_pylist())

    def tested(rows: Bools) -> Recheck:
        return recheck(graded[rows] == 1, answered[rows], item[rows], risk=policy.risk, delta=policy.delta)

    whole = tested(~learnt)  # coverage needs no labels, and would be too low without the unlabelled answers
    result = replace(tested(~learnt & ~unlabelled), n=whole.n, coverage=whole.coverage)
    return Checked(result, trials.cell.model, trials.cell.condition, int(unlabelled.sum()), int(learnt.sum()))


def _check_asked_alike(saved: PolicyFile, trials: Trials, source: Source, model: str | None) -> None:
    """A study's other cells hold the same columns, of other answers."""
    cell, ours = trials.cell, saved.prompting
    if cell.origin or not ours or not source.path:
        return
    if saved.model not in (cell.model, model):
        raise UserError(
            f"{source.name} holds trials of {cell.model}, and the policy is for {saved.model}. "
            f"If they are one model, give --model {saved.model}."
        )
    alike = cell.condition == saved.condition
    with suppress(OSError, ValueError):  # without the account, only the name is left to go by
        theirs = read_record(_HowAsked, source.path.with_name(ACCOUNT))
        further = [(probe.rating, probe.samples) for probe in (ours.probe, theirs.probe)]
        alike = theirs.prompt == ours.prompt and (further[0] == further[1] or not saved.signal.follow_ups)
    if not alike:
        raise UserError(
            f"{source.name} holds trials of {cell.condition}, and the policy is for the prompts of "
            f"{saved.condition}. Give trials of those prompts, in their cell's folder."
        )


def _in_group(saved: PolicyFile, trials: Trials, source: Source) -> Bools:
    """The trials of the policy's group, where the cell was not split as the policy's was."""
    table = Table(source.name, dict(zip(trials.table.column_names, trials.table.columns, strict=True)), [])
    rows = np.ones(len(trials.table), dtype=bool)
    for name, label in saved.group.items():
        if column := table.find(f"item_{name}", name):
            rows &= [own.casefold() == label.casefold() for own in group_labels(table, column)]
        elif trials.cell.origin and trials.cell.group.get(name, label).casefold() != label.casefold():
            rows[:] = False
    if not rows.any():
        raise UserError(f"{source.name} has no trials of {listed(saved.group.values())}. Give the policy's.")
    return rows


def _from_trials_file(saved: PolicyFile, trials: Trials, source: Source) -> tuple[Trials, Floats]:
    """Its own `combined` is of its own fit, which counts only if that is the policy's."""
    fit, signal = saved.fit, saved.signal
    held = {theirs.column: theirs for theirs in trials.cell.signals}
    for ours in fit.inputs if fit else [signal]:
        if ours.column in held:
            _check_units(held[ours.column], ours, source, "Give trials on the policy's scale.")
    if fit is None:
        if signal.column not in trials.table.column_names or np.isnan(trials.numbers(signal.column)).all():
            raise UserError(f"{source.name} has no values of {signal.name}. Give trials that have.")
        return trials, trials.numbers(signal.column)
    if signal.column in trials.table.column_names and fit_mark(trials) == fit.trials:
        held_out = Trials(trials.cell, trials.table.filter(trials.numbers(CHOOSING) == 0))
        return held_out, held_out.numbers(signal.column)
    if fit.combination:
        needed = {*fit.combination.columns, *([STATES] if fit.combination.probe else [])}
        inputs = trials
        if not needed <= set(trials.table.column_names) and source.path:
            beside = source.path.with_name(UNFITTED)
            inputs = read_trials(beside) if beside.is_file() else trials
        if needed <= set(inputs.table.column_names) and inputs.table["reply"] == trials.table["reply"]:
            columns = {name: inputs.numbers(name) for name in fit.combination.columns}
            probe = fit.combination.probe
            states = state_rows(inputs.table[STATES].to_pylist()) if probe else None
            if states is None or (probe and states.shape[1] == len(probe.weights)):
                absent = np.isnan(list(columns.values())).all(axis=0) | np.isnan(inputs.numbers("correct"))
                return trials, np.where(absent, np.nan, fit.combination.probabilities(columns, states))
    raise UserError(
        f"{source.name} lacks what the policy's `{signal.name}` is computed from. "
        "Put its questions to `confscreen ask --items`, and check the output of that."
    )


def _from_results_file(policy: Policy, options: Import, source: Source) -> tuple[Trials, Floats]:
    saved, table = policy.saved, Table(source.name, {}, [])
    with suppress(UserError):  # a harness's archive is no table, and the reader says what else is wrong
        table = parse_table(source, KNOWN_NAMES, sheet=options.sheet).unnested()
    if set(table.texts(table.find(POLICY_ID))) - {saved.identity, None}:
        raise UserError(f"{source.name} holds another policy's values. Check it against that policy.")
    named = [*options.confidence, *options.uncertainty]
    own = saved.signal
    usual = (VALUE if table.find(POLICY_ID) else None, own.file_column, own.name, own.column, VALUE)
    column = named[0] if len(named) == 1 else None if named else table.find(*filter(None, usual))
    wanted = [own] if column or not (saved.fit and saved.fit.inputs) else list(saved.fit.inputs)
    found = [column] if column else [table.find(*filter(None, (s.file_column, s.name))) for s in wanted]
    changes: dict[str, object] = {
        "by": (*options.by, *(c for c in saved.group if c not in options.by and table.find(c)))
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
        _check_units(theirs, ours, source, f"Give --scale {ours.scale} if they are the same.")
        values[ours.column] = trials.numbers(theirs.column)
    if wanted != [own]:
        return trials, policy.combine(values)
    return trials, _unrounded(values[own.column], policy) if table.find(POLICY_ID) else values[own.column]


def _check_units(theirs: Signal, ours: SavedSignal, source: Source, remedy: str) -> None:
    if (
        theirs.units != ours.units
        and not {theirs.kind, ours.units.kind} <= {Kind.PROBABILITY, Kind.BINARY}
        and not theirs.kind is ours.units.kind is Kind.SCORE
    ):
        raise UserError(
            f"{source.name} has {ours.name} as {theirs.units.description}, and the policy as "
            f"{ours.units.description}. {remedy}"
        )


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
