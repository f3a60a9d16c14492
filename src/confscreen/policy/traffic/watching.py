"""Whether the traffic that a policy meets is like the rows that certified it. No label has a part in this."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from confscreen.certify.rows import Rows
from confscreen.certify.shift import ShiftWatch, Spread, shift_in
from confscreen.policy.deciding import Policy
from confscreen.stats.counts import Floats

ROUNDING = 1e-7  # relative; what saving a value in a spreadsheet may change it by
NO_SHIFT = (
    "No shift in the traffic was seen. That proves nothing: errors can rise while the signal looks the same."
)
NOT_WATCHED = "This policy keeps no spread of its signal, so no shift can be noticed. Make it again."


def alarm_sentence(gap: float) -> str:
    return (
        "The traffic is unlike the rows that certified the policy, so nothing is promised for it: "
        f"the share of rows under some value of the signal differs by {100 * gap:.0f} points."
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


@dataclass(frozen=True)
class Shift:
    gap: float | None  # the largest difference in a share of rows, where it is clear
    answered_only: bool  # the rows were compared with those that the policy answered, and not with all


def shift_of(policy: Policy, rows: Rows, *, answered_only: bool) -> Shift | None:
    """For rows that are tested once. Their own clusters widen the test, if those are the larger."""
    spread, coverage = policy.saved.spread, policy.coverage
    if spread is None:
        return None
    if answered_only := answered_only and 0 < coverage < 1:
        below = np.clip((np.array(spread.below) - (1 - coverage)) / coverage, 0, 1)
        spread = replace(spread, below=tuple(below.tolist()), n=spread.n * coverage)
    own = Spread.of(replace(rows, sureness=np.zeros(len(rows.sureness))))
    size = max(spread.rows_per_cluster, own.rows_per_cluster if own else 1)
    sureness = _at_cuts(spread, rows.sureness).repeat(np.maximum(rows.weight.round().astype(int), 1))
    return Shift(shift_in(replace(spread, rows_per_cluster=size), sureness), answered_only)


def _at_cuts(spread: Spread, sureness: Floats) -> Floats:
    """Many rows may share a cut's value, and rounding must not move them all across it."""
    cuts = np.array(spread.cuts)
    slack = ROUNDING * np.abs(cuts)
    nearest = np.searchsorted(cuts + slack, sureness).clip(max=len(cuts) - 1)
    return np.where(np.abs(sureness - cuts[nearest]) <= slack[nearest], cuts[nearest], sureness)
