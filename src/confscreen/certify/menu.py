"""Thresholds for several risks, all of which hold together with probability 1 − `delta`.

The choosing items fix the whole plan: the thresholds, the risks worth testing, each risk's share of `delta`
and the threshold at which its tests start. On the held-out items each risk is then a fixed sequence of exact
tests, which goes down the thresholds and ends at the first failure. A sequence errs only if its first false
claim passes, so it needs no correction for its length, and no assumption that risk falls with confidence.
"""

from dataclasses import dataclass, replace
from math import ceil, floor, log10

import numpy as np
from scipy.special import expit, ndtr, ndtri

from confscreen.certify.abstention import Abstention, certified, no_threshold
from confscreen.certify.answering import Answerable, Answered, binomial_cdf, error_bound
from confscreen.stats.counts import Floats
from confscreen.stats.regression import fit_logistic
from confscreen.stats.threshold_labels import AS_GIVEN, Wording

RISKS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
OTHER_RISKS = 3  # the most that are tested beside the asked one
THRESHOLDS = 200
ASKED_SHARE = 0.8  # of delta, unless the asked risk looks out of reach
HOPELESS, PROMISING = 0.02, 0.3  # chances of passing, as the choosing items foretell them
AS_LIKELY = 0.15  # standard errors
POWER = 0.8
MOST_GROWTH = 100  # a need for over this many times the items is not worth stating


@dataclass(frozen=True)
class Menu:
    """Any one of `offers` may be picked after seeing them all."""

    asked: Abstention  # at the risk that the user asked for
    offers: tuple[Abstention, ...]  # each has a threshold; by rising risk, with `asked` if it has one
    lowest_risk: float | None  # the first offer's
    more_items: int | None  # roughly, for `asked` to get a threshold; None if it has one or none is in sight
    reason: str


def certify_menu(
    choosing: Answerable,
    held_out: Answerable,
    *,
    risk: float = 0.1,
    delta: float = 0.05,
    wording: Wording = AS_GIVEN,
) -> Menu:
    """The held-out items must have had no part in fitting or choosing the signal."""
    if not (len(choosing.sureness) and len(held_out.sureness)):
        asked = no_threshold(held_out, Answered(np.zeros(0), np.zeros(0)), risk, delta, wording)
        reason = "No threshold can be certified: that takes usable items both to choose on and to hold out."
        return Menu(replace(asked, reason=reason), (), None, None, reason)
    ranks = np.linspace(1, 0, THRESHOLDS + 1)[1:]
    thresholds = np.unique(np.quantile(choosing.sureness, ranks, method="lower"))[::-1]
    planned, seen = choosing.at(thresholds), held_out.at(thresholds)
    outlook = _Outlook(planned, held_out.n_items / choosing.n_items)
    levels, last_level = _shares_of_delta(outlook, risk, delta)
    answered, errors = seen.whole

    passed = []  # each risk, with its lowest threshold's position and the level of its test
    for rung, level in levels.items():
        start = outlook.start(rung)
        run = int(np.cumprod(binomial_cdf(errors[start:], answered[start:], rung) <= level).sum())
        if run:
            passed.append((rung, start + run - 1, level))
    safest = outlook.safest(last_level)
    bound = ceil(100 * error_bound(errors[safest], answered[safest], last_level)) / 100
    if bound < 1:
        passed.append((bound, safest, last_level))

    # A threshold that keeps a lower risk keeps a higher one too.
    offers, best = {}, None
    for rung in sorted({risk, *(claim[0] for claim in passed)}):
        widest = max((claim[1:] for claim in passed if claim[0] <= rung), default=None)
        if widest and (rung == risk or best is None or widest[0] > best):
            best, level = widest
            offers[rung] = certified(held_out, float(thresholds[best]), level, rung, delta, wording)
    lowest = min(offers, default=None)
    if risk in offers:
        return Menu(offers[risk], tuple(offers.values()), lowest, None, offers[risk].reason)
    pooled = Answered(planned.items + seen.items, planned.wrong + seen.wrong)
    more = _more_items(pooled, choosing.n_items, held_out.n_items, risk, ASKED_SHARE * delta)
    asked = no_threshold(held_out, seen, risk, delta, wording)
    return Menu(asked, tuple(offers.values()), lowest, more, _instead(asked, list(offers.values()), more))


