"""What is found across cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from confscreen.analysis.choosing.best_signal import Recommendation, recommend
from confscreen.analysis.comparisons import compare_all
from confscreen.analysis.results import SignalResult, distinct_signals
from confscreen.config.settings import Settings
from confscreen.core.files import write_text
from confscreen.core.json_and_csv import Row, csv_text, json_text, plain_rows, write_record
from confscreen.replication import hypotheses
from confscreen.replication.result import Analysis
from confscreen.stats.screen.criterion_validation import Criterion, Screened, criterion

NAMES = ("model", "condition", "signal")


@dataclass(frozen=True)
class Findings:
    hypotheses: list[Row]
    analyses: list[Analysis]
    criterion: Criterion
    comparisons: list[Row]
    recommendations: list[Recommendation]


def find(results: Sequence[SignalResult], settings: Settings) -> Findings:
    from confscreen.replication.catalogue import ANALYSES, run_analysis
    from confscreen.replication.study_frames import Study

    study = Study(results, settings.hypotheses)
    screens = [result.screen for result in distinct_signals(results)]
    return Findings(
        hypotheses=plain_rows(hypotheses.decide_hypotheses(study.figures, settings.hypotheses)),
        analyses=[run_analysis(name, study) for name in ANALYSES],
        criterion=criterion(Screened(s.tier, s.auroc2.value, s.r.value) for s in screens),
        comparisons=plain_rows(compare_all(results, settings)),
        recommendations=recommend(results, settings),
    )


def write_findings(findings: Findings, folder: Path) -> None:
    write_text(folder / "hypotheses.csv", csv_text(findings.hypotheses, hypotheses.COLUMNS))
    for analysis in findings.analyses:
        rows = analysis.rows or [{"unsupported": analysis.unsupported}]
        write_text(folder / "analyses" / f"{analysis.id}.csv", csv_text(rows))
    write_text(folder / "comparisons.csv", csv_text(findings.comparisons, NAMES))
    ranked = [row for recommendation in findings.recommendations for row in recommendation.rows()]
    write_text(folder / "recommendations.csv", csv_text(ranked, NAMES))
    write_text(folder / "recommendations.json", json_text([_deployable(r) for r in findings.recommendations]))
    write_record(findings, folder / "findings.json")


def _deployable(recommendation: Recommendation) -> Row:
    name = recommendation.selection.recommended
    condition, signal = recommendation.signals[name] if name else (None, None)
    return {
        "model": recommendation.model,
        "group": recommendation.group,
        "condition": condition,
        "signal": signal,
        "reason": recommendation.selection.reason,
        "scale": recommendation.scale if name else None,
        "abstention": recommendation.abstention,
        "menu": recommendation.menu if name else None,
        "policy": f"policies/{recommendation.policy}",
    }
