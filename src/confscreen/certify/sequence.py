"""The tests: exact binomial ones, down a sequence of thresholds that no label of these rows has a say in.

The level enters at a few places. A test that passes hands what it holds to the next, and one that fails loses
it (a fallback procedure). So the first false claim is tested at no more than the whole level, however many
tests there are.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtrik, bdtrin, betaincc, betainccinv

from confscreen.certify.rows import Answered
from confscreen.stats.counts import Floats

# Where the level enters, by the number of errors that a test there allows. Each entry after the first allows
# four times as many errors as the one before, and gets half as much.
FIRST_ENTRY, FURTHER, FADING = 4, 4, 0.5
FLAWLESS_SHARE = 0.08  # for the test that allows no error, and so needs the fewest answers
EVERYTHING_SHARE = 0.03  # for answering everything
STEP = 1.02  # the least growth in errors from one test to the next


@dataclass(frozen=True)
class Test:
    """One that held some of the level."""

    index: int  # of its threshold
    level: float
    passed: bool


def binomial_cdf(errors: ArrayLike, n: ArrayLike, risk: float) -> Floats:
    """The chance of so few errors among `n` answers, if the true error rate is `risk`."""
    errors, n = np.asarray(errors), np.asarray(n)
    return np.where(errors < n, betaincc(errors + 1, np.maximum(n - errors, 1e-9), risk), 1.0)


def error_bound(errors: float, n: float, level: float) -> float:
    """Clopper and Pearson's upper bound, which the true error rate exceeds with probability `level`."""
    return float(betainccinv(errors + 1, n - errors, level)) if errors < n else 1.0


def upper_bound(seen: Answered, level: float) -> float:
    """The same for what one threshold answers."""
    errors, n = seen.worth
    return error_bound(float(errors), float(n), level)


def fewest_answers(errors: ArrayLike, risk: float, level: float) -> Floats:
    """With which so many errors pass."""
    return np.asarray(np.ceil(bdtrin(errors, level, risk) - 1e-7))


def plan_tests(answered: Answered, risk: float, level: float, start: float | None = None) -> dict[int, float]:
    """The thresholds to test, in order, each with the level that enters there. These sum to `level`.

    Each is the first with enough answers to allow one more error, where a binomial test has the most power.
    `start` is the number of independent answers at which other items foretell the best chance.
    """
    sizes = np.maximum.accumulate(answered.tested / answered.planned_effect).round(6)
    most = _allowed_errors(sizes[-1], risk, level)
    if start is None:
        entries = {max(min(FIRST_ENTRY, most - 2), 0): 1.0}
        while (errors := FURTHER * max(*entries, FIRST_ENTRY)) < 0.8 * most:
            entries[errors] = FADING ** len(entries)
    else:
        entries = {max(_allowed_errors(min(start, sizes[-1]), risk, level), 0): 1.0}
    flawless = FLAWLESS_SHARE if start is None else 0
    scale = (1 - flawless - EVERYTHING_SHARE) / sum(entries.values())
    shares = {errors: share * scale for errors, share in entries.items()}
    if flawless:
        shares[0] = shares.get(0, 0) + flawless

    last = len(answered) - 1
    plan, firsts = {last: level * EVERYTHING_SHARE}, sorted(shares)
    for first, end in zip(firsts, [*firsts[1:], max(most, firsts[-1]) + 1], strict=True):
        allowed = [first]
        while (errors := max(allowed[-1] + 1, int(allowed[-1] * STEP))) < end:
            allowed.append(errors)
        own = level * shares[first]
        places = np.minimum(np.searchsorted(sizes, fewest_answers(allowed, risk, own)), last).tolist()
        following = np.searchsorted(sizes, fewest_answers(end, risk, level * shares.get(end, 0) or own))
        plan = dict.fromkeys([places[0], *(place for place in places if place < following)], 0.0) | plan
        plan[places[0]] += own
    return dict(sorted(plan.items()))


def run_tests(answered: Answered, plan: dict[int, float], risk: float) -> list[Test]:
    tests, held = [], 0.0
    chances = binomial_cdf(*answered[list(plan)].worth, risk).tolist()
    for (index, entering), chance in zip(plan.items(), chances, strict=True):
        if held := held + entering:
            tests.append(Test(index, held, chance <= held))
            held = held if chance <= held else 0.0
    return tests


def _allowed_errors(n: float, risk: float, level: float) -> int:
    """The most that pass among `n` answers; -1 where even none would not."""
    return int(bdtrik(level, n, risk) + 1e-7) if (1 - risk) ** n <= level else -1
