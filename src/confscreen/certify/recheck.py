"""Whether a promised error rate still holds on new answers."""

from dataclasses import dataclass
from enum import StrEnum
from math import ceil, floor, nan

import numpy as np

from confscreen.certify.answering import Answerable, binomial_cdf, error_bound
from confscreen.stats.counts import Bools, Ints

# To hold, a sample must rule out an error rate this far above the promise: by half, and by 10 points at most.
EXCESS, MOST_EXCESS = 0.5, 0.1


class Standing(StrEnum):
    HOLDS = "holds"
    BROKEN = "broken"
    TOO_FEW = "too few"


@dataclass(frozen=True)
class Recheck:
    standing: Standing
    risk: float
    delta: float
    n: int  # items
    answered: float  # items, whose trials share their weight
    wrong: float
    error: float
    error_low: float  # each bound is one-sided, at `delta`
    error_high: float
    coverage: float


def recheck(correct: Bools, answered: Bools, item: Ints | None, *, risk: float, delta: float) -> Recheck:
    """A promise that holds is called broken with probability at most `delta`, by an exact binomial test."""
    trials = Answerable.of(correct.astype(float), np.where(answered, 1, nan), item)
    seen = trials.at(np.ones(1))
    n, wrong = float(seen.items[0]), float(seen.wrong[0])
    error, high = wrong / n if n else nan, error_bound(ceil(wrong), floor(n), delta)
    right = ceil(n) - floor(wrong)  # rounded in the policy's favour
    if binomial_cdf(right, ceil(n), 1 - risk) <= delta:
        standing = Standing.BROKEN
    elif error <= risk and high <= risk + min(EXCESS * risk, MOST_EXCESS):
        standing = Standing.HOLDS
    else:
        standing = Standing.TOO_FEW
    low, coverage = 1 - error_bound(right, ceil(n), delta), n / trials.n_items if trials.n_items else nan
    return Recheck(standing, risk, delta, trials.n_items, n, wrong, error, low, high, coverage)
