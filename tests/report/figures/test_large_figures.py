"""Figures of more signals than fit."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.transforms import Affine2D
from support.cells import LOGPROB, QUICK, VERBAL, cell, informative

from confscreen.report.figures import canvas
from confscreen.report.figures.catalogue import PLOTS, representatives
from confscreen.report.figures.tick_stamps import stamp_ticks
from confscreen.stats.metrics.auroc import Auroc


@pytest.fixture(scope="module")
def result():
    return cell("m", *informative(np.random.default_rng(0), 120))[0]


def having(result, aurocs, signal=VERBAL):
    return [replace(result, signal=signal, screen=replace(result.screen, auroc2=Auroc(a))) for a in aurocs]


def test_those_drawn_span_the_range_of_auroc2_in_the_studys_order(result):
    results = having(result, [0.6, 0.9, 0.7, np.nan, 0.3])
    assert representatives(results, 3) == [0, 1, 4]
    assert representatives(results, 5) == representatives(results, 36) == [0, 1, 2, 3, 4]


def test_stated_confidence_comes_first(result):
    results = having(result, [0.8, 0.9, 0.7], LOGPROB) + having(result, [0.5, 0.6])
    assert representatives(results, 2) == [3, 4]
    assert representatives(results, 4) == [1, 2, 3, 4]


def test_a_figure_counts_only_the_signals_that_suit_it_and_says_what_it_leaves_out(result):
    signals = [("m", result)] * 4 + [("m", replace(result, stability=None))] * 3
    few, all_ = (replace(PLOTS["subsampling"], most=most)(signals, QUICK) for most in (2, 4))
    assert (len(few.axes), len(all_.axes)) == (2, 4)
    assert few.texts[-1].get_text().startswith("2 of 4 signals")
    assert len(all_.texts) == len(few.texts) - 1


def test_the_figures_of_points_show_every_signal(result):
    (axes,) = PLOTS["l_fp_plane"]([("m", result)] * 250, QUICK).axes
    assert sum(len(points.get_offsets()) for points in axes.collections) == 250


def test_stamps_stand_where_matplotlib_puts_its_labels():
    with rc_context(canvas.STYLE):
        figure, panels = canvas.panels("abc", "x", "y")
        for axes, limits in zip(panels, [(-0.04, 1.04), (-7.5, -0.1), (0, 3e7)], strict=True):
            axes.set(xlim=limits, ylim=(0, 0.3))
        figure.draw_without_rendering()
        labels = [
            tick.label1.get_window_extent()
            for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis))
            for tick in axis.get_major_ticks()
            if axis.get_view_interval()[0] <= tick.get_loc() <= axis.get_view_interval()[1] + 1e-9
            and not axis.offsetText.get_text()
        ]
        stamp_ticks(figure)
    stamps = [
        stamp.get_paths()[0].get_extents(stamp.get_transform() + Affine2D().translate(*place))
        for stamp in figure.artists[1::2]
        for place in stamp.get_offset_transform().transform(stamp.get_offsets())
    ]
    assert len(stamps) == len(labels) > 10
    for label in labels:
        assert min(np.abs(stamp.extents - label.extents).max() for stamp in stamps) < 4  # pixels
    assert [axes.xaxis.get_visible() for axes in figure.axes] == [False, False, True]  # the last needs "1e7"
