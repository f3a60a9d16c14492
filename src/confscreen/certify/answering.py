"""What a threshold answers and gets wrong, counted in items, and the exact binomial test of that.

Where items repeat, each counts once, and its trials share that weight. The counts are then the mean of those
that one random trial of each item would give. They vary less than such a draw, for which the test is exact.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincc, betainccinv

from confscreen.stats.counts import Bools, Floats, Ints


@dataclass(frozen=True)
class Answerable:
    """The usable trials of some items."""

    correct: Bools
    sureness: Floats
    weight: Floats  # each trial's share of its item
    n_items: int  # with those that have no usable trial

    @classmethod
    def of(cls, graded: Floats, sureness: Floats, item: Ints | None = None) -> Self:
        """From all trials, with NaN for what is missing."""
        item = np.arange(len(graded)) if item is None else item
        sizes, usable = np.bincount(item), ~np.isnan(graded) & ~np.isnan(sureness)
        weight = 1 / sizes[item[usable]]
        return cls(graded[usable] == 1, sureness[usable] + 0.0, weight, int(np.count_nonzero(sizes)))

    def at(self, thresholds: Floats) -> "Answered":
        """For falling thresholds."""
        level = np.searchsorted(-thresholds, -self.sureness)
        parts = (self.weight, self.weight * ~self.correct)
        by_level = np.array([np.bincount(level, part, len(thresholds) + 1)[:-1] for part in parts])
        # Rounding makes ten tenths one item, in whatever order they are added.
        return Answered(*np.round(np.cumsum(by_level, axis=1, dtype=float), 6))


@dataclass(frozen=True)
class Answered:
    """For each threshold, how many items it answers, and how many of them wrongly."""

    items: Floats
    wrong: Floats

    @property
    def whole(self) -> tuple[Ints, Ints]:
        """Both as whole numbers, rounded against the threshold."""
        return np.floor(self.items).astype(np.int64), np.ceil(self.wrong).astype(np.int64)


def binomial_cdf(errors: ArrayLike, n: ArrayLike, risk: float) -> Floats:
    """The chance of so few errors among `n` answers, if the true error rate is `risk`."""
    errors, n = np.asarray(errors), np.asarray(n)
    return np.where(errors < n, betaincc(errors + 1, np.maximum(n - errors, 1), risk), 1.0)


def error_bound(errors: float, n: float, level: float) -> float:
    """Clopper and Pearson's upper bound, which the true error rate exceeds with probability `level`."""
    return float(betainccinv(errors + 1, n - errors, level)) if errors < n else 1.0
