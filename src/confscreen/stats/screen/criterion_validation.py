"""Criterion validation across cells: do the tiers differ in how well confidence tracks correctness?"""

from collections.abc import Iterable
from dataclasses import dataclass
from math import isnan, nan, sqrt
from statistics import fmean, stdev

from confscreen.stats.intervals import Z95
from confscreen.stats.terms import Estimate, Tier


@dataclass(frozen=True)
class Screened:
    """One screened signal. Either number may be NaN."""

    tier: Tier
    auroc2: float
    r: float


@dataclass(frozen=True)
class Spread:
    """Mean and sample standard deviation over the `n` cells where a number is defined."""

    n: int
    mean: float
    sd: float


@dataclass(frozen=True)
class TierSummary:
    tier: Tier
    n_cells: int
    auroc2: Spread
    r: Spread


@dataclass(frozen=True)
class Criterion:
    """The tiers that have cells, and Cohen's d of Valid minus Invalid: NaN without two cells of each."""

    tiers: tuple[TierSummary, ...]
    d_auroc2: Estimate
    d_r: Estimate


def criterion(cells: Iterable[Screened]) -> Criterion:
    """AUROC2 and r by tier."""
    cells = list(cells)
    by_tier = {tier: _summary(tier, [cell for cell in cells if cell.tier == tier]) for tier in Tier}
    valid, invalid = by_tier[Tier.VALID], by_tier[Tier.INVALID]
    return Criterion(
        tiers=tuple(summary for summary in by_tier.values() if summary.n_cells),
        d_auroc2=_cohens_d(valid.auroc2, invalid.auroc2),
        d_r=_cohens_d(valid.r, invalid.r),
    )


def _summary(tier: Tier, cells: list[Screened]) -> TierSummary:
    return TierSummary(tier, len(cells), _spread(c.auroc2 for c in cells), _spread(c.r for c in cells))


def _spread(values: Iterable[float]) -> Spread:
    defined = [float(value) for value in values if not isnan(value)]
    n = len(defined)
    return Spread(n, fmean(defined) if n else nan, stdev(defined) if n > 1 else nan)


def _cohens_d(a: Spread, b: Spread) -> Estimate:
    """With the pooled standard deviation, and the usual large-sample interval."""
    if min(a.n, b.n) < 2 or a.sd == b.sd == 0:
        return Estimate()
    n = a.n + b.n
    d = (a.mean - b.mean) / sqrt(((a.n - 1) * a.sd**2 + (b.n - 1) * b.sd**2) / (n - 2))
    reach = Z95 * sqrt(n / (a.n * b.n) + d * d / (2 * n))
    return Estimate(d, d - reach, d + reach)
