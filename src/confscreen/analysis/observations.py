"""One signal's trials as plain arrays, which both the command and the Python functions make."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from confscreen.core.cells import Signal
from confscreen.reading.result import Status
from confscreen.stats.counts import Bools, Floats, Ints
from confscreen.stats.terms import Kind, often_unread
from confscreen.stats.threshold_labels import Wording

if TYPE_CHECKING:
    from confscreen.core.trials import Trials


@dataclass(frozen=True)
class Observations:
    """Every array covers all trials, with NaN for what is missing."""

    signal: Signal
    graded: Floats  # 1 for right and 0 for wrong
    sureness: Floats  # higher is surer
    classes: Bools | None = None  # each item's true class, in a two-choice task
    item: Ints | None = None  # trials with one number are one item; None where each is its own
    not_attempted: int = 0  # trials in which the model declined to answer
    unit: str = "item"  # what a number in `item` stands for

    @classmethod
    def of(cls, trials: "Trials", signal: Signal, classes: Bools | None = None) -> Self:
        from confscreen.core.clusters import clusters_of

        clusters, left_out = clusters_of(trials), np.flatnonzero(~trials.usable(signal))
        item, unit = (clusters.item, "item") if clusters.passage is None else (clusters.passage, "cluster")
        statuses = trials.table["status"].to_pylist() if len(left_out) else []
        declined = sum(statuses[row] == Status.NOT_ATTEMPTED for row in left_out)
        return cls(signal, trials.numbers("correct"), trials.sureness(signal), classes, item, declined, unit)

    @cached_property
    def usable(self) -> Bools:
        return np.asarray(~np.isnan(self.graded) & ~np.isnan(self.sureness))

    @property
    def missing(self) -> int:
        return int(np.count_nonzero(~self.usable))

    @property
    def often_unread(self) -> bool:
        return often_unread(len(self.usable) - self.missing, self.missing, self.not_attempted)

    @property
    def trials(self) -> tuple[Bools, Floats, Ints | None]:
        """Correctness, sureness and item of the usable trials."""
        item = None if self.item is None else self.item[self.usable]
        return self.graded[self.usable] == 1, self.sureness[self.usable], item


def ranked_kind(signal: Signal) -> Kind:
    """Turned round, a scale has no midpoint or probabilities left, and only its order counts."""
    return Kind.SCORE if signal.lower_is_surer else signal.kind


def wording_of(signal: Signal, unit: str = "item") -> Wording:
    return Wording(signal.units.as_stated, signal.lower_is_surer, unit)


def two_choice_classes(gold: Iterable[Sequence[str] | None]) -> Bools | None:
    """Each item's true class, where all items have a gold answer and there are just two."""
    classes: dict[tuple[str, ...], int] = {}
    codes = []
    for aliases in gold:
        if not aliases or len(classes) > 2:
            return None
        codes.append(classes.setdefault(tuple(sorted(map(str.casefold, aliases))), len(classes)))
    return np.array(codes) == classes[min(classes)] if len(classes) == 2 else None
