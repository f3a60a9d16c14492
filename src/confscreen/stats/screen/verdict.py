"""The verdict on one sample. Nothing here is drawn at random, so no seed or resample count can change it."""

from dataclasses import dataclass
from math import nan

import numpy as np
from numpy.typing import NDArray

from confscreen.stats.counts import Bools, Counts
from confscreen.stats.intervals import Z95
from confscreen.stats.metrics.auroc import area, delong_error, standard_error
from confscreen.stats.screen.permutation_test import approximate_p, permutation_p, rank_effect
from confscreen.stats.screen.rules import Judged, cut_and_judge, may_move_cut, passing_cuts, weigh_evidence
from confscreen.stats.terms import Evidence, Kind, Protocol, Verdict


@dataclass(frozen=True)
class Ruling:
    """A verdict with what it rests on."""

    verdict: Verdict
    evidence: Evidence
    judged: Judged
    auroc2: float
    error: float  # AUROC2's standard error
    p: float
    design_effect: float  # of the evidence test; 1 unless items repeat
    other_cut: float  # where the median fails, a cut that passes and may replace it; else NaN

    @property
    def moved_cut(self) -> bool:
        """Whether the verdict rests on `other_cut`."""
        return self.evidence == Evidence.INFORMATIVE and not np.isnan(self.other_cut)


def rule_on(
    counts: Counts,
    kind: Kind,
    protocol: Protocol = Protocol.PORTABLE,
    cut: float | None = None,
    *,
    often_unread: bool = False,
    rough_p: bool = False,
) -> Ruling:
    """`rough_p` saves time where only the verdict is wanted: a p far above the line is left approximate."""
    judged = cut_and_judge(counts, kind, protocol, cut)
    value, error = float(area(counts.right, counts.wrong)), standard_error(counts)
    effect = rank_effect(counts)
    p = permutation_p(counts, effect, rough=rough_p)
    smaller_class = min(counts.items_by_class)
    evidence = Evidence(
        weigh_evidence(smaller_class, len(counts.values), value, value + Z95 * error, p).item()
    )
    other_cut = _most_even_cut(counts) if may_move_cut(kind, protocol, cut) and judged.any_past else nan
    verdict = judged.verdict(evidence, counts.n_items, not np.isnan(other_cut), often_unread=often_unread)
    return Ruling(Verdict(verdict.item()), evidence, judged, value, error, p, effect, other_cut)


def rough_verdicts(
    draws: Counts,
    kind: Kind,
    protocol: Protocol,
    cut: float | None,
    *,
    n_items: NDArray | int,
    smaller_class: NDArray,
    design_effect: float,
    widening: float,
    often_unread: Bools | bool,
) -> tuple[Judged, NDArray[np.str_]]:
    """For draws whose counts are stacked in rows. An exact test inside each is too dear, so p is approximate.

    `widening` is that of AUROC2's interval, where items repeat.
    """
    right, wrong, judged = draws.right, draws.wrong, cut_and_judge(draws, kind, protocol, cut)
    value, n_values = area(right, wrong), np.count_nonzero(right + wrong, axis=-1)
    high = value + Z95 * widening * delong_error(right, wrong)
    effect = np.clip(judged.table.n[:, None] / 3, 1, design_effect)
    evidence = weigh_evidence(
        smaller_class, n_values, value, high, approximate_p(right / effect, wrong / effect)
    )
    moved = judged.any_past & (evidence == Evidence.INFORMATIVE) & may_move_cut(kind, protocol, cut)
    moved[moved] = passing_cuts(right[moved], wrong[moved]).any(axis=-1)
    return judged, judged.verdict(evidence, n_items, moved, often_unread=often_unread)


def _most_even_cut(counts: Counts) -> float:
    """Of the cuts that pass, the one most like a median."""
    passing = np.flatnonzero(passing_cuts(counts.right, counts.wrong))
    if not len(passing):
        return nan
    below = (np.cumsum(counts.total) - counts.total)[passing]
    return float(counts.values[passing[np.abs(2 * below - counts.n).argmin()]])
