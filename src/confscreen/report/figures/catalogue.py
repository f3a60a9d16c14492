"""Drawing a study's figures, each as PNG and PDF, and which signals each one shows."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isnan
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from confscreen.analysis.results import SignalResult, short_labels
from confscreen.config.settings import Settings
from confscreen.core.model_roles import Role
from confscreen.report.figures import canvas, panel_plots, screen_plots
from confscreen.report.figures.captions import CAPTIONS, MOST_IN_FOREST, MOST_PANELS, MOST_ROWS
from confscreen.report.figures.light_font import font_families
from confscreen.report.figures.screen_plots import Labelled
from confscreen.stats.terms import Kind

GRADED = (Kind.PROBABILITY, Kind.RATING)


@dataclass(frozen=True)
class Plot:
    draw: Callable[[Labelled, Settings], Figure]
    suits: Callable[[SignalResult], object]  # whether a signal has what the figure shows
    most: int | None = None

    def __call__(self, signals: Labelled, settings: Settings) -> Figure | None:
        """None if there is nothing to draw."""
        suited = [(label, result) for label, result in signals if self.suits(result)]
        if not suited:
            return None
        shown = [suited[at] for at in representatives([r for _, r in suited], self.most or len(suited))]
        figure = self.draw(shown, settings)
        if len(shown) < len(suited):
            canvas.footnote(figure, f"{len(shown)} of {len(suited):,} signals, spread by AUROC2")
        return figure


def representatives(results: Sequence[SignalResult], most: int) -> list[int]:
    """Their rising positions. Stated confidence comes first, and too many are evenly spaced by AUROC2."""
    kept: list[int] = []
    for stated in (True, False):
        ranked = sorted(
            (at for at, result in enumerate(results) if result.signal.stated == stated),
            key=lambda at: -np.nan_to_num(results[at].screen.auroc2.value, nan=0.5),
        )
        room = min(most - len(kept), len(ranked))
        kept += [ranked[round(rank)] for rank in np.linspace(0, len(ranked) - 1, room)]
    return sorted(kept)


def _has_traces(result: SignalResult) -> bool:
    if result.cell.role is not Role.REASONING or not result.signal.stated:
        return False
    return bool((result.trials.numbers("trace_tokens")[result.trials.usable(result.signal)] > 0).any())


PLOTS = {
    plot.draw.__name__: plot
    for plot in (
        Plot(screen_plots.auroc2_forest, lambda r: not isnan(r.screen.auroc2.value), MOST_IN_FOREST),
        Plot(
            screen_plots.ceiling_rates,
            lambda r: r.signal.stated and r.signal.kind in GRADED and r.screen.n,
            MOST_ROWS,
        ),
        Plot(panel_plots.confidence_by_correctness, lambda r: r.screen.n, MOST_PANELS),
        Plot(screen_plots.l_fp_plane, lambda r: not isnan(r.screen.RBS.value)),
        Plot(screen_plots.r_by_tier, lambda r: not isnan(r.screen.r.value)),
        Plot(
            screen_plots.tier_by_cut,
            lambda r: r.signal.kind in GRADED and r.stability and r.stability.cuts,
            MOST_ROWS,
        ),
        Plot(panel_plots.subsampling, lambda r: r.stability and r.stability.subsamples, MOST_PANELS),
        Plot(panel_plots.reliability, lambda r: r.gated.stage_b and r.gated.stage_b.calibration, MOST_PANELS),
        Plot(
            panel_plots.risk_coverage,
            lambda r: r.gated.stage_b and r.gated.stage_b.risk_coverage,
            MOST_PANELS,
        ),
        Plot(panel_plots.trace_length, _has_traces, MOST_PANELS),
    )
}


def draw_figures(results: Sequence[SignalResult], settings: Settings, folder: Path) -> None:
    signals = list(zip(short_labels(list(results)), results, strict=True))
    folder.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context(canvas.STYLE | {"font.family": font_families()}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        for name in CAPTIONS:
            if figure := PLOTS[name](signals, settings):
                figure.savefig(folder / f"{name}.png", dpi=130, pil_kwargs={"compress_level": 3})
                figure.savefig(folder / f"{name}.pdf")
