"""summary.csv, with one row per cell and signal, and the tables that are written beside it."""

from collections.abc import Sequence
from math import nan
from pathlib import Path

import numpy as np

from confscreen.analysis.results import SignalResult
from confscreen.analysis.weak_groups import failing_groups
from confscreen.config.settings import Settings
from confscreen.core.files import write_text
from confscreen.core.json_and_csv import Row, csv_text, json_text
from confscreen.report.tables.vrs import vrs_latex, vrs_markdown, vrs_table
from confscreen.report.text.grading_warning import grading_columns
from confscreen.stats.terms import Estimate

STAGE_B_ESTIMATES = {
    "calibration": ("ece", "brier"),
    "risk_coverage": ("aurc",),
    "meta_d": ("meta_d", "m_ratio"),
}


def summary_rows(results: Sequence[SignalResult], settings: Settings) -> list[Row]:
    rows = [_row(result, settings) for result in results]
    taken = set(rows[0]) if rows else set()
    return [
        result.names
        | {f"{key}_group" if key in taken else key: value for key, value in result.cell.group.items()}
        | row
        for result, row in zip(results, rows, strict=True)
    ]


def _row(result: SignalResult, settings: Settings) -> Row:
    screen, total = result.screen, len(result.trials.table)
    row = result.names | {
        "n": screen.n,
        "parse_rate": result.parse_rate,
        "accuracy": screen.accuracy,
        "verdict": screen.verdict,
        "tier": screen.tier,
        "evidence": screen.evidence,
        "L": screen.L.value,
        "Fp": screen.Fp.value,
        "RBS": screen.RBS.value,
        "TRIN": screen.TRIN,
        "r": screen.r.value,
        **_with_interval("auroc2", screen.auroc2),
        "n_total": total,
        "n_items": screen.n_items,
        "not_attempted": screen.not_attempted,
        "accuracy_all": float(np.nansum(result.trials.numbers("correct")) / total) if total else nan,
        "ceiling_rate": result.ceiling_rate(settings.hypotheses.ceiling),
        "high_parse_failure": result.often_missing(),
    }
    for name in ("L", "Fp", "RBS", "r"):
        row |= _with_interval(name, getattr(screen, name))
    plain = (
        "r_p",
        "TRIN_direction",
        "a",
        "b",
        "c",
        "d",
        "protocol",
        "cut",
        "passing_cut",
        "tier_portable",
        "tier_saturation",
        "evidence_p",
    )
    row |= {name: getattr(screen, name) for name in plain} | {"auroc2_method": screen.auroc2.method}
    row["lower_is_surer"] = result.signal.lower_is_surer
    row |= _gated(result) | {"split_agreement": result.stability.split_agreement if result.stability else nan}
    row |= {name: getattr(screen, name) for name in ("style", "reason", "next_step", "items_needed")}
    if step := result.cell.step:
        row |= {"step": step.number, "steps": len(step.sizes), "stopped": step.stop}
    return (
        row
        | grading_columns(result)
        | {"source": result.cell.source, "command": result.cell.command, "not_combined": result.fit.reason}
    )


def _gated(result: SignalResult) -> Row:
    metrics, rule = result.gated.stage_b, result.abstention
    row: Row = {"stage_b": stage_b_state(result)}
    for part, names in STAGE_B_ESTIMATES.items():
        for name in names:
            row |= _with_interval(name, getattr(getattr(metrics, part, None), name, Estimate()))
    return row | {
        "abstention_threshold": rule and rule.threshold,
        "abstention_coverage": rule and rule.coverage,
    }


def stage_b_state(result: SignalResult) -> str:
    if result.gated.stage_b is None:
        return "withheld"
    if result.gated.withheld:
        return "shown despite stop"
    return "flagged" if result.screen.verdict == "caution" else "reported"


def abstention_rules(results: Sequence[SignalResult]) -> list[Row]:
    """For an application to load. A signal that got `stop` is not offered."""
    return [
        result.names
        | {"verdict": result.screen.verdict, "scale": result.signal.format}
        | vars(result.abstention)
        | {"fails_in": failing_groups(result, result.abstention)}
        for result in results
        if result.abstention
    ]


def _with_interval(name: str, value: Estimate) -> Row:
    return {name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}


def write_tables(results: Sequence[SignalResult], settings: Settings, folder: Path) -> None:
    tables = [vrs_table(result) for result in results]
    texts = {
        "summary.csv": csv_text(summary_rows(results, settings)),
        "abstention.json": json_text(abstention_rules(results)),
        "vrs.csv": csv_text(tables),
        "vrs.json": json_text(tables),
        "vrs.md": vrs_markdown(results),
        "vrs.tex": vrs_latex(results),
    }
    for name, text in texts.items():
        write_text(folder / name, text)
