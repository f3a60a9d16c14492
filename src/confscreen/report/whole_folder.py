"""All of a study's outputs in one process, for results that the workflow's last rules do not see."""

from collections.abc import Sequence
from pathlib import Path

from confscreen.analysis.results import SignalResult
from confscreen.config.settings import Settings
from confscreen.report.figures.catalogue import draw_figures
from confscreen.report.file_names import REPORT
from confscreen.report.html.pages import write_report
from confscreen.report.tables.across_cells import Findings, find, write_findings
from confscreen.report.tables.summary_csv import write_tables


def write_folder(
    results: Sequence[SignalResult], settings: Settings, folder: Path, missing: Sequence[str] = ()
) -> Findings:
    findings = find(results, settings)
    write_tables(results, settings, folder)
    write_findings(findings, folder)
    draw_figures(results, settings, folder / "figures")
    write_report(results, findings, settings, folder / "figures", folder / REPORT, missing)
    return findings
