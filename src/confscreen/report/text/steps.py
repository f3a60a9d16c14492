"""How many items each cell was asked under `until: decided`, and why no more."""

from collections.abc import Sequence
from dataclasses import dataclass

from confscreen.analysis.results import SignalResult, by_cell
from confscreen.core.clusters import question_keys
from confscreen.core.steps import Stop
from confscreen.report.text.phrases import short

WHY = {
    Stop.BEHIND: "verdicts settled, and unlikely to beat the best",
    Stop.ENOUGH: "verdicts settled, and more items would hardly widen the promise",
    Stop.ALL_ASKED: "every item was asked",
}
MOST_NAMED = 12  # cells, in the brief


@dataclass(frozen=True)
class StoppedCell:
    name: str
    questions: int
    step: str
    why: str


def stopped_cells(results: Sequence[SignalResult]) -> list[StoppedCell]:
    """Empty for a study with no steps. Those that may be the best come first."""
    cells = sorted((own[0].all_trials for own in by_cell(results)), key=lambda trials: trials.cell.place)
    return [
        StoppedCell(
            f"{short(trials.cell.model)}/{short(trials.cell.condition)}",
            len(set(question_keys(trials))),
            f"{step.number} of {len(step.sizes)}",
            WHY[step.stop],
        )
        for trials in cells
        if (step := trials.cell.step) and step.stop
    ]


def steps_sentence(cells: Sequence[StoppedCell]) -> str:
    alike: dict[str, list[str]] = {}
    for cell in cells[:MOST_NAMED]:
        alike.setdefault(cell.why, []).append(f"{cell.name} ({cell.questions:,} questions)")
    sentences = [f"{', '.join(names)}: {why}." for why, names in alike.items()]
    if len(cells) > MOST_NAMED:
        sentences.append(f"The report has {len(cells) - MOST_NAMED:,} more.")
    return " ".join(sentences)
