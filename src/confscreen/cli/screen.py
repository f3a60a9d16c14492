"""`confscreen screen`: verdicts for results files."""

import sys
from argparse import Namespace

from confscreen.analysis.results import SignalResult
from confscreen.api.loading import analyse_all, load_trials, settings_of
from confscreen.config.settings import Settings
from confscreen.core.json_and_csv import csv_text, json_text
from confscreen.core.output_folder import sharing
from confscreen.errors import UserError, one_line
from confscreen.report.tables.summary_csv import summary_rows
from confscreen.report.tables.vrs import vrs_latex, vrs_markdown
from confscreen.report.text.terminal import MOST_EXPLAINED, print_results
from confscreen.signals.combined import COMBINED
from confscreen.stats.terms import Verdict

GATE_FAILED = 1
FAILING = {"stop": {Verdict.STOP}, "caution": {Verdict.STOP, Verdict.CAUTION}}


def execute(options: Namespace) -> int:
    settings = settings_of(vars(options), prefix="--")
    if options.out and (options.out / "cells").is_dir():
        raise UserError(f"{options.out} holds a study's results. Give --out another folder.")
    cells = load_trials(options.files, vars(options))
    only_a_table = options.format == "table" and not (options.details or options.out)
    shows_stage_b = not only_a_table or len(cells) <= MOST_EXPLAINED
    results = analyse_all(cells, settings, options.out, stage_b=shows_stage_b)
    _print(results, settings, options.format, details=options.details)
    if options.out:
        from confscreen.policy.from_study import write_policies
        from confscreen.report.whole_folder import write_folder

        with sharing(options.out) as draft:
            findings = write_folder(results, settings, draft)
            write_policies(results, findings.recommendations, settings, draft / "policies")
        print(one_line(f"Brief:  {options.out / 'brief.html'}"), file=sys.stderr)
        print(one_line(f"Report: {options.out / 'report.html'}"), file=sys.stderr)
    failing = FAILING.get(options.fail_on, set())
    given = [result for result in results if result.signal.name != COMBINED]  # nobody deploys it unawares
    return GATE_FAILED if any(result.screen.verdict in failing for result in given) else 0


def _print(results: list[SignalResult], settings: Settings, style: str, *, details: bool) -> None:
    if style == "table":
        print_results(results, details=details)
    elif style in ("csv", "json"):
        sys.stdout.write((csv_text if style == "csv" else json_text)(summary_rows(results, settings)))
    else:
        sys.stdout.write((vrs_markdown if style == "markdown" else vrs_latex)(results))