class _Outlook:
    """What the choosing items foretell of each threshold's test, on `growth` times as many items."""

    def __init__(self, planned: Answered, growth: float) -> None:
        self.error, self.n, self._growth = _smoothed_error(planned), planned.items * growth, growth

    def start(self, risk: float) -> int:
        """The lowest threshold that is about as likely to pass as any, since it rests on the most items."""
        margin = self._margin(risk)
        return int(np.flatnonzero(margin >= margin.max() - AS_LIKELY)[-1])

    def chances(self, risk: float, level: float) -> Floats:
        """Of passing, allowing for the noise in the choosing items too."""
        return np.asarray(ndtr((self._margin(risk) + ndtri(level)) / np.sqrt(1 + self._growth)))

    def safest(self, level: float) -> int:
        """The threshold that should get the lowest bound."""
        return int(np.argmin([error_bound(e * n, n, level) for e, n in zip(self.error, self.n, strict=True)]))

    def _margin(self, risk: float) -> Floats:
        """In standard errors, with a correction for continuity."""
        return np.asarray(((risk - self.error) * self.n - 0.5) / np.sqrt(self.n * risk * (1 - risk)))


def _shares_of_delta(outlook: _Outlook, risk: float, delta: float) -> tuple[dict[float, float], float]:
    """The level of each risk's tests, and that of the one bound which finds the lowest risk."""
    others: list[float] = []
    for rung in RISKS:
        chances = outlook.chances(rung, delta / 10)
        if rung != risk and chances.max() >= PROMISING:
            others.append(rung)
        if chances[-1] >= POWER:  # it should answer everything, so a higher risk buys nothing
            break
    others = others[:OTHER_RISKS]
    within_reach = outlook.chances(risk, ASKED_SHARE * delta).max() >= HOPELESS
    asked = delta * (ASKED_SHARE if within_reach else 1 / (len(others) + 2))
    each = (delta - asked) / (len(others) + 1)
    return {risk: asked} | dict.fromkeys(others, each), each


def _smoothed_error(seen: Answered) -> Floats:
    """Each threshold's error rate, by a logistic curve over the normal scores of the ranks, slightly bent."""
    items, wrong = np.diff(seen.items, prepend=0), np.diff(seen.wrong, prepend=0)
    score = ndtri((seen.items - items / 2) / seen.items[-1])
    terms = np.column_stack([np.ones_like(score), score, score**2])
    weights = fit_logistic(terms, wrong / np.maximum(items, 1e-9), items, np.array([0.05, 0.5, 100]))
    smooth = np.cumsum(items * expit(terms @ weights)) / seen.items
    # Where the counts plainly contradict the curve, they are believed.
    rate, slack = seen.wrong / seen.items, np.sqrt(smooth * (1 - smooth) / seen.items)
    return np.asarray(np.clip(smooth, rate - slack, rate + slack))


def _more_items(pooled: Answered, n_choosing: int, n_held_out: int, risk: float, level: float) -> int | None:
    """Takes the error rates seen on all items for the true ones, and new items to be split as these were."""
    n, error = n_choosing + n_held_out, _smoothed_error(pooled)
    below = error < risk
    if not below.any():
        return None
    spread = -ndtri(level) * np.sqrt(risk * (1 - risk)) + ndtri(POWER) * np.sqrt(error * (1 - error))
    answers = (spread[below] / (risk - error[below])) ** 2 + 1 / (risk - error[below])
    growth = float((answers / (pooled.items[below] * n_held_out / n)).min())
    if growth > MOST_GROWTH:
        return None
    more = max(growth - 1, 0.25) * n  # these items did not suffice, whatever was to be expected of them
    step = 10 ** max(0, floor(log10(more)) - 1)
    return int(ceil(more / step) * step)


def _instead(asked: Abstention, offers: list[Abstention], more: int | None) -> str:
    text = (
        f"No threshold can promise at most {100 * asked.risk:g}% wrong "
        f"with {100 * (1 - asked.delta):g}% confidence. "
    )
    text += f"That needs about {more:,} more labelled items." if more else "More items may not help."
    if offers:
        text += (
            f" The lowest risk that can be certified is {100 * offers[0].risk:g}%, "
            f"at {100 * offers[0].coverage:.3g}% coverage."
        )
    return text
