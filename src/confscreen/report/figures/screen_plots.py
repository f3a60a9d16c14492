"""Figures of the screen: one row or one point per signal."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from confscreen.analysis.results import SignalResult
from confscreen.config.settings import Settings
from confscreen.report.figures import canvas
from confscreen.report.figures.canvas import BLUE, INK, TIER_LOOK, VERDICT_LOOK, VERMILION

Labelled = Sequence[tuple[str, SignalResult]]


def ceiling_rates(signals: Labelled, settings: Settings) -> Figure:
    rules = settings.hypotheses
    figure, axes = canvas.rows([label for label, _ in signals])
    rates = [result.ceiling_rate(rules.ceiling) for _, result in signals]
    canvas.bars(axes, [(y, 0, rate) for y, rate in enumerate(rates)], BLUE)
    for y, rate in enumerate(rates):
        axes.text(1.11, y, f"{rate:.0%}", ha="right", va="center", size=8)
    axes.axvline(rules.h1_ceiling_rate, color=INK, linestyle="--", linewidth=1)
    axes.set(xlim=(0, 1.11), xlabel=f"Trials with stated confidence ≥ {rules.ceiling:g}")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    canvas.legend(figure, [canvas.line(f"H1 threshold, {rules.h1_ceiling_rate:.0%}", INK, "--")])
    return figure


def auroc2_forest(signals: Labelled, _: Settings) -> Figure:
    figure, axes = canvas.rows([label for label, _ in signals])
    for verdict, (colour, shape) in VERDICT_LOOK.items():
        own = {y: r.screen.auroc2 for y, (_label, r) in enumerate(signals) if r.screen.verdict is verdict}
        y, value, low, high = np.reshape([(y, a.value, a.low, a.high) for y, a in own.items()], (-1, 4)).T
        axes.hlines(y, low, high, color=colour)
        axes.plot(value, y, shape, color=colour, markeredgecolor=INK, markeredgewidth=0.4)
    axes.axvline(0.5, color=INK, linestyle="--", linewidth=1)
    axes.set_xlim(min(0.4, axes.get_xlim()[0]), 1.01)
    axes.hlines(range(len(signals)), *axes.get_xlim(), color="#EEEEEE", linewidth=0.8, zorder=1)
    axes.set_xlabel("AUROC2 with its 95% interval")
    marks = [canvas.mark(verdict, *look) for verdict, look in VERDICT_LOOK.items()]
    canvas.legend(figure, [*marks, canvas.line("chance", INK, "--")])
    return figure


def l_fp_plane(signals: Labelled, _: Settings) -> Figure:
    screens = [r.screen for _label, r in signals]
    figure, axes = canvas.plain(5.2)
    # Past a threshold: Fp ≥ .5, or L ≥ .95, or RBS > 0, which lies above the line Fp = 1 − L.
    axes.fill(
        [0, 0.5, 0.95, 0.95, 1, 1, 0], [0.5, 0.5, 0.05, 0, 0, 1, 1], color=VERMILION, alpha=0.12, linewidth=0
    )
    for xs, ys in (([0, 1], [0.5, 0.5]), ([0.95, 0.95], [0, 1]), ([0, 1], [1, 0])):
        axes.plot(xs, ys, color=VERMILION, linewidth=0.7, linestyle=":")
    for tier, (colour, shape) in TIER_LOOK.items():
        points = [(s.L.value, s.Fp.value) for s in screens if s.tier is tier]
        axes.scatter(
            [x for x, _y in points],
            [y for _x, y in points],
            color=colour,
            marker=shape,
            s=45,
            edgecolor=INK,
            linewidth=0.4,
            zorder=3,
        )
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.03, 1.03))
    axes.set(xlabel="L: wrong answers given high confidence", ylabel="Fp: right answers given low confidence")
    region = Patch(color=VERMILION, alpha=0.12, label="past a threshold")
    canvas.legend(figure, [*(canvas.mark(tier, *look) for tier, look in TIER_LOOK.items()), region])
    return figure


def r_by_tier(signals: Labelled, _: Settings) -> Figure:
    screens = [r.screen for _label, r in signals]
    groups = {
        tier: values for tier in TIER_LOOK if (values := [s.r.value for s in screens if s.tier is tier])
    }
    figure, axes = canvas.plain(3.6)
    for x, (tier, values) in enumerate(groups.items()):
        colour, shape = TIER_LOOK[tier]
        spread = np.linspace(-0.25, 0.25, len(values) + 2)[1:-1]
        axes.scatter(
            x + spread, values, color=colour, marker=shape, s=40, edgecolor=INK, linewidth=0.4, zorder=3
        )
        axes.plot([x - 0.3, x + 0.3], [np.mean(values)] * 2, color=INK)
    axes.axhline(0, color=INK, linestyle="--", linewidth=0.8)
    axes.set_xticks(range(len(groups)), [f"{tier} ({len(values)})" for tier, values in groups.items()])
    axes.set(xlim=(-0.6, len(groups) - 0.4), ylabel="r of high confidence with correctness")
    canvas.legend(figure, [canvas.line("mean", INK)])
    return figure


def tier_by_cut(signals: Labelled, _: Settings) -> Figure:
    figure, axes = canvas.rows([label for label, _ in signals])
    spans, colours = [], []
    for y, cuts in enumerate(r.stability.cuts if r.stability else () for _label, r in signals):
        # Any cut above one observed value, and up to the next, splits the trials as that next value does.
        start = 0.0
        for tier, run in groupby(cuts, lambda cut: cut.tier):
            end = max(cut.cut for cut in run)
            spans.append((y, start, end))
            colours.append(TIER_LOOK[tier][0])
            start = end
    canvas.bars(axes, spans, colours)
    used = [result.screen.cut for _label, result in signals]
    axes.plot(used, range(len(used)), "d", color="white", markeredgecolor=INK, markersize=5, clip_on=False)
    axes.set(xlim=(0, 1), xlabel="Cut: confidence from here up counts as high")
    patches = [Patch(color=colour, label=tier) for tier, (colour, _shape) in TIER_LOOK.items()]
    canvas.legend(figure, [*patches, canvas.mark("cut used", "white", "d")])
    return figure
