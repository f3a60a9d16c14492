"""The paper's analyses, by its own names for them."""

from collections.abc import Callable

from confscreen.core.json_and_csv import Row, plain_rows
from confscreen.replication import exploratory, planned
from confscreen.replication.result import Analysis
from confscreen.replication.study_frames import Study, Unsupported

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


def run_analysis(name: str, study: Study) -> Analysis:
    title, analyse = ANALYSES[name]
    try:
        rows = plain_rows(analyse(study))
    except Unsupported as lack:
        return Analysis(name, title, [], str(lack))
    return Analysis(name, title, rows, None if rows else "no cell has stated confidence")
