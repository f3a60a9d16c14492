from itertools import permutations

import numpy as np
import pytest
from scipy.special import ndtri
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss
from support.samples import from_table, simulate

from confscreen.stats.counts import Counts
from confscreen.stats.metrics import calibration
from confscreen.stats.metrics.stage_b import stage_b
from confscreen.stats.terms import Kind


def run(correct, confidence, kind=Kind.PROBABILITY, n_resamples=200, **options):
    return stage_b(correct, confidence, kind=kind, n_resamples=n_resamples, **options)


@pytest.mark.parametrize(("n", "decimals"), [(524, 1), (524, 2), (5_000, None)])
def test_calibration_is_scikit_learns(n, decimals):
    correct, confidence = simulate(n, decimals=decimals)
    result = run(correct, confidence).calibration
    accuracy, stated = calibration_curve(correct, confidence, n_bins=10)
    assert [part.accuracy.value for part in result.bins] == pytest.approx(accuracy)
    assert [part.confidence for part in result.bins] == pytest.approx(stated)
    weights = np.array([part.n for part in result.bins]) / n
    assert weights.sum() == pytest.approx(1)
    assert result.ece.value == pytest.approx(weights @ np.abs(accuracy - stated))
    assert result.reliability.value == pytest.approx(weights @ (accuracy - stated) ** 2)
    assert result.resolution.value == pytest.approx(weights @ (accuracy - correct.mean()) ** 2)
    assert result.uncertainty.value == pytest.approx(correct.var())
    assert result.overconfidence.value == pytest.approx(confidence.mean() - correct.mean())
    assert result.brier.value == pytest.approx(brier_score_loss(correct, confidence))
    reach = 1.96 * ((confidence - correct) ** 2).std() / np.sqrt(n)
    assert result.brier.high - result.brier.low == pytest.approx(2 * reach, rel=0.2)


def test_zero_and_one_fall_inside_bins():
    result = run(*from_table(3, 1, 2, 4)).calibration
    assert [(part.low, part.high, part.n) for part in result.bins] == [(0, 0.1, 6), (0.9, 1, 4)]
    assert (result.ece.value, result.within_bin.value) == pytest.approx((0.3, 0))


@pytest.mark.parametrize("true_ece", [0, 0.05, 0.2])
def test_ece_interval_covers_the_truth(true_ece):
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        confidence = rng.integers(20, 101, 524) / 100
        counts = Counts.of(rng.random(524) < confidence - true_ece, confidence)
        ece = calibration.calibration(counts, n_resamples=200, rng=rng).ece
        covered.append(ece.low <= true_ece <= ece.high)
    assert np.mean(covered) >= 0.88


def test_only_probabilities_are_calibrated():
    result = run(*simulate(), kind=Kind.RATING)
    assert result.calibration is None
    assert "probability" in result.calibration_withheld


def risks(correct, confidence):
    ordered = ~correct[np.argsort(-confidence, kind="stable")]
    return np.cumsum(ordered) / np.arange(1, len(ordered) + 1)


def test_risk_coverage_is_the_mean_over_tie_orders():
    correct, confidence = np.array([1, 0, 1, 1, 0, 0], bool), np.array([0.9, 0.9, 0.9, 0.5, 0.5, 0.1])
    orders = [list(order) for order in permutations(range(6))]
    expected = np.mean([risks(correct[order], confidence[order]) for order in orders], axis=0)
    result = run(correct, confidence).risk_coverage
    assert result.risk == pytest.approx(expected)
    assert result.aurc.value == pytest.approx(expected.mean())
    assert result.aurc_best == pytest.approx(risks(correct, correct * 1.0).mean())


def test_risk_coverage_without_ties_and_its_interval():
    correct, confidence = simulate(3_000)
    result, expected = run(correct, confidence, n_resamples=500).risk_coverage, risks(correct, confidence)
    assert result.aurc.value == pytest.approx(expected.mean())
    for point in result.at:
        assert point.accuracy.value == pytest.approx(1 - expected[round(point.coverage * 3_000) - 1])
        assert point.gain.value == pytest.approx(point.accuracy.value - correct.mean())
    rows = np.random.default_rng(0).integers(3_000, size=(500, 3_000))
    ends = np.quantile([risks(correct[row], confidence[row]).mean() for row in rows], [0.025, 0.975])
    assert (result.aurc.low, result.aurc.high) == pytest.approx(ends, abs=0.004)


