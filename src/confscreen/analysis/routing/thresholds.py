"""Routing between two models. The signal and threshold are chosen on some items, and reported on others."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from confscreen.analysis.cell_statistics import Gated, bootstrap_cell, check_cut, screen_cell
from confscreen.analysis.choosing.signal_ranking import Candidate
from confscreen.analysis.item_matching import align, choosing_items, shared_items
from confscreen.analysis.observations import wording_of
from confscreen.analysis.results import SignalResult
from confscreen.analysis.routing.model_pairs import Answers, pair_models
from confscreen.config.settings import Settings
from confscreen.core.trials import Trials
from confscreen.errors import UserError
from confscreen.stats.counts import Bools
from confscreen.stats.metrics.routing_gain import Cascade, Outcome
from confscreen.stats.terms import Estimate, Evidence, Verdict

SHARES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8)  # that the curve's thresholds aim at
MIN_ITEMS = 20


@dataclass(frozen=True)
class RoutingRule:
    """Keep the cheap answer from `threshold` up (down, where lower is surer), and pass on the rest."""

    threshold: float  # in the signal's own units
    label: str  # the same as a short decimal
    chosen: bool
    held_out: Outcome


@dataclass(frozen=True)
class ItemTally:
    """How the two models' items line up. The last three count within the shared items."""

    shared: int
    cheap_only: int
    strong_only: int
    repeated: int  # items that either model answered more than once
    cheap_unread: int  # trials with no graded answer, or no value of the signal
    strong_unread: int  # trials with no graded answer


@dataclass(frozen=True)
class Route:
    """One cheap model's answers, backed by a strong model's. Every figure is from the held-out items."""

    cheap: SignalResult
    strong: Trials
    n_signals: int  # that there were to choose from
    tally: ItemTally
    held_out: tuple[str, ...]  # the items' ids
    cheap_alone: Estimate = field(default_factory=Estimate)
    strong_alone: Estimate = field(default_factory=Estimate)
    rules: tuple[RoutingRule, ...] = ()  # none unless the signal passes

    def __repr__(self) -> str:
        threshold = self.chosen and self.chosen.threshold
        return f"Route({self.cheap.cell.condition!r}, {threshold=}, gain_shown={self.gain_shown})"

    @property
    def chosen(self) -> RoutingRule | None:
        return next((rule for rule in self.rules if rule.chosen), None)

    @property
    def gain_shown(self) -> bool:
        return bool(self.chosen and self.chosen.held_out.gain_shown)


def find_routes(
    cells: Sequence[Trials], cheap: str, strong: str, settings: Settings, budget: float = 1
) -> tuple[list[Route], list[str]]:
    """A route for each group and condition, and those of the cheap model that the strong one lacks."""
    if not 0 < budget <= 1:
        raise UserError(f"The budget is {budget:g}. Give it as a share of the items, such as 0.2 for 20%.")
    pairs, unpaired = pair_models(cells, cheap, strong)
    check_cut((signal for answers, _ in pairs for t in answers for signal in t.cell.signals), settings)
    routes = [_route(answers, partner, settings, budget) for answers, partner in pairs]
    if not any(route.tally.shared for route in routes):
        raise UserError(
            f"{cheap} and {strong} have no item in common. Name the column of item ids with --item, "
            "and write ids and questions alike for both."
        )
    return routes, unpaired


def passes(result: SignalResult) -> bool:
    """A `caution` passes only where the evidence test has found information."""
    return result.screen.verdict is not Verdict.STOP and result.screen.evidence is Evidence.INFORMATIVE


def _route(answers: Answers, partner: Trials, settings: Settings, budget: float) -> Route:
    results = [result for trials in answers for result in _screened(trials, settings)]
    both = [*results, _screened(partner, settings)[0]]
    ids, owners = shared_items(both)
    *cheap, strong = align(both, len(ids), owners)
    *in_cheap, in_strong = (np.bincount(own, minlength=len(ids)) > 0 for own in owners)
    shared = np.any(in_cheap, axis=0) & in_strong
    choosing = shared & choosing_items(both, owners, len(ids), settings.seed)

    def candidate(index: int) -> tuple[Route, float]:
        """The route by one signal, and its lead on the items used for choosing."""
        result, own = results[index], in_cheap[index]
        tally = _tally(cheap[index], strong, own, in_strong)
        sides = own & choosing, own & shared & ~choosing
        if 2 * min(side.sum() for side in sides) < MIN_ITEMS:
            return Route(result, partner, len(results), tally, ()), -1
        first, second = map(_cascade(cheap[index], strong).on, sides)
        route = Route(result, partner, len(results), tally, tuple(compress(ids, sides[1])), *second.alone())
        if not passes(result):
            return route, -1
        best, lead = first.best_threshold(budget) or (None, 0)
        return replace(route, rules=_rules(result, first, second, best)), lead

    return max(map(candidate, range(len(results))), key=lambda found: found[1])[0]


def _screened(trials: Trials, settings: Settings) -> list[SignalResult]:
    """Without Stage B, which routing does not use."""
    screens = screen_cell(trials, bootstrap_cell(trials, settings), settings)
    return [
        SignalResult(trials, s, screens[s.name], Gated(screens[s.name].verdict is Verdict.STOP, None))
        for s in trials.cell.signals
    ]


def _cascade(cheap: Candidate, strong: Candidate) -> Cascade:
    accuracy = np.bincount(strong.owners, strong.correct == 1) / np.bincount(strong.owners)
    sureness = np.where(cheap.usable, cheap.confidence, np.nan)
    return Cascade(cheap.owners, sureness, np.nan_to_num(cheap.correct), accuracy[cheap.owners])


def _rules(
    result: SignalResult, choosing: Cascade, reporting: Cascade, best: float | None
) -> tuple[RoutingRule, ...]:
    wording = wording_of(result.signal)
    thresholds = [*map(choosing.threshold_near, SHARES), *([] if best is None else [best])]
    lowest = result.pairs[1].min() if np.isfinite(reporting.sureness).all() else -np.inf  # it passes none on
    return tuple(
        RoutingRule(wording.stated(t), wording.label(t, result.pairs[1]), t == best, reporting.outcome(t))
        for t in sorted(set(thresholds))
        if lowest < t < np.inf
    )


def _tally(cheap: Candidate, strong: Candidate, in_cheap: Bools, in_strong: Bools) -> ItemTally:
    shared = in_cheap & in_strong
    repeated = np.maximum(np.bincount(cheap.owners), np.bincount(strong.owners)) > 1
    masks = (
        shared,
        in_cheap & ~shared,
        in_strong & ~shared,
        shared & repeated,
        shared[cheap.owners] & ~cheap.usable,
        shared[strong.owners] & np.isnan(strong.correct),
    )
    return ItemTally(*(int(mask.sum()) for mask in masks))
