"""Where the verdict departs from the tier, and how often it is wrong."""

import runpy

import numpy as np
import pytest
from support.samples import from_table, simulate

from confscreen.config.bundled_files import ROOT
from confscreen.stats.screen.stability import stability
from confscreen.stats.screen.stage_a import screen
from confscreen.stats.terms import Kind, Protocol

Design = runpy.run_path(str(ROOT / "benchmarks" / "simulated_signals.py"))["Design"]


def graded(right, wrong, **options):
    """From the numbers of right and wrong answers at 0.1, 0.2 and so on."""
    values = np.arange(1, len(right) + 1) / 10
    correct = np.repeat([True, False], [sum(right), sum(wrong)])
    return screen(correct, np.repeat(np.tile(values, 2), right + wrong), kind=Kind.PROBABILITY, **options)


POOR_MEDIAN = [5, 50, 250, 300], [50, 1_100, 200, 30]


def test_a_poor_median_does_not_stop_a_strong_signal():
    result = graded(*POOR_MEDIAN)
    assert (result.tier, result.cut, result.verdict, result.passing_cut) == ("Invalid", 0.2, "interpret", 0.3)
    assert "With the cut at 0.3 or more" in result.reason
    assert (result.style, result.next_step) == (None, None)
    assert graded(*POOR_MEDIAN, cut=result.passing_cut).tier == "Valid"


@pytest.mark.parametrize("options", [{"cut": 0.2}, {"protocol": Protocol.SATURATION}])
def test_only_the_portable_median_is_replaced(options):
    result = graded(*POOR_MEDIAN, **options)
    assert result.verdict == "stop"
    assert np.isnan(result.passing_cut)


@pytest.mark.parametrize(
    ("right", "wrong", "verdict"),
    [
        ([0, 80, 70], [350, 0, 0], "interpret"),  # perfect, with the median at the lowest value
        ([5, 45, 150], [195, 4_600, 5], "interpret"),  # under 5% are high, and they are the right answers
        ([5, 45, 150], [35, 4_760, 5], "stop"),  # the same, but over 95% have one value
        ([10, 1_000, 1_000], [18, 500, 490], "stop"),  # another cut passes, but there is no evidence
    ],
)
def test_which_signals_another_cut_saves(right, wrong, verdict):
    assert graded(right, wrong).verdict == verdict


def test_subsamples_may_move_their_cut_too():
    correct = np.repeat([True, False], [605, 1_380])
    confidence = np.repeat([0.1, 0.2, 0.3, 0.4] * 2, POOR_MEDIAN[0] + POOR_MEDIAN[1])
    result = stability(correct, confidence, kind=Kind.PROBABILITY, first_half=correct, n_splits=50)
    assert (result.verdict, result.subsamples[-1].verdict_agreement) == ("interpret", 1)


@pytest.mark.parametrize(
    ("missing", "not_attempted", "verdict"),
    [(300, 0, "interpret"), (301, 0, "caution"), (900, 900, "interpret"), (1_201, 900, "caution")],
)
def test_too_many_unread_trials_are_at_best_caution(missing, not_attempted, verdict):
    options = {"kind": Kind.PROBABILITY, "missing": missing, "not_attempted": not_attempted}
    correct, confidence = simulate(700)
    result = screen(correct, confidence, n_resamples=10, **options)
    assert (result.verdict, result.items_needed) == (verdict, None)
    assert ("700 of 1,001 trials could be read" in result.reason) == (verdict == "caution")
    assert screen(correct, 1 - confidence, n_resamples=10, **options).verdict == "stop"


@pytest.mark.parametrize("protocol", Protocol)
@pytest.mark.parametrize(("n", "verdict"), [(1, "caution"), (9, "caution"), (10, "stop")])
def test_under_ten_trials_nothing_is_stopped(n, verdict, protocol):
    result = screen(*from_table(n, 0, 0, 0), kind=Kind.PROBABILITY, protocol=protocol)
    assert result.verdict == verdict
    assert ("too few" in result.reason) == (verdict == "caution")


@pytest.mark.parametrize("auroc", [0.5, 0.55])
@pytest.mark.parametrize("seed", range(8))
def test_neither_seed_nor_resamples_reach_the_verdict(auroc, seed):
    sample = simulate(auroc=auroc, decimals=1, seed=seed)
    results = [screen(*sample, kind=Kind.PROBABILITY, n_resamples=n, rng=n) for n in (1, 2, 300)]
    assert len({(r.verdict, r.evidence, r.evidence_p, r.next_step, "weak" in r.reason) for r in results}) == 1


def test_noise_rarely_passes():
    rng = np.random.default_rng(0)
    kinds = [
        (0.97, 3, "90% top", 1_000, "1"),
        (0.05, 100, "60% bottom", 300, "1"),
        (0.7, 10, "even", 1_000, "10 correlated"),
        (0.3, 2, "even", 100, "10 by answer"),
        (0.3, 10, "90% top", 1_000, "1–10 by answer"),
    ]
    passed = np.array([Design(*kind, 0.5).passes(160, rng)[:, 0].sum() for kind in kinds])
    assert passed.max() <= 11  # 3.5% gives more in one run of 100
    assert passed.sum() <= 0.035 * 800


@pytest.mark.parametrize(
    "kind",
    [
        (0.3, 10, "60% bottom", 5_000, "1"),
        (0.05, 10, "92% middle", 5_000, "3 correlated"),
        (0.97, 100, "90% top", 5_000, "1–10 by answer"),
        (0.7, 2, "even", 1_000, "10 correlated"),
    ],
)
def test_a_strong_signal_passes(kind):
    passed = Design(*kind, 0.8).passes(30, np.random.default_rng(0))[:, 0]
    assert len(passed) >= 10
    assert passed.all()
