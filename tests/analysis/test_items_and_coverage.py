"""Repeated items, trials that were left out and a signal's direction, from a cell to its outputs."""

import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support.cells import QUICK, advised, cell, informative, is_choosing

import confscreen
from confscreen.analysis.cell_statistics import first_half, quick_verdict
from confscreen.analysis.comparisons import compare
from confscreen.analysis.observations import Observations
from confscreen.cli.main import main
from confscreen.core.cells import Signal
from confscreen.core.units import SCORE
from confscreen.report.tables.summary_csv import summary_rows
from confscreen.report.tables.vrs import vrs_table

CORRECT, CONFIDENCE = informative(np.random.default_rng(1), 400, strength=2.5)
IDS = [f"q{n:04d}" for n in range(400)]
HELD_OUT = sum(not is_choosing(name, QUICK.seed) for name in IDS)


def repeated(model, confidence, times, condition="numeric"):
    ids = np.repeat(IDS, times).tolist()
    trials = np.repeat(CORRECT, times), np.repeat(confidence, times)
    return cell(model, *trials, condition, item_id=ids, cluster=ids)[0]


@pytest.fixture
def case(shared_data, capsys):
    def run(name, *options):
        path = shared_data.parent / "cases" / "files" / f"{name}.csv"
        assert main(["screen", str(path), "--format=json", *options]) == 0
        return json.loads(capsys.readouterr().out)[0]

    return run


def test_the_strong_case_passes_at_a_cut_in_the_files_units(case):
    row = case("strong_but_stop")
    assert (row["verdict"], row["tier"], row["passing_cut"]) == ("interpret", "Invalid", 0.8)
    assert "With the cut at 80 or more" in row["reason"]


def test_the_mostly_unreadable_case_covers_little(case):
    row = case("mostly_unreadable", "--risk=0.2")
    assert (row["verdict"], round(row["abstention_coverage"], 2)) == ("caution", 0.07)


def test_the_borderline_case_has_one_verdict(case):
    rows = [case("seed_flip", f"--seed={seed}", "--resamples=100") for seed in range(8)]
    assert len({(row["verdict"], row["evidence_p"]) for row in rows}) == 1


def terms(rule):
    return rule.threshold, rule.coverage, rule.error, rule.error_high, rule.n_clusters


def test_a_cells_clusters_are_its_items():
    result, (plain,) = repeated("m", CONFIDENCE, 3), cell("m", CORRECT, CONFIDENCE)
    (row,) = summary_rows([result], QUICK)
    assert (row["n"], row["n_items"], vrs_table(result)["N"]) == (1_200, 400, "1,200 trials of 400 items")
    assert terms(result.abstention) == terms(plain.abstention)
    (partly,) = cell("m", CORRECT, CONFIDENCE, cluster=["a"] * 5 + [None] * 395)
    assert partly.screen.n_items == 396
    assert (first_half(IDS * 2, 42) == np.tile(first_half(IDS, 42), 2)).all()


def test_cells_with_different_numbers_of_samples_are_paired_by_item():
    noisy = CONFIDENCE + np.random.default_rng(2).normal(0, 0.2, 400)
    results = [repeated("m", CONFIDENCE, 1, "good"), repeated("m", noisy.clip(0, 1), 5, "noisy")]
    plain = [*cell("m", CORRECT, CONFIDENCE, "good"), *cell("m", CORRECT, noisy.clip(0, 1), "noisy")]
    settings = QUICK.model_copy(update={"resamples": 2_000})
    assert compare(*results, settings) == pytest.approx(compare(*plain, settings), abs=0.006)
    (advice,), (expected,) = advised(results), advised(plain)
    assert (advice.selection.recommended, advice.selection.n_held_out) == ("good / verbal", HELD_OUT)
    assert advice.abstention == expected.abstention


