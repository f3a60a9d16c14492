"""The best model for each set or group of items, and what picking it costs its promise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from confscreen.analysis.as_deployed import deployed_rows
from confscreen.analysis.choosing.best_signal import Recommendation, rival_sets, system_name
from confscreen.analysis.item_matching import item_families
from confscreen.analysis.results import SignalResult
from confscreen.analysis.weak_groups import WeakGroup, failing_groups, least_sureness
from confscreen.certify.promise import Abstention
from confscreen.certify.rows import Rows
from confscreen.certify.sequence import binomial_cdf
from confscreen.certify.thresholds import risk_after_pick
from confscreen.config.settings import Settings
from confscreen.stats.counts import Floats

CURVE_POINTS = 200
FEWEST_DRAWN = 10  # answers, below which an error rate is mostly noise


@dataclass(frozen=True)
class Contender:
    """A model with its best system."""

    advice: Recommendation
    result: SignalResult
    stated: SignalResult | None  # the confidence that the model states, under that prompt if it does there
    rows: Rows  # those that certify
    coverage: Floats  # with `error`, their risk–coverage curve; empty after a `stop`
    error: Floats
    weak: tuple[WeakGroup, ...]  # where the promise clearly fails

    @property
    def promise(self) -> Abstention | None:
        """The certified threshold at the asked risk."""
        return _promise(self.advice)


@dataclass(frozen=True)
class Contest:
    """The models that were given the same items, the best first."""

    contenders: tuple[Contender, ...]
    picked_apart: bool  # on rows that certify nothing, so that the pick costs the promise nothing

    @property
    def best(self) -> Contender:
        return self.contenders[0]

    def risk_of(self, offer: Abstention, own: Contender | None = None) -> float:
        """What can be promised of a threshold of the best model, or of `own`, given that it is picked."""
        own = own or self.best
        assert own.advice.menu
        if len(self.contenders) == 1 or (self.picked_apart and own is self.best):
            return offer.risk
        limit = least_sureness(own.result.signal, offer)
        return risk_after_pick(own.rows, limit, offer, len(self.contenders) * own.advice.menu.tests)


def hold_contests(
    results: Sequence[SignalResult], recommendations: Sequence[Recommendation], settings: Settings
) -> list[Contest]:
    entries = [_enter(advice, own) for advice, own in zip(recommendations, rival_sets(results), strict=True)]
    families: dict[int, list[Contender]] = {}
    for family, entry in zip(item_families([entry.result for entry in entries]), entries, strict=True):
        families.setdefault(family, []).append(entry)
    return [_contest(own, settings) for own in families.values()]


def _contest(contenders: list[Contender], settings: Settings) -> Contest:
    """Where every model has choosing items, they pick, and no runner-up takes the place of one that fails."""
    apart = all(own.result.choosing is not None and not own.result.review for own in contenders)
    cells = [own.result.cell for own in contenders]
    if any(cell.step for cell in cells):  # its size depends on all its labels, unless a race set its place
        apart &= all(cell.step and not cell.origin for cell in cells)

    def standing(own: Contender) -> tuple[int, bool, float, int, float, str]:
        selection, cell = own.advice.selection, own.result.cell
        coverage = (
            _foreseen_coverage(own.result, settings) if apart else own.promise.coverage if own.promise else 0
        )
        excluded = selection.chosen is None and (apart or not own.promise)
        # One that was left early may have the most coverage by luck, at a high price for the pick.
        was_left = bool(cell.step and cell.step.is_early and cell.place)
        return (
            cell.place if apart else 0 if own.promise and not was_left else 1 if own.promise else 2,
            excluded,
            -coverage,
            cell.place,
            float(np.nan_to_num(selection.signals[0].choice_risk, nan=1)),
            own.advice.model,
        )

    return Contest(tuple(sorted(contenders, key=standing)), apart)


def _enter(advice: Recommendation, own: list[SignalResult]) -> Contender:
    result = next(r for r in own if system_name(r) == advice.best)
    stated = sorted(
        (r for r in own if r.signal.stated), key=lambda r: r.cell.condition != result.cell.condition
    )
    rows = result.certifying_rows
    seen = rows.answered if advice.menu else rows.answered[:0]
    seen = seen[seen.tested >= FEWEST_DRAWN]
    seen = seen[:: -max(1, len(seen) // CURVE_POINTS)][::-1]
    curve = seen.rows / max(rows.n, 1), seen.wrong / seen.tested
    return Contender(
        advice, result, next(iter(stated), None), rows, *curve, failing_groups(result, _promise(advice))
    )


def _promise(advice: Recommendation) -> Abstention | None:
    return advice.menu.asked if advice.menu and advice.menu.asked.threshold is not None else None


def _foreseen_coverage(result: SignalResult, settings: Settings) -> float:
    """The most of the choosing rows that a threshold answers with an error rate clearly within the risk."""
    assert result.choosing is not None
    choosing = deployed_rows(result.all_trials, result.signal).part(result.choosing)
    passes = binomial_cdf(*choosing.answered.worth, settings.risk) <= settings.delta
    return float(choosing.answered.rows[passes].max() / choosing.n) if passes.any() else 0
