"""The values of a policy's signal in a trials file that confscreen wrote."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from confscreen.analysis.as_deployed import deployed_values
from confscreen.analysis.fitted_signals import combine
from confscreen.config.probes import Probe
from confscreen.core.hidden_states import state_rows
from confscreen.core.json_and_csv import read_record
from confscreen.core.trials import CHOOSING, Trials
from confscreen.core.trials_file import read_trials
from confscreen.errors import UserError
from confscreen.ingest.results.groups import group_labels
from confscreen.policy.checking.comparable import check_units, has_classes
from confscreen.policy.file_format import PolicyFile
from confscreen.policy.from_study import fit_mark
from confscreen.signals.combined import STATES
from confscreen.stats.counts import Bools, Floats
from confscreen.tables.file_bytes import Source
from confscreen.tables.table import Table, listed

UNFITTED = "graded.parquet"  # beside a cell's trials, with what its fit was made from
ACCOUNT = "collect.json"  # beside them too


@dataclass(frozen=True)
class _HowAsked:
    """The part of a cell's account that holds its prompts."""

    prompt: str
    probe: Probe


def stored_values(
    saved: PolicyFile, trials: Trials, source: Source, model: str | None
) -> tuple[Trials, Floats]:
    _check_asked_alike(saved, trials, source, model)
    trials, values = _from_trials_file(saved, trials, source)
    ours = _in_group(saved, trials, source)
    return Trials(trials.cell, trials.table.filter(ours)), values[ours]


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
            check_units(held[ours.column], ours, source, "Give trials on the policy's scale.")
    if fit is None:
        if signal.column not in trials.table.column_names or np.isnan(trials.numbers(signal.column)).all():
            raise UserError(f"{source.name} has no values of {signal.name}. Give trials that have.")
        return trials, deployed_values(trials, signal.column)
    if signal.column in trials.table.column_names and fit_mark(trials) == fit.trials:
        if saved.rows is None:  # format 1 does not know its own rows
            trials = Trials(trials.cell, trials.table.filter(trials.numbers(CHOOSING) == 0))
        return trials, deployed_values(trials, signal.column)
    if fit.combination:
        needed = {*fit.combination.columns, *([STATES] if fit.combination.probe else [])}
        inputs = trials
        if not needed <= set(trials.table.column_names) and source.path:
            beside = source.path.with_name(UNFITTED)
            inputs = read_trials(beside) if beside.is_file() else trials
        whole = fit.combination.classes is None or has_classes(inputs)
        if (
            whole
            and needed <= set(inputs.table.column_names)
            and inputs.table["reply"] == trials.table["reply"]
        ):
            probe = fit.combination.probe
            if not probe or state_rows(inputs.table[STATES][:1].to_pylist()).shape[1] == len(probe.weights):
                return trials, combine(fit.combination, inputs)
    raise UserError(
        f"{source.name} lacks what the policy's `{signal.name}` is computed from. "
        "Put its questions to `confscreen ask --items`, and check the output of that."
    )
