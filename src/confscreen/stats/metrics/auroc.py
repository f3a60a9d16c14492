"""AUROC2: the chance that a right answer gets more confidence than a wrong one, ties counting half."""

from dataclasses import dataclass
from math import nan

import numpy as np
from scipy.special import stdtrit

from confscreen.stats.counts import (
    Bools,
    Counts,
    Floats,
    Ints,
    Seed,
    count_items,
    from_cells,
    ratio,
    resample,
    run_starts,
    to_cells,
)
from confscreen.stats.intervals import Z95, percentile
from confscreen.stats.repeated_items import ItemCounts
from confscreen.stats.terms import Estimate

# Past this many filled cells both classes are large, and DeLong's interval agrees with the bootstrap.
MAX_BOOTSTRAP_CELLS = 2_000
# The same where items repeat, counting the filled cells of each sort of item.
MAX_ITEM_CELLS = 10_000


@dataclass(frozen=True)
class Auroc(Estimate):
    """AUROC2 with its 95% interval, and the interval's `method`: "bootstrap" or "DeLong"."""

    method: str = "bootstrap"


def auroc2(
    correct: Bools, confidence: Floats, item: Ints | None = None, *, n_resamples: int = 10_000, rng: Seed = 42
) -> Auroc:
    """AUROC2 with a percentile interval over resampled items. NaN without both right and wrong answers."""
    return auroc2_of(Counts.of(correct, confidence, item), n_resamples=n_resamples, rng=rng)


def auroc2_of(counts: Counts, *, n_resamples: int, rng: Seed) -> Auroc:
    """`auroc2` for trials that are already counted."""
    if not (counts.n_right and counts.n_wrong):
        return Auroc()
    steps = counts.pooled(_step_starts(counts))
    value = float(area(steps.right, steps.wrong))
    if min(counts.items_by_class) < 2 and counts.repeats:
        return Auroc(value)  # resampling would repeat that class's one item, and claim to know its spread
    cells, generator = to_cells(steps), np.random.default_rng(rng)
    if steps.repeats:
        items = ItemCounts.of(steps.repeats.item, steps.repeats.cells(len(steps.values)), len(cells))
        large, quantile = items.cells.nnz > MAX_ITEM_CELLS, _t95(counts.n_items)
        draws = items.resample(n_resamples, generator)
    else:
        large, quantile = bool(np.count_nonzero(cells) > MAX_BOOTSTRAP_CELLS), Z95
        draws = resample(cells, n_resamples, generator)
    if large:
        reach = quantile * standard_error(steps)
        return Auroc(value, max(value - reach, 0.0), min(value + reach, 1.0), "DeLong")
    interval = percentile(value, np.concatenate([area(*from_cells(drawn)) for drawn in draws]))
    return Auroc(value, interval.low, interval.high)


def auroc2_difference(
    correct_a: Bools,
    confidence_a: Floats,
    correct_b: Bools,
    confidence_b: Floats,
    items: tuple[Ints, Ints] | None = None,
    *,
    n_resamples: int = 10_000,
    rng: Seed = 42,
) -> Estimate:
    """AUROC2 of a minus that of b, paired over the same items. Correctness may differ between the two.

    Without `items` the trials are paired by position. With it, each side has any number of trials an item.
    """
    if any(correct.all() or not correct.any() for correct in (correct_a, correct_b)):
        return Estimate()
    a, cell_a = _steps_and_cells(correct_a, confidence_a)
    b, cell_b = _steps_and_cells(correct_b, confidence_b)
    value = float(area(a.right, a.wrong) - area(b.right, b.wrong))
    width_a, width_b = 2 * len(a.values), 2 * len(b.values)
    if items and not (np.array_equal(*items) and count_items(items[0]) == len(items[0])):
        cells = np.concatenate([cell_a, width_a + cell_b])
        return _difference_by_item(value, a, b, np.concatenate(items), cells, n_resamples, rng)
    pairs, sizes = np.unique(cell_a * width_b + cell_b, return_counts=True)
    in_a, in_b = np.divmod(pairs, width_b)
    if len(pairs) > MAX_BOOTSTRAP_CELLS:
        influence = _influence(a.right, a.wrong)[in_a] - _influence(b.right, b.wrong)[in_b]
        reach = Z95 * float(np.sqrt(sizes @ influence**2))
        return Estimate(value, max(value - reach, -1.0), min(value + reach, 1.0))
    differences = [
        _margin_area(drawn, in_a, width_a) - _margin_area(drawn, in_b, width_b)
        for drawn in resample(sizes, n_resamples, np.random.default_rng(rng))
    ]
    return percentile(value, np.concatenate(differences))


