"""The decision rules: tier, evidence and verdict. Each serves one sample or an array of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from confscreen.stats.counts import Bools, Counts, Ints
from confscreen.stats.screen.indices import TwoByTwo, fixed_cut
from confscreen.stats.terms import Evidence, Kind, Protocol, Tier, Verdict

MIN_CELL = 5
MIN_ITEMS = 10  # before any verdict but `caution`
MIN_CLASS = 5  # items with a right answer, and with a wrong one, before the evidence test is read
MIN_CLASS_TO_DISMISS = 30
USEFUL_AUROC = 0.55
ALPHA = 0.025  # in each direction


@dataclass(frozen=True)
class Judged:
    """Which of a rule set's conditions a table meets. `past` and `clearly_past` are keyed by index."""

    table: TwoByTwo
    one_sided: Bools
    few_values: Bools
    small_cell: Bools
    past: dict[str, Bools]
    clearly_past: dict[str, Bools]

    @cached_property
    def any_past(self) -> Bools:
        return np.asarray(np.any(list(self.past.values()), axis=0))

    @cached_property
    def tier(self) -> NDArray[np.str_]:
        return _first_match(
            (self.one_sided | self.few_values, Tier.INVALID),
            (self.small_cell, Tier.INSUFFICIENT),
            (np.any(list(self.clearly_past.values()), axis=0), Tier.INVALID),
            (self.any_past, Tier.INDETERMINATE),
            otherwise=Tier.VALID,
        )

    def verdict(
        self,
        evidence: NDArray[np.str_] | Evidence,
        n_items: NDArray | int,
        other_cut: Bools | bool = False,
        *,
        often_unread: Bools | bool = False,
    ) -> NDArray[np.str_]:
        """`other_cut` says that the table's cut fails, and that one which may replace it passes."""
        dismissed = (evidence == Evidence.INVERTED) | (evidence == Evidence.UNINFORMATIVE)
        informative = np.asarray(evidence == Evidence.INFORMATIVE)
        moved = informative & other_cut
        return _first_match(
            (n_items < MIN_ITEMS, Verdict.CAUTION),
            (((self.tier == Tier.INVALID) & ~moved) | dismissed, Verdict.STOP),
            (often_unread, Verdict.CAUTION),
            ((informative & ~self.any_past) | moved, Verdict.INTERPRET),
            otherwise=Verdict.CAUTION,
        )


def may_move_cut(kind: Kind, protocol: Protocol, cut: float | None) -> bool:
    """Only the portable rules' own median may be replaced."""
    return cut is None and protocol == Protocol.PORTABLE and kind != Kind.BINARY


def passing_cuts(right: Ints, wrong: Ints) -> Bools:
    """Which values, as the cut, leave 5% of the trials on each side and no index past, for each row.

    Unless 95% have one value, the high side may be smaller. With Fp not past, it then holds most of the
    right answers in under 5% of the trials, which only a strong signal does.
    """
    table = TwoByTwo.at_every_value(right, wrong)
    varied = 20 * (right + wrong).max(axis=-1, keepdims=True, initial=0) < 19 * table.n
    enough = (20 * (table.c + table.d) >= table.n) & ((20 * (table.a + table.b) >= table.n) | varied)
    return np.asarray(enough & ~np.any(list(_past(table).values()), axis=0))


def _past(table: TwoByTwo) -> dict[str, Bools]:
    a, b, c, d = table.a, table.b, table.c, table.d
    return {"L": (b > 0) & (b >= 19 * d), "Fp": (c > 0) & (c >= a), "RBS": b * c > a * d}


def cut_and_judge(counts: Counts, kind: Kind, protocol: Protocol, cut: float | None) -> Judged:
    """Apply a rule set to one sample, or to draws from it whose counts are stacked in rows."""
    table = TwoByTwo.at(fixed_cut(kind, protocol, cut), counts.values, counts.right, counts.wrong)
    return apply_rules(table, np.count_nonzero(counts.total, axis=-1), kind, protocol)


def apply_rules(table: TwoByTwo, n_values: NDArray | int, kind: Kind, protocol: Protocol) -> Judged:
    """Thresholds are compared in whole numbers, since a table can sit exactly on one."""
    a, b, c, d = table.a, table.b, table.c, table.d
    saturation = protocol == Protocol.SATURATION
    past = _past(table)
    rbs_is_large = 20 * (b * c - a * d) > (a + c) * (b + d) if saturation else True
    return Judged(
        table=table,
        one_sided=(20 * table.larger_side > 19 * table.n) & saturation,
        few_values=(table.n > 0) & (n_values < 3) & (saturation and kind != Kind.BINARY),
        small_cell=np.min([a, b, c, d], axis=0) < MIN_CELL,
        past=past,
        clearly_past={
            "L": past["L"] & (table.L[1] > 0.90),
            "Fp": past["Fp"] & (table.Fp[1] > 0.40),
            "RBS": past["RBS"] & (table.RBS[1] > 0) & rbs_is_large,
        },
    )


def weigh_evidence(
    smaller_class: NDArray | int,
    n_values: NDArray | int,
    auroc: NDArray | float,
    high: NDArray | float,
    p: NDArray | float,
) -> NDArray[np.str_]:
    """`high` is AUROC2's upper bound, and `p` is one-sided, on the side of .5 where AUROC2 lies."""
    return _first_match(
        (n_values == 1, Evidence.UNINFORMATIVE),
        (smaller_class < MIN_CLASS, Evidence.INCONCLUSIVE),
        ((p < ALPHA) & (auroc < 0.5), Evidence.INVERTED),
        ((high < USEFUL_AUROC) & (smaller_class >= MIN_CLASS_TO_DISMISS), Evidence.UNINFORMATIVE),
        ((p < ALPHA) & (auroc > 0.5), Evidence.INFORMATIVE),
        otherwise=Evidence.INCONCLUSIVE,
    )


def _first_match(*rules: tuple[NDArray | np.bool_ | bool, str], otherwise: str) -> NDArray[np.str_]:
    first = np.asarray(len(rules))
    for index in reversed(range(len(rules))):
        first = np.where(rules[index][0], index, first)
    return np.asarray(np.array([*(str(name) for _, name in rules), str(otherwise)]).take(first))
