"""Figures of more signals than fit."""

from dataclasses import replace

import numpy as np
import pytest
from support.cells import LOGPROB, QUICK, VERBAL, cell, informative

from confscreen.report.figures.catalogue import PLOTS, representatives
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