def _difference_by_item(
    value: float, a: Counts, b: Counts, item: Ints, cell: Ints, n_resamples: int, rng: Seed
) -> Estimate:
    """`item` and `cell` cover a's trials and then b's, whose cells follow a's."""
    width_a = 2 * len(a.values)
    items = ItemCounts.of(item, cell, width_a + 2 * len(b.values))
    if items.items.sum() < 2:
        return Estimate(value)
    if items.cells.nnz > MAX_ITEM_CELLS:
        influence = items.cells.T @ np.r_[_influence(a.right, a.wrong), -_influence(b.right, b.wrong)]
        reach = _t95(int(items.items.sum())) * float(np.sqrt(items.items @ influence**2))
        return Estimate(value, max(value - reach, -1.0), min(value + reach, 1.0))
    differences = [
        area(*from_cells(drawn[:, :width_a])) - area(*from_cells(drawn[:, width_a:]))
        for drawn in items.resample(n_resamples, np.random.default_rng(rng))
    ]
    return percentile(value, np.concatenate(differences))


def _t95(n_items: int) -> float:
    """Many trials may still be few items."""
    return float(stdtrit(n_items - 1, 0.975))


def standard_error(counts: Counts) -> float:
    """DeLong's standard error of AUROC2, summed within items where they repeat (as in Obuchowski 1997)."""
    if min(counts.items_by_class) < 2:
        return nan
    if counts.repeats is None:
        return float(delong_error(counts.right, counts.wrong))
    trials, items = np.array([counts.n_right, counts.n_wrong]), np.array(counts.items_by_class)
    # The small-sample correction is by a class's items, in place of its trials.
    correction = np.repeat(np.sqrt((1 - 1 / trials) / (1 - 1 / items)), len(counts.values))
    influence = (correction * _influence(counts.right, counts.wrong))[
        counts.repeats.cells(len(counts.values))
    ]
    return float(np.linalg.norm(np.bincount(counts.repeats.item, influence)))


def area(right: Ints, wrong: Ints) -> Floats:
    """AUROC2 of each row of counts."""
    twice_beaten = 2 * np.cumsum(wrong, axis=-1) - wrong
    return ratio(np.einsum("...k,...k", right, twice_beaten), 2 * right.sum(axis=-1) * wrong.sum(axis=-1))


def delong_error(right: Ints, wrong: Ints) -> Floats:
    """DeLong's standard error of AUROC2 for each row of counts."""
    cells = np.concatenate([right, wrong], axis=-1)
    return np.asarray(np.sqrt((cells * _influence(right, wrong) ** 2).sum(axis=-1)))


def _influence(right: Ints, wrong: Ints) -> Floats:
    """What one trial of each cell adds to the error of AUROC2; the squares sum to DeLong's variance."""
    n_right, n_wrong = right.sum(axis=-1, keepdims=True), wrong.sum(axis=-1, keepdims=True)
    value = area(right, wrong)[..., None]
    beats = ratio(np.cumsum(wrong, axis=-1) - wrong / 2, n_wrong)
    beaten_by = 1 - ratio(np.cumsum(right, axis=-1) - right / 2, n_right)
    return np.concatenate(
        [
            ratio(beats - value, np.sqrt(n_right * (n_right - 1))),
            ratio(beaten_by - value, np.sqrt(n_wrong * (n_wrong - 1))),
        ],
        axis=-1,
    )


def _step_starts(counts: Counts) -> Ints:
    """Neighbouring values that are all right, or all wrong, act as one value in every resample."""
    mixed = (counts.right > 0) & (counts.wrong > 0)
    return run_starts(np.where(mixed, 2 + np.arange(len(mixed)), counts.right > 0))


def _steps_and_cells(correct: Bools, confidence: Floats) -> tuple[Counts, Ints]:
    """The counts by step, and each trial's position in their `to_cells`."""
    counts, level = Counts.with_levels(correct, confidence)
    steps = counts.pooled(_step_starts(counts))
    step = (np.searchsorted(steps.values, counts.values, side="right") - 1)[level]  # far faster in order
    return steps, step + len(steps.values) * ~correct


def _margin_area(drawn: Ints, cell: Ints, width: int) -> Floats:
    """One signal's AUROC2 from counts over pairs of cells."""
    position = cell + width * np.arange(len(drawn))[:, None]
    cells = np.bincount(position.ravel(), drawn.ravel(), len(drawn) * width).astype(np.int64)
    return area(*from_cells(cells.reshape(-1, width)))
