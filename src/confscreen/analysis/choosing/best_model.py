"""The best model for each set or group of items. The items that certify its threshold have no say in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from confscreen.analysis.choosing.best_signal import Recommendation, rival_sets, system_name, systems
from confscreen.analysis.item_matching import item_families
from confscreen.analysis.results import SignalResult
from confscreen.analysis.weak_groups import WeakGroup, failing_groups
from confscreen.certify.abstention import Abstention
from confscreen.certify.answering import Answerable, binomial_cdf
from confscreen.config.settings import Settings
from confscreen.stats.counts import Floats

CURVE_POINTS = 200
FEWEST_DRAWN = 10  # answered items, below which an error rate is mostly noise


@dataclass(frozen=True)
class Contender:
    """A model with its best system."""

    advice: Recommendation
    result: SignalResult
    coverage: Floats  # with `error`, the risk–coverage curve of the held-out items; empty after a `stop`
    error: Floats
    weak: tuple[WeakGroup, ...]  # where the promise clearly fails

    @property
    def promise(self) -> Abstention | None:
        """The certified threshold at the asked risk."""
        return _promise(self.advice)


@dataclass(frozen=True)
class Contest:
    """The models that were given the same items, the best on the choosing items first."""

    contenders: tuple[Contender, ...]

    @property
    def best(self) -> Contender:
        return self.contenders[0]


def hold_contests(
    results: Sequence[SignalResult], recommendations: Sequence[Recommendation], settings: Settings
) -> list[Contest]:
    """No runner-up takes the place of a best model that then fails, so the pick costs its promise nothing."""
    entries = [
        _enter(advice, own, settings)
        for advice, own in zip(recommendations, rival_sets(results), strict=True)
    ]
    families: dict[int, list[tuple[tuple[bool, float, float], Contender]]] = {}
    for family, entry in zip(item_families([c.result for _, c in entries]), entries, strict=True):
        families.setdefault(family, []).append(entry)
    return [
        Contest(tuple(c for _, c in sorted(own, key=lambda entry: (entry[0], entry[1].advice.model))))
        for own in families.values()
    ]


def _enter(
    advice: Recommendation, own: list[SignalResult], settings: Settings
) -> tuple[tuple[bool, float, float], Contender]:
    """With its standing on the choosing items, where lower is better."""
    candidates, in_choice = systems(own, settings)
    system, result = candidates[advice.best], next(r for r in own if system_name(r) == advice.best)
    standing = (
        advice.selection.chosen is None,
        -_foreseen_coverage(system.answerable(in_choice), settings),
        float(np.nan_to_num(advice.selection.signals[0].choice_risk, nan=1)),
    )
    curve = _curve(system.answerable(~in_choice)) if advice.menu else (np.zeros(0), np.zeros(0))
    return standing, Contender(advice, result, *curve, failing_groups(result, _promise(advice)))


def _promise(advice: Recommendation) -> Abstention | None:
    return advice.menu.asked if advice.menu and advice.menu.asked.threshold is not None else None


def _foreseen_coverage(choosing: Answerable, settings: Settings) -> float:
    """The most that a threshold answers with an error rate clearly within the risk."""
    seen = choosing.at(np.unique(choosing.sureness)[::-1])
    answered, errors = seen.whole
    passes = binomial_cdf(errors, answered, settings.risk) <= settings.delta
    return float(seen.items[passes].max() / choosing.n_items) if passes.any() else 0


def _curve(held_out: Answerable) -> tuple[Floats, Floats]:
    seen = held_out.at(np.unique(held_out.sureness)[::-1])
    drawn = np.flatnonzero(seen.items >= FEWEST_DRAWN)
    drawn = drawn[:: -max(1, len(drawn) // CURVE_POINTS)][::-1]
    return seen.items[drawn] / max(held_out.n_items, 1), seen.wrong[drawn] / seen.items[drawn]
