"""Noticing, without labels, that traffic is unlike the rows that a promise rests on.

The signal's distribution in the traffic is compared with that in those rows. Both are samples, so each gets a
band (Dvoretzky, Kiefer and Wolfowitz), and an alarm needs the two bands to part.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from math import log, sqrt

import numpy as np

from confscreen.certify.rows import Rows
from confscreen.stats.counts import Floats

FALSE_ALARMS = 0.05  # half for the policy's rows, and half for all the tests of the traffic together
CUTS = 40
FIRST_TEST, LONGEST_PAUSE = 25, 200  # rows; the pause between tests doubles up to the latter


@dataclass(frozen=True)
class Spread:
    """Of a signal, in the rows that certified it. A row with no value counts as below every cut."""

    cuts: tuple[float, ...]  # of sureness, rising
    below: tuple[float, ...]  # the share of rows under each
    n: float  # the independent rows that they are worth
    rows_per_cluster: float

    @classmethod
    def of(cls, rows: Rows) -> "Spread | None":
        known = ~np.isnan(rows.sureness)
        if not known.any():
            return None
        cuts = np.unique(np.quantile(rows.sureness[known], np.linspace(0, 1, CUTS + 1), method="nearest"))
        cuts = np.append(cuts, np.nextafter(cuts[-1], np.inf))
        below = np.bincount(_bins(cuts, rows.sureness), rows.weight, len(cuts) + 1).cumsum()[:-1] / rows.n
        clusters = rows.item if rows.passage is None else rows.passage
        sizes = rows.weight if clusters is None else np.bincount(clusters, rows.weight)
        size = float(sizes @ sizes / rows.n)
        return cls(tuple(cuts.tolist()), tuple(below.round(6).tolist()), rows.n / size, size)


class ShiftWatch:
    """On traffic like the policy's rows, however long, its chance of an alarm is `FALSE_ALARMS` at most.

    With a `window`, only so many of the latest rows are tested, so that a late shift is not diluted.
    """

    def __init__(self, spread: Spread, window: int | None = None) -> None:
        self._spread, self._cuts = spread, np.array(spread.cuts)
        self._counts = np.zeros(len(spread.cuts) + 1, dtype=np.int64)
        self._latest: deque[int] = deque(maxlen=window or 0)
        self._tests, self._due = 0, FIRST_TEST
        self.seen = 0
        self.gap: float | None = None  # the largest difference in a share of rows, once there is an alarm

    def add(self, sureness: Iterable[float]) -> None:
        """An alarm, once raised, stays."""
        for place in _bins(self._cuts, np.fromiter(sureness, float)).tolist():
            if self._latest and len(self._latest) == self._latest.maxlen:
                self._counts[self._latest[0]] -= 1
            self._latest.append(place)
            self._counts[place] += 1
            self.seen += 1
            if self.seen == self._due:
                self._tests, self._due = self._tests + 1, self._due + min(self._due, LONGEST_PAUSE)
                share = 1 / (self._tests * (self._tests + 1))  # these sum to 1
                self.gap = self.gap or _clear_gap(self._spread, self._counts, share)


def shift_in(spread: Spread, sureness: Floats) -> float | None:
    """The gap for rows that are tested once, all together and so in any order. None if it is not clear."""
    counts = np.bincount(_bins(np.array(spread.cuts), sureness), minlength=len(spread.cuts) + 1)
    return _clear_gap(spread, counts, 1) if len(sureness) else None


def _clear_gap(spread: Spread, counts: np.ndarray, share: float) -> float | None:
    n = int(counts.sum())
    gap = float(np.abs(counts.cumsum()[:-1] / n - spread.below).max())
    reach = _band(spread.n, FALSE_ALARMS / 2) + _band(n / spread.rows_per_cluster, FALSE_ALARMS / 2 * share)
    return gap if gap > reach else None


def _band(n: float, level: float) -> float:
    return sqrt(log(2 / level) / (2 * n))


def _bins(cuts: Floats, sureness: Floats) -> np.ndarray:
    return np.where(np.isnan(sureness), 0, np.searchsorted(cuts, sureness, side="right"))
