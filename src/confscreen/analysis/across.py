"""Everything that looks across cells, in one pass."""

from collections.abc import Callable, Sequence

from confscreen.analysis import exploratory, planned
from confscreen.analysis.findings import Analysis, Findings, plain_rows
from confscreen.analysis.frames import Study, Unsupported
from confscreen.analysis.hypotheses import decide_hypotheses
from confscreen.analysis.pairing import compare_all
from confscreen.analysis.recommend import recommend
from confscreen.analysis.results import SignalResult
from confscreen.stats import criterion
from confscreen.study.records import Row
from confscreen.study.settings import Settings

ANALYSES: dict[str, tuple[str, Callable[[Study], list[Row]]]] = {
    "A1": ("Distribution of stated confidence", planned.distributions),
    "A2": ("The validity screen", planned.screens),
    "A3": ("AUROC2 with its interval", planned.aurocs),
    "A4": ("Tier transitions between conditions", planned.transitions),
    "A6": ("Stated confidence predicted from log-probability", planned.logprob_fits),
    "A7": ("Share of trials without a Valid signal", planned.worst_cases),
    "A8": ("Ceiling rate with parse failures counted as ceiling", planned.ceiling_with_failures),
    "E1": ("Hedge words by correctness", exploratory.hedges_by_correctness),
    "E2": ("Reply tokens by correctness", exploratory.length_by_correctness),
    "E3": ("Item accuracy against mean confidence", exploratory.item_sensitivity),
    "E4": ("Saturation by family", exploratory.by_family),
    "E5": ("Reasoning-trace length against confidence", exploratory.trace_length),
    "E6": ("Loop rates", exploratory.loops),
    "E7": ("Hedge words against confidence", exploratory.hedges_against_confidence),
    "E8": ("Where parsing fails", exploratory.parse_failures),
    "E9": ("Split-half agreement of tiers", exploratory.split_halves),
    "E10": ("Saturation by parameter count", exploratory.by_size),
    "E-base": ("Log-probability of a base model and its instruct sibling", exploratory.base_against_instruct),
}


def find(results: Sequence[SignalResult], settings: Settings) -> Findings:
    study = Study(results, settings.hypotheses)
    return Findings(
        hypotheses=plain_rows(decide_hypotheses(study.figures, settings.hypotheses)),
        analyses=[run_analysis(name, study) for name in ANALYSES],
        criterion=_criterion(results),
        comparisons=plain_rows(compare_all(results, settings)),
        recommendations=recommend(results, settings),
    )


def run_analysis(name: str, study: Study) -> Analysis:
    title, analyse = ANALYSES[name]
    try:
        rows = plain_rows(analyse(study))
    except Unsupported as lack:
        return Analysis(name, title, [], str(lack))
    return Analysis(name, title, rows, None if rows else "no cell has stated confidence")


def _criterion(results: Sequence[SignalResult]) -> criterion.Criterion:
    """Conditions that share a first turn share its log-probability, which counts once."""
    screens = {
        (r.cell.model, *(a.tobytes() for a in r.trials.pairs(r.signal.name))): r.screen for r in results
    }
    return criterion.criterion(criterion.Cell(s.tier, s.auroc2.value, s.r.value) for s in screens.values())
