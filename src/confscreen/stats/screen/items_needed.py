"""How many more items an open verdict needs."""

from math import ceil, floor, log10

import numpy as np
from scipy.special import ndtr, ndtri

from confscreen.stats.counts import Counts
from confscreen.stats.intervals import Z95
from confscreen.stats.screen.indices import TwoByTwo
from confscreen.stats.screen.permutation_test import z_score
from confscreen.stats.screen.rules import apply_rules, weigh_evidence
from confscreen.stats.screen.verdict import Ruling
from confscreen.stats.terms import Evidence, Kind, Protocol, Verdict

_POWER = 0.8
_GROWTH = np.geomspace(1.05, 1_000, 700)


def items_needed(counts: Counts, ruling: Ruling, kind: Kind, protocol: Protocol, missing: int) -> int | None:
    """More items after which the verdict is no longer `caution`, if the observed proportions are the truth.

    An open evidence test is given 80% power, and new items go missing as often as the old ones did.
    None if a thousand times the items would not settle it.
    """
    if not (counts.n_right and counts.n_wrong):
        return None
    table = ruling.judged.table
    grown = TwoByTwo(table.a * _GROWTH, table.b * _GROWTH, table.c * _GROWTH, table.d * _GROWTH)
    n_values = len(counts.values)
    projected = np.asarray(str(ruling.evidence))
    if ruling.evidence == Evidence.INCONCLUSIVE:
        margin, root = ndtri(_POWER), np.sqrt(_GROWTH)
        high = ruling.auroc2 + (Z95 + margin) * ruling.error / root
        z = np.abs(z_score(counts.right, counts.wrong)) / np.sqrt(ruling.design_effect)
        smaller_class = min(counts.items_by_class) * _GROWTH
        projected = weigh_evidence(smaller_class, n_values, ruling.auroc2, high, ndtr(margin - z * root))
    verdicts = apply_rules(grown, n_values, kind, protocol).verdict(
        projected, counts.n_items * _GROWTH, not np.isnan(ruling.other_cut)
    )
    settled = verdicts != Verdict.CAUTION
    if not settled.any():
        return None
    asked = (counts.n + missing) * (counts.n_items / counts.n)
    more: int = ceil(asked * (_GROWTH[settled.argmax()] - 1))
    unit: int = 10 ** max(0, floor(log10(more)) - 1)  # two significant digits are all it deserves
    return ceil(more / unit) * unit
