"""Rows that finish in any order, written in the input's order and watched for a shift."""

from collections.abc import Callable
from dataclasses import dataclass

from confscreen.core.json_and_csv import Row
from confscreen.ingest.results.columns.policy_decisions import ERROR, VALUE
from confscreen.policy.bulk.journal import Finished
from confscreen.policy.traffic.decision_rows import Layout
from confscreen.policy.traffic.watching import Watch


@dataclass
class Counts:
    """Of the rows that were written. Each field of a document has its own."""

    answered: int = 0
    abstained: int = 0
    unasked: int = 0


class InOrder:
    """Given the same rows in the same order, it writes the same text."""

    def __init__(self, layout: Layout, watch: Watch, write: Callable[[str], None]) -> None:
        self._layout, self._watch, self._write = layout, watch, write
        self._next, self._early = 0, dict[int, list[Row]]()
        # The fault may be the server's, so these wait until it has taken a row that was sent after them.
        self.refused: dict[int, list[Row]] = {}
        self.refused_running = 0
        self.counts = Counts()
        write(layout.header)

    def __len__(self) -> int:
        return self._next + len(self._early) + len(self.refused)

    def __contains__(self, place: int) -> bool:
        return place < self._next or place in self._early or place in self.refused

    def take(self, finished: Finished) -> None:
        is_settling = self.refused.pop(finished.place, None)
        self.refused_running = 0 if is_settling else self.refused_running + finished.refused
        if not finished.rows:
            return
        (self.refused if finished.refused else self._early)[finished.place] = finished.rows
        if not finished.rows[0].get(ERROR):
            self.refused_running = 0
            self._early |= {p: self.refused.pop(p) for p in finished.sent_after if p in self.refused}
        while self._next in self._early:
            self._put(self._early.pop(self._next))
            self._next += 1

    def write_early_rows(self) -> None:
        """For a job that cannot be resumed, once it is clear that the rows before them will not come."""
        for place in sorted(self._early):
            self._put(self._early.pop(place))

    def _put(self, rows: list[Row]) -> None:
        if rows[0].get(ERROR):
            self.counts.unasked += 1
        else:
            self._watch.add(row[VALUE] for row in rows)
            answered = sum(not row["abstain"] for row in rows)
            self.counts.answered += answered
            self.counts.abstained += len(rows) - answered
            rows = [row | {"risk": self._watch.risk} for row in rows]
        self._write(self._layout.text(rows))
