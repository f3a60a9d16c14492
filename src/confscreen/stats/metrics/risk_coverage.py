"""Selective prediction: the error rate when only the most confident answers are given.

Tied answers have no order, so every figure is the expectation over their possible orders.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma

from confscreen.stats.counts import Counts, Floats, Ints, from_cells
from confscreen.stats.intervals import percentiles, wilson
from confscreen.stats.repeated_items import accuracy_effect, resample_counts
from confscreen.stats.terms import Estimate

_PERCENT_ANSWERED = np.array([10, 20, 30, 50, 70, 80, 90])
_CURVE_POINTS = 200


@dataclass(frozen=True)
class AtCoverage:
    """Answering only the most confident share `coverage` of all trials, rounded up to a whole one."""

    coverage: float
    accuracy: Estimate
    gain: Estimate  # over answering every usable trial


@dataclass(frozen=True)
class RiskCoverage:
    """The curve is `risk` (error rate among the answered) against `coverage`, point by point."""

    coverage: tuple[float, ...]
    risk: tuple[float, ...]
    aurc: Estimate  # mean risk over answering 1, 2, … n items; lower is better
    aurc_chance: float  # of a signal that knows nothing: the overall error rate
    aurc_best: float  # of a signal that puts every wrong answer last
    at: tuple[AtCoverage, ...]  # those that the usable trials reach

    def __repr__(self) -> str:
        return f"RiskCoverage(aurc={self.aurc.value:.3f}, {len(self.risk)} points)"


def risk_coverage(
    counts: Counts, *, missing: int = 0, n_resamples: int, rng: np.random.Generator
) -> RiskCoverage:
    """For at least one trial. The `missing` ones count towards coverage, and are never answered."""
    n, asked = counts.n, counts.n + missing
    percents = _PERCENT_ANSWERED[_PERCENT_ANSWERED * asked <= 100 * n]
    answered = -(-percents * asked // 100)

    def scores(right: Ints, wrong: Ints) -> Floats:
        """AURC, then each coverage's accuracy, then its gain."""
        total, wrong = np.atleast_2d(right + wrong)[:, ::-1], np.atleast_2d(wrong)[:, ::-1]
        size = total.sum(axis=1, keepdims=True)  # resampled items differ in their numbers of trials
        accuracy = 1 - _risk(total, wrong, -(-answered * size // n))
        overall = 1 - wrong.sum(axis=1, keepdims=True) / size
        return np.column_stack([_aurc(total, wrong), accuracy, accuracy - overall])

    exact = scores(counts.right, counts.wrong)[0]
    coarse = counts.coarse()
    # Pooling moves the centre a little, and the spread hardly at all.
    shift = exact - scores(coarse.right, coarse.wrong)[0]
    draws = resample_counts(coarse, n_resamples, rng)
    resampled = shift + np.concatenate([scores(*from_cells(drawn)) for drawn in draws])
    aurc, *rest = percentiles(exact, resampled)

    through = np.cumsum(counts.total[::-1])
    last = np.searchsorted(through, answered)
    effects = (accuracy_effect(counts, np.arange(len(through))[::-1] <= level) for level in last)
    informing = (trials / effect for trials, effect in zip(through[last], effects, strict=True))
    at = zip(percents, informing, rest[: len(answered)], rest[len(answered) :], strict=True)
    points = np.unique(np.linspace(1, n, _CURVE_POINTS).round().astype(np.int64))
    best = _aurc(np.array([[counts.n_right, counts.n_wrong]]), np.array([[0, counts.n_wrong]]))
    return RiskCoverage(
        coverage=tuple((points / asked).tolist()),
        risk=tuple(_risk(counts.total[None, ::-1], counts.wrong[None, ::-1], points[None])[0].tolist()),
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
    # Each row is lifted above the one before, so that one search serves them all.
    lift = np.arange(len(through))[:, None] * (through[:, -1].max() + 1)
    last = np.searchsorted((through + lift).ravel(), answered + lift)
    errors, end, size, bad = (part.take(last) for part in (np.cumsum(wrong, axis=1), through, total, wrong))
    return np.asarray((errors - (end - answered) * bad / size) / answered)


def _aurc(total: Ints, wrong: Ints) -> Floats:
    """Errors grow linearly through a tied group, so its risks sum to a difference of harmonic numbers."""
    through = np.cumsum(total, axis=1)
    offset = np.cumsum(wrong, axis=1) - through * wrong / np.maximum(total, 1)
    summed = wrong + offset * np.diff(digamma(through + 1), axis=1, prepend=digamma(1))
    return np.asarray(summed.sum(axis=1) / through[:, -1])


def _at_least_wilson(accuracy: Estimate, trials: float) -> Estimate:
    """Resampling answers that are all right gives 1 every time, which would claim certainty."""
    _, low, high = wilson(np.asarray(np.clip(accuracy.value, 0, 1) * trials), np.asarray(trials))
    return Estimate(accuracy.value, min(accuracy.low, float(low)), max(accuracy.high, float(high)))
