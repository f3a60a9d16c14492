"""The best model of each group, and the groups in which a pooled promise fails."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from support.cells import analysed, cell, informative
from support.results import load_as

from confscreen.analysis.choosing.best_model import hold_contests
from confscreen.analysis.choosing.best_signal import recommend
from confscreen.analysis.promises import with_thresholds
from confscreen.analysis.weak_groups import failing_groups
from confscreen.config.settings import Settings
from confscreen.core.clusters import choosing_rows
from confscreen.core.trials import Trials
from confscreen.report.text.decision import decision_text

SETTINGS = Settings(resamples=100, splits=1)
N = 800


def model(name, sure, rng, **more):
    """Wrong on 2% of the items that it is sure of, and on 60% of the rest."""
    correct = rng.random(N) > np.where(sure, 0.02, 0.6)
    return cell(name, correct, np.where(sure, 0.9, 0.3), settings=SETTINGS, **more)


def contests(results):
    results = with_thresholds(results, SETTINGS)
    return hold_contests(results, recommend(results, SETTINGS), SETTINGS)


def test_each_group_has_its_own_best_model():
    rng, shares = np.random.default_rng(0), {"art": {"a": 0.7, "b": 0.4}, "law": {"a": 0.4, "b": 0.7}}
    results = [
        result
        for group, own in shares.items()
        for name, share in own.items()
        for result in model(name, rng.random(N) < share, rng, condition=group, about={"group": {"d": group}})
    ]
    best = {contest.best.advice.group["d"]: contest.best for contest in contests(results)}
    assert {group: own.advice.model for group, own in best.items()} == {"art": "a", "law": "b"}
    for own in best.values():
        assert (own.promise.threshold, own.promise.coverage) == (0.9, pytest.approx(0.7, abs=0.06))
        assert (own.coverage[0], own.error[0]) == pytest.approx((own.promise.coverage, own.promise.error))


def test_the_items_that_certify_have_no_say_in_the_pick():
    rng = np.random.default_rng(1)
    steady = model("steady", rng.random(N) < 0.5, rng)
    choosing = choosing_rows(steady[0].trials, SETTINGS.seed)
    sure = rng.random(N) < 0.7
    correct = rng.random(N) > np.where(sure, np.where(choosing, 0.02, 0.25), 0.7)
    lucky = cell("lucky", correct, np.where(sure, 0.9, 0.3), settings=SETTINGS)
    noise = [cell(name, rng.random(N) < 0.3, rng.random(N), "other")[0] for name in ("steady", "lucky")]
    (contest,) = contests(steady + lucky + noise)
    assert [(own.advice.model, bool(own.promise)) for own in contest.contenders] == [
        ("lucky", False),
        ("steady", True),
    ]
    assert contest.picked_apart


def test_a_pick_on_the_rows_that_certify_is_paid_for():
    rng = np.random.default_rng(1)
    models = [cell(f"m{n}", *informative(rng, N, 2.5), settings=SETTINGS)[0] for n in range(12)]
    (contest,), (alone,) = contests(models), contests(models[:1])
    assert contest.best.promise.coverage == max(own.abstention.coverage for own in models)
    assert alone.risk_of(alone.best.promise) == 0.1 < contest.risk_of(contest.best.promise) < 0.17
    text = "\n".join(decision_text([contest], SETTINGS).lines(8))
    assert f"at most {100 * contest.risk_of(contest.best.promise):g}% of its answers wrong" in text
    assert "confscreen check" not in text


@pytest.mark.parametrize(
    ("column", "high", "low", "options"),
    [("confidence", 90, 30, {}), ("doubt", -2.5, 4.0, {"uncertainty": ("doubt",)})],
)
def test_a_failing_group_is_named_in_any_units_and_spelling(tmp_path, column, high, low, options):
    rng = np.random.default_rng(2)
    sure, subject = (
        rng.random(2000) < 0.7,
        rng.choice(["art", "maths", "history", "Law", "law "], 2000, p=[0.3] * 3 + [0.07, 0.03]),
    )
    in_law = np.isin(subject, ["Law", "law "])
    correct = rng.random(2000) > np.where(sure, np.where(in_law, 0.3, 0.02), 0.7)
    frame = pd.DataFrame({"Subject": subject, "correct": correct, column: np.where(sure, high, low)})
    (result,) = analysed(load_as(tmp_path, frame, **options), SETTINGS, stability=False)
    (group,) = failing_groups(result, result.abstention)
    answered = correct[sure & in_law]
    assert (group.value, group.answered, group.error) == (
        "Law",
        len(answered),
        pytest.approx(1 - answered.mean()),
    )


def test_groups_at_the_limit_are_named_as_exact_tests_name_them_and_seldom():
    rng = np.random.default_rng(3)
    (result,) = model("m", np.ones(N, dtype=bool) & (np.arange(N) > 200), rng)
    rule, domain = replace(result.abstention, threshold=0.9), np.arange(N) % 4
    alarms = 0
    for _ in range(200):
        correct = rng.random(N) > 0.1
        columns = {"item_id": list(map(str, range(N))), "correct": correct, "confidence": [0.9] * N}
        trials = Trials.from_columns(result.cell, columns | {"domain": list(map(str, domain))})
        named = {group.value for group in failing_groups(replace(result, all_trials=trials), rule)}
        tests = [binomtest(int((~correct[domain == d]).sum()), N // 4, 0.1, "greater") for d in range(4)]
        assert named == {str(d) for d, test in enumerate(tests) if test.pvalue <= 0.05 / 4}
        alarms += bool(named)
    assert 0 < alarms <= 15


def test_the_atlas_hides_a_domain_behind_a_pooled_promise(tmp_path, shared_data):
    frame = pd.read_csv(shared_data / "atlas/trials.csv")
    (result,) = analysed(load_as(tmp_path, frame[frame.model == "GPT-5.4"]), SETTINGS, stability=False)
    (group,) = failing_groups(result, result.abstention)
    assert (group.value, round(group.error, 2)) == ("formal_reasoning", 0.15)
