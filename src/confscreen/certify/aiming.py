"""Which rows are worth a person's label. Errors among the answered need no label on a row that is not.

A bad aim costs coverage and never the promise, so long as the labels that aimed take no part in the tests.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrik, expit, ndtr, ndtri, softmax

from confscreen.stats.counts import Bools, Floats

STEPS = 48
# Curves of error against the normal score of a row's rank. The prior expects an AUROC2 of .7 to .9.
INTERCEPTS, SLOPES = (axis.ravel() for axis in np.meshgrid(np.linspace(-6, 3, 37), np.linspace(0.1, 2.8, 12)))
LOG_PRIOR = -0.5 * ((SLOPES - 1.2) / 0.5) ** 2 - 0.5 * ((INTERCEPTS + 1) / 2) ** 2
AS_LIKELY = 0.01


@dataclass(frozen=True)
class Aim:
    floor: float  # labels are drawn evenly from the rows that are at least this sure
    start: float | None = None  # the threshold at which the tests have the best chance


def aim(pool: Floats, sureness: Floats, wrong: Bools, labels: int, risk: float, level: float) -> Aim:
    """The aim with the most expected coverage, for so many `labels` of `pool`, given some graded rows."""
    ranked = np.sort(pool)
    places = np.minimum(((1 - np.geomspace(0.01, 1, STEPS)) * len(pool)).astype(int), len(pool) - 1)
    thresholds = np.unique(ranked[places])[::-1]
    rows = len(pool) - np.searchsorted(ranked, thresholds)

    def log_odds(values: Floats) -> Floats:
        ranks = np.searchsorted(ranked, values, "left") + np.searchsorted(ranked, values, "right")
        scores = ndtri((ranks + 1) / (2 * len(pool) + 2))
        return np.asarray(INTERCEPTS[:, None] - SLOPES[:, None] * scores)

    belief = softmax(LOG_PRIOR - np.logaddexp(0, np.where(wrong, -1, 1) * log_odds(sureness)).sum(axis=1))
    sample = ranked[::-1][:: max(1, len(pool) // 1_000)]
    within = np.maximum(np.searchsorted(-sample, -thresholds, "right"), 1)
    error = expit(log_odds(sample)).cumsum(axis=1)[:, within - 1] / within

    # By curve, floor and threshold: the chance that the threshold passes.
    tested = np.maximum(np.minimum(labels / rows, 1)[:, None] * rows, 1)
    allowed = np.where((1 - risk) ** tested <= level, bdtrik(level, tested, risk), -np.inf) / tested
    passes = ndtr((allowed - error[:, None]) * np.sqrt(tested / (error * (1 - error))[:, None]))
    passes *= rows <= rows[:, None]
    reached = np.maximum.accumulate(passes[..., ::-1], axis=-1)[..., ::-1]
    floor = int((belief @ (reached @ np.diff(rows, prepend=0))).argmax())
    chances = (belief @ passes[:, floor])[: floor + 1]
    return Aim(
        float(thresholds[floor]), float(thresholds[: floor + 1][chances >= chances.max() - AS_LIKELY][-1])
    )
