"""report.html, the whole study, and brief.html, its decision. Neither needs a network."""

import base64
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from confscreen.analysis.choosing.best_model import hold_contests
from confscreen.analysis.errors_by_answer import errors_by_answer
from confscreen.analysis.results import SignalResult, by_cell, short_labels
from confscreen.analysis.weak_groups import failing_groups
from confscreen.config.settings import Settings
from confscreen.core.files import write_text
from confscreen.core.json_and_csv import column_names
from confscreen.errors import inert
from confscreen.report.figures.captions import CAPTIONS, MOST_IN_FOREST, MOST_PANELS, MOST_ROWS
from confscreen.report.figures.decision_plot import LOOKS, decision_image
from confscreen.report.file_names import BRIEF, DECISION
from confscreen.report.html.example_replies import examples
from confscreen.report.html.methods_paragraph import methods_paragraph, versions
from confscreen.report.tables.across_cells import Findings
from confscreen.report.tables.summary_csv import stage_b_state
from confscreen.report.tables.vrs import vrs_table
from confscreen.report.text import numbers
from confscreen.report.text.decision import decision_text
from confscreen.report.text.grading_warning import grading_warning
from confscreen.report.text.phrases import threshold_text, weak_groups
from confscreen.report.text.steps import steps_sentence, stopped_cells
from confscreen.stats.terms import Verdict


def write_report(
    results: Sequence[SignalResult],
    findings: Findings,
    settings: Settings,
    figures: Path,
    path: Path,
    missing: Sequence[str] = (),
) -> None:
    """The brief and the decision go beside `path`. `missing` names the cells that are not finished."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    formats = (
        numbers.number,
        numbers.percent,
        numbers.estimate,
        numbers.any_cell,
        column_names,
        vrs_table,
        examples,
        errors_by_answer,
        grading_warning,
        stage_b_state,
        failing_groups,
        threshold_text,
        weak_groups,
    )
    environment.filters |= {function.__name__: function for function in formats}
    anchors = {id(result): f"signal-{index}" for index, result in enumerate(results)}
    environment.filters["anchor"] = lambda result: anchors[id(result)]
    labelled = sorted(
        zip(short_labels(list(results)), results, strict=True), key=lambda pair: _standing(pair[1])
    )
    contests = hold_contests(results, findings.recommendations, settings)
    decision = decision_text(contests, settings, missing)
    if stopped := stopped_cells(results):
        decision.points.append(("Asked", steps_sentence(stopped)))
    environment.globals |= {
        "decision": decision,
        "image": decision_image([row.contender for row in decision.rows], settings.risk),
        "looks": LOOKS,
        "settings": settings,
        "versions": versions(),
    }
    brief = environment.get_template(BRIEF).render(most_rows=len(LOOKS))
    write_text(path.with_name(BRIEF), brief)
    write_text(path.with_name(DECISION), "\n".join(decision.lines(len(LOOKS))))
    contenders = [contender for contest in contests for contender in contest.contenders]
    page = environment.get_template("report.html").render(
        most_rows=None,
        contenders=contenders,
        classified=[(own.result, own.promise) for own in contenders if own.result.cell.form.names],
        results=results,
        ranked=labelled,
        counts={verdict.value: sum(r.screen.verdict is verdict for r in results) for verdict in Verdict},
        explained={r.signal.name: r.signal for r in results if r.signal.meaning},
        cells=by_cell(results),
        findings=findings,
        stopped=stopped,
        missing=missing,
        figures=[(caption, _embedded(figures / f"{name}.png")) for name, caption in CAPTIONS.items()],
        most_panels=MOST_PANELS,
        most_figure_rows=MOST_ROWS,
        most_in_forest=MOST_IN_FOREST,
        methods=methods_paragraph(results, settings),
    )
    write_text(path, inert(page.replace("\r\n", "\n")))


def _standing(result: SignalResult) -> tuple[int, float]:
    auroc = result.screen.auroc2.value
    return list(Verdict).index(result.screen.verdict), -auroc if auroc == auroc else 0


def _embedded(path: Path) -> str | None:
    return f"data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}" if path.is_file() else None
