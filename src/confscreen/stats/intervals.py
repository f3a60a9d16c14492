"""The 95% intervals that several statistics share."""

import numpy as np
from numpy.typing import NDArray

from confscreen.stats.counts import Floats, ratio
from confscreen.stats.terms import Estimate

Z95 = 1.959963984540054
_TAILS = (0.025, 0.975)


def wilson(hits: NDArray, n: NDArray, design_effect: float = 1) -> tuple[Floats, Floats, Floats]:
    """A proportion with the ends of its Wilson interval; NaN where n is 0."""
    share = ratio(hits, n)
    hits, n = hits / design_effect, n / design_effect
    centre = (hits + Z95**2 / 2) / (n + Z95**2)
    reach = Z95 * np.sqrt(n * share * (1 - share) + Z95**2 / 4) / (n + Z95**2)
    # Rounding must not put a share of 0 or 1 outside its own interval.
    return share, np.clip(centre - reach, 0, share), np.clip(centre + reach, share, 1)


def percentiles(values: Floats, resampled: Floats) -> list[Estimate]:
    """`percentile` for each column at once, of statistics that are defined in every resample."""
    ends = np.quantile(resampled, _TAILS, axis=0)
    return [Estimate(*row) for row in np.column_stack([values, *ends]).tolist()]


def percentile(value: float, resampled: Floats) -> Estimate:
    """The percentile interval. Resamples in which the statistic is undefined are dropped."""
    defined = resampled[~np.isnan(resampled)]
    if not len(defined):
        return Estimate(float(value))
    low, high = np.quantile(defined, _TAILS)
    return Estimate(float(value), float(low), float(high))
