"""Trials as counts over distinct value × correctness, and random draws from those counts.

Every statistic starts here, which is why none depends on the order of the rows. Functions that take
`right` and `wrong` arrays treat the last axis as the values, so that they serve many draws at once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Seed = int | np.random.Generator

# Past this many distinct values, simulations pool neighbouring ones.
MAX_LEVELS = 1_000
# Numbers in one chunk of draws: it bounds memory, and fits the processor's cache.
_CHUNK = 1 << 16
# Drawing one cell's count costs about as much as drawing this many single trials.
_TRIALS_PER_CELL = 10


@dataclass(frozen=True)
class Repeats:
    """Each trial's item, distinct value and correctness, in an order that neither rows nor ids affect."""

    item: Ints  # numbered from 0
    level: Ints
    correct: Bools

    @classmethod
    def of(cls, item: Ints | None, level: Ints, correct: Bools) -> Self | None:
        """None unless an item has several trials."""
        if item is None:
            return None
        distinct, item = np.unique(item, return_inverse=True)
        if len(distinct) == len(item):
            return None
        cell = 2 * level + correct
        item = np.argsort(np.argsort(fingerprints(item, cell)))[item]
        order = np.argsort(item * (cell.max() + 1) + cell)
        return cls(item[order], level[order], correct[order])

    def cells(self, levels: int) -> Ints:
        """Each trial's position in `to_cells`."""
        return self.level + levels * ~self.correct

    def items_with(self, correct: bool) -> Ints:
        """The items with a right answer, or those with a wrong one."""
        return np.flatnonzero(np.bincount(self.item[self.correct == correct]))


@dataclass(frozen=True)
class Counts:
    """How many right and wrong answers got each distinct confidence, in rising order."""

    values: Floats
    right: Ints
    wrong: Ints
    repeats: Repeats | None = None  # None where each trial is an item of its own

    @classmethod
    def of(cls, correct: Bools, confidence: Floats, item: Ints | None = None) -> Self:
        """Trials with the same number in `item` are one item."""
        return cls.with_levels(correct, confidence, item)[0]

    @classmethod
    def with_levels(cls, correct: Bools, confidence: Floats, item: Ints | None = None) -> tuple[Self, Ints]:
        """Also each trial's position in `values`."""
        # Adding zero turns -0.0 into 0.0; otherwise row order would pick between them.
        values, level = np.unique(confidence + 0.0, return_inverse=True)
        right = np.bincount(level[correct], minlength=len(values))
        wrong = np.bincount(level, minlength=len(values)) - right
        return cls(values, right, wrong, Repeats.of(item, level, correct)), level

    @property
    def total(self) -> Ints:
        return self.right + self.wrong

    @property
    def n_right(self) -> int:
        return int(self.right.sum())

    @property
    def n_wrong(self) -> int:
        return int(self.wrong.sum())

    @property
    def n(self) -> int:
        return self.n_right + self.n_wrong

    @property
    def n_items(self) -> int:
        return int(self.repeats.item[-1]) + 1 if self.repeats else self.n

    @cached_property
    def items_by_class(self) -> tuple[int, int]:
        """How many items have a right answer, and how many a wrong one. One that repeats may have both."""
        if self.repeats is None:
            return self.n_right, self.n_wrong
        return len(self.repeats.items_with(True)), len(self.repeats.items_with(False))

    def pooled(self, starts: Ints) -> "Counts":
        """Join neighbouring values into groups that begin at `starts`, each named by its lowest value."""
        right, wrong = np.add.reduceat(self.right, starts), np.add.reduceat(self.wrong, starts)
        repeats = self.repeats
        if repeats:
            repeats = replace(repeats, level=np.searchsorted(starts, repeats.level, side="right") - 1)
        return Counts(self.values[starts], right, wrong, repeats)

    def coarse(self, levels: int = MAX_LEVELS, *, keep: float | None = None) -> "Counts":
        """Pool into about `levels` groups of equal size, none of which straddles the cut `keep`."""
        if len(self.values) <= levels:
            return self
        total = self.total
        # Grouping by mid-rank leaves a heavily tied value in a group of its own.
        group = (2 * np.cumsum(total) - total) * levels // (2 * self.n)
        return self.pooled(run_starts(group if keep is None else group + (self.values >= keep)))


def fingerprints(item: Ints, cell: Ints) -> NDArray[np.uint64]:
    """A number for each item, equal for those whose trials fall in the same cells."""
    marks = np.random.PCG64(0).random_raw(int(cell.max()) + 1)
    sums = np.zeros(item.max() + 1, dtype=np.uint64)
    np.add.at(sums, item, marks[cell])
    return sums


def number_items(ids: Sequence[str | None]) -> Ints:
    """A number for each trial's item. A trial with no id is an item of its own."""
    numbers: dict[str | int, int] = {}
    keys = (row if name is None else name for row, name in enumerate(ids))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def count_items(item: Ints) -> int:
    """Items are numbered from 0, so counting beats `np.unique`, which hashes."""
    return int(np.count_nonzero(np.bincount(item)))


def run_starts(labels: NDArray) -> Ints:
    """Where each run of equal labels begins."""
    return np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]])


def ratio(top: NDArray | float, bottom: NDArray | float) -> Floats:
    """Division in which x / 0 is NaN, without a warning."""
    return np.asarray(top / np.where(bottom == 0, np.nan, bottom))


def resample(cells: Ints, n_draws: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Cell counts of bootstrap resamples of the trials, in chunks with one row per resample."""
    n, width = int(cells.sum()), len(cells)
    filled = np.flatnonzero(cells)
    if n > _TRIALS_PER_CELL * len(filled):
        for size in _chunk_sizes(n_draws, width):
            drawn = np.zeros((size, width), dtype=np.int64)
            drawn[:, filled] = rng.multinomial(n, cells[filled] / n, size=size)
            yield drawn
        return
    cell_of_trial = np.repeat(np.arange(width), cells)
    for size in _chunk_sizes(n_draws, n):
        picked = cell_of_trial.take(rng.integers(n, size=(size, n)))
        picked += width * np.arange(size)[:, None]
        yield np.bincount(picked.ravel(), minlength=size * width).reshape(size, width)


def subsample(cells: Ints, n_trials: int, n_draws: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Cell counts of `n_trials` trials drawn without replacement, in chunks with one row per draw."""
    by_trial = cells.sum() < 2 * _TRIALS_PER_CELL * np.count_nonzero(cells)
    for size in _chunk_sizes(n_draws, len(cells)):
        yield rng.multivariate_hypergeometric(cells, n_trials, size, "count" if by_trial else "marginals")


def for_row_sums(drawn: Ints) -> Ints:
    """The same counts. NumPy sums many short rows several times faster when they are stored by column."""
    return np.asfortranarray(drawn) if len(drawn) > drawn.shape[1] else drawn


def to_cells(counts: Counts) -> Ints:
    """The right and wrong counts in one row, to draw from."""
    return np.concatenate([counts.right, counts.wrong])


def from_cells(cells: Ints) -> tuple[Ints, Ints]:
    """Undo `to_cells` on each row."""
    levels = cells.shape[-1] // 2
    return cells[..., :levels], cells[..., levels:]


def _chunk_sizes(n_draws: int, width: int) -> Iterator[int]:
    step = max(1, _CHUNK // width)
    return (min(step, n_draws - start) for start in range(0, n_draws, step))