def test_rows_of_one_cluster_stay_on_one_side_of_a_recommendation():
    trials, clusters = (np.repeat(CORRECT, 2), np.repeat(CONFIDENCE, 2)), np.repeat(IDS, 2).tolist()
    results = [*cell("m", *trials, "a", cluster=clusters), *cell("m", *trials, "b")]
    (advice,) = advised(results)
    assert (advice.selection.n_choice, advice.selection.n_held_out) == (400 - HELD_OUT, HELD_OUT)
    assert compare(*results, QUICK)["n"] == 400


def test_python_takes_item_ids():
    correct, confidence, item = (np.tile(column, 4) for column in (CORRECT, CONFIDENCE, IDS))
    assert confscreen.screen(correct, confidence, item=item, n_resamples=10).n_items == 400
    assert terms(confscreen.abstention(correct, confidence, item=item)) == terms(
        confscreen.abstention(CORRECT, CONFIDENCE)
    )

    def lows(correct, confidence, **options):
        return (
            confscreen.auroc2(correct, confidence, 2_000, **options).low,
            confscreen.auroc2_difference(correct, confidence, correct, 1 - confidence, **options).low / 2,
            confscreen.stage_b(correct, confidence, **options).calibration.overconfidence.low,
        )

    assert lows(correct, confidence, item=item) == pytest.approx(lows(CORRECT, CONFIDENCE), abs=0.005)
    with pytest.raises(confscreen.UserError, match="item has 400"):
        confscreen.screen(correct, confidence, item=IDS)


@pytest.mark.parametrize(
    ("status", "verdict", "parse_rate"), [("no_answer", "caution", 0.5), ("not_attempted", "interpret", 1)]
)
def test_what_is_left_out_lowers_coverage(status, verdict, parse_rate):
    (whole,) = cell("m", CORRECT, CONFIDENCE)
    statuses = ["success"] * 400 + [status] * 400
    (half,) = cell("m", [*CORRECT, *[None] * 400], [*CONFIDENCE, *[None] * 400], status=statuses)
    assert (half.screen.verdict, half.parse_rate, half.often_missing()) == (
        verdict,
        parse_rate,
        parse_rate < 1,
    )
    assert (
        half.stability.verdict
        == quick_verdict(Observations.of(half.trials, half.signal), QUICK).verdict
        == verdict
    )
    assert half.abstention.coverage == whole.abstention.coverage / 2 > 0
    curve, whole_curve = half.gated.stage_b.risk_coverage, whole.gated.stage_b.risk_coverage
    assert curve.coverage[-1] == curve.at[-1].coverage == 0.5
    assert curve.at[0].accuracy.value == whole_curve.at[1].accuracy.value  # 10% of 800 is 20% of 400


def test_the_quick_verdict_is_the_screens():
    for confidence in (CONFIDENCE, 1 - CONFIDENCE, np.roll(CONFIDENCE, 1)):
        result = repeated("m", confidence, 2)
        quick = quick_verdict(Observations.of(result.trials, result.signal), QUICK)
        assert quick.verdict == result.screen.verdict
        assert quick.auroc2 == pytest.approx(roc_auc_score(CORRECT, confidence))


def test_where_lower_is_surer_cuts_and_thresholds_say_so():
    correct = np.repeat([True, False], [605, 1_380])
    entropy = np.repeat([4, 3, 2.5, 1.25] * 2, [5, 50, 250, 300, 50, 1_100, 200, 30])
    signal = Signal("entropy", "entropy", SCORE, lower_is_surer=True)
    settings = QUICK.model_copy(update={"risk": 0.2})
    (result,) = cell("m", correct, entropy / 4, signals=(signal,), settings=settings, entropy=entropy)
    (row,) = summary_rows([result], settings)
    assert (row["cut"], row["passing_cut"], row["abstention_threshold"]) == (3, 2.5, 1.25)
    assert row["lower_is_surer"] and result.abstention.lower_is_surer
    assert "high confidence (3 or less). With the cut at 2.5 or less" in row["reason"]
    assert result.abstention.reason.startswith("Answer when the signal is ≤ 1.25:")
    assert vrs_table(result)["Cut"] == "high is ≤ 3; for the verdict, ≤ 2.5"
