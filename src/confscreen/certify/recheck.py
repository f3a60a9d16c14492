"""Whether a promised error rate still holds on new answers."""

from dataclasses import dataclass
from enum import StrEnum
from math import nan

from confscreen.certify.rows import Answered, Rows
from confscreen.certify.sequence import binomial_cdf, error_bound, upper_bound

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
    n: int  # rows
    answered: float  # those that were tested
    wrong: float  # with those of them that have no label
    error: float
    error_low: float  # each bound is one-sided, at `delta`
    error_high: float
    coverage: float
    unlabelled: int  # answers, tested or not


def recheck(rows: Rows, threshold: float, *, risk: float, delta: float) -> Recheck:
    """A promise that holds is called broken with probability at most `delta`, by an exact binomial test."""
    at = rows.at(threshold)
    coverage = float(at.rows.sum() / rows.n) if rows.n else nan
    unlabelled = round(float((at.rows - at.tested + at.blank).sum()))
    if not at.tested.any():
        return Recheck(Standing.TOO_FEW, risk, delta, round(rows.n), 0, 0, nan, 0, 1, coverage, unlabelled)
    seen = at[0]
    answered, wrong = float(seen.tested), float(seen.wrong)
    low, high = 1 - error_bound(*_right(seen), delta), upper_bound(seen, delta)
    if chance_of_so_many_errors(seen, risk) <= delta:
        standing = Standing.BROKEN
    elif wrong / answered <= risk and high <= risk + min(EXCESS * risk, MOST_EXCESS):
        standing = Standing.HOLDS
    else:
        standing = Standing.TOO_FEW
    error = wrong / answered
    return Recheck(
        standing, risk, delta, round(rows.n), answered, wrong, error, low, high, coverage, unlabelled
    )


def chance_of_so_many_errors(seen: Answered, risk: float) -> float:
    """If the promise holds."""
    return float(binomial_cdf(*_right(seen), 1 - risk))


def _right(seen: Answered) -> tuple[float, float]:
    """And all answers. A blank label is no evidence against a promise, so here it counts as right."""
    return float((seen.tested - seen.wrong + seen.blank) / seen.effect), float(seen.tested / seen.effect)
