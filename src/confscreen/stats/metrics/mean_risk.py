"""One figure for a prompt with a signal: its error rate among the answered, averaged over all coverages."""

from math import nan

import numpy as np

from confscreen.stats.counts import Floats, Ints, Seed

RESAMPLES = 200  # enough for a standard error
Z_ONE_SIDED = 1.645


class SystemRisk:
    """The area under the risk–coverage curve of all items. An unusable trial comes last, and is wrong."""

    def __init__(self, graded: Floats, sureness: Floats, item: Ints) -> None:
        unusable = np.isnan(graded) | np.isnan(sureness)
        self._level = np.unique(np.where(unusable, np.inf, -sureness), return_inverse=True)[1]
        _, self._item, sizes = np.unique(item, return_inverse=True, return_counts=True)
        self._weight, self._wrong = 1 / sizes[self._item], unusable | (graded == 0)
        self.n_items = len(sizes)
        # Rounded, so that the order of the rows cannot break a tie.
        self.value = round(self.with_copies(np.ones(self.n_items)), 10) if self.n_items else nan

    def with_copies(self, copies: Floats | Ints) -> float:
        """With each item counted so many times. Errors grow evenly through a group of ties."""
        weight = self._weight * copies[self._item]
        items, errors = (
            np.bincount(self._level + 1, part).cumsum() for part in (weight, weight * self._wrong)
        )
        answered = np.arange(1, self.n_items + 1)
        return float(np.mean(np.interp(answered, items, errors) / answered))


def told_apart(better: SystemRisk, worse: SystemRisk, rng: Seed) -> bool:
    """Whether a lead on the same items passes a one-sided test at 5%, by the paired bootstrap's spread."""
    generator, n = np.random.default_rng(rng), better.n_items
    draws = (np.bincount(generator.integers(n, size=n), minlength=n) for _ in range(RESAMPLES))
    leads = [worse.with_copies(copies) - better.with_copies(copies) for copies in draws]
    return bool(worse.value - better.value > Z_ONE_SIDED * np.std(leads))
