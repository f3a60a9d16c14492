"""Verdicts and routes in the terminal."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from confscreen.analysis.results import SignalResult, short_labels
from confscreen.analysis.routing.thresholds import Route
from confscreen.analysis.weak_groups import failing_groups
from confscreen.certify.promise import Basis, look_sentence, promise_sentence
from confscreen.core.cells import Cell
from confscreen.errors import one_line
from confscreen.report.tables.summary_csv import stage_b_state
from confscreen.report.tables.vrs import left_out
from confscreen.report.text import routing
from confscreen.report.text.grading_warning import grading_warning
from confscreen.report.text.numbers import DASH, estimate, number, percent
from confscreen.report.text.phrases import share_text, some_of, threshold_text, weak_groups
from confscreen.stats.terms import Evidence, Verdict

STYLES = {Verdict.INTERPRET: "bold blue", Verdict.CAUTION: "bold yellow", Verdict.STOP: "bold red"}
MOST_EXPLAINED = 12  # with more signals than this, the table stands alone
NARROW, WIDE, PIPED_WIDTH = 110, 140, 160
ONLY_IN_ADVANCE = (
    "Some rows made that choice, and the others certify it. Another signal's threshold holds only if you "
    "did not pick it from this table."
)

Cells = dict[str, str | Text]


def print_results(results: Sequence[SignalResult], *, details: bool = False) -> None:
    console = _console()
    labelled = list(zip(results, short_labels(list(results)), strict=True))
    compact = len(results) > MOST_EXPLAINED and not details
    if not compact:
        for result, label in labelled:
            console.print(Text.assemble(_verdict(result), "  ", (one_line(label), "bold")))
            _indented(console, _explanation(result))
        console.print()
    rows = [_row(result, label, console.width, compact=compact) for result, label in labelled]
    console.print(_table(list(rows[0]), (list(row.values()) for row in rows), folding=("signal", "note")))
    console.print()
    for line in _footer(results) if compact else []:
        console.print(Text(line))
    if chosen := [label for result, label in labelled if result.chosen]:
        which = some_of(list(map(one_line, chosen)))
        console.print(Text(f"A policy would use {which}. {ONLY_IN_ADVANCE}"))
    for line in _sources([result.cell for result in results]):
        console.print(Text(one_line(line)), soft_wrap=True)
    console.print(f"Tiers follow the {results[0].screen.protocol} rules.")


def print_routes(
    routes: Sequence[Route], unpaired: Sequence[str], prices: routing.Prices | None, *, words_only: bool
) -> None:
    """`words_only` leaves out the tables and writes to standard error, beside a format for programs."""
    console = _console(stderr=words_only)
    for route in routes:
        console.print(Text(one_line(routing.route_title(route)), "bold"))
        _indented(console, [*routing.decision(route, prices), *routing.notes(route)])
        if not words_only and (rows := routing.shown_rows(route, prices)):
            console.print()
            console.print(_table(rows[0], rows[1:], folding=[name for name in rows[0] if " " in name]))
            console.print()
    lines = routing.unpaired_note(routes, unpaired)
    if any(route.rules for route in routes):
        lines.append(
            "Thresholds were chosen on half of the items. Figures and 95% intervals are of the rest."
        )
        lines.append("Items with the same value of the signal are passed on or kept together.")
    if len(routes) > 1:
        lines.append(
            f"Each of the {len(routes)} routes is tested on its own, with no correction for their number."
        )
    for line in [*lines, *_sources([route.cheap.cell for route in routes])]:
        console.print(Text(one_line(line)), soft_wrap=True)


def _sources(cells: Sequence[Cell]) -> list[str]:
    """What was read, and under the last line on each file, the options that say so."""
    lines: dict[str, dict[str, None]] = {}
    for cell in cells:
        lines.setdefault(cell.read_as, {})[f"Read {cell.source}"] = None
    return [
        line
        for options, read in lines.items()
        for line in (*read, options and f"  as with {options}")
        if line
    ]


def _console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    return Console(highlight=False, stderr=stderr, width=None if stream.isatty() else PIPED_WIDTH)


def _indented(console: Console, lines: Iterable[str]) -> None:
    for line in lines:
        console.print(Padding(Text(one_line(line)), (0, 0, 0, 2), expand=False))


def _table(columns: Sequence[str], rows: Iterable[Sequence[str | Text]], folding: Sequence[str]) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for column in columns:
        table.add_column(Text(column), no_wrap=column not in folding, overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(one_line(cell)) for cell in row))
    return table


def _row(result: SignalResult, label: str, width: int, *, compact: bool) -> Cells:
    """What a narrow terminal leaves out is in every other format."""
    screen, rule = result.screen, result.abstention
    row: Cells = {"verdict": _verdict(result), "signal": label}
    if width < NARROW:
        row["AUROC2"] = number(screen.auroc2.value, 2)
        row |= {} if compact else {"tier": screen.tier}
    else:
        row["n"], row["accuracy"] = f"{screen.n:,}", percent(screen.accuracy)
        row["AUROC2 [95%]"] = estimate(screen.auroc2, 2)
    row["threshold"] = _threshold(result)
    row["coverage"] = share_text(rule.coverage) if rule and rule.threshold is not None else DASH
    if width >= WIDE and compact:
        row["note"] = _note(result)
    elif width >= WIDE:
        row["evidence"], row["tier"] = screen.evidence, screen.tier
        row |= {name: number(getattr(screen, name).value, 2) for name in ("L", "Fp", "RBS")}
    elif compact and (note := _note(result)):
        row["signal"] = Text.assemble(one_line(label), "\n  ", (note, "italic"))
    return row


def _threshold(result: SignalResult) -> str:
    rule = result.abstention
    if rule is None or rule.threshold is None:
        return DASH if rule is None else "none"
    return "not needed" if rule.answers_all else threshold_text(rule)


def _note(result: SignalResult) -> str:
    """Whatever in a signal's explanation would change what its user does."""
    screen, parts = result.screen, []
    if screen.verdict is not Verdict.INTERPRET:
        informative = screen.evidence is Evidence.INFORMATIVE
        parts.append(screen.style or (f"tier {screen.tier}" if informative else screen.evidence))
    if result.chosen:
        parts.append("the policy's signal")
    if screen.items_needed:
        parts.append(f"needs {screen.items_needed:,} more items")
    if screen.missing:
        parts.append(f"{screen.missing:,} of {len(result.trials.table):,} rows left out")
    if result.abstention and result.abstention.n_unlabelled:
        parts.append("blank labels count as wrong")
    if grading_warning(result):
        parts.append("verdict depends on grading")
    if weak := failing_groups(result, result.abstention):
        parts.append(f"promise fails in {', '.join(group.value for group in weak)}")
    return "; ".join(parts)


