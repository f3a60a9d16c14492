"""What is learnt from a cell's choosing items: each family's best member, `combined`, and calibrations."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from confscreen.analysis.as_deployed import deployed_rows, deployed_values, rows_of
from confscreen.certify.forecast import likely_answers
from confscreen.certify.split import choosing_keys, choosing_share
from confscreen.certify.thresholds import RISKS
from confscreen.core.cells import Signal
from confscreen.core.clusters import question_keys, split_keys
from confscreen.core.hidden_states import state_rows
from confscreen.core.trials import AS_READ, CHOOSING, CLASS, FIELD, Trials
from confscreen.errors import UserError
from confscreen.reading.result import Status
from confscreen.signals.combined import COMBINED, STATES, TOKEN_FEATURES, combined_signal
from confscreen.stats.counts import Bools, Floats, Ints, count_items
from confscreen.stats.fitted_curves import Combination, Curve
from confscreen.stats.regression import fit_combination, fit_curve

if TYPE_CHECKING:
    from confscreen.ingest.replies.to_trials import Measurement

LEAST_ITEMS = 50  # on each side
LEAST_OF_EACH = 10  # right and wrong, among the choosing items
LEAST_GAIN = 0.01  # in coverage, for a second signal to be worth having
TEST_LEVEL = 0.015  # about that of one test of a threshold
NO_GAIN = (
    f"There is no `{COMBINED}`: the predicted class adds too little to pay for the items that fitting would "
    "take from the test."
)


@dataclass(frozen=True)
class CellFit:
    """Both are None for a cell with one signal, and for a trials file that was fitted before."""

    combination: Combination | None = None
    reason: str | None = None  # why there is none


def fit_cell(trials: Trials, seed: int, earlier: Collection[str] = ()) -> tuple[Trials, CellFit]:
    """The trials with the signals to screen, and without the columns that only served the fit.

    `earlier` has the keys that were fitted on at earlier looks.
    """
    signals = trials.cell.signals
    served = [name for name in (*TOKEN_FEATURES, STATES) if name in trials.table.column_names]
    has_classes, alone = trials.table[CLASS].null_count < len(trials.table), len(signals) < 2 and not served
    if trials.table[CHOOSING].null_count == 0 or (alone and not has_classes):
        return trials, CellFit()
    item, keys = _numbered(np.array(question_keys(trials))), split_keys(trials)
    labelled = np.isfinite(trials.numbers("correct")) | (not trials.cell.labelled_at_random)
    # By the size that the steps lead up to, so that no item changes sides on the way.
    size = trials.cell.step.sizes[-1] if trials.cell.step else count_items(item[labelled])
    choosing = choosing_keys(keys, seed, choosing_share(size), earlier)
    measured = np.any([~np.isnan(trials.numbers(signal.column)) for signal in signals], axis=0)
    # Only right refusals have a grade, so a fit would learn that refusing is being right.
    measured &= ~trials.has_status(Status.NOT_ATTEMPTED)
    usable = measured & ~np.isnan(trials.numbers("correct"))
    if has_classes:
        usable &= np.array([name is not None for name in trials.table[CLASS].to_pylist()])
    rows, shown = choosing & usable, [signal for signal in signals if not signal.variant_of]
    served += [AS_READ + name for name in served if AS_READ + name in trials.table.column_names]
    table = _with_column(trials.table.drop_columns(served), CHOOSING, pa.array(choosing))
    fit = CellFit(reason=_too_few(item, trials.numbers("correct") == 1, rows, ~choosing & usable))
    if fit.reason and alone:
        return trials, CellFit()
    if not fit.reason:
        combination, values = _combine(trials, rows, _numbered(item[rows]))
        values[~measured] = np.nan
        with_class = combination.classes is not None
        if alone and not (with_class and _pays_for_split(trials, values, choosing)):
            return trials, CellFit(reason=NO_GAIN)
        # What is no class is certainly wrong, and so stays among the trials that the signal is screened on.
        screened = np.where(trials.has_status(Status.NO_CLASS), 0, values)
        table = _with_column(table, COMBINED, pa.array(screened, mask=~measured | np.isnan(screened)))
        if AS_READ + "correct" in trials.table.column_names:
            anew = (trials.numbers("overridden") == 1) | ~rows
            table = _with_column(
                table, AS_READ + COMBINED, pa.array(np.where(anew, combine(combination, trials), values))
            )
        shown += [variant for head in list(shown) if (variant := _better_variant(trials, head, rows))]
        with_states = bool(combination.probe)
        shown.append(
            combined_signal(signals, combination.items, with_states=with_states, with_class=with_class)
        )
        fit = CellFit(combination)
    return Trials(replace(trials.cell, signals=tuple(shown)), table), fit


def combine(combination: Combination, trials: Trials) -> Floats:
    """What a policy would compute from trials that still have the fit's inputs."""
    inputs = {name: deployed_values(trials, name) for name in combination.columns}
    states = state_rows(trials.table[STATES].to_pylist()) if combination.probe else None
    absent = np.isnan([values for name, values in inputs.items() if name not in TOKEN_FEATURES]).all(axis=0)
    return np.where(
        absent, np.nan, combination.probabilities(inputs, states, trials.table[CLASS].to_pylist())
    )


