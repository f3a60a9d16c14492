"""Where items repeat, the item is the unit."""

from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import ndtr
from support.samples import simulate, small_samples

from confscreen.certify.rows import Rows
from confscreen.certify.thresholds import certify
from confscreen.stats.counts import Counts
from confscreen.stats.metrics import auroc
from confscreen.stats.metrics.auroc import auroc2, auroc2_difference
from confscreen.stats.metrics.stage_b import stage_b
from confscreen.stats.screen.permutation_test import approximate_p
from confscreen.stats.screen.stability import stability
from confscreen.stats.screen.stage_a import screen
from confscreen.stats.terms import Kind

KIND = Kind.PROBABILITY


def copies(sample, times=6):
    return *(np.repeat(column, times) for column in sample), np.repeat(np.arange(len(sample[0])), times)


def sampled(n_items=120, seed=0):
    """One to ten correlated trials an item."""
    rng = np.random.default_rng(seed)
    item = np.repeat(np.arange(n_items), rng.integers(1, 11, n_items))
    ease, noise = rng.normal(size=(2, n_items))[:, item] + 0.5 * rng.normal(size=(2, len(item)))
    return ease > -0.6, ndtr(noise + (ease > -0.6)).round(2), item


def area(correct, confidence):
    pairs = correct.sum() * (~correct).sum()
    return (stats.rankdata(confidence)[correct].sum() - correct.sum() * (correct.sum() + 1) / 2) / pairs


def item_bootstrap(statistic, item):
    rng, rows = np.random.default_rng(1), [np.flatnonzero(item == i) for i in np.unique(item)]
    draws = rng.integers(len(rows), size=(1_000, len(rows)))
    values = [statistic(np.concatenate([rows[i] for i in drawn])) for drawn in draws]
    return pytest.approx(tuple(np.quantile(values, [0.025, 0.975])), abs=0.012)


@pytest.mark.parametrize(("truth", "decimals"), [(0.5, None), (0.58, 2), (0.6, 1), (0.8, 1)])
def test_copies_of_a_trial_add_nothing_to_the_screen(truth, decimals):
    sample = simulate(150, truth, decimals=decimals)
    once, often = screen(*sample, kind=KIND), screen(*copies(sample), kind=KIND)
    assert (often.n, often.n_items, often.evidence) == (900, 150, once.evidence)
    assert (often.evidence_p, often.r_p) == pytest.approx((once.evidence_p, once.r_p))
    assert often.items_needed == once.items_needed
    for name in ("L", "Fp", "RBS", "r"):
        assert astuple(getattr(often, name)) == pytest.approx(astuple(getattr(once, name)))
    assert astuple(often.auroc2) == pytest.approx(astuple(once.auroc2), abs=0.008)
    assert "900 trials come from 150 items" in often.reason
    assert often.tier == screen(*copies(sample)[:2], kind=KIND, n_resamples=1).tier


def test_a_rounding_error_does_not_move_the_p_of_untied_ranks():
    counts = Counts.of(*simulate(150, 0.5, decimals=None))
    found = [float(approximate_p(counts.right * (1 + ulps * 2e-16), counts.wrong)) for ulps in range(-4, 5)]
    assert found == pytest.approx([found[4]] * 9, rel=1e-9)


def test_copies_add_nothing_to_later_metrics():
    sample = simulate(300, 0.85, 0.85, decimals=1)
    correct, confidence, item = copies(sample)

    def ends(metrics):
        calibration, curve = metrics.calibration, metrics.risk_coverage
        found = calibration.brier, calibration.bins[-1].accuracy, curve.aurc, curve.at[0].accuracy
        return [end for estimate in (*found, metrics.meta_d.d_prime) for end in (estimate.low, estimate.high)]

    once, often = stage_b(*sample, kind=KIND), stage_b(correct, confidence, item, kind=KIND)
    assert ends(often) == pytest.approx(ends(once), rel=0.04, abs=0.006)
    copied, plain = (
        certify(rows).asked
        for rows in (Rows(confidence, correct * 1.0, item=item), Rows(sample[1], sample[0] * 1.0))
    )
    assert (copied.threshold, copied.coverage, copied.error_high) == (
        plain.threshold,
        plain.coverage,
        plain.error_high,
    )
    once = stability(*sample, kind=KIND, first_half=np.arange(300) < 150)
    often = stability(correct, confidence, item, kind=KIND, first_half=item < 150)
    for ours, theirs in zip(often.subsamples, once.subsamples, strict=True):
        assert (ours.n, ours.verdict_agreement) == pytest.approx(
            (theirs.n, theirs.verdict_agreement), abs=0.06
        )


def test_class_sizes_count_items():
    correct = np.arange(40) >= 4
    trials = copies((correct, correct.astype(float)), 10)
    result = screen(*trials, kind=Kind.BINARY, n_resamples=10)
    assert (result.evidence, result.verdict) == ("inconclusive", "caution")
    assert "wrong ones on 4" in result.reason
    assert "needs 100 items" in stage_b(*trials, kind=Kind.BINARY, n_resamples=10).meta_d_withheld


@pytest.mark.parametrize("most_cells", [0, 10**6])
def test_intervals_are_those_of_resampled_items(most_cells, monkeypatch):
    monkeypatch.setattr(auroc, "MAX_ITEM_CELLS", most_cells)
    correct, confidence, item = sampled()
    result = auroc2(correct, confidence, item)
    assert result.method == ("bootstrap" if most_cells else "DeLong")
    assert (result.low, result.high) == item_bootstrap(lambda r: area(correct[r], confidence[r]), item)
    first = np.r_[True, np.diff(item) > 0]  # the other side has one trial an item
    other = confidence + np.random.default_rng(2).normal(0, 0.2, len(item))
    result = auroc2_difference(correct, confidence, correct[first], other[first], (item, item[first]))
    assert (result.low, result.high) == item_bootstrap(
        lambda r: area(correct[r], confidence[r]) - area(correct[r[first[r]]], other[r[first[r]]]), item
    )


def test_a_threshold_keeps_its_promise():
    rng, broken = np.random.default_rng(0), np.zeros(2)
    for _ in range(150):
        item = np.repeat(np.arange(200), rng.integers(1, 11, 200))
        correct = ndtr(0.96 * rng.normal(size=200)[item] + 0.28 * rng.normal(size=len(item))) > 0.101
        confidence = rng.integers(3, size=200)[item] / 2
        broken += [
            certify(Rows(confidence, correct * 1.0, item=i)).asked.threshold is not None for i in (item, None)
        ]
    assert broken[0] <= 0.05 * 150 < broken[1]


@pytest.mark.filterwarnings("error")
@settings(max_examples=25)
@given(small_samples(), st.sampled_from([1, 2, 12]))
def test_results_are_quiet_and_free_of_row_order_and_ids(sample, n_items):
    def results(correct, confidence, item, half):
        return repr(
            (
                screen(correct, confidence, item, kind=KIND, n_resamples=20),
                stage_b(correct, confidence, item, kind=KIND, n_resamples=20),
                stability(correct, confidence, item, kind=KIND, first_half=half, n_splits=10),
                auroc2_difference(correct, confidence, correct, -confidence, (item, item), n_resamples=20),
            )
        )

    item, order = np.arange(len(sample[0])) % n_items, np.random.default_rng(0).permutation(len(sample[0]))
    text = results(*sample, item, item < 6)
    assert text == results(*(column[order] for column in (*sample, 99 - item, item < 6)))
    assert " nan" not in text
