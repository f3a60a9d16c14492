"""Where a cell stands in a study that grows in steps, under `until: decided`."""

from dataclasses import dataclass, field
from enum import StrEnum


class Stop(StrEnum):
    """Why a cell is asked no more."""

    BEHIND = "behind"  # its verdicts are settled, and it is not expected to beat the best
    ENOUGH = "enough"  # it is the best, its verdicts are settled, and more items would not widen its promise
    ALL_ASKED = "all asked"


@dataclass(frozen=True)
class Whole:
    """All the items that the steps lead up to. The record of looks knows a study by these."""

    trials: int
    rows: int  # of traffic, for which they stand
    mark: str


@dataclass(frozen=True)
class Step:
    number: int  # from 1
    sizes: tuple[int, ...]  # of all the steps, in questions
    whole: Whole
    place: int = 0  # 0 while it may be the best. Of the others, one that dropped out later has a lower place
    stop: Stop | None = None
    groups: "dict[str, Step]" = field(default_factory=dict)  # with `by`, where each group of its items stands

    @property
    def is_early(self) -> bool:
        return self.number < len(self.sizes)
