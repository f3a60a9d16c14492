"""Whether the traffic that a policy meets is like the rows that certified it. No label has a part in this."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from confscreen.certify.rows import Rows
from confscreen.certify.shift import ShiftWatch, Spread, shift_in
from confscreen.policy.deciding import Policy
from confscreen.stats.counts import Floats

ROUNDING = 1e-7  # relative; what saving a value in a spreadsheet may change it by
NO_PROOF = "That proves nothing: errors can rise while the signal looks the same."
NOT_WATCHED = "This policy keeps no spread of its signal, so no shift can be noticed. Make it again."


def alarm_sentence(gap: float) -> str:
    return (
        "The traffic is unlike the rows that certified the policy, so nothing is promised for it: the share of "
        f"rows under some value of the signal differs by {100 * gap:.0f} points."
    )


class Watch:
    """What may be promised of the decisions so far. An alarm, once raised, stays."""

    def __init__(self, policy: Policy, window: int | None = None) -> None:
        self._policy, self._spread = policy, policy.saved.spread
        self._shift = ShiftWatch(self._spread, window) if self._spread else None

    def add(self, values: Iterable[float | None]) -> None:
        """The `value` of decisions, in the order in which they were made."""
        if self._spread and self._shift:
            column = self._policy.saved.signal.units.convert(np.array(list(values), dtype=np.float64))
            self._shift.add(_at_cuts(self._spread, self._policy.sureness(column)))

    @property
    def seen(self) -> int | None:
        """None where the policy cannot be watched."""
        return self._shift.seen if self._shift else None

    @property
    def alarm(self) -> str | None:
        return alarm_sentence(self._shift.gap) if self._shift and self._shift.gap else None

    @property
    def promise(self) -> str | None:
        return None if self.alarm else self._policy.promise

    @property
    def risk(self) -> float | None:
        return self._policy.risk if self.promise else None


def shift_of(spread: Spread, rows: Rows) -> float | None:
    """For rows that are tested once. Their own clusters widen the test, if they are larger than the policy's."""
    own = Spread.of(replace(rows, sureness=np.zeros(len(rows.sureness))))
    size = max(spread.rows_per_cluster, own.rows_per_cluster if own else 1)
    sureness = _at_cuts(spread, rows.sureness).repeat(np.maximum(rows.weight.round().astype(int), 1))
    return shift_in(replace(spread, rows_per_cluster=size), sureness)


def among_answered(spread: Spread, coverage: float) -> Spread:
    """The spread of the surest rows, which are this share of all."""
    below = np.clip((np.array(spread.below) - (1 - coverage)) / coverage, 0, 1)
    return replace(spread, below=tuple(below.tolist()), n=spread.n * coverage)


def _at_cuts(spread: Spread, sureness: Floats) -> Floats:
    """Many rows may share a cut's value, and rounding must not move them all across it."""
    cuts = np.array(spread.cuts)
    slack = ROUNDING * np.abs(cuts)
    nearest = np.searchsorted(cuts + slack, sureness).clip(max=len(cuts) - 1)
    return np.where(np.abs(sureness - cuts[nearest]) <= slack[nearest], cuts[nearest], sureness)
