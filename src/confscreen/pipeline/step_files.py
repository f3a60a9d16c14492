"""The files of a study that grows in steps, and what its decisions say of each cell."""

from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path

from confscreen.core.json_and_csv import read_record
from confscreen.core.steps import Step

STEP = "results/steps/{step}/{model}/{condition}"
DECISION = "results/steps/decided/{set}/{step}.json"

CellName = tuple[str, str]
Decided = Callable[[int], str]  # the file of a step's decision


def step_folder(cell: CellName, step: int) -> str:
    return STEP.format(step=step, model=cell[0], condition=cell[1])


def read_decision(path: str) -> dict[str, Step]:
    """By model/condition."""
    return read_record(dict[str, Step], Path(path))


def last_step(cell: CellName, decided: Decided) -> int:
    return next(step for step in count(1) if read_decision(decided(step))["/".join(cell)].stop)


def latest_steps(cells: Iterable[CellName], step: int, decided: Decided) -> dict[CellName, int]:
    """How far each cell gets by the end of `step`."""
    before = read_decision(decided(step - 1)) if step > 1 else {}
    return {cell: own.number if (own := before.get("/".join(cell))) and own.stop else step for cell in cells}
