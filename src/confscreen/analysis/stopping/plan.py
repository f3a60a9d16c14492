"""A set of items and its steps, as they are fixed before any reply."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Self

from confscreen.analysis.promises import whole_of
from confscreen.certify.looks import planned_steps
from confscreen.certify.split import choosing_keys, choosing_share
from confscreen.core.cells import Cell
from confscreen.core.clusters import question_keys, split_keys
from confscreen.core.items import Item
from confscreen.core.steps import Step
from confscreen.core.trials import Trials
from confscreen.ingest.items.groups import group_name, group_trials, item_groups, trial_ids
from confscreen.ingest.results.groups import Group
from confscreen.ingest.to_trials import item_columns


@dataclass(frozen=True)
class Field:
    """The items on which cells compete: a whole set, or one group of it."""

    planned: Trials  # with the items' own columns alone
    racing: Collection[str]  # the ids of the trials that choose at every step, and so never certify a choice
    group: Group | None = None

    @cached_property
    def keys(self) -> dict[str, str]:
        return _keys_by_id(self.planned)

    def part_of(self, trials: Trials) -> Trials:
        return group_trials(trials, self.group, self.keys) if self.group else trials

    def splits_as_planned(self, trials: Trials) -> bool:
        """Passages count as clusters only once enough have been met. Until then, items would change sides."""
        return _keys_by_id(trials).items() <= self.keys.items()


@dataclass(frozen=True)
class Plan:
    sizes: tuple[int, ...]
    whole: Field
    groups: Mapping[str, Field]

    @classmethod
    def of(cls, items: Sequence[Item], by: Sequence[str], seed: int) -> Self:
        parts = [part for item in items for part in item.parts]
        planned = Trials.from_columns(Cell("", "", ()), item_columns(parts))
        n = len(set(question_keys(planned)))
        whole, groups = Field(planned, _choosing_ids(planned, seed, choosing_share(n))), {}
        for group in item_groups(items, by, "The set of items") if by else ():
            own = group_trials(planned, group, trial_ids(items, group))
            # A group that is not fitted is split by itself.
            groups[group_name(group)] = Field(own, _choosing_ids(own, seed, 0.5) & set(whole.racing), group)
        return cls(planned_steps(n), whole, groups)

    @cached_property
    def first_step(self) -> Step:
        groups = {name: Step(1, self.sizes, whole_of(own.planned)) for name, own in self.groups.items()}
        return Step(1, self.sizes, whole_of(self.whole.planned), groups=groups)


def _keys_by_id(trials: Trials) -> dict[str, str]:
    return dict(zip(trials.table["item_id"].to_pylist(), split_keys(trials), strict=True))


def _choosing_ids(trials: Trials, seed: int, share: float) -> set[str]:
    return set(compress(trials.table["item_id"].to_pylist(), choosing_keys(split_keys(trials), seed, share)))
