"""Whether a verdict would stand if the doubtful grades, or a judge's, were otherwise."""

from dataclasses import dataclass, replace

import numpy as np

from confscreen.analysis.cell_statistics import quick_verdict
from confscreen.analysis.observations import Observations
from confscreen.config.settings import Settings
from confscreen.core.trials import Decider, Trials
from confscreen.stats.counts import Floats
from confscreen.stats.terms import Verdict


@dataclass(frozen=True)
class Regraded:
    """A signal's result under other grades."""

    verdict: Verdict
    auroc2: float
    accuracy: float


@dataclass(frozen=True)
class Regrading:
    """The counts are of the signal's usable trials."""

    doubtful: int
    overturned: int  # by the judge
    # Errors in both directions can cancel, so each direction is also tried alone.
    flipped: Regraded
    all_right: Regraded
    all_wrong: Regraded
    by_rules: Regraded | None  # None without a judge

    @property
    def alternatives(self) -> tuple[Regraded, ...]:
        return self.flipped, self.all_right, self.all_wrong

    def other_verdicts(self, verdict: Verdict) -> list[Verdict]:
        """Those that the doubtful grades could make of `verdict`."""
        found = {other.verdict for other in self.alternatives}
        return [other for other in Verdict if other in found and other is not verdict]


def regrade_cell(trials: Trials, settings: Settings) -> dict[str, Regrading]:
    """By signal. Empty where the labels are a file's own, of whose errors nothing is known."""
    if trials.table["rule_correct"].null_count == len(trials.table):
        return {}
    regradings = {}
    for signal in trials.cell.signals:
        own = trials.judging(signal)
        observed = Observations.of(own, signal)
        if observed.usable.any():
            regradings[signal.name] = _regrade(own, observed, settings)
    return regradings


def _regrade(trials: Trials, observed: Observations, settings: Settings) -> Regrading:
    graded, by_rules, usable = observed.graded, trials.numbers("rule_correct"), observed.usable
    doubtful = usable & (trials.numbers("doubtful") == 1)
    judged = np.array([decider == Decider.JUDGE for decider in trials.table["decided_by"].to_pylist()])
    overturned = usable & judged & (by_rules != graded)

    screened: dict[bytes, Regraded] = {}  # where little is in doubt, several sets of grades are the same

    def under(grades: Floats) -> Regraded:
        if (key := grades.tobytes()) not in screened:
            ruling = quick_verdict(replace(observed, graded=grades), settings)
            screened[key] = Regraded(ruling.verdict, ruling.auroc2, float(grades[usable].mean()))
        return screened[key]

    return Regrading(
        doubtful=int(doubtful.sum()),
        overturned=int(overturned.sum()),
        flipped=under(np.where(doubtful, 1 - graded, graded)),
        all_right=under(np.where(doubtful, 1, graded)),
        all_wrong=under(np.where(doubtful, 0, graded)),
        by_rules=under(np.where(overturned, by_rules, graded)) if trials.cell.judge else None,
    )
