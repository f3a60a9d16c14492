import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score

from confscreen.stats.regression import INTERCEPT_PENALTY, fit_combination, fit_curve, fit_logistic, fit_ridge


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.mark.parametrize("separable", [False, True])
def test_the_logistic_fit_is_scikit_learns(rng, separable):
    x, weight = rng.normal(size=(200, 3)), rng.uniform(0.2, 1, 200)
    correct = x[:, 0] + rng.logistic(size=200) * (not separable) > 0.5
    ours = fit_logistic(np.column_stack([np.ones(200), x]), correct, weight, 4)
    scale = np.sqrt(4 / INTERCEPT_PENALTY)
    theirs = LogisticRegression(C=1 / 4, fit_intercept=False, tol=1e-10)
    theirs.fit(np.column_stack([np.full(200, scale), x]), correct, weight)
    assert ours == pytest.approx(theirs.coef_[0] * [scale, 1, 1, 1], abs=1e-5)


@pytest.mark.parametrize("width", [5, 90])
def test_the_ridge_and_its_left_out_scores_are_those_of_real_refits(rng, width):
    correct = rng.random(30) < 0.4
    states = (rng.normal(size=(30, width)) + correct[:, None]) * rng.uniform(1, 50, width) + 7
    ridge, x = fit_ridge(states, correct), (states - states.mean(axis=0)) / states.std(axis=0)
    whole = Ridge(ridge.penalty).fit(x, correct * 1.0)
    assert states @ ridge.weights + ridge.offset == pytest.approx(whole.predict(x) - correct.mean())
    for row in range(30):
        others = np.arange(30) != row
        score = Ridge(ridge.penalty).fit(x[others], correct[others] * 1.0).predict(x[[row]])[0]
        assert ridge.left_out[row] == pytest.approx(score - correct[others].mean())


def test_constant_states_give_no_probe():
    assert fit_ridge(np.tile([0.0, 3.3], (40, 1)), np.arange(40) % 2 == 0) is None


def test_the_probability_is_near_the_truth_whatever_the_scales(rng):
    a, b, noise = rng.normal(size=(3, 6000))
    truth = expit(1.2 * a - 0.8 * b - 0.5)
    correct, inputs = rng.random(6000) < truth, {"a": -np.exp(-3 * a), "b": 1e9 * b, "noise": noise}
    inputs["noise"][::3], inputs["a"][a < -3] = np.nan, -np.inf
    fit, _ = fit_combination(correct[:2000], {k: v[:2000] for k, v in inputs.items()}, np.arange(2000))
    assert np.abs(fit.probabilities(inputs, None) - truth)[2000:].mean() < 0.03


def test_copies_of_an_item_teach_nothing_more(rng):
    item = np.tile(np.arange(100), 4)
    correct, states, value = rng.random(100) < 0.5, rng.normal(size=(100, 300)), rng.normal(size=100)
    once, expected = fit_combination(correct, {"v": value}, np.arange(100), states)
    fit, validated = fit_combination(correct[item], {"v": value[item]}, item, states[item])
    assert (fit.items, once.items) == (100, 100)
    assert validated[:100] == pytest.approx(expected, abs=0.01)
    assert roc_auc_score(correct[item], validated) < 0.65


def test_a_binary_signals_curve_gives_each_values_accuracy():
    values, correct = np.repeat([0.0, 1.0], 500), np.r_[np.arange(500) < 100, np.arange(500) < 450]
    curve = fit_curve(correct, values, np.arange(1000))
    assert [curve.probability(v) for v in (-5, 0, 1, 5)] == pytest.approx([0.2, 0.2, 0.9, 0.9], abs=0.01)


def test_ridge_leaves_out_whole_documents():
    rng = np.random.default_rng(3)
    states, document = rng.normal(size=(90, 6)), rng.permutation(np.arange(90) % 37)
    correct = states[:, 0] + rng.normal(size=90) > 0
    ridge, x = fit_ridge(states, correct, document), (states - states.mean(0)) / states.std(0)
    for own in (document == number for number in range(37)):
        oracle = Ridge(alpha=ridge.penalty).fit(x[~own], correct[~own])
        assert ridge.left_out[own] == pytest.approx(oracle.predict(x[own]) - correct[~own].mean())


def test_class_weights_follow_each_classes_error_rate_and_noise_gets_none():
    rng = np.random.default_rng(4)
    classes, inputs = rng.choice(["a", "b", "c"], 3000).tolist(), {"v": rng.normal(size=3000)}
    rates = {"a": 0.2, "b": 0.5, "c": 0.9}
    correct = rng.random(3000) < [rates[name] for name in classes]
    fit, _ = fit_combination(correct, inputs, np.arange(3000), classes=classes)
    assert fit.probabilities({"v": np.zeros(3)}, None, list(rates)) == pytest.approx(
        [0.2, 0.5, 0.9], abs=0.03
    )
    assert (
        fit_combination(rng.permutation(correct), inputs, np.arange(3000), classes=classes)[0].classes is None
    )
