"""A threshold for answering, with a guarantee on the error rate among the answered items.

Each threshold gets an exact binomial test. Bonferroni would split `delta` among all of them; two things
make this correction lighter, and neither assumes that risk falls as confidence rises.

1. Neighbouring thresholds that allow the same number of errors form a group and share one test. If one
   whose risk is too high passes, so does the group's highest such threshold, which has no more errors.
2. A group in which every threshold passes hands its share of `delta` to the next one down (a fallback
   procedure). Until a first mistake is made, only groups with nothing to get wrong hand anything on.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import nan

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincc, betainccinv

from confscreen.errors import UserError
from confscreen.stats.counts import Bools, Counts, Floats, Ints, run_starts

_MAX_THRESHOLDS = 10_000


@dataclass(frozen=True)
class Abstention:
    """Answer when confidence ≥ `threshold`: with probability 1 − `delta`, at most `risk` of those are wrong.

    That holds for new items drawn like these `n`. `threshold` is None where no threshold can promise it.
    """

    threshold: float | None
    coverage: float  # share of the n items that are answered
    risk: float
    delta: float
    n: int
    n_answered: int
    error: float  # observed among the answered
    error_high: float  # its exact upper bound at this threshold's share of delta; at most `risk`
    reason: str


def abstention(correct: Bools, confidence: Floats, *, risk: float = 0.1, delta: float = 0.05) -> Abstention:
    """The lowest threshold whose error rate is at most `risk`, with probability 1 − `delta`."""
    for name, share in (("risk", risk), ("delta", delta)):
        if not 0 < share < 1:
            raise UserError(f"{name} is {share}, but must be between 0 and 1: write 0.05 for 5%.")
    risk, delta = float(risk), float(delta)
    exact = Counts.of(correct, confidence)
    counts = exact.coarse(_MAX_THRESHOLDS)
    answered, errors = np.cumsum(counts.total[::-1]), np.cumsum(counts.wrong[::-1])
    found = _lowest_passing(answered, errors, risk, delta) if counts.n else None
    if found is None:
        reason = _why_none(answered, errors, risk, delta)
        return Abstention(None, 0.0, risk, delta, counts.n, 0, nan, nan, reason)
    index, level = found
    threshold, n_answered, n_wrong = float(counts.values[::-1][index]), int(answered[index]), errors[index]
    coverage = n_answered / counts.n
    return Abstention(
        threshold=threshold,
        coverage=coverage,
        risk=risk,
        delta=delta,
        n=counts.n,
        n_answered=n_answered,
        error=float(n_wrong / n_answered),
        error_high=float(betainccinv(n_wrong + 1, n_answered - n_wrong, level)),
        reason=(
            f"Answer when the signal is ≥ {exact.cut_label(threshold)}: at most {100 * risk:g}% wrong, "
            f"with {100 * (1 - delta):g}% confidence, at {100 * coverage:.3g}% coverage."
        ),
    )


def _lowest_passing(answered: Ints, errors: Ints, risk: float, delta: float) -> tuple[int, float] | None:
    """The position of the lowest threshold that passes, and the level at which it was tested."""
    most_groups = min(len(answered), int(_allowed_errors(answered[-1:], risk, delta)[0]) + 1)
    # This level is no lower than Bonferroni's, so whatever Bonferroni accepts is accepted here.
    allowed = _allowed_errors(answered, risk, delta / max(most_groups, 1))
    starts = [start for start in run_starts(allowed).tolist() if allowed[start] >= 0]
    found, shares = None, 1
    for start, end in pairwise([*starts, len(answered)]):
        level = delta * shares / len(starts)
        passing = np.flatnonzero(_binomial_cdf(errors[start:end], answered[start], risk) <= level)
        if len(passing):
            found = start + int(passing[-1]), level
        shares = shares + 1 if len(passing) == end - start else 1
    return found


def _binomial_cdf(errors: NDArray, n: NDArray, risk: float) -> Floats:
    return np.where(errors < n, betaincc(errors + 1, np.maximum(n - errors, 1), risk), 1.0)


def _allowed_errors(answered: Ints, risk: float, level: float) -> Ints:
    """The most errors that pass at this level, by bisection; -1 where even none would not."""
    passes, fails = np.full_like(answered, -1), answered
    while (fails - passes > 1).any():
        middle = (passes + fails + 1) // 2
        passed = _binomial_cdf(middle, answered, risk) <= level
        passes, fails = np.where(passed, middle, passes), np.where(passed, fails, middle)
    return passes


def _why_none(answered: Ints, errors: Ints, risk: float, delta: float) -> str:
    promise = f"No threshold can promise at most {100 * risk:g}% wrong with {100 * (1 - delta):g}% confidence"
    fewest = int(np.ceil(np.log(delta) / np.log1p(-risk)))
    enough = np.flatnonzero(answered >= fewest)
    if not len(enough):
        return f"{promise}: that takes at least {fewest:,} items, and there are {answered.max(initial=0):,}."
    best = enough[np.argmin(errors[enough] / answered[enough])]
    seen = f"{errors[best]:,} wrong of {answered[best]:,} answered"
    if errors[best] < risk * answered[best]:
        return f"{promise}. The best has {seen}, which is too few items to be sure; more may give one."
    return f"{promise}. The best of those that answer enough items has {seen}."