def _footer(results: Sequence[SignalResult]) -> list[str]:
    counts = Counter(result.screen.verdict for result in results)
    lines = [
        f"{len(results):,} signals: {', '.join(f'{counts[verdict]:,} {verdict}' for verdict in Verdict)}."
    ]
    if rules := [result.abstention for result in results if result.abstention]:
        labels = " or ".join(dict.fromkeys(rule.basis.labels for rule in rules))
        basis = Basis(labels, max(rule.basis.passages or 0 for rule in rules))
        found = sum(rule.threshold is not None for rule in rules)
        lines.append(
            f"{found:,} have a threshold. Each by itself: "
            f"{promise_sentence(rules[0].risk, rules[0].delta, basis)}."
        )
        lines += filter(None, [look_sentence(rules[0].basis)])
    return [*lines, "Add --details for each verdict's reason and next step."]


def _verdict(result: SignalResult) -> Text:
    return Text(result.screen.verdict.upper(), STYLES[result.screen.verdict])


def _explanation(result: SignalResult) -> list[str]:
    screen, gated = result.screen, result.gated
    lines = [screen.reason]
    if screen.missing:
        lines.append(f"Left out of {len(result.trials.table):,} rows: {left_out(result)}.")
    if warning := grading_warning(result):
        lines.append(warning)
    if screen.next_step:
        lines.append(f"Next: {screen.next_step}")
    if metrics := gated.stage_b:
        parts = [
            f"ECE {estimate(metrics.calibration.ece)}" if metrics.calibration else None,
            f"AURC {estimate(metrics.risk_coverage.aurc)}" if metrics.risk_coverage else None,
            f"M-ratio {estimate(metrics.meta_d.m_ratio, 2)}" if metrics.meta_d else None,
        ]
        if any(parts):
            lines.append(f"Stage B ({stage_b_state(result)}): {', '.join(filter(None, parts))}")
    if result.abstention:
        lines.append(
            f"{result.abstention.reason} {weak_groups(failing_groups(result, result.abstention))}".strip()
        )
    return lines
