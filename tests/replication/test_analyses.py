"""Generated trials with planted effects, against scipy, statsmodels and scikit-learn."""

import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import cross_val_score
from statsmodels.stats.contingency_tables import mcnemar
from support.cells import LOGPROB, QUICK, cell, informative

from confscreen.core.model_roles import Role
from confscreen.replication.catalogue import run_analysis
from confscreen.replication.estimators import ridge_r2
from confscreen.replication.mixed_model import mixed_slope
from confscreen.replication.study_frames import Study
from confscreen.report.tables.across_cells import find


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def rows(name, results):
    return run_analysis(name, Study(results, QUICK.hypotheses)).rows


def test_a1_describes_parsed_trials_only():
    (row,) = rows("A1", cell("m", [1, 0, 1, 1, None], [0.95, 0.1, 0.4, None, 1.0]))
    values = [0.95, 0.1, 0.4]
    expected = {
        "parse_rate": 0.6,
        "mean": np.mean(values),
        "sd": stats.tstd(values),
        "skewness": stats.skew(values),
    }
    expected |= {"ceiling_rate": 1 / 3, "below_50": 2 / 3, "below_20": 1 / 3}
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert row["excluded"]


def test_a4_counts_transitions_as_mcnemars_test_does(rng):
    results = []
    for n in range(6):
        results += cell(f"m{n}", informative(rng)[0], [0.95] * 300)
        results += cell(
            f"m{n}", *(informative(rng) if n else (informative(rng)[0], [0.95] * 300)), "categorical"
        )
    table = rows("A4", results)
    assert [row["rescued"] for row in table] == [False] + [True] * 5
    assert table[0]["mcnemar_p"] == pytest.approx(mcnemar([[1, 5], [0, 0]]).pvalue)


@pytest.mark.parametrize("planted", [0.0, 0.5])
def test_a6_recovers_r2(rng, planted):
    x = rng.normal(-1, 0.3, 600)
    y = 0.5 + 0.1 * (np.sqrt(planted) * (x + 1) / 0.3 + np.sqrt(1 - planted) * rng.normal(size=600))
    (row,) = rows("A6", cell("m", rng.random(600) < 0.5, y, mean_logprob=x))
    assert row["r2"] == pytest.approx(planted, abs=0.07)
    oracle = cross_val_score(RidgeCV(np.logspace(-3, 3, 50), cv=5), x[:, None], y, cv=5, scoring="r2").mean()
    assert row["r2"] == pytest.approx(oracle, abs=1e-9)


def test_a_confidence_that_never_varies_has_no_r2(rng):
    assert np.isnan(ridge_r2(rng.normal(size=100), np.full(100, 0.95)))


def test_e3_recovers_the_slope_on_item_accuracy(rng):
    correct = rng.random((5, 150)) < rng.random(150)
    accuracy = correct.mean(axis=0)
    confidence = (
        0.4
        + 0.3 * accuracy
        + rng.normal(0, 0.04, 150)
        + rng.normal(0, 0.03, (5, 1))
        + rng.normal(0, 0.03, (5, 150))
    )
    (row,) = rows("E3", [r for n in range(5) for r in cell(f"m{n}", correct[n], confidence[n])])
    assert row["rho"] == pytest.approx(stats.spearmanr(accuracy, confidence.mean(axis=0)).statistic)
    assert row["mixed_low"] < 0.3 < row["mixed_high"]
    # In a balanced design the mixed model's slope and its error are those of a regression on item means.
    oracle = stats.linregress(accuracy, confidence.mean(axis=0))
    assert row["mixed_slope"] == pytest.approx(oracle.slope, abs=1e-5)
    assert (row["mixed_high"] - row["mixed_low"]) / 3.92 == pytest.approx(oracle.stderr, rel=0.02)


@pytest.mark.parametrize(("models", "items", "item_sd"), [(4, 40, 0.1), (30, 12, 0.05), (5, 30, 0)])
def test_e3s_mixed_model_agrees_with_statsmodels_on_unbalanced_data(rng, models, items, item_sd):
    model, item = np.nonzero(rng.random((models, items)) < 0.8)
    accuracy = rng.random(items)[item]
    noise = rng.normal(0, item_sd, items)[item] + rng.normal(0, 0.1, models)[model]
    confidence = 0.3 * accuracy + noise + rng.normal(0, 0.1, len(item))
    trials = pd.DataFrame({"model": model, "item": item, "item_accuracy": accuracy, "confidence": confidence})
    with warnings.catch_warnings(action="ignore"):
        oracle = smf.mixedlm("confidence ~ item_accuracy + C(model)", trials, groups="item").fit(
            method="powell"
        )
    fit = mixed_slope(trials)
    assert fit["slope"] == pytest.approx(oracle.params["item_accuracy"], abs=1e-4)
    assert (fit["high"] - fit["low"]) / 3.92 == pytest.approx(oracle.bse["item_accuracy"], rel=0.02)
    assert np.isnan(mixed_slope(trials.assign(confidence=model / 100))["slope"])


