"""A cheap model answers first, and passes the items that it is least sure of to a strong one.

Each item counts once, and its trials share that weight. A trial that could not be read is passed on under
every rule, the random and the best possible too, so that a gain is the signal's own.
"""

from dataclasses import dataclass
from functools import cached_property
from math import inf, sqrt

import numpy as np
from scipy.special import stdtrit

from confscreen.stats.counts import Bools, Floats, Ints
from confscreen.stats.intervals import wilson
from confscreen.stats.terms import Estimate

ROUNDING = 9  # digits; sums of weights are compared without the error of their order


@dataclass(frozen=True)
class Outcome:
    """What one rule gives, each figure with its 95% interval."""

    passed: Estimate  # the share of items that go to the strong model
    accuracy: Estimate
    random: Estimate  # the accuracy of passing on as many at random
    best: Estimate  # that of passing on at most as many, knowing both models' grades
    gain: Estimate  # accuracy minus random
    lift: Estimate  # accuracy minus that of passing on only what could not be read

    @property
    def gain_shown(self) -> bool:
        """Beating random routing is not enough, since that does harm if the strong model is the weaker."""
        return self.gain.low > 0 and self.lift.low > 0


@dataclass(frozen=True)
class Cascade:
    """Each array has a value for each of the cheap model's trials."""

    item: Ints  # numbered from 0, with no gaps
    sureness: Floats  # NaN where the answer or the signal could not be read
    cheap: Floats  # 1 for right and 0 for anything else
    strong: Floats  # the strong model's accuracy on the trial's item

    def on(self, items: Bools) -> "Cascade":
        rows = items[self.item]
        numbers = np.cumsum(items) - 1
        return Cascade(numbers[self.item[rows]], self.sureness[rows], self.cheap[rows], self.strong[rows])

    def threshold_near(self, share: float) -> float:
        """The one that passes on nearest to `share` of the items. Tied values stay together."""
        thresholds, passed, _ = self._steps
        return float(thresholds[np.abs(passed - share).round(ROUNDING).argmin()])

    def best_threshold(self, budget: float) -> tuple[float, float] | None:
        """The one furthest ahead of both random routing and none, and its lead. None if none is ahead."""
        thresholds, passed, lead = self._steps
        lead = np.where(passed <= budget, lead, 0)
        return (float(thresholds[lead.argmax()]), float(lead.max())) if lead.max() > 0 else None

    def alone(self) -> tuple[Estimate, Estimate]:
        """The accuracy of the cheap model, and that of the strong one."""
        return _share(self._by_item(self.cheap)), _share(self._by_item(self.strong))

    def outcome(self, threshold: float) -> Outcome:
        """Of keeping the cheap answer from `threshold` up. Intervals are by the delta method, over items."""
        low = self.sureness < threshold
        kept = np.where(self._read, self.cheap, self.strong)
        lift = low * self._benefit
        rate, mean_benefit = self._among_read(low), self._among_read(self._benefit)
        # The second term has mean 0. It carries the uncertainty in how many are passed on.
        at_random = rate * self._benefit + mean_benefit * (low - rate) * self._read
        margin = self._marginal_benefit(float(self._weight @ low))
        at_best = margin * low + np.maximum(self._benefit - margin, 0)
        return Outcome(
            passed=_share(self._by_item(low | ~self._read)),
            accuracy=_share(self._by_item(kept + lift)),
            random=_share(self._by_item(kept + at_random)),
            best=_share(self._by_item(kept + at_best)),
            gain=_difference(self._by_item(lift - at_random)),
            lift=_difference(self._by_item(lift)),
        )

    @cached_property
    def _read(self) -> Bools:
        return np.asarray(~np.isnan(self.sureness))

    @cached_property
    def _benefit(self) -> Floats:
        """What passing on a trial adds to its accuracy; 0 for one that is passed on in any case."""
        return np.where(self._read, self.strong - self.cheap, 0)

    @cached_property
    def _weight(self) -> Floats:
        return 1 / np.bincount(self.item)[self.item]

    @cached_property
    def _steps(self) -> tuple[Floats, Floats, Floats]:
        """Every threshold, rising, with the share that it passes on and its lead."""
        values, level = np.unique(self.sureness[self._read] + 0.0, return_inverse=True)
        n = self.item.max() + 1
        if not len(values):
            return np.array([inf]), np.ones(1), np.zeros(1)
        below, lift = (
            np.r_[0, np.cumsum(np.bincount(level, part[self._read]))] / n
            for part in (self._weight, self._weight * self._benefit)
        )
        lead = lift - max(lift[-1], 0) * below / below[-1]
        return values, (below + 1 - below[-1])[:-1].round(ROUNDING), lead[:-1].round(ROUNDING)

    def _marginal_benefit(self, room: float) -> float:
        """That of the first trial left out, when those that benefit most fill `room` items."""
        benefits, level = np.unique(-self._benefit, return_inverse=True)
        left_out = benefits[np.cumsum(np.bincount(level, self._weight)) > room + 10**-ROUNDING]
        return max(-float(left_out[0]), 0) if len(left_out) else 0

    def _among_read(self, values: Floats | Bools) -> float:
        return float(np.average(values, weights=self._weight * self._read)) if self._read.any() else 0

    def _by_item(self, values: Floats | Bools) -> Floats:
        return np.asarray(np.bincount(self.item, self._weight * values))


def _share(by_item: Floats) -> Estimate:
    """Wilson's interval, for the number of independent trials that would vary as these items do."""
    share, spread = float(np.clip(by_item.mean(), 0, 1)), float(by_item.var())
    binomial = share * (1 - share)
    effect = spread / binomial if min(spread, binomial) > 10**-ROUNDING else 1
    return Estimate(*map(float, wilson(np.array(share * len(by_item)), np.array(len(by_item)), effect)))


def _difference(by_item: Floats) -> Estimate:
    mean = round(float(by_item.mean()), 14) + 0.0
    reach = float(stdtrit(len(by_item) - 1, 0.975) * by_item.std(ddof=1)) / sqrt(len(by_item))
    return Estimate(mean, mean - reach, mean + reach)
