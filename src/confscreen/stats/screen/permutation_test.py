"""The permutation test of AUROC2. Every p is one-sided, on the side of .5 where AUROC2 lies."""

from math import ceil, nan, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammainc, gammaincc, gammaln, ndtr

from confscreen.stats.counts import Counts, Floats, Ints, ratio
from confscreen.stats.repeated_items import association_effect, class_effects

# The approximation needs this many of the rarer class to be expected away from the commonest value.
_MIN_SPREAD = 10
# An approximate p outside this range is on the right side of the line, however few those are.
_NEAR = (0.0005, 0.08)
# Otherwise an exact p is sought only in this range, and only if it takes few additions.
_CLOSE = (0.015, 0.04)
_MAX_ADDITIONS = 3e7
_RANK_STEPS = 128


def permutation_p(counts: Counts, design_effect: float = 1, *, rough: bool = False) -> float:
    """Exact where the approximation could mislead. `rough` leaves a p far above the line approximate.

    Repeated items are tested as the smaller, independent sample that they are worth.
    """
    if len(counts.values) < 2 or not (counts.n_right and counts.n_wrong):
        return nan
    worth = np.array([counts.right, counts.wrong], dtype=float)
    if counts.repeats:
        worth /= class_effects(counts.repeats, _scores(counts.total), design_effect)[:, None]
    approximate = float(approximate_p(*worth))
    whole = np.diff(np.rint(np.cumsum(worth, axis=1)), prepend=0).astype(np.int64)
    right, wrong = whole if counts.right @ _scores(counts.total) >= 0 else whole[::-1]
    if len(counts.values) == 2:
        exact = _fisher(right, wrong)
    elif approximate < _NEAR[0] or (rough and approximate > _NEAR[1]):
        return approximate
    else:
        exact = _exact(right, wrong, close=_CLOSE[0] < approximate < _CLOSE[1])
    if np.isnan(exact):
        return approximate
    # Rounding to whole trials must not be what makes a result significant.
    return exact if np.allclose(whole, worth) else max(exact, approximate)


def rank_effect(counts: Counts) -> float:
    """The design effect of this test's statistic."""
    return association_effect(counts.repeats, _scores(counts.total))


def z_score(right: Ints, wrong: Ints) -> Floats:
    """How many standard deviations AUROC2 lies above .5 under shuffled correctness, for each row."""
    observed, deviation, _ = _moments(right, wrong)
    return ratio(observed, deviation)


def approximate_p(right: NDArray, wrong: NDArray) -> Floats:
    """For each row, the tail of a gamma distribution with the shuffled statistic's first three moments."""
    observed, deviation, skew = _moments(right, wrong)
    total = right + wrong
    # With two values the statistic moves in steps of n, and needs a continuity correction.
    half_step = np.where(np.count_nonzero(total, axis=-1) == 2, total.sum(axis=-1) / 2, 1)
    z = ratio(np.abs(observed) - half_step, deviation)
    # Untied ranks have no skew, and the sign of a rounding error must not pick the tail.
    skew = np.where(np.abs(skew) < 1e-10, 0, np.where(observed < 0, -skew, skew))
    shape = np.asarray(4 / np.maximum(skew**2, 1e-6))
    # The gamma's short tail ends too early, which would give a p of 0. Far out, the normal one is safer.
    p, reach = np.asarray(ndtr(-z)), np.asarray(z * np.sqrt(shape))
    longer, shorter = skew >= 0, (skew < 0) & (z < 3)
    p[longer] = gammaincc(shape[longer], np.maximum(shape + reach, 0)[longer])
    p[shorter] = gammainc(shape[shorter], np.maximum(shape - reach, 0)[shorter])
    return p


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


def _fisher(upper: Ints, lower: Ints) -> float:
    """The chance that shuffling gives the class `upper` as many of the higher value."""
    low, high = upper + lower
    weight = _hypergeometric(high, low, upper.sum())
    return min(1.0, float(weight[upper[1] :].sum()))


def _exact(upper: Ints, lower: Ints, *, close: bool) -> float:
    """The chance that shuffling ranks the class `upper` as high. NaN where the approximation will do.

    Only the rarer class's trials away from the commonest value are followed, by number and summed rank.
    Their ranks are rounded to `_RANK_STEPS` steps, which leaves an exact test of nearly the same statistic.
    """
    total = upper + lower
    rare, scores = (upper, _scores(total)) if upper.sum() <= lower.sum() else (lower, -_scores(total))
    away = (np.arange(len(total)) != total.argmax()) & (total > 0)
    n_rare, n_away = int(rare.sum()), int(total[away].sum())
    if not (n_rare and n_away):
        return 1.0
    spread = n_rare * n_away / total.sum()
    gains = scores[away] - scores[total.argmax()]
    step = max(1.0, np.ptp(gains) / _RANK_STEPS)
    steps = np.rint((gains - gains.min()) / step).astype(np.int64)
    sizes = np.bincount(steps, total[away]).astype(np.int64)
    most = min(n_rare, n_away, ceil(spread + 6 * sqrt(spread) + 6))  # more have no chance to speak of
    additions = float(np.minimum(sizes, most).sum()) * most**2 * len(sizes)
    if spread >= _MIN_SPREAD and not (close and additions < _MAX_ADDITIONS):
        return nan
    ways = _ways_to_sum(sizes, most, n_rare / total.sum())
    sums = gains.min() * np.arange(most + 1)[:, None] + step * np.arange(ways.shape[1])
    observed = rare[away] @ (gains.min() + step * steps)
    reached = ratio((ways * (sums >= observed - 1e-6 * step)).sum(axis=1), ways.sum(axis=1))
    return min(1.0, float(np.nansum(_hypergeometric(n_away, total.max(), n_rare)[: most + 1] * reached)))


def _ways_to_sum(sizes: Ints, most: int, share: float) -> Floats:
    """Row j is proportional to the ways for j trials to reach each sum, when `sizes[s]` are worth s each."""
    ways = np.zeros((most + 1, most * (len(sizes) - 1) + 1))
    ways[0, 0] = 1
    for worth in np.flatnonzero(sizes):
        before, weight = ways[:, : most * worth + 1].copy(), 1.0
        for taken in range(1, min(sizes[worth], most) + 1):
            weight *= share * (sizes[worth] - taken + 1) / taken  # `share` keeps it within floats
            left = most - taken
            ways[taken:, taken * worth : most * worth + 1] += weight * before[: left + 1, : left * worth + 1]
    return ways


def _hypergeometric(marked: int, others: int, drawn: int) -> Floats:
    """The chances of drawing 0, 1, 2 … marked trials."""
    k = np.arange(max(0, drawn - others), min(drawn, marked) + 1)
    log_weight = -sum(gammaln(part + 1) for part in (k, marked - k, drawn - k, others - drawn + k))
    weight = np.exp(log_weight - np.max(log_weight))
    return np.concatenate([np.zeros(k[0]), weight / weight.sum()])
