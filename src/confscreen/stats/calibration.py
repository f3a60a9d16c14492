"""Calibration: is a stated probability the chance of being right?"""

from dataclasses import dataclass

import numpy as np

from confscreen.stats.counts import (
    MAX_LEVELS,
    Counts,
    Floats,
    Ints,
    from_cells,
    ratio,
    resample,
    run_starts,
    to_cells,
)
from confscreen.stats.intervals import percentile, wilson
from confscreen.stats.terms import Estimate

N_BINS = 10


@dataclass(frozen=True)
class ReliabilityBin:
    """The `n` trials with `low` < confidence ≤ `high`; the first bin also holds 0."""

    low: float
    high: float
    n: int
    confidence: float  # their mean
    accuracy: Estimate


@dataclass(frozen=True)
class Calibration:
    """brier = reliability − resolution + uncertainty + within_bin."""

    ece: Estimate
    brier: Estimate
    reliability: Estimate
    resolution: Estimate
    uncertainty: Estimate
    within_bin: Estimate  # what binning leaves over; 0 when each bin holds one value
    overconfidence: Estimate  # mean confidence minus accuracy
    bins: tuple[ReliabilityBin, ...]  # those that hold trials


def calibration(counts: Counts, *, n_resamples: int, rng: np.random.Generator) -> Calibration:
    """For at least one trial, with confidence between 0 and 1."""
    bin_of = _bin(counts.values, N_BINS)
    exact = _scores(counts.values, bin_of, counts.right, counts.wrong)
    fine, fine_bin = counts, bin_of
    if len(counts.values) > MAX_LEVELS:
        starts = run_starts(_bin(counts.values, MAX_LEVELS) + bin_of)
        fine, fine_bin = counts.pooled(starts), bin_of[starts]
    # Pooling moves the centre a little, and the spread hardly at all.
    shift = exact - _scores(fine.values, fine_bin, fine.right, fine.wrong)
    draws = resample(to_cells(fine), n_resamples, rng)
    resampled = shift + np.concatenate([_scores(fine.values, fine_bin, *from_cells(row)) for row in draws])
    ece, brier, reliability, resolution, uncertainty, within_bin, overconfidence = (
        percentile(value, column) for value, column in zip(exact, resampled.T, strict=True)
    )
    return Calibration(
        ece=_allow_for_bias(ece, 1.0),
        brier=brier,
        reliability=_allow_for_bias(reliability, 1.0),
        resolution=_allow_for_bias(resolution, 0.25),
        uncertainty=_allow_for_bias(uncertainty, 0.25),
        within_bin=within_bin,
        overconfidence=overconfidence,
        bins=_reliability_bins(counts, bin_of),
    )


def _bin(values: Floats, n_bins: int) -> Ints:
    # Rounding keeps 0.1 + 0.2 in the same bin as 0.3.
    return np.clip(np.ceil(np.round(values * n_bins, 6)).astype(np.int64) - 1, 0, n_bins - 1)


def _by_bin(values: Floats, starts: Ints, right: Ints, wrong: Ints) -> tuple[Ints, Ints, Floats]:
    """Each bin's trials, right answers and summed confidence."""
    total = right + wrong
    size, hits, stated = (np.add.reduceat(part, starts, axis=-1) for part in (total, right, total * values))
    return size, hits, stated


def _scores(values: Floats, bin_of: Ints, right: Ints, wrong: Ints) -> Floats:
    """The estimates of `Calibration`, in its order, for each row of counts."""
    size, hits, stated = _by_bin(values, run_starts(bin_of), right, wrong)
    n = size.sum(axis=-1)
    accuracy = hits.sum(axis=-1) / n
    gap = stated - hits
    brier = (right @ (1 - values) ** 2 + wrong @ values**2) / n
    reliability = np.nansum(ratio(gap**2, size), axis=-1) / n
    resolution = np.nansum(ratio((hits - size * accuracy[..., None]) ** 2, size), axis=-1) / n
    uncertainty = accuracy * (1 - accuracy)
    within_bin = np.round(brier - reliability + resolution - uncertainty, 14) + 0.0
    ece, overconfidence = np.abs(gap).sum(axis=-1) / n, gap.sum(axis=-1) / n
    return np.stack([ece, brier, reliability, resolution, uncertainty, within_bin, overconfidence], axis=-1)


def _allow_for_bias(estimate: Estimate, most: float) -> Estimate:
    """Widen a percentile interval to hold its mirror image about the estimate.

    Noise only ever adds to absolute or squared gaps, so the percentile interval alone would call a
    perfectly calibrated signal miscalibrated every time.
    """
    reach = max(estimate.high - estimate.value, estimate.value - estimate.low)
    return Estimate(estimate.value, max(estimate.value - reach, 0.0), min(estimate.value + reach, most))


def _reliability_bins(counts: Counts, bin_of: Ints) -> tuple[ReliabilityBin, ...]:
    starts = run_starts(bin_of)
    sums = _by_bin(counts.values, starts, counts.right, counts.wrong)
    return tuple(
        ReliabilityBin(
            low=int(index) / N_BINS,
            high=int(index + 1) / N_BINS,
            n=int(size),
            confidence=float(stated / size),
            accuracy=Estimate(*map(float, wilson(hits, size))),
        )
        for index, size, hits, stated in zip(bin_of[starts], *sums, strict=True)
    )