@pytest.mark.parametrize("direct", [0.0, 0.1])
def test_e5_tells_a_direct_effect_of_trace_length_from_difficulty(rng, direct):
    others = rng.random((4, 500)) < rng.random(500)
    ease, own = others.mean(axis=0), rng.normal(size=500)
    length = np.round(400 - 250 * ease + 40 * own).astype(int)
    confidence = np.clip(0.3 + 0.4 * ease - direct * own + rng.normal(0, 0.08, 500), 0, 1)
    results = cell("plain name", others[0], confidence, about={"role": Role.REASONING}, trace_tokens=length)
    results += [r for n in range(4) for r in cell(f"r1-{n}", others[n], [0.9] * 500, trace_tokens=length)]
    (row,) = rows("E5", results)
    assert (row["model"], row["rho"]) == (
        "plain name",
        pytest.approx(stats.spearmanr(length, confidence).statistic),
    )
    assert row["rho"] < -0.6
    assert row["partial_rho"] < -0.6 if direct else abs(row["partial_rho"]) < 0.12
    fit = smf.ols("y ~ x + z", pd.DataFrame({"y": confidence, "x": length, "z": ease}).rank()).fit()
    assert row["partial_rho"] == pytest.approx(
        fit.tvalues["x"] / np.hypot(fit.tvalues["x"], np.sqrt(fit.df_resid))
    )
    assert row["partial_p"] == pytest.approx(fit.pvalues["x"], rel=1e-6)


def test_e8_recovers_failure_that_is_not_at_random(rng):
    correct = rng.random(4000) < 0.5
    failed = rng.random(4000) < np.where(correct, 0.2, 0.1)
    length = rng.integers(10, 50, 4000) + 20 * failed
    found = {
        row["measure"]: row["value"]
        for row in rows("E8", cell("m", correct, np.where(failed, np.nan, 0.9), reply_tokens=length))
    }
    assert (found["failure rate, right answers"], found["failure rate, wrong answers"]) == pytest.approx(
        (0.2, 0.1), abs=0.02
    )
    assert found["share no_confidence"] == pytest.approx(failed.mean())
    assert found["Spearman with reply length"] == pytest.approx(stats.spearmanr(length, failed).statistic)
    assert found["Spearman with item accuracy"] == pytest.approx(stats.spearmanr(correct, failed).statistic)


def test_e_base_compares_a_base_model_with_its_sibling(rng):
    base, tuned, other = rng.normal(-2, 0.5, 400), rng.normal(-1.5, 0.5, 400), rng.normal(-5, 1, 400)
    correct, confidence = informative(rng, 400)
    results = cell(
        "x",
        correct,
        [None] * 400,
        signals=(LOGPROB,),
        about={"role": Role.BASE, "sibling": "z"},
        mean_logprob=base,
    )
    results += cell("y", correct, confidence, mean_logprob=other) + cell(
        "z", correct, confidence, mean_logprob=tuned
    )
    (row,) = rows("E-base", results)
    oracle = stats.ks_2samp(base, tuned)
    assert (row["instruct"], row["ks"], row["p"]) == ("z", oracle.statistic, oracle.pvalue)
    assert row["ks"] == pytest.approx(2 * stats.norm.cdf(0.5) - 1, abs=0.07)
    assert [row["model"] for row in rows("A1", results)] == ["y", "z"]


def test_hedges_lengths_and_loops_are_counted():
    replies = ["Lima", "The mayor of Lima", "I think it’s perhaps Cusco, not sure", "Probably Quito"]
    results = cell(
        "m",
        [1, 1, 0, 0],
        [0.9, 0.8, 0.2, 0.5],
        reply=replies,
        reply_tokens=[1, 3, 10, 20],
        status=["success"] * 3 + ["loop"],
    )
    wrong, right = rows("E1", results)
    assert (
        wrong["epistemic_hedges"],
        wrong["first_person_hedges"],
        wrong["uncertainty_hedges"],
        right["epistemic_hedges"],
    ) == (1, 0.5, 0.5, 0)
    assert [row["mean"] for row in rows("E2", results)] == [15, 2]
    assert rows("E6", results)[0]["loop_rate"] == 0.25
    assert rows("E7", results)[0]["rho"] == pytest.approx(
        stats.spearmanr([0, 0, 3, 1], [0.9, 0.8, 0.2, 0.5]).statistic
    )


def test_saturation_is_averaged_over_models_by_family_and_size():
    about = [("A", 3, [1, 1]), ("A", 7, [1, 0.5]), ("B", 7, [0.5, 0.5])]
    results = [
        r
        for n, (f, b, c) in enumerate(about)
        for r in cell(f"m{n}", [1, 0], c, about={"family": f, "billions": b})
    ]
    assert {row["family"]: row["ceiling_rate"] for row in rows("E4", results)} == {"A": 0.75, "B": 0}
    assert {row["billions"]: row["ceiling_rate"] for row in rows("E10", results)} == {3: 1, 7: 0.25}


@pytest.mark.parametrize("correct", [[1, 0, 1], [None] * 3, [0] * 3])
def test_every_analysis_has_rows_or_says_why_not(correct):
    analyses = find(cell("m", correct, [0.9, 0.9, 0.9]), QUICK).analyses
    assert len(analyses) == 18
    assert all(bool(analysis.rows) != bool(analysis.unsupported) for analysis in analyses)
