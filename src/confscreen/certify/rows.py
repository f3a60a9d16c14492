"""What a promise counts: rows, as the policy will meet them.

Rows that share a cluster are not independent. That widens the tests, and never changes what a row weighs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from confscreen.stats.counts import Bools, Floats, Ints

FEWEST_CLUSTERS = 20  # from which the dependence within a passage is estimated
TAIL = 0.01  # about the level of a test, at which few clusters are allowed for


@dataclass(frozen=True)
class Answered:
    """What each of some falling thresholds answers, in rows."""

    threshold: Floats
    rows: Floats
    tested: Floats  # the same, less those that a random sample left unlabelled
    wrong: Floats  # of the tested, with the blank ones
    blank: Floats  # tested rows with no label
    effect: Floats  # how many rows are worth one independent row
    planned_effect: Floats  # the same by the dependence among all rows, which places the tests

    def __getitem__(self, index: Any) -> "Answered":
        return Answered(*(values[index] for values in vars(self).values()))

    def __len__(self) -> int:
        return len(self.threshold)

    @property
    def worth(self) -> tuple[Floats, Floats]:
        """The wrong answers and all answers of the independent sample that these rows are worth."""
        return (self.wrong / self.effect).round(9), (self.tested / self.effect).round(9)


@dataclass(frozen=True)
class Rows:
    """Each array has a value for each trial."""

    sureness: Floats  # higher is surer; NaN where the policy abstains whatever its threshold
    correct: Floats  # 1, 0, or NaN for no label
    copies: Floats | None = None  # how many rows of traffic each trial stands for
    item: Ints | None = None  # shared by the copies of a question and the samples of an item
    passage: Ints | None = None  # shared by the questions on one passage, or by a cluster that the user names
    sampled: Bools | None = None  # where only a random sample is tested, its rows
    floor: float = (
        -np.inf
    )  # the sample is of the rows that are at least this sure, so no others may be answered
    start: float | None = None  # the threshold at which labels outside the sample foretell the best chance

    def part(self, rows: Bools | Ints) -> "Rows":
        arrays: dict[str, Any] = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    @property
    def weight(self) -> Floats:
        return np.ones(len(self.correct)) if self.copies is None else self.copies

    @property
    def n(self) -> float:
        return round(float(self.weight.sum()), 6)

    @property
    def error(self) -> float:
        """Of all answers, with a value of the signal or without."""
        blank = np.isnan(self.correct)
        counted = self.weight * (~(blank & np.isnan(self.sureness)) if self.sampled is None else self.sampled)
        known = counted.any() and self.floor == -np.inf
        return float(counted @ (self.correct != 1) / counted.sum()) if known else np.nan

    @property
    def n_clusters(self) -> int:
        clusters = self.item if self.passage is None else self.passage
        return len(self.correct) if clusters is None else len(np.unique(clusters))

    def at(self, threshold: float) -> Answered:
        """For one threshold. It has no entry if nothing is answered."""
        last = int(np.count_nonzero(self.answered.threshold >= threshold))
        return self.answered[max(last - 1, 0) : last]

    @cached_property
    def answered(self) -> Answered:
        """For every value of the signal."""
        order = np.argsort(-self.sureness)[: np.count_nonzero(self.sureness >= self.floor)]
        sureness, weight, correct = self.sureness[order] + 0.0, self.weight[order], self.correct[order]
        ends = np.flatnonzero(np.diff(sureness, append=-np.inf))
        tested = weight if self.sampled is None else weight * self.sampled[order]
        wrong, blank = tested * (correct != 1), tested * np.isnan(correct)
        counts = [part.cumsum()[ends].round(6) for part in (weight, tested, wrong, blank)]
        effects = np.ones((2, len(ends)))
        item = np.arange(len(self.correct)) if self.item is None and self.copies is not None else self.item
        for clusters in (item, self.passage):
            if clusters is not None and len(ends):
                effects = np.maximum(effects, _design_effects(clusters[order], tested, wrong, ends))
        return Answered(sureness[ends], *counts, *effects)


@dataclass(frozen=True)
class Clusters:
    item: Ints | None  # None where no item repeats
    passage: Ints | None = None  # None where no passage is shared, or they are too few to estimate from
    too_few_passages: int | None = None  # how many, in that case


def find_clusters(item: Ints | None, passages: Sequence[str | None]) -> Clusters:
    """An item that occurs with several passages goes with the first, since joining them could join all."""
    names = {name: number for number, name in enumerate(sorted(set(filter(None, passages))))}
    if not names:
        return Clusters(item)
    own = np.arange(len(passages)) if item is None else item
    first = len(names) + np.arange(own.max() + 1)
    np.minimum.at(first, own, [names.get(name or "", first[-1]) for name in passages])
    distinct, passage = np.unique(first[own], return_inverse=True)
    if len(distinct) == len(first):
        return Clusters(item)
    return Clusters(item, passage) if len(distinct) >= FEWEST_CLUSTERS else Clusters(item, None, len(names))


def _design_effects(cluster: Ints, tested: Floats, wrong: Floats, ends: Ints) -> Floats:
    """For the rows up to each of `ends`: how many times an error rate's variance is that of independent rows.

    The surest rows have few errors to show their dependence by, so that of all rows is taken as the least.
    """
    size, errors = _within(cluster, tested), _within(cluster, wrong)

    def total(term: Any) -> Floats:
        """Its sum over the clusters, from what each row adds to its own."""
        return np.asarray((term(size, errors) - term(size - tested, errors - wrong)).cumsum()[ends])

    n, clusters = np.maximum(tested.cumsum()[ends], 1e-9), total(lambda m, _: (m > 1e-9) * 1.0)
    rate = wrong.cumsum()[ends] / n
    variance = np.maximum(rate * (1 - rate), 1e-12)
    squares = total(lambda m, _: m * m)
    most = np.maximum(squares / n, 1)  # if the rows of a cluster were copies
    inside = total(lambda m, k: k - k * k / np.maximum(m, 1e-9)) / np.maximum(n - clusters, 1e-9)
    alike = np.clip(1 - inside / variance, 0, 1)
    planned = 1 + (most - 1) * alike[-1]
    # A handful of errors in different clusters says nothing of their likeness.
    own = np.where(variance * n >= 1, 1 + (most - 1) * alike, 1)
    spread = total(lambda _, k: k * k) - 2 * rate * total(lambda m, k: m * k) + rate**2 * squares
    seen = np.maximum.reduce([planned, own, spread / (n * variance)])
    few = (stdtrit(np.maximum(clusters - 1, 1), TAIL) / ndtri(TAIL)) ** 2
    return np.asarray(np.minimum(np.array([seen, planned]) * few, most).round(9))


def _within(cluster: Ints, values: Floats) -> Floats:
    """The running sum of each row's own cluster."""
    order = np.argsort(cluster, kind="stable")
    running = values[order].cumsum()
    opens = np.diff(cluster[order], prepend=-1) != 0
    sums = np.empty(len(values))
    sums[order] = running - np.maximum.accumulate(np.where(opens, running - values[order], 0))
    return sums
