"""The VRS table, which the protocol asks to be reported with any confidence metric."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from math import isnan

from confscreen.analysis.results import SignalResult
from confscreen.errors import one_line
from confscreen.report.text.numbers import DASH, estimate, number, p_value, percent
from confscreen.stats.terms import Kind

LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"},
    **{"≥": r"$\geq$", "≤": r"$\leq$", "×": r"$\times$", "−": "$-$", "–": "--", "′": "$'$"},
}
MARKDOWN_MARKS = re.compile(r"([\\`*_\[\]<>|&~$])")


def vrs_table(result: SignalResult) -> dict[str, str]:
    screen, cell, signal = result.screen, result.cell, result.signal
    return {
        "Model": cell.model,
        "Benchmark": cell.benchmark,
        "Condition": cell.condition,
        "Signal": signal.name,
        **({"Source": cell.source} if cell.source else {}),
        "N": f"{screen.n:,}" + (f" trials of {screen.n_items:,} items" if screen.n_items < screen.n else ""),
        "N correct / incorrect": f"{screen.n_correct:,} / {screen.n_incorrect:,}",
        "Trials left out": left_out(result),
        "Accuracy": percent(screen.accuracy),
        "Elicitation method": signal.elicitation,
        "Confidence format": signal.format,
        "Probe timing": signal.timing,
        "Rule set": str(screen.protocol),
        "Cut": _cut(result),
        "High confidence: correct / incorrect": f"{screen.a:,} / {screen.b:,}",
        "Low confidence: correct / incorrect": f"{screen.c:,} / {screen.d:,}",
        "TRIN": number(screen.TRIN) + (f" ({screen.TRIN_direction})" if screen.TRIN_direction else ""),
        "L": estimate(screen.L),
        "Fp": estimate(screen.Fp),
        "RBS": estimate(screen.RBS),
        "r": estimate(screen.r) + ("" if isnan(screen.r_p) else f", {p_value(screen.r_p)}"),
        "Tier": f"{screen.tier} (portable: {screen.tier_portable}; saturation: {screen.tier_saturation})",
        "Tier's reason": screen.tier_reason,
        "Response style": screen.style or "none found",
        "AUROC2": estimate(screen.auroc2) + ("" if isnan(screen.auroc2.low) else f", {screen.auroc2.method}"),
        "Evidence": str(screen.evidence),
        "Verdict": str(screen.verdict),
        "Verdict's reason": screen.reason,
    }


def left_out(result: SignalResult) -> str:
    statuses = compress(result.trials.table["status"].to_pylist(), ~result.trials.usable(result.signal))
    causes = Counter(
        "no value of this signal" if s == "success" else str(s).replace("_", " ") for s in statuses
    )
    return ", ".join(f"{count:,} {cause}" for cause, count in causes.most_common()) or "none"


def _cut(result: SignalResult) -> str:
    signal, screen = result.signal, result.screen
    if isnan(screen.cut):
        return "binary, as given" if signal.kind is Kind.BINARY else DASH
    sign = "≤" if signal.lower_is_surer else "≥"
    text = f"high is {sign} {signal.units.from_unit(screen.cut):.6g}"
    if not isnan(screen.passing_cut):
        text += f"; for the verdict, {sign} {signal.units.from_unit(screen.passing_cut):.6g}"
    return text


def vrs_markdown(results: Sequence[SignalResult]) -> str:
    def table(rows: dict[str, str]) -> str:
        lines = (f"| {name} | {_markdown(value)} |" for name, value in rows.items())
        return "\n".join(["| Field | Value |", "|---|---|", *lines])

    return "\n\n".join(table(vrs_table(result)) for result in results) + "\n"


def vrs_latex(results: Sequence[SignalResult]) -> str:
    """Plain tabulars, which need no package."""

    def table(rows: dict[str, str]) -> str:
        lines = (rf"{_latex(name)} & {_latex(value)} \\" for name, value in rows.items())
        return "\n".join(
            [
                r"\begin{tabular}{p{0.38\linewidth}p{0.54\linewidth}}",
                r"\hline",
                *lines,
                r"\hline",
                r"\end{tabular}",
            ]
        )

    return "\n\n".join(table(vrs_table(result)) for result in results) + "\n"


def _markdown(text: str) -> str:
    return MARKDOWN_MARKS.sub(r"\\\1", one_line(text))


def _latex(text: str) -> str:
    return "".join(LATEX.get(mark, mark) for mark in one_line(text))
