"""What is found across cells, in a form that needs no pandas to read back."""

from dataclasses import dataclass
from math import isnan
from pathlib import Path
from typing import Any

from confscreen.analysis import hypotheses
from confscreen.analysis.recommend import Recommendation
from confscreen.stats.criterion import Criterion
from confscreen.study.files import write_text
from confscreen.study.records import Row, csv_text, json_text, write_record

NAMES = ("model", "condition", "signal")


@dataclass(frozen=True)
class Analysis:
    id: str
    title: str
    rows: list[Row]
    unsupported: str | None = None


@dataclass(frozen=True)
class Findings:
    hypotheses: list[Row]
    analyses: list[Analysis]
    criterion: Criterion
    comparisons: list[Row]
    recommendations: list[Recommendation]


def plain_rows(rows: list[Row]) -> list[Row]:
    """Python's own types, and None for NaN."""

    def plain(value: Any) -> Any:
        value = value.item() if hasattr(value, "item") else value
        return None if isinstance(value, float) and isnan(value) else value

    return [{name: plain(value) for name, value in row.items()} for row in rows]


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
        "scale": recommendation.scale,
        "abstention": recommendation.abstention,
    }
