"""Figures with one panel per signal."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from confscreen.analysis.results import SignalResult
from confscreen.config.settings import Settings
from confscreen.report.figures import canvas
from confscreen.report.figures.canvas import BLUE, GREY, ORANGE, VERMILION
from confscreen.report.figures.screen_plots import Labelled
from confscreen.stats.counts import Bools, Floats
from confscreen.stats.metrics.calibration import Calibration
from confscreen.stats.metrics.risk_coverage import RiskCoverage
from confscreen.stats.metrics.stage_b import StageB
from confscreen.stats.terms import Kind

OUTCOMES = ((True, "right", BLUE, "o"), (False, "wrong", VERMILION, "x"))
BINS = 10


def confidence_by_correctness(signals: Labelled, _: Settings) -> Figure:
    return histograms(
        [
            (label, r.pairs[0], r.trials.numbers(r.signal.column)[r.trials.usable(r.signal)], r.signal.kind)
            for label, r in signals
        ]
    )


def histograms(shown: Sequence[tuple[str, Bools, Floats, Kind]]) -> Figure:
    figure, panels = canvas.panels(
        [label for label, *_rest in shown], "Value of the signal", "Share of answers"
    )
    for axes, (_label, correct, values, kind) in zip(panels, shown, strict=True):
        edges = np.histogram_bin_edges(values, BINS) if kind is Kind.SCORE else np.arange(BINS + 1) / BINS
        width = (edges[1] - edges[0]) * 0.45
        for side, (outcome, _name, colour, _shape) in enumerate(OUTCOMES):
            counts = np.histogram(values[correct == outcome], edges)[0]
            # One stepped outline for all bars is many times quicker to draw than a patch for each.
            starts = edges[:-1] + width * (side + 0.1)
            heights = np.column_stack([counts / max(1, counts.sum()), np.zeros(BINS)]).ravel()[:-1]
            steps = np.column_stack([starts, starts + width]).ravel()
            axes.stairs(heights, steps, fill=True, color=colour, linewidth=0)
    canvas.legend(figure, [canvas.mark(f"{name} answers", colour, "s") for _o, name, colour, _s in OUTCOMES])
    return figure


def trace_length(signals: Labelled, _: Settings) -> Figure:
    figure, panels = canvas.panels(
        [label for label, _r in signals], "Tokens in the reasoning trace", "Stated confidence"
    )
    for axes, (_label, result) in zip(panels, signals, strict=True):
        correct, values = result.pairs
        lengths = result.trials.numbers("trace_tokens")[result.trials.usable(result.signal)]
        for outcome, _name, colour, shape in OUTCOMES:
            axes.scatter(
                lengths[correct == outcome],
                values[correct == outcome],
                s=12,
                color=colour,
                marker=shape,
                alpha=0.6,
            )
        axes.set_ylim(-0.04, 1.04)
    canvas.legend(
        figure, [canvas.mark(name, colour, shape.replace("x", "X")) for _o, name, colour, shape in OUTCOMES]
    )
    return figure


def reliability(signals: Labelled, _: Settings) -> Figure:
    shown = [(label, metrics.calibration) for label, metrics in _with_stage_b(signals) if metrics.calibration]
    return reliability_diagrams(shown)


def reliability_diagrams(shown: Sequence[tuple[str, Calibration]]) -> Figure:
    figure, panels = canvas.panels([label for label, _c in shown], "Mean confidence in the bin", "Accuracy")
    for axes, (_label, calibration) in zip(panels, shown, strict=True):
        x, y, low, high = np.array(
            [
                (b.confidence, b.accuracy.value, b.accuracy.low, b.accuracy.high)
                for b in calibration.bins
                if b.n
            ]
        ).T
        axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=0.8)
        axes.vlines(x, low, high, color=BLUE, linewidth=0.8)
        axes.plot(x, y, "o", color=BLUE, markersize=3.5)
        axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
    canvas.legend(
        figure, [canvas.mark("bin, with 95% interval", BLUE, "o"), canvas.line("calibrated", GREY, "--")]
    )
    return figure


def risk_coverage(signals: Labelled, _: Settings) -> Figure:
    shown = [
        (label, metrics.risk_coverage) for label, metrics in _with_stage_b(signals) if metrics.risk_coverage
    ]
    return risk_curves(shown)


def risk_curves(shown: Sequence[tuple[str, RiskCoverage]]) -> Figure:
    figure, panels = canvas.panels(
        [label for label, _c in shown], "Share answered, most confident first", "Error rate"
    )
    for axes, (_label, curve) in zip(panels, shown, strict=True):
        axes.axhline(curve.risk[-1], color=GREY, linestyle="--", linewidth=0.8)
        axes.plot(
            curve.coverage, curve.risk, color=BLUE, marker="." if len(curve.risk) < 20 else "", clip_on=False
        )
        axes.set(xlim=(0, 1), ylim=(0, max(0.05, *curve.risk) * 1.1))
    canvas.legend(figure, [canvas.line("by the signal", BLUE), canvas.line("at random", GREY, "--")])
    return figure


def subsampling(signals: Labelled, _: Settings) -> Figure:
    shown = [(label, r.stability.subsamples) for label, r in signals if r.stability]
    figure, panels = canvas.panels(
        [label for label, _s in shown], "Items in the subsample", "Agreement with all items"
    )
    for axes, (_label, subsamples) in zip(panels, shown, strict=True):
        sizes = [subsample.n for subsample in subsamples]
        axes.plot(sizes, [s.verdict_agreement for s in subsamples], ".-", color=BLUE, markersize=4)
        axes.plot(sizes, [s.tier_agreement for s in subsamples], ".--", color=ORANGE, markersize=4)
        axes.set(xlim=(0, sizes[-1] * 1.05), ylim=(-0.04, 1.04))
    canvas.legend(figure, [canvas.line("verdict", BLUE), canvas.line("tier", ORANGE, "--")])
    return figure


def _with_stage_b(signals: Labelled) -> list[tuple[str, StageB]]:
    return [(label + _flag(r), r.gated.stage_b) for label, r in signals if r.gated.stage_b]


def _flag(result: SignalResult) -> str:
    return "" if result.screen.verdict == "interpret" else f" ({result.screen.verdict})"
