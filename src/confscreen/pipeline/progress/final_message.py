"""What a run prints last: the decision and the paths, or why it failed."""

import io
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from confscreen.errors import inert
from confscreen.report.file_names import BRIEF, DECISION, REPORT

if TYPE_CHECKING:
    from confscreen.pipeline.cells_and_params import Graph

REPORT_FOLDERS = {"partial_report": "results/partial", "write_report": "results"}


def print_outcome(workflow: Any) -> None:
    """Of a brief that the run was asked for. Any other may be out of date."""
    rules = {job.rule.name for job in workflow.dag.jobs}
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # the locale may lack a letter of a model's name
    for folder in (Path(folder).resolve() for rule, folder in REPORT_FOLDERS.items() if rule in rules):
        if (folder / DECISION).is_file():
            decision = (folder / DECISION).read_text(encoding="utf-8")
            lines = ["", decision, "", f"Brief:  {folder / BRIEF}", f"Report: {folder / REPORT}"]
            if (folder / "policies").is_dir():
                lines.append(f"Policies: {folder / 'policies'}")
            print(inert("\n".join(lines)), flush=True)


def logged_error(log: Path) -> str | None:
    """The line with which a job gave up."""
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines() if log.is_file() else []
    return f"{lines[-1]} [{log}]" if lines and lines[-1].startswith("Error: ") else None


def print_failures(graph: "Graph", causes: Iterable[str]) -> None:
    """The causes come last, where they are looked for."""
    print(file=sys.stderr)
    unfinished = graph.unfinished()
    if 0 < len(unfinished) < len(graph.asked) + sum(map(len, graph.imported.values())):
        print(
            f"Not finished: {', '.join(map('/'.join, unfinished))}. Finished replies are stored. "
            "For a report on the other cells, run again with the target partial_report.",
            file=sys.stderr,
        )
    if graph.config.until and len({model for model, _ in graph.asked}) > 1 and unfinished:
        print(
            "With `until`, the cells of a set wait for each other. To go on without a model that fails, "
            "take it out of the config.",
            file=sys.stderr,
        )
    for cause in causes:
        print(cause, file=sys.stderr)