def test_a_few_right_answers_do_not_claim_certain_accuracy():
    top = run(np.arange(100) >= 50, np.arange(100) / 100).risk_coverage.at[0].accuracy
    assert (top.value, top.low) == pytest.approx((1, 0.722), abs=0.001)


def observer(n, d_prime=1.5, bias=0.0, noise=0.0, seed=0):
    """Two-choice trials with four ratings. Without noise, meta-d′ equals d′."""
    rng = np.random.default_rng(seed)
    stimulus = rng.random(n) < 0.5
    evidence = rng.normal(size=n) + d_prime * (stimulus - 0.5) - bias
    rating = np.digitize(np.abs(evidence) + noise * rng.normal(size=n), [0.4, 0.9, 1.5])
    return (evidence > 0) == stimulus, rating / 3, stimulus


def metadpy_fit(counts_s1, counts_s2):
    from metadpy.mle import metad

    padding = not (counts_s1.all() and counts_s2.all())
    pad = padding / 8  # metadpy pads only tables that it counts itself
    fitted = metad(nR_S1=counts_s1 + pad, nR_S2=counts_s2 + pad, nRatings=4, padding=False, verbose=0)
    return fitted.iloc[0]


def by_rating(confidence, rows):
    return np.bincount((3 * confidence[rows]).round().astype(int), minlength=4)


@pytest.mark.filterwarnings("ignore:::arviz", "ignore:::metadpy", "ignore:::scipy.optimize")
@pytest.mark.parametrize(("n", "bias", "noise"), [(1_000, 0.4, 0.5), (1_000, -0.3, 1.5), (120, 0.3, 0)])
def test_two_choice_meta_d_is_metadpys(n, bias, noise):
    correct, confidence, stimulus = observer(n, bias=bias, noise=noise)
    s1 = np.r_[by_rating(confidence, ~stimulus & correct)[::-1], by_rating(confidence, ~stimulus & ~correct)]
    s2 = np.r_[by_rating(confidence, stimulus & ~correct)[::-1], by_rating(confidence, stimulus & correct)]
    expected, result = metadpy_fit(s1, s2), run(correct, confidence, stimulus=stimulus).meta_d
    found = result.d_prime.value, result.meta_d.value, result.m_ratio.value
    assert found == pytest.approx((expected.dprime, expected.meta_d, expected.m_ratio), abs=0.005)


@pytest.mark.filterwarnings("ignore:::arviz", "ignore:::metadpy", "ignore:::scipy.optimize")
def test_unbiased_observer_is_metadpys_fit_to_mirrored_counts():
    correct, confidence, _ = observer(1_000, noise=0.5)
    s1 = np.r_[by_rating(confidence, correct)[::-1], by_rating(confidence, ~correct)] / 2
    result = run(correct, confidence).meta_d
    assert result.d_prime.value == pytest.approx(2 * ndtri(correct.mean()))
    assert result.meta_d.value == pytest.approx(metadpy_fit(s1, s1[::-1]).meta_d, abs=0.005)
    assert "unbiased observer" in result.assumption


def test_m_ratio_interval_covers_an_ideal_observer():
    samples = [observer(524, bias=0.3, seed=seed) for seed in range(60)]
    ratios = [run(*sample[:2], kind=Kind.RATING, stimulus=sample[2]).meta_d.m_ratio for sample in samples]
    assert np.mean([ratio.low < 1 < ratio.high for ratio in ratios]) >= 0.88
    assert np.median([ratio.value for ratio in ratios]) == pytest.approx(1, abs=0.07)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ((200, 60, 60, 200), "d′ is 0.00"),
        ((100, 100, 20, 300), "divides by d′"),
        ((40, 10, 10, 20), "100 trials"),
        ((400, 100, 0, 0), "two levels"),
    ],
)
def test_meta_d_is_withheld_with_a_reason(table, words):
    result = run(*from_table(*table))
    assert result.meta_d is None
    assert words in result.meta_d_withheld


def test_meta_d_needs_both_classes():
    result = run(*simulate(), stimulus=np.ones(524, bool))
    assert "both classes" in result.meta_d_withheld


@pytest.mark.parametrize(("table", "sign"), [((400, 0, 0, 124), 1), ((0, 124, 400, 0), -1)])
def test_perfect_monitors_get_a_finite_meta_d(table, sign):
    assert 3 < sign * run(*from_table(*table)).meta_d.meta_d.value < 100
