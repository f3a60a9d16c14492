"""The permutation test of AUROC2. Every p is one-sided, on the side of .5 where AUROC2 lies."""

from math import nan

import numpy as np
from scipy.special import gammainc, gammaincc, gammaln, ndtr

from confscreen.stats.counts import Counts, Floats, Ints, ratio, subsample
from confscreen.stats.rules import ALPHA

_DRAWS = 10_000
_MAX_DRAWS = 100_000
# The approximation needs this many of the rarer class to be expected away from the commonest value,
_MIN_SPREAD = 10
# and is not left to decide a p in this range.
_CLOSE = (ALPHA / 5, ALPHA * 3)


def permutation_p(counts: Counts, rng: np.random.Generator) -> float:
    """Exact for two values, approximate where that is accurate and far from the line, else simulated."""
    if len(counts.values) < 2 or not (counts.n_right and counts.n_wrong):
        return nan
    if len(counts.values) == 2:
        return _fisher(counts)
    p = float(approximate_p(counts.right, counts.wrong))
    spread = min(counts.n_right, counts.n_wrong) * (1 - counts.total.max() / counts.n)
    close = _CLOSE[0] < p < _CLOSE[1]
    if spread >= (100 * _MIN_SPREAD if close else _MIN_SPREAD):
        return p
    return _simulated(counts.coarse(), rng)


def z_score(right: Ints, wrong: Ints) -> Floats:
    """How many standard deviations AUROC2 lies above .5 under shuffled correctness, for each row."""
    observed, deviation, _ = _moments(right, wrong)
    return ratio(observed, deviation)


def approximate_p(right: Ints, wrong: Ints) -> Floats:
    """For each row, the tail of a gamma distribution with the shuffled statistic's first three moments."""
    observed, deviation, skew = _moments(right, wrong)
    total = right + wrong
    # With two values the statistic moves in steps of n, and needs a continuity correction.
    half_step = np.where(np.count_nonzero(total, axis=-1) == 2, total.sum(axis=-1) / 2, 1)
    z = ratio(np.abs(observed) - half_step, deviation)
    skew = np.where(observed < 0, -skew, skew)
    shape = 4 / np.maximum(skew**2, 1e-6)
    longer_tail = gammaincc(shape, np.maximum(shape + z * np.sqrt(shape), 0))
    shorter_tail = gammainc(shape, np.maximum(shape - z * np.sqrt(shape), 0))
    # The gamma's short tail ends too early, which would give a p of 0. Far out, the normal one is safer.
    return np.asarray(np.where(skew >= 0, longer_tail, np.where(z < 3, shorter_tail, ndtr(-z))))


def _scores(total: Ints) -> Ints:
    """Twice each value's mid-rank, centred: the right answers' sum is 0 when AUROC2 is .5."""
    return np.asarray(2 * np.cumsum(total, axis=-1) - total - total.sum(axis=-1, keepdims=True))


def _moments(right: Ints, wrong: Ints) -> tuple[Floats, Floats, Floats]:
    """The right answers' summed scores, with that sum's standard deviation and skewness when shuffled."""
    total = right + wrong
    scores = _scores(total).astype(float)
    n_right, n_wrong = right.sum(axis=-1).astype(float), wrong.sum(axis=-1).astype(float)
    n = n_right + n_wrong
    squares = total * scores * scores
    weight = ratio(n_right * n_wrong, n * (n - 1))
    deviation = np.sqrt(weight * squares.sum(axis=-1))
    third = weight * ratio(n_wrong - n_right, n - 2) * (squares * scores).sum(axis=-1)
    return (right * scores).sum(axis=-1), deviation, ratio(third, deviation**3)


def _fisher(counts: Counts) -> float:
    n_low, n_high = counts.total
    a = np.arange(max(0, counts.n_right - n_low), min(counts.n_right, n_high) + 1)
    c = counts.n_right - a
    log_weight = -(gammaln(a + 1) + gammaln(n_high - a + 1) + gammaln(c + 1) + gammaln(n_low - c + 1))
    weight = np.exp(log_weight - log_weight.max())
    above_chance = counts.right @ _scores(counts.total) >= 0
    tail = a >= counts.right[1] if above_chance else a <= counts.right[1]
    return min(1.0, float(weight[tail].sum() / weight.sum()))


def _simulated(counts: Counts, rng: np.random.Generator) -> float:
    """Shuffles until the p is three standard errors from the line, so that the seed rarely decides."""
    scores = _scores(counts.total)
    if counts.right @ scores < 0:
        scores = -scores
    observed = counts.right @ scores
    reached = 1  # the observed order is one of the shuffles
    for draws in range(_DRAWS, _MAX_DRAWS + 1, _DRAWS):
        for right in subsample(counts.total, counts.n_right, _DRAWS, rng):
            reached += int(np.count_nonzero(right @ scores >= observed))
        p = reached / (draws + 1)
        if (p - ALPHA) ** 2 > 9 * ALPHA * (1 - ALPHA) / draws:
            break
    return p
