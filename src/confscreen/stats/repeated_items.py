"""Trials of one item are not independent: draws of whole items, and how much repeats add to a variance."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from confscreen.stats.counts import (
    Bools,
    Counts,
    Floats,
    Ints,
    Repeats,
    fingerprints,
    resample,
    subsample,
    to_cells,
)


@dataclass(frozen=True)
class ItemCounts:
    """Items as counts over cells. Those with the same counts are of one sort, and interchangeable."""

    cells: Any  # sparse, with a row for each cell and a column for each sort
    items: Ints  # of each sort

    @classmethod
    def of(cls, item: Ints, cell: Ints, width: int) -> Self:
        """From each trial's item and cell."""
        from scipy.sparse import csr_array

        item = np.unique(item, return_inverse=True)[1]
        _, first, items = np.unique(fingerprints(item, cell), return_index=True, return_counts=True)
        every = csr_array((np.ones_like(item), (item, cell)), shape=(item.max() + 1, width))
        return cls(every[first].T, items)

    def resample(self, n_draws: int, rng: np.random.Generator) -> Iterator[Ints]:
        """Cell counts of bootstrap resamples of the items, in chunks with one row per resample."""
        return self._cells(resample(self.items, n_draws, rng))

    def subsample(self, n_items: int, n_draws: int, rng: np.random.Generator) -> Iterator[Ints]:
        """The same for `n_items` items drawn without replacement."""
        return self._cells(subsample(self.items, n_items, n_draws, rng))

    def _cells(self, chunks: Iterator[Ints]) -> Iterator[Ints]:
        for drawn in chunks:
            # A few large items can have far more cells than sorts.
            for part in np.array_split(drawn, min(len(drawn), 1 + self.cells.shape[0] // len(self.items))):
                yield np.ascontiguousarray((self.cells @ part.T).T)


def resample_counts(counts: Counts, n_draws: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Bootstrap resamples of the items, each laid out as `to_cells` does."""
    if counts.repeats is None:
        return resample(to_cells(counts), n_draws, rng)
    levels = len(counts.values)
    return ItemCounts.of(counts.repeats.item, counts.repeats.cells(levels), 2 * levels).resample(n_draws, rng)


def design_effect(item: Ints, residual: Floats) -> float:
    """How many times the variance of a sum exceeds that of independent trials; at least 1.

    Where nothing varies there is nothing to measure it by, so an item's trials count as copies.
    """
    if not len(item):
        return 1.0
    if not residual.any():
        residual = np.ones(len(item))
    return max(1.0, float((np.bincount(item, residual) ** 2).sum() / (residual**2).sum()))


def share_effect(repeats: Repeats | None, among: Bools, hit: Bools) -> float:
    """The design effect of the share of hits among some trials. Both masks are over `to_cells`."""
    if repeats is None:
        return 1.0
    cell = repeats.cells(len(among) // 2)
    hits = hit[cell][among[cell]].astype(float)
    return design_effect(repeats.item[among[cell]], hits - hits.sum() / max(len(hits), 1))


def accuracy_effect(counts: Counts, levels: Bools) -> float:
    """The design effect of accuracy at some of the distinct values."""
    return share_effect(counts.repeats, np.tile(levels, 2), np.repeat([True, False], len(levels)))


def association_effect(repeats: Repeats | None, scores: Floats | Ints) -> float:
    """The design effect of the covariance of correctness with a score for each distinct value.

    It is the larger of two estimates. The items' own sums give one, which holds however their trials are
    related. But it misses a rare score that happens not to occur in one class, and that is just when noise
    looks best. So the other gives both classes the same spread of scores, as noise does, and measures only
    how far the scores differ within items.
    """
    if repeats is None:
        return 1.0
    item, score = repeats.item, scores[repeats.level]
    right, score = repeats.correct - repeats.correct.mean(), score - score.mean()
    return max(design_effect(item, right * score), _effect_in_noise(item, right, score))


def class_effects(repeats: Repeats, scores: Ints, overall: float) -> Floats:
    """The design effects of the right and the wrong answers, scaled to come to `overall` together.

    An item's right answers often repeat one reply while its wrong ones differ, so the two can be far apart.
    """
    score = scores[repeats.level] - scores[repeats.level].mean()
    classes = np.array([repeats.correct, ~repeats.correct], dtype=float)
    effects, sizes = (
        np.array([_effect_in_noise(repeats.item, c, score) for c in classes]),
        classes.sum(axis=1),
    )
    effects *= overall * (1 / sizes).sum() / (effects / sizes).sum()
    # The test's moments need three trials to be left.
    return np.asarray(np.maximum(1, np.minimum(effects, sizes / 1.5)))


def _effect_in_noise(item: Ints, weight: Floats, score: Floats) -> float:
    """The design effect of the sum of weight × score, if every trial's centred score has the same spread."""
    spread = float(np.mean(score**2))
    if not (spread and weight.any()):
        return 1.0
    # Over the pairs in an item, this sums weight × weight × (spread − half the squared difference in score).
    sums, excess = np.bincount(item, weight * score), np.bincount(item, weight * (score**2 - spread))
    variance = sums @ sums - np.bincount(item, weight) @ excess
    return max(1.0, float(variance / (spread * (weight @ weight))))
