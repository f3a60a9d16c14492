"""Stage B: the usual metrics of a confidence signal. They mean something only if it passes the screen."""

from dataclasses import dataclass

import numpy as np

from confscreen.stats.counts import Bools, Counts, Floats, Ints, Seed
from confscreen.stats.metrics.calibration import Calibration, calibration
from confscreen.stats.metrics.meta_d import MetaD, meta_d
from confscreen.stats.metrics.risk_coverage import RiskCoverage, risk_coverage
from confscreen.stats.terms import Kind


@dataclass(frozen=True)
class StageB:
    """Each part is either present, or None with the reason in its `_withheld` field."""

    calibration: Calibration | None
    calibration_withheld: str | None
    risk_coverage: RiskCoverage | None
    risk_coverage_withheld: str | None
    meta_d: MetaD | None
    meta_d_withheld: str | None


def stage_b(
    correct: Bools,
    confidence: Floats,
    item: Ints | None = None,
    *,
    kind: Kind,
    stimulus: Bools | None = None,
    missing: int = 0,
    n_resamples: int = 1_000,
    rng: Seed = 42,
) -> StageB:
    """Calibration, risk–coverage and meta-d′. `stimulus` is each item's true class in a two-choice task."""
    counts = Counts.of(correct, confidence, item)
    if not counts.n:
        reason = "There are no trials."
        return StageB(None, reason, None, reason, None, reason)
    generator = np.random.default_rng(rng)
    selective = risk_coverage(counts, missing=missing, n_resamples=n_resamples, rng=generator)
    sensitivity = meta_d(
        counts, (correct, confidence, item), stimulus, n_resamples=n_resamples, rng=generator
    )
    obstacle = _why_no_calibration(counts, kind)
    return StageB(
        calibration=None if obstacle else calibration(counts, n_resamples=n_resamples, rng=generator),
        calibration_withheld=obstacle,
        risk_coverage=selective,
        risk_coverage_withheld=None,
        meta_d=sensitivity if isinstance(sensitivity, MetaD) else None,
        meta_d_withheld=sensitivity if isinstance(sensitivity, str) else None,
    )


def _why_no_calibration(counts: Counts, kind: Kind) -> str | None:
    if kind != Kind.PROBABILITY:
        return f"Calibration needs a stated probability, and this signal is of the {kind} kind."
    if counts.values[0] < 0 or counts.values[-1] > 1:
        return "Calibration needs probabilities, and some values lie outside 0 to 1."
    return None
