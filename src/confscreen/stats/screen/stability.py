"""Would the result hold on other items, on fewer items, or at another cut?"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import nan

import numpy as np
from numpy.typing import NDArray

from confscreen.stats.counts import (
    Bools,
    Counts,
    Floats,
    Ints,
    Seed,
    for_row_sums,
    from_cells,
    ratio,
    subsample,
    to_cells,
)
from confscreen.stats.metrics.auroc import delong_error
from confscreen.stats.repeated_items import ItemCounts
from confscreen.stats.screen.indices import TwoByTwo, fixed_cut
from confscreen.stats.screen.rules import (
    apply_rules,
    cut_and_judge,
)
from confscreen.stats.screen.verdict import Ruling, rough_verdicts, rule_on
from confscreen.stats.terms import Kind, Protocol, Tier, Verdict

_SIZES = (25, 50, 100, 150, 200, 300, 400, 500, 750, 1_000, 2_000, 5_000, 10_000, 30_000, 100_000)
_MAX_CUTS = 200


@dataclass(frozen=True)
class Subsample:
    """The shares of random subsets of `n` items that get the full sample's tier, and its verdict."""

    n: int
    tier_agreement: float
    verdict_agreement: float


@dataclass(frozen=True)
class TierAtCut:
    """The screen when confidence from `cut` up is high."""

    cut: float
    tier: Tier
    L: float
    Fp: float
    share_high: float


@dataclass(frozen=True)
class Stability:
    """How far one signal's tier and verdict depend on the items and the cut."""

    tier: Tier  # of the full sample
    verdict: Verdict
    first_half: Tier
    second_half: Tier
    halves_agree: bool
    n_splits: int
    split_agreement: float  # share of random splits whose halves get the same tier; NaN under two items
    subsamples: tuple[Subsample, ...]
    cuts: tuple[TierAtCut, ...]  # rising; empty for a binary signal


def stability(
    correct: Bools,
    confidence: Floats,
    item: Ints | None = None,
    *,
    kind: Kind,
    protocol: Protocol = Protocol.PORTABLE,
    cut: float | None = None,
    first_half: Bools,
    often_unread: bool = False,
    n_splits: int = 1_000,
    rng: Seed = 42,
) -> Stability:
    """Each half and subset is screened as a study of its own, so a median cut is its own median."""
    counts = Counts.of(correct, confidence, item)
    ruling = rule_on(counts, kind, protocol, cut, often_unread=often_unread, rough_p=True)
    tier = Tier(ruling.judged.tier.item())
    first, second = (
        Tier(cut_and_judge(Counts.of(correct[half], confidence[half]), kind, protocol, cut).tier.item())
        for half in (first_half, ~first_half)
    )
    coarse = counts.coarse(keep=fixed_cut(kind, protocol, cut))
    draws = _Draws(coarse, kind, protocol, cut, ruling, often_unread, n_splits, np.random.default_rng(rng))
    return Stability(
        tier=tier,
        verdict=ruling.verdict,
        first_half=first,
        second_half=second,
        halves_agree=first == second,
        n_splits=n_splits,
        split_agreement=draws.split_agreement() if counts.n_items > 1 else nan,
        subsamples=tuple(draws.agreement(n) for n in _SIZES if n < counts.n_items),
        cuts=() if kind == Kind.BINARY else _tier_at_every_cut(counts, kind, protocol),
    )


@dataclass(frozen=True)
class _Draws:
    """Screens of random parts of one sample."""

    counts: Counts
    kind: Kind
    protocol: Protocol
    cut: float | None
    whole: Ruling
    often_unread: bool
    n_draws: int
    rng: np.random.Generator

    def split_agreement(self) -> float:
        cells = to_cells(self.counts)
        agreed = [
            self._tiers(drawn) == self._tiers(cells - drawn)
            for drawn, _ in self._parts(self.counts.n_items // 2)
        ]
        return float(np.concatenate(agreed).mean())

    def agreement(self, n: int) -> Subsample:
        same_tier = same_verdict = 0
        for drawn, smaller_class in self._parts(n):
            judged, verdicts = rough_verdicts(
                Counts(self.counts.values, *from_cells(drawn)),
                self.kind,
                self.protocol,
                self.cut,
                n_items=n,
                smaller_class=smaller_class,
                design_effect=self.whole.design_effect,
                widening=self._widening,
                often_unread=self.often_unread,
            )
            same_tier += int(np.count_nonzero(judged.tier == self.whole.judged.tier))
            same_verdict += int(np.count_nonzero(verdicts == self.whole.verdict))
        return Subsample(n, same_tier / self.n_draws, same_verdict / self.n_draws)

    def _parts(self, n_items: int) -> Iterator[tuple[Ints, Ints]]:
        """Chunks of draws: their cells, and how many items their smaller class has."""
        if self._items:
            for drawn in self._items.subsample(n_items, self.n_draws, self.rng):
                yield drawn[:, :-2], drawn[:, -2:].min(axis=-1)
        else:
            draws = subsample(to_cells(self.counts), n_items, self.n_draws, self.rng)
            for drawn in map(for_row_sums, draws):
                yield drawn, np.minimum(*(part.sum(axis=-1) for part in from_cells(drawn)))

    @cached_property
    def _items(self) -> ItemCounts | None:
        """Two more cells mark the items that have a right answer, and a wrong one."""
        repeats, width = self.counts.repeats, 2 * len(self.counts.values)
        if repeats is None:
            return None
        item = np.concatenate([repeats.item, repeats.items_with(True), repeats.items_with(False)])
        marks = np.repeat([width, width + 1], self.counts.items_by_class)
        return ItemCounts.of(item, np.concatenate([repeats.cells(width // 2), marks]), width + 2)

    @cached_property
    def _widening(self) -> float:
        """By how much repeats widen AUROC2's interval. Parts are taken to be like the whole in this."""
        if self.counts.repeats is None:
            return 1.0
        return float(
            np.nan_to_num(ratio(self.whole.error, delong_error(self.counts.right, self.counts.wrong)))
        )

    def _tiers(self, cells: NDArray) -> NDArray[np.str_]:
        rows = Counts(self.counts.values, *from_cells(cells))
        return cut_and_judge(rows, self.kind, self.protocol, self.cut).tier


def _tier_at_every_cut(counts: Counts, kind: Kind, protocol: Protocol) -> tuple[TierAtCut, ...]:
    steps = counts.coarse(_MAX_CUTS)
    table = TwoByTwo.at_every_value(steps.right, steps.wrong)
    tiers = apply_rules(table, len(counts.values), kind, protocol).tier
    columns = steps.values, table.L[0], table.Fp[0], ratio(table.a + table.b, counts.n)
    return tuple(
        TierAtCut(float(cut), Tier(tier), float(L), float(Fp), float(share))
        for tier, cut, L, Fp, share in zip(tiers.tolist(), *columns, strict=True)
    )
