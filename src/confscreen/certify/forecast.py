"""What some rows foretell of the tests on others: where to start them, and how many more rows they need."""

from collections.abc import Iterable
from math import ceil, floor, log10

import numpy as np
from scipy.special import bdtrik, expit, ndtr, ndtri

from confscreen.certify.rows import Answered
from confscreen.stats.counts import Floats
from confscreen.stats.regression import fit_logistic

THRESHOLDS = 200
AS_LIKELY = 0.05  # standard errors
POWER = 0.8
MOST_GROWTH = 100  # a need for over this many times the rows is not worth stating
COVERAGES = np.arange(1, 101) / 100


def best_start(choosing: Answered, growth: float, risk: float) -> float | None:
    """The number of independent answers, on `growth` times these rows, with the best chance of passing.

    Of those that are about as likely, it is the largest, which rests on the most rows.
    """
    if not len(seen := _thinned(choosing)):
        return None
    n = seen.tested / seen.planned_effect * growth
    margin = ((risk - _smoothed_error(seen)) * n - 0.5) / np.sqrt(n * risk * (1 - risk))
    return float(n[margin >= margin.max() - AS_LIKELY][-1])


def more_rows(every: Answered, n: float, certifying_share: float, risk: float, level: float) -> int | None:
    """Takes the error rates of all `n` rows for the true ones, and new rows to be split as these were."""
    if not len(seen := _thinned(every)) or not (below := (error := _smoothed_error(seen)) < risk).any():
        return None
    if not certifying_share:
        return None
    spread = -ndtri(level) * np.sqrt(risk * (1 - risk)) + ndtri(POWER) * np.sqrt(error * (1 - error))
    answers = (spread[below] / (risk - error[below])) ** 2 + 1 / (risk - error[below])
    growth = float((answers / (seen.worth[1][below] * certifying_share)).min())
    if growth > MOST_GROWTH:
        return None
    more = max(growth - 1, 0.25) * n  # these rows did not suffice, whatever was to be expected of them
    step = 10 ** max(0, floor(log10(more)) - 1)
    return int(ceil(more / step) * step)


def likely_answers(choosing: Answered, growth: float, risks: Iterable[float], level: float) -> float:
    """How many of these rows a threshold would answer, if `growth` times as many certified it.

    It is the mean over `risks`, and over the luck of the tests.
    """
    if not len(seen := _thinned(choosing)):
        return 0
    n, error = seen.tested / seen.planned_effect * growth, np.clip(_smoothed_error(seen), 1e-6, 1 - 1e-6)
    risk = np.array(list(risks))[:, None]
    margin = (risk - error) * n - 0.5 + ndtri(level) * np.sqrt(n * risk * (1 - risk))
    chance = ndtr(margin / np.sqrt(n * error * (1 - error)))
    reached = np.maximum.accumulate(chance[:, ::-1], axis=1)[:, ::-1]  # by this threshold or a wider one
    return float((reached @ np.diff(seen.rows, prepend=0)).mean())


def coverage_chances(
    seen: Answered, n: float, later: float, risk: float, level: float, stops: float
) -> Floats:
    """For each of `COVERAGES`, the chance that `later` rows certify it, given what was seen among `n`.

    `stops` is the chance of a `stop`, after which only answering everything is offered.
    """
    if not len(seen := _thinned(seen)):
        return np.zeros(len(COVERAGES))
    known = seen.tested / seen.planned_effect
    tested = known * later / n
    allowed = np.where((1 - risk) ** tested <= level, bdtrik(level, tested, risk), np.nan) / tested
    # On this scale an error rate's variance does not depend on the rate, which may be near 0.
    margin = 2 * (np.arcsin(np.sqrt(allowed)) - np.arcsin(np.sqrt(np.clip(_smoothed_error(seen), 0, 1))))
    chance = np.nan_to_num(ndtr(margin / np.sqrt(1 / known + 1 / tested)))
    chance[:-1] *= 1 - stops
    reached = np.maximum.accumulate(np.append(chance, 0)[::-1])[::-1]  # by this threshold or a wider one
    return reached[np.searchsorted(seen.rows / n + 1e-9, COVERAGES)]


def _thinned(seen: Answered) -> Answered:
    if not seen.tested.any():
        return seen[:0]
    return seen[np.unique(np.searchsorted(seen.tested, np.linspace(0, seen.tested[-1], THRESHOLDS + 1)[1:]))]


def _smoothed_error(seen: Answered) -> Floats:
    """Each threshold's error rate, by a logistic curve over the normal scores of the ranks, slightly bent."""
    rows, wrong = np.diff(seen.tested, prepend=0), np.diff(seen.wrong, prepend=0)
    score = ndtri((seen.tested - rows / 2) / seen.tested[-1])
    terms = np.column_stack([np.ones_like(score), score, score**2])
    weights = fit_logistic(terms, wrong / rows, rows, np.array([0.05, 0.5, 100]))
    smooth = np.cumsum(rows * expit(terms @ weights)) / seen.tested
    # Where the counts plainly contradict the curve, they are believed.
    rate, slack = seen.wrong / seen.tested, np.sqrt(smooth * (1 - smooth) / seen.tested)
    return np.asarray(np.clip(smooth, rate - slack, rate + slack))
