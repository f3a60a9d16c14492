"""meta-d′ and the M-ratio: how well confidence tracks correctness, on the scale of task sensitivity."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from confscreen.stats.counts import Bools, Counts, Floats, Ints, ratio, resample
from confscreen.stats.intervals import percentile
from confscreen.stats.metrics.meta_d_fit import fit
from confscreen.stats.repeated_items import ItemCounts
from confscreen.stats.terms import Estimate

MIN_ITEMS = 100
MIN_CLASS = 10
MIN_D_PRIME = 0.5  # about 60% right
_MAX_RATINGS = 6  # a signal with more values than this is cut near its quartiles

TWO_CHOICE = "Two-choice task with equal variances."
UNBIASED = "Not a two-choice task, so an unbiased observer is assumed: d′ = 2Φ⁻¹(accuracy)."


@dataclass(frozen=True)
class MetaD:
    """An M-ratio of 1 means that confidence uses all the evidence behind the answers, and 0 none of it."""

    d_prime: Estimate
    meta_d: Estimate
    m_ratio: Estimate
    n_ratings: int  # the confidence levels that were fitted
    assumption: str

    def __repr__(self) -> str:
        return f"MetaD(d_prime={self.d_prime.value:.2f}, m_ratio={self.m_ratio.value:.2f})"


def meta_d(
    counts: Counts,
    trials: tuple[Bools, Floats, Ints | None],
    stimulus: Bools | None,
    *,
    n_resamples: int,
    rng: np.random.Generator,
) -> MetaD | str:
    """The estimates, or the reason for withholding them. `stimulus` is each two-choice trial's true class."""
    if counts.n_items < MIN_ITEMS or min(counts.items_by_class) < MIN_CLASS:
        right, wrong = counts.items_by_class
        unit, among = ("items", f"{counts.n_items:,}, with ") if counts.repeats else ("trials", "")
        return (
            f"meta-d′ needs {MIN_ITEMS} {unit}, with {MIN_CLASS} right and {MIN_CLASS} wrong; "
            f"there are {among}{right:,} right and {wrong:,} wrong."
        )
    if len(counts.values) < 2:
        return "meta-d′ needs at least two levels of confidence."
    floors = _rating_floors(counts)
    correct, confidence, item = trials
    by_response = stimulus is not None
    said_true = stimulus == correct if by_response else 0
    cell = (2 * said_true + ~correct) * len(floors) + np.searchsorted(floors, confidence, side="right") - 1
    table = np.bincount(cell, minlength=(1 + by_response) * 2 * len(floors)).reshape(-1, 2, len(floors))
    if not table.sum(axis=(1, 2)).all() or (by_response and not _stimulus_totals(table[None]).all()):
        return "meta-d′ needs both classes to occur, among the true answers and among the responses."
    if item is None or counts.repeats is None:
        draws = resample(table.ravel(), n_resamples, rng)
    else:
        draws = ItemCounts.of(item, cell, table.size).resample(n_resamples, rng)
    drawn = np.concatenate(list(draws))
    tables, d_prime, bias = _type_1(np.concatenate([table[None], drawn.reshape(-1, *table.shape)]))
    sensitivity = percentile(d_prime[0], d_prime[1:])
    if not (sensitivity.value >= MIN_D_PRIME and sensitivity.low > 0):
        return (
            f"d′ is {sensitivity.value:.2f} ({sensitivity.low:.2f} to {sensitivity.high:.2f}). The M-ratio "
            f"divides by d′, and needs it to be at least {MIN_D_PRIME} and clearly above 0."
        )
    best = fit(tables[:1], bias[:1])[0]
    if np.isnan(best[0]):
        return "The meta-d′ fit did not converge."
    resampled = fit(tables[1:], bias[1:], best)[:, 0]
    return MetaD(
        d_prime=sensitivity,
        meta_d=percentile(best[0], resampled),
        m_ratio=percentile(best[0] / d_prime[0], ratio(resampled, d_prime[1:])),
        n_ratings=len(floors),
        assumption=TWO_CHOICE if by_response else UNBIASED,
    )


def _rating_floors(counts: Counts) -> Floats:
    """The lowest confidence of each rating. Tied values are never split."""
    if len(counts.values) <= _MAX_RATINGS:
        return counts.values
    share_below = np.cumsum(counts.total)[:-1] / counts.n
    nearest = [np.abs(share_below - quartile).argmin() + 1 for quartile in (0.25, 0.5, 0.75)]
    return counts.values[sorted({0, *map(int, nearest)})]


def _stimulus_totals(tables: Floats | Ints) -> Floats:
    """A class's trials are its right responses and the other class's wrong ones."""
    totals = tables.sum(axis=-1)
    return np.asarray(totals[:, :, 0] + totals[:, ::-1, 1], dtype=float)


def _type_1(tables: Ints) -> tuple[Floats, Floats, Floats]:
    """The tables, padded where a cell is empty, with each one's d′ and each response's bias."""
    _, n_responses, _, n_ratings = tables.shape
    has_empty_cell = (tables == 0).any(axis=(1, 2, 3), keepdims=True)
    # The usual 1 / (2 × ratings) a cell; the unbiased observer's one response stands for two.
    padded = tables + has_empty_cell / (n_ratings * n_responses)
    if n_responses == 1:
        accuracy = tables[:, 0, 0].sum(axis=-1) / tables.sum(axis=(1, 2, 3))
        return padded, 2 * ndtri(np.where(accuracy < 1, accuracy, np.nan)), np.zeros((len(tables), 1))
    z_right = ndtri(padded[:, :, 0].sum(axis=-1) / _stimulus_totals(padded))
    d_prime = z_right.sum(axis=1)
    return padded, d_prime, ratio((z_right[:, ::-1] - z_right) / 2, d_prime[:, None])
