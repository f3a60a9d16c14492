"""Calibration: is a stated probability the chance of being right?"""

from dataclasses import dataclass

import numpy as np

from confscreen.stats.counts import MAX_LEVELS, Counts, Floats, Ints, from_cells, run_starts
from confscreen.stats.intervals import percentile, wilson
from confscreen.stats.repeated_items import accuracy_effect, resample_counts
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

    def __repr__(self) -> str:
        return f"Calibration(ece={self.ece.value:.3f}, brier={self.brier.value:.3f}, {len(self.bins)} bins)"


def calibration(counts: Counts, *, n_resamples: int, rng: np.random.Generator) -> Calibration:
    """For at least one trial, with confidence between 0 and 1."""
    bin_of = _bin(counts.values, N_BINS)
    exact = _terms(counts.values, bin_of, counts.right, counts.wrong)
    fine, fine_bin = counts, bin_of
    if len(counts.values) > MAX_LEVELS:
        starts = run_starts(_bin(counts.values, MAX_LEVELS) + bin_of)
        fine, fine_bin = counts.pooled(starts), bin_of[starts]
    # Pooling moves the centre a little and the spread hardly at all, so only the spread is taken from it.
    centre = _terms(fine.values, fine_bin, fine.right, fine.wrong)
    draws = resample_counts(fine, n_resamples, rng)
    chunks = [_terms(fine.values, fine_bin, *from_cells(drawn)) for drawn in draws]
    noise = {name: np.concatenate([chunk[name] for chunk in chunks]) - centre[name] for name in exact}

    def plain(name: str) -> Estimate:
        return percentile(float(exact[name]), exact[name] + noise[name])

    return Calibration(
        ece=_summed_gaps(exact["ece"], noise["ece"], power=1),
        brier=plain("brier"),
        reliability=_summed_gaps(exact["reliability"], noise["reliability"], power=2),
        resolution=_summed_gaps(exact["resolution"], noise["resolution"], power=2),
        uncertainty=plain("uncertainty"),
        within_bin=plain("within_bin"),
        overconfidence=plain("overconfidence"),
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


def _terms(values: Floats, bin_of: Ints, right: Ints, wrong: Ints) -> dict[str, Floats]:
    """For each row of counts, the scores; ECE, reliability and resolution come as each bin's signed gap."""
    size, hits, stated = _by_bin(values, run_starts(bin_of), right, wrong)
    n = size.sum(axis=-1)
    accuracy = hits.sum(axis=-1) / n
    scale = np.sqrt(np.maximum(size, 1) * n[..., None])
    reliability = (stated - hits) / scale
    resolution = (hits - size * accuracy[..., None]) / scale
    brier = (right @ (1 - values) ** 2 + wrong @ values**2) / n
    uncertainty = accuracy * (1 - accuracy)
    binned = (reliability**2 - resolution**2).sum(axis=-1) + uncertainty
    return {
        "ece": (stated - hits) / n[..., None],
        "brier": brier,
        "reliability": reliability,
        "resolution": resolution,
        "uncertainty": uncertainty,
        "within_bin": np.round(brier - binned, 14) + 0.0,
        "overconfidence": (stated - hits).sum(axis=-1) / n,
    }


def _summed_gaps(gaps: Floats, noise: Floats, *, power: int) -> Estimate:
    """The sum of |gap| to a power, with an interval that allows for its upward bias.

    Noise adds to such a sum on average, so a percentile interval would call a calibrated signal
    miscalibrated. The lower end takes off what noise could add if every doubtful gap were really 0.
    """

    def total(terms: Floats) -> Floats:
        return np.asarray((np.abs(terms) ** power).sum(axis=-1))

    value = float(total(gaps))
    clear = np.where(np.abs(gaps) > 3 * noise.std(axis=0), gaps, 0)
    added = float(np.quantile(total(clear + noise) - total(clear), 0.975))
    usual = percentile(value, total(gaps + noise))
    return Estimate(value, max(min(value - added, usual.low, value), 0.0), max(usual.high, value))


def _reliability_bins(counts: Counts, bin_of: Ints) -> tuple[ReliabilityBin, ...]:
    starts = run_starts(bin_of)
    sums = _by_bin(counts.values, starts, counts.right, counts.wrong)
    return tuple(
        ReliabilityBin(
            low=int(index) / N_BINS,
            high=int(index + 1) / N_BINS,
            n=int(size),
            confidence=float(stated / size),
            accuracy=Estimate(*map(float, wilson(hits, size, accuracy_effect(counts, bin_of == index)))),
        )
        for index, size, hits, stated in zip(bin_of[starts], *sums, strict=True)
    )
