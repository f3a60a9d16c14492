"""The rule of `until: decided`: after a step, which cells go on. It writes nothing, and its draws are seeded.

Cells race to be the best, and all that are in an open race go on. The choosing items alone say who drops out,
so the winner is fixed by them: where they certify nothing, picking it is as free as in a study with no steps.
When a cell stops does depend on certifying labels. That is paid for, since each step has its own share.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from confscreen.analysis.fitted_signals import fit_cell
from confscreen.analysis.look_record import LookRecord
from confscreen.analysis.stopping.plan import Field, Plan
from confscreen.analysis.stopping.prospects import Entry, Prospect, enter, promised_now
from confscreen.certify.forecast import COVERAGES
from confscreen.config.settings import Settings
from confscreen.core.steps import Step, Stop
from confscreen.core.trials import Trials

WORTH_RACING = 0.005  # the coverage that may be expected to be lost with the cells that drop out at a step
WORTH_ASKING = 0.02  # the coverage that the remaining items must be expected to add to the winner's


def decide(
    plan: Plan,
    number: int,
    cells: Mapping[str, Trials],
    before: Mapping[str, Step],
    settings: Settings,
    record: LookRecord | None = None,
) -> dict[str, Step]:
    """Where each cell stands after step `number`. One with no `stop` goes on.

    `cells` has each one's latest trials, `before` is this function's last answer, and `record` is read-only.
    """
    steps = {name: before.get(name, plan.first_step) for name in cells}
    steps |= {name: _moved(step, number) for name, step in steps.items() if not step.stop}
    going = [name for name, step in steps.items() if not step.stop]
    if number == len(plan.sizes):
        return steps | {name: _moved(steps[name], number, Stop.ALL_ASKED) for name in going}
    if not plan.whole.splits_as_planned(cells[going[0]]):
        return steps

    @cache
    def fitted(name: str) -> Trials:
        earlier = record.fitted_on(settings.seed, plan.first_step.whole.trials) if record else ()
        return fit_cell(cells[name].at(steps[name]), settings.seed, earlier)[0]

    study = _Study({name: trials.cell.model for name, trials in cells.items()}, fitted, settings, record)
    if not plan.groups:
        return study.judged(plan.whole, steps)
    groups = {
        group: study.judged(field, {name: step.groups[group] for name, step in steps.items()})
        for group, field in plan.groups.items()
    }
    return steps | {name: _joined(steps[name], {g: own[name] for g, own in groups.items()}) for name in going}


@dataclass(frozen=True)
class _Study:
    models: Mapping[str, str]  # of each cell
    fitted: Callable[[str], Trials]
    settings: Settings
    record: LookRecord | None

    def judged(self, field: Field, steps: dict[str, Step]) -> dict[str, Step]:
        entries = {
            name: enter(self.fitted(name), field, has_rivals=len(self._of_its_model(name)) > 1)
            for name, step in steps.items()
            if not step.stop
        }
        any_one = next(iter(entries.values()))
        if not (any_one.racing.any() and field.splits_as_planned(any_one.trials)):
            return steps
        if len(racers := [name for name, step in steps.items() if not step.place]) > 1:
            places = race({name: entries[name].prospect(self.settings, racing_only=True) for name in racers})
            steps = steps | {name: replace(steps[name], place=place) for name, place in places.items()}
        stops = {name: self._stop(name, entry, field, steps) for name, entry in entries.items()}
        return steps | {name: replace(steps[name], stop=stop) for name, stop in stops.items()}

    def _stop(self, name: str, entry: Entry, field: Field, steps: dict[str, Step]) -> Stop | None:
        if steps[name].place:
            return Stop.BEHIND if entry.is_settled(self.settings) else None
        if sum(not step.place for step in steps.values()) > 1 or not entry.is_settled(self.settings):
            return None
        hoped = entry.prospect(self.settings, racing_only=False)
        if widening(hoped, 0) < WORTH_ASKING:
            return Stop.ENOUGH
        cells = [field.part_of(self.fitted(own)).at(steps[own]) for own in self._of_its_model(name)]
        promised = promised_now(cells, len(set(self.models.values())), self.settings, self.record)
        return Stop.ENOUGH if widening(hoped, promised) < WORTH_ASKING else None

    def _of_its_model(self, name: str) -> list[str]:
        return [other for other, model in self.models.items() if model == self.models[name]]


def race(prospects: Mapping[str, Prospect]) -> dict[str, int]:
    """Each cell's place: 0 for those that stay, and then the others in order.

    The likeliest stay, until the best of them is expected to cover nearly as much as the best of all.
    """

    def standing(name: str) -> tuple[float, float, str]:
        return -round(prospects[name].chances.mean(), 2), prospects[name].mean_risk, name

    order = sorted(prospects, key=standing)
    best_of_first = 1 - np.cumprod([1 - prospects[name].chances for name in order], axis=0).mean(axis=1)
    staying = 1 + np.count_nonzero(best_of_first < best_of_first[-1] - WORTH_RACING)
    return {name: 0 if place < staying else place for place, name in enumerate(order)}


def widening(prospect: Prospect, promised: float) -> float:
    """The coverage that the remaining items are expected to add to what is promised now."""
    return float(np.mean(prospect.chances * (promised < COVERAGES)))


def _moved(step: Step, number: int, stop: Stop | None = None) -> Step:
    groups = {name: _moved(own, number, stop) for name, own in step.groups.items()}
    return replace(step, number=number, stop=stop, groups=groups)


def _joined(step: Step, groups: dict[str, Step]) -> Step:
    """A cell goes on while any of its groups does."""
    stops = {own.stop for own in groups.values()}
    stop = None if None in stops else Stop.ENOUGH if Stop.ENOUGH in stops else Stop.BEHIND
    return replace(step, stop=stop, groups=groups)
