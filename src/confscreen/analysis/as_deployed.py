"""A cell's trials as a policy would meet them, which is all that may be certified."""

import numpy as np

from confscreen.certify.promise import Basis
from confscreen.certify.rows import Rows
from confscreen.core.cells import Signal
from confscreen.core.clusters import clusters_of
from confscreen.core.trials import AS_READ, COPIES, Decider, Trials
from confscreen.reading.result import Status
from confscreen.signals.combined import COMBINED
from confscreen.stats.counts import Floats

LABELS = {
    Decider.FILE: "the file's labels",
    Decider.RULES: "the rules' grades",
    Decider.JUDGE: "a judge's grades",
    Decider.OVERRIDE: "people's corrections",
}


def deployed_values(trials: Trials, column: str) -> Floats:
    """NaN where the model gave no answer to pass on. A file's blank label is no sign of that.

    A policy on a file's own signal need not be told the answer, so there one that is no class counts.
    """
    if AS_READ + column in trials.table.column_names:
        return trials.numbers(AS_READ + column)
    withheld = trials.has_status(Status.NOT_ATTEMPTED)
    if trials.cell.was_asked:
        withheld = withheld | np.isnan(trials.numbers("correct"))
    if trials.cell.was_asked or column == COMBINED:
        withheld = withheld | trials.has_status(Status.NO_CLASS)
    return np.where(withheld, np.nan, trials.numbers(column))


def deployed_labels(trials: Trials) -> Floats:
    """Where an override gives another answer than the policy would, both must be right."""
    correct = trials.numbers("correct")
    if AS_READ + "correct" not in trials.table.column_names:
        return correct
    as_read = trials.numbers(AS_READ + "correct")
    return np.where(as_read == 0, 0, correct)


def deployed_rows(trials: Trials, signal: Signal) -> Rows:
    values = deployed_values(trials, signal.column)
    return rows_of(trials, 0 - values if signal.lower_is_surer else values)


def rows_of(trials: Trials, sureness: Floats) -> Rows:
    clusters, has_copies = clusters_of(trials), trials.table[COPIES].null_count < len(trials.table)
    copies = np.nan_to_num(trials.numbers(COPIES), nan=1) if has_copies else None
    labels = deployed_labels(trials)
    sampled = ~np.isnan(labels) if trials.cell.labelled_at_random else None
    return Rows(sureness, labels, copies, clusters.item, clusters.passage, sampled)


def basis_of(trials: Trials, look: int, step: int = 1, steps: int = 1) -> Basis:
    deciders = set(trials.table["decided_by"].to_pylist())
    labels = " and ".join(text for decider, text in LABELS.items() if decider in deciders)
    usual = LABELS[Decider.RULES if trials.cell.was_asked else Decider.FILE]  # early trials files do not say
    return Basis(labels or usual, clusters_of(trials).too_few_passages, look, step, steps)
