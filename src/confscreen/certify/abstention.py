"""A threshold for answering, with a guarantee on the error rate among the answered items.

Each threshold gets an exact binomial test. Bonferroni would split `delta` among all of them; two things
make this correction lighter, and neither assumes that risk falls as confidence rises.

1. Neighbouring thresholds that allow the same number of errors form a group and share one test. If one
   whose risk is too high passes, so does the group's highest such threshold, which has no more errors.
2. A group in which every threshold passes hands its share of `delta` to the next one down (a fallback
   procedure). Until a first mistake is made, only groups with nothing to get wrong hand anything on.

This is for a signal named in advance. Where other items can order the tests, `menu.py` certifies more.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import nan

import numpy as np

from confscreen.certify.answering import Answerable, Answered, binomial_cdf, error_bound
from confscreen.errors import UserError
from confscreen.stats.counts import Bools, Counts, Floats, Ints, run_starts
from confscreen.stats.threshold_labels import AS_GIVEN, Wording

_MAX_THRESHOLDS = 10_000


@dataclass(frozen=True)
class Abstention:
    """Answer when confidence ≥ `threshold`: with probability 1 − `delta`, at most `risk` of those are wrong.

    That holds for new items drawn like these. `threshold` is None where no threshold can promise it.
    Where `lower_is_surer`, answer when the signal is ≤ `threshold`.
    """

    threshold: float | None
    coverage: float  # share of all items that are answered; one without a usable trial is not
    risk: float
    delta: float
    n: int  # all items
    n_answered: int
    error: float  # observed among the answered
    error_high: float  # its exact upper bound at this threshold's share of delta; at most `risk`
    reason: str
    lower_is_surer: bool = False


def abstention(
    correct: Bools,
    confidence: Floats,
    weight: Floats | None = None,
    *,
    n_items: int | None = None,
    risk: float = 0.1,
    delta: float = 0.05,
    wording: Wording = AS_GIVEN,
) -> Abstention:
    """The lowest threshold whose error rate is at most `risk`, with probability 1 − `delta`.

    `weight` is each trial's share of its item. `n_items` includes those that have no usable trial.
    """
    for name, share in (("risk", risk), ("delta", delta)):
        if not 0 < share < 1:
            raise UserError(f"{name} is {share}, but must be between 0 and 1: write 0.05 for 5%.")
    risk, delta = float(risk), float(delta)
    counts = Counts.of(correct, confidence).coarse(_MAX_THRESHOLDS)
    n = counts.n if n_items is None else n_items
    trials = Answerable(correct, confidence, np.ones(len(correct)) if weight is None else weight, n)
    thresholds = counts.values[::-1]
    seen = trials.at(thresholds)
    found = _lowest_passing(*seen.whole, risk, delta) if counts.n else None
    if found is None:
        return no_threshold(trials, seen, risk, delta, wording)
    index, level = found
    return certified(trials, float(thresholds[index]), level, risk, delta, wording)


def certified(
    trials: Answerable, threshold: float, level: float, risk: float, delta: float, wording: Wording
) -> Abstention:
    """The result for a threshold that passed its test at `level`."""
    seen = trials.at(np.array([threshold]))
    n_answered, n_wrong = (int(count[0]) for count in seen.whole)
    coverage = float(seen.items[0] / trials.n_items)
    if threshold > trials.sureness.min():
        sign = "≤" if wording.lower_is_surer else "≥"
        rule = f"Answer when the signal is {sign} {wording.label(threshold, trials.sureness)}"
    else:
        rule = "No abstention is needed" + (" among the usable trials" if coverage < 1 else "")
    return Abstention(
        threshold=wording.stated(threshold),
        coverage=coverage,
        risk=risk,
        delta=delta,
        n=trials.n_items,
        n_answered=n_answered,
        error=float(seen.wrong[0] / seen.items[0]),
        error_high=error_bound(n_wrong, n_answered, level),
        reason=(
            f"{rule}: at most {100 * risk:g}% wrong, "
            f"with {100 * (1 - delta):g}% confidence, at {100 * coverage:.3g}% coverage."
        ),
        lower_is_surer=wording.lower_is_surer,
    )


def no_threshold(
    trials: Answerable, seen: Answered, risk: float, delta: float, wording: Wording
) -> Abstention:
    reason = _why_none(*seen.whole, risk, delta)
    return Abstention(None, 0.0, risk, delta, trials.n_items, 0, nan, nan, reason, wording.lower_is_surer)


def _lowest_passing(answered: Ints, errors: Ints, risk: float, delta: float) -> tuple[int, float] | None:
    """The position of the lowest threshold that passes, and the level at which it was tested."""
    most_groups = min(len(answered), int(_allowed_errors(answered[-1:], risk, delta)[0]) + 1)
    # This level is no lower than Bonferroni's, so whatever Bonferroni accepts is accepted here.
    allowed = _allowed_errors(answered, risk, delta / max(most_groups, 1))
    starts = [start for start in run_starts(allowed).tolist() if allowed[start] >= 0]
    found, shares = None, 1
    for start, end in pairwise([*starts, len(answered)]):
        level = delta * shares / len(starts)
        passing = np.flatnonzero(binomial_cdf(errors[start:end], answered[start], risk) <= level)
        if len(passing):
            found = start + int(passing[-1]), level
        shares = shares + 1 if len(passing) == end - start else 1
    return found


def _allowed_errors(answered: Ints, risk: float, level: float) -> Ints:
    """The most errors that pass at this level, by bisection; -1 where even none would not."""
    passes, fails = np.full_like(answered, -1), answered
    while (fails - passes > 1).any():
        middle = (passes + fails + 1) // 2
        passed = binomial_cdf(middle, answered, risk) <= level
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
