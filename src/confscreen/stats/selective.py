"""Selective prediction: the error rate when only the most confident answers are given.

Tied answers have no order, so every figure is the expectation over their possible orders.
"""

from dataclasses import dataclass

import numpy as np

from confscreen.stats.counts import Counts, Floats, Ints, from_cells, resample, to_cells
from confscreen.stats.intervals import percentile, wilson
from confscreen.stats.terms import Estimate

_PERCENT_ANSWERED = np.array([10, 20, 30, 50, 70, 80, 90])
_CURVE_POINTS = 200


@dataclass(frozen=True)
class AtCoverage:
    """Answering only the most confident share `coverage` of the items, rounded up to a whole item."""

    coverage: float
    accuracy: Estimate
    gain: Estimate  # over answering everything


@dataclass(frozen=True)
class RiskCoverage:
    """The curve is `risk` (error rate among the answered) against `coverage`, point by point."""

    coverage: tuple[float, ...]
    risk: tuple[float, ...]
    aurc: Estimate  # mean risk over answering 1, 2, … n items; lower is better
    aurc_chance: float  # of a signal that knows nothing: the overall error rate
    aurc_best: float  # of a signal that puts every wrong answer last
    at: tuple[AtCoverage, ...]


def risk_coverage(counts: Counts, *, n_resamples: int, rng: np.random.Generator) -> RiskCoverage:
    """For at least one trial."""
    n = counts.n
    harmonic = np.r_[0, np.cumsum(1 / np.arange(1, n + 1))]
    answered = -(-_PERCENT_ANSWERED * n // 100)

    def scores(right: Ints, wrong: Ints) -> Floats:
        """AURC, then each coverage's accuracy, then its gain."""
        total, wrong = np.atleast_2d(right + wrong)[:, ::-1], np.atleast_2d(wrong)[:, ::-1]
        accuracy = 1 - _risk(total, wrong, answered)
        overall = 1 - wrong.sum(axis=1, keepdims=True) / n
        return np.column_stack([_aurc(total, wrong, harmonic), accuracy, accuracy - overall])

    exact = scores(counts.right, counts.wrong)[0]
    coarse = counts.coarse()
    # Pooling moves the centre a little, and the spread hardly at all.
    shift = exact - scores(coarse.right, coarse.wrong)[0]
    draws = resample(to_cells(coarse), n_resamples, rng)
    resampled = shift + np.concatenate([scores(*from_cells(drawn)) for drawn in draws])
    aurc, *rest = (percentile(value, column) for value, column in zip(exact, resampled.T, strict=True))

    through = np.cumsum(counts.total[::-1])
    informing = through[np.searchsorted(through, answered)]
    at = zip(_PERCENT_ANSWERED, informing, rest[: len(answered)], rest[len(answered) :], strict=True)
    points = np.unique(np.linspace(1, n, _CURVE_POINTS).round().astype(np.int64))
    best = _aurc(np.array([[counts.n_right, counts.n_wrong]]), np.array([[0, counts.n_wrong]]), harmonic)
    return RiskCoverage(
        coverage=tuple((points / n).tolist()),
        risk=tuple(_risk(counts.total[None, ::-1], counts.wrong[None, ::-1], points)[0].tolist()),
        aurc=aurc,
        aurc_chance=counts.n_wrong / n,
        aurc_best=float(best[0]),
        at=tuple(
            AtCoverage(int(percent) / 100, _at_least_wilson(accuracy, trials), gain)
            for percent, trials, accuracy, gain in at
        ),
    )


def _risk(total: Ints, wrong: Ints, answered: Ints) -> Floats:
    """For each row of counts, most confident first, the error rate among so many answers."""
    through = np.cumsum(total, axis=1)
    last = np.array([np.searchsorted(row, answered) for row in through])
    errors, end, size, bad = (
        np.take_along_axis(part, last, axis=1) for part in (np.cumsum(wrong, axis=1), through, total, wrong)
    )
    return np.asarray((errors - (end - answered) * bad / size) / answered)


def _aurc(total: Ints, wrong: Ints, harmonic: Floats) -> Floats:
    """Errors grow linearly through a tied group, so its risks sum to a difference of harmonic numbers."""
    through = np.cumsum(total, axis=1)
    offset = np.cumsum(wrong, axis=1) - through * wrong / np.maximum(total, 1)
    summed = wrong + offset * (harmonic[through] - harmonic[through - total])
    return np.asarray(summed.sum(axis=1) / through[:, -1])


def _at_least_wilson(accuracy: Estimate, trials: int) -> Estimate:
    """Resampling answers that are all right gives 1 every time, which would claim certainty."""
    _, low, high = wilson(np.asarray(np.clip(accuracy.value, 0, 1) * trials), np.asarray(trials))
    return Estimate(accuracy.value, min(accuracy.low, float(low)), max(accuracy.high, float(high)))
