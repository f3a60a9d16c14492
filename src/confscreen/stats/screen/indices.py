"""The 2×2 table of high or low confidence against correctness, and the indices read from it."""

from dataclasses import dataclass
from math import atanh, nan, sqrt, tanh
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

from confscreen.stats.counts import Counts, Floats, Ints
from confscreen.stats.intervals import Z95, wilson
from confscreen.stats.repeated_items import association_effect, design_effect, share_effect
from confscreen.stats.terms import Estimate, Kind, Protocol

MIDPOINT = 0.5


def fixed_cut(kind: Kind, protocol: Protocol, cut: float | None) -> float | None:
    """The value from which confidence counts as high, or None where that is the sample's own median."""
    if kind == Kind.BINARY:
        return MIDPOINT
    if cut is None and protocol == Protocol.SATURATION and kind != Kind.SCORE:
        return MIDPOINT
    return cut


def median(counts: Counts) -> float:
    if not counts.n:
        return nan
    middle = np.searchsorted(np.cumsum(counts.total), [(counts.n - 1) // 2, counts.n // 2], side="right")
    lower, upper = counts.values[middle]
    between = lower / 2 + upper / 2
    # Between adjacent floats the mean can round down to the lower one, which would then count as high.
    return float(between if between > lower else upper)


@dataclass(frozen=True)
class TwoByTwo:
    """High and right (a), high and wrong (b), low and right (c), low and wrong (d): one table or many."""

    a: NDArray
    b: NDArray
    c: NDArray
    d: NDArray

    @classmethod
    def at(cls, cut: float | None, values: Floats, right: Ints, wrong: Ints) -> Self:
        """Cut each row of counts at `cut`, or at its own median."""
        if cut is None:
            total = right + wrong
            high = np.cumsum(total, axis=-1) > total.sum(axis=-1, keepdims=True) // 2
        else:
            high = values >= cut
        a, b = (right * high).sum(axis=-1), (wrong * high).sum(axis=-1)
        return cls(a, b, right.sum(axis=-1) - a, wrong.sum(axis=-1) - b)

    @classmethod
    def at_every_value(cls, right: Ints, wrong: Ints) -> Self:
        """One table for each value as the cut."""
        c, d = np.cumsum(right, axis=-1) - right, np.cumsum(wrong, axis=-1) - wrong
        return cls(right.sum(axis=-1, keepdims=True) - c, wrong.sum(axis=-1, keepdims=True) - d, c, d)

    @property
    def n(self) -> NDArray:
        return np.asarray(self.a + self.b + self.c + self.d)

    @property
    def larger_side(self) -> NDArray:
        return np.asarray(np.maximum(self.a + self.b, self.c + self.d))

    @property
    def direction(self) -> str:
        """The commoner side of a single table."""
        high, low = self.a + self.b, self.c + self.d
        return "high" if high > low else "low" if low > high else "balanced"

    @property
    def L(self) -> tuple[Floats, Floats, Floats]:
        """The share of wrong answers held with high confidence, with its Wilson interval."""
        return wilson(self.b, self.b + self.d)

    @property
    def Fp(self) -> tuple[Floats, Floats, Floats]:
        """The share of right answers held with low confidence, with its Wilson interval."""
        return wilson(self.c, self.a + self.c)

    @property
    def RBS(self) -> tuple[Floats, Floats, Floats]:
        """Fp − (1 − L), with its Wald interval."""
        n_right = np.where(self.a + self.c > 0, self.a + self.c, nan)
        n_wrong = np.where(self.b + self.d > 0, self.b + self.d, nan)
        # One division, so that the sign is exact.
        value = (self.b * self.c - self.a * self.d) / (n_right * n_wrong)
        reach = Z95 * np.sqrt(self.a * self.c / n_right**3 + self.b * self.d / n_wrong**3)
        return value, value - reach, value + reach


@dataclass(frozen=True)
class Indices:
    """One table's indices. Where items repeat, the intervals are widened by each one's design effect."""

    L: Estimate
    Fp: Estimate
    RBS: Estimate
    r: Estimate
    r_p: float


def indices(counts: Counts, table: TwoByTwo, cut: float) -> Indices:
    """`table` is that of `counts` at `cut`."""
    a, b, c, d = int(table.a), int(table.b), int(table.c), int(table.d)
    high, repeats = counts.values >= cut, counts.repeats
    right, is_high = np.repeat([True, False], len(high)), np.tile(high, 2)
    value, low, _ = map(float, table.RBS)
    reach = value - low
    if repeats and a + c and b + d:
        shares = np.where(repeats.correct, a / (a + c), b / (b + d))
        residual = (high[repeats.level] - shares) / np.where(repeats.correct, -(a + c), b + d)
        reach *= sqrt(design_effect(repeats.item, residual))
    return Indices(
        Estimate(*map(float, wilson(table.b, table.b + table.d, share_effect(repeats, ~right, is_high)))),
        Estimate(*map(float, wilson(table.c, table.a + table.c, share_effect(repeats, right, is_high)))),
        Estimate(value, value - reach, value + reach),
        *correlation(a, b, c, d, association_effect(repeats, high.astype(float))),
    )


def correlation(a: int, b: int, c: int, d: int, effect: float = 1) -> tuple[Estimate, float]:
    """Pearson's r of high confidence with correctness, with its Fisher z interval, and its two-sided p."""
    margins, n = (a + b) * (c + d) * (a + c) * (b + d), (a + b + c + d) / effect
    if not margins:
        return Estimate(), nan
    r = min(1.0, max(-1.0, (a * d - b * c) / sqrt(margins)))
    p = float(betainc((n - 2) / 2, 0.5, 1 - r * r)) if n > 2 else nan
    if n <= 3:
        return Estimate(r), p
    if abs(r) == 1:
        return Estimate(r, r, r), p
    reach = Z95 / sqrt(n - 3)
    return Estimate(r, tanh(atanh(r) - reach), tanh(atanh(r) + reach)), p
