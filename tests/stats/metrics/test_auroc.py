import numpy as np
import pytest
from hypothesis import assume, given
from scipy import stats
from sklearn.metrics import roc_auc_score
from support.samples import simulate, small_samples

from confscreen.stats.counts import Counts
from confscreen.stats.metrics import auroc
from confscreen.stats.metrics.auroc import auroc2, auroc2_difference, delong_error


def by_ranks(correct, confidence, axis=-1):
    n_right, n_wrong = correct.sum(axis), (1 - correct).sum(axis)
    rank_sum = (stats.rankdata(confidence, axis=axis) * correct).sum(axis)
    return (rank_sum - n_right * (n_right + 1) / 2) / (n_right * n_wrong)


def scipy_interval(statistic, *columns):
    columns = [column.astype(float) for column in columns]
    result = stats.bootstrap(columns, statistic, paired=True, n_resamples=3_000, method="percentile", rng=1)
    return pytest.approx(tuple(result.confidence_interval), abs=0.007)


@given(small_samples())
def test_value_is_scikit_learns(sample):
    assume(len(set(sample[0])) == 2)
    assert auroc2(*sample, n_resamples=10).value == pytest.approx(roc_auc_score(*sample))


@pytest.mark.parametrize("decimals", [0, 1, None])
def test_interval_is_that_of_resampled_trials(decimals):
    sample = simulate(300, decimals=decimals)
    result = auroc2(*sample)
    assert result.method == "bootstrap"
    assert (result.low, result.high) == scipy_interval(by_ranks, *sample)


def test_one_class_is_undefined_and_a_constant_is_chance():
    assert np.isnan(auroc2(np.ones(9, bool), np.arange(9.0)).value)
    constant = auroc2(np.arange(9) > 0, np.ones(9))
    assert (constant.value, constant.low, constant.high) == (0.5, 0.5, 0.5)


def test_delong_error_is_that_of_the_table_of_pairs():
    correct, confidence = simulate(200, decimals=1)
    wins = (np.sign(confidence[correct, None] - confidence[~correct]) + 1) / 2
    variance = wins.mean(1).var(ddof=1) / wins.shape[0] + wins.mean(0).var(ddof=1) / wins.shape[1]
    counts = Counts.of(correct, confidence)
    assert delong_error(counts.right, counts.wrong) == pytest.approx(np.sqrt(variance))


def test_delong_takes_over_where_it_agrees_with_the_bootstrap(monkeypatch):
    a = simulate(7_000)
    b = a[0] ^ (np.arange(7_000) % 9 == 0), a[1] + np.random.default_rng(1).normal(0, 0.2, 7_000)
    fast = auroc2(*a), auroc2_difference(*a, *b)
    monkeypatch.setattr(auroc, "MAX_BOOTSTRAP_CELLS", 10**6)
    slow = auroc2(*a, n_resamples=2_000), auroc2_difference(*a, *b, n_resamples=2_000)
    assert (fast[0].method, slow[0].method) == ("DeLong", "bootstrap")
    for one, other in zip(fast, slow, strict=True):
        assert (one.low, one.high) == pytest.approx((other.low, other.high), abs=0.001)


def test_a_rare_class_keeps_the_bootstrap_however_many_values():
    assert auroc2(*simulate(20_000, accuracy=0.999), n_resamples=100).method == "bootstrap"


def test_paired_difference_with_different_correctness():
    a = simulate(300)
    b = a[0] ^ (np.arange(300) % 7 == 0), a[1].round(1)
    result = auroc2_difference(*a, *b)
    assert result.value == pytest.approx(roc_auc_score(*a) - roc_auc_score(*b))
    expected = scipy_interval(lambda w, x, y, z, axis: by_ranks(w, x) - by_ranks(y, z), *a, *b)
    assert (result.low, result.high) == expected