def combined_for(combination: Combination, measurement: "Measurement") -> float | None:
    """For one new item. None where its reply has no answer, or no value of any signal."""
    if measurement.withheld:
        return None
    states = state_rows([measurement.states]) if measurement.states else None
    lacking = [column for column in combination.columns if column not in measurement.values]
    if combination.probe and (states is None or states.shape[1] != len(combination.probe.weights)):
        lacking.append("its hidden states")
    if lacking:
        raise UserError(
            f"The model did not give {lacking[0]}, which `{COMBINED}` was fitted on. "
            "Run the model as the study did."
        )
    if all(measurement.values[name] is None for name in combination.columns if name not in TOKEN_FEATURES):
        return None
    inputs = {name: np.array([measurement.values[name]], dtype=np.float64) for name in combination.columns}
    return float(combination.probabilities(inputs, states, [measurement.answer_class])[0])


def calibrate(trials: Trials, signal: Signal, correct: Floats) -> Curve | None:
    """From the values of the signal's column to a probability. None if no labelled trial has such a value."""
    values = deployed_values(trials, signal.column)
    if not (rows := ~np.isnan(values) & ~np.isnan(correct)).any():
        return None
    return fit_curve(correct[rows] == 1, values[rows], _numbered(np.array(question_keys(trials))[rows]))


def _too_few(item: Ints, correct: Bools, choosing: Bools, held_out: Bools) -> str | None:
    chosen, others, right, wrong = (
        count_items(item[rows]) for rows in (choosing, held_out, choosing & correct, choosing & ~correct)
    )
    if min(chosen, others) < LEAST_ITEMS:
        return (
            f"`{COMBINED}` needs {LEAST_ITEMS} answered items to fit on and {LEAST_ITEMS} to hold out, "
            f"and there are {chosen:,} and {others:,}. Add items."
        )
    if min(right, wrong) < LEAST_OF_EACH:
        return (
            f"`{COMBINED}` needs {LEAST_OF_EACH} right and {LEAST_OF_EACH} wrong answers to fit on, "
            f"and there are {right:,} and {wrong:,}. Add items."
        )
    return None


def _combine(trials: Trials, rows: Bools, question: Ints) -> tuple[Combination, Floats]:
    """The fit, and its value for every trial, which is cross-validated in `rows`."""
    names = trials.table.column_names
    columns = [*(signal.column for signal in trials.cell.signals), *(n for n in TOKEN_FEATURES if n in names)]
    inputs = {name: trials.numbers(name) for name in columns if np.isfinite(trials.numbers(name)[rows]).any()}
    states = state_rows(trials.table[STATES].to_pylist()) if STATES in names else None
    classes = trials.table[CLASS].to_pylist()
    # A document's fields share its question, and are no copies of one trial.
    field = _numbered(np.array([name or "" for name in trials.table[FIELD].to_pylist()])[rows])
    combination, cross_validated = fit_combination(
        trials.numbers("correct")[rows] == 1,
        {name: values[rows] for name, values in inputs.items()},
        _numbered(question * (field.max() + 1) + field),
        None if states is None else states[rows],
        list(filter(None, compress(classes, rows))),
        question,
    )
    if combination.classes is None and trials.has_status(Status.NO_CLASS).any():
        combination = replace(combination, classes={})  # it must still be told that an answer is no class
    values = combination.probabilities(inputs, states, classes)
    values[rows] = cross_validated
    return combination, values


def _pays_for_split(trials: Trials, values: Floats, choosing: Bools) -> bool:
    """By the choosing rows, whether the others would certify more by `values` than all by the signal."""
    growth, combined = len(choosing) / np.count_nonzero(choosing), rows_of(trials, values).part(choosing)
    plain = deployed_rows(trials, trials.cell.signals[0]).part(choosing)
    gain = likely_answers(combined.answered, growth - 1, RISKS, TEST_LEVEL)
    gain -= likely_answers(plain.answered, growth, RISKS, TEST_LEVEL)
    return gain > LEAST_GAIN * plain.n


def _better_variant(trials: Trials, head: Signal, rows: Bools) -> Signal | None:
    """The member of the head's family with the highest AUROC2 in `rows`, unless that is the head."""
    family = [head, *(signal for signal in trials.cell.signals if signal.variant_of == head.name)]
    rows = rows & np.all([trials.usable(signal) for signal in family], axis=0)
    correct = trials.numbers("correct")[rows] == 1

    def ordered_pairs(signal: Signal) -> int:
        sureness = trials.sureness(signal)[rows]
        wrong = np.sort(sureness[~correct])
        return sum(int(np.searchsorted(wrong, sureness[correct], side).sum()) for side in ("left", "right"))

    best = max(family, key=ordered_pairs)
    return None if best is head else replace(best, held_out=True)


def _numbered(keys: np.ndarray) -> Ints:
    """By the keys' order, so that the order of the rows changes no fold."""
    return np.unique(keys, return_inverse=True)[1]


def _with_column(table: pa.Table, name: str, values: pa.Array) -> pa.Table:
    if name not in table.column_names:
        return table.append_column(name, values)
    return table.set_column(table.column_names.index(name), name, values)
