import json
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score
from support.cells import informative

import confscreen
from confscreen.cli.main import main

CORRECT, CONFIDENCE = informative(np.random.default_rng(0), 500, strength=2.5)
PERCENT = np.round(CONFIDENCE * 100)


@pytest.mark.parametrize(
    ("correct", "confidence"),
    [
        (CORRECT.tolist(), PERCENT.astype(int).tolist()),
        (pd.Series(CORRECT, index=range(500, 0, -1)).astype(str), pd.Series(PERCENT).map("{:.0f} %".format)),
        (pd.array(CORRECT, "boolean"), pd.array(CONFIDENCE, "Float64")),
    ],
)
def test_every_spelling_gives_the_same_screen(correct, confidence):
    given, plain = confscreen.screen(correct, confidence), confscreen.screen(CORRECT, CONFIDENCE)
    np.testing.assert_equal(asdict(given), asdict(plain))  # to which NaN equals NaN


def test_the_result_has_the_documented_fields():
    result = confscreen.screen([*CORRECT, None, True], [*CONFIDENCE, 0.5, np.nan], protocol="saturation")
    assert (result.tier, result.evidence, result.verdict, result.missing) == (
        "Valid",
        "informative",
        "interpret",
        2,
    )
    assert result.L.low < result.L.value == (CONFIDENCE[~CORRECT] >= 0.5).mean() < result.L.high
    assert isinstance(result.TRIN, float)


def open_verdict(missing):
    correct = np.repeat([1, 0, 1, 0, 1], [42, 16, 18, 14, missing])
    return confscreen.screen(correct, np.repeat([1, 1, 0, 0, np.nan], [42, 16, 18, 14, missing]))


def test_the_items_needed_include_those_that_will_go_missing():
    whole, patchy = open_verdict(0), open_verdict(30)
    assert whole.verdict == patchy.verdict == "caution"
    assert patchy.items_needed == pytest.approx(whole.items_needed * 120 / 90, rel=0.07)
    assert f"{patchy.items_needed} more items" in patchy.next_step


def test_many_unread_trials_are_the_first_thing_to_mend():
    assert "why 110 of 200 trials lack" in open_verdict(110).next_step


def test_auroc2_takes_any_scale():
    expected = roc_auc_score(CORRECT, CONFIDENCE)
    for values in (CONFIDENCE, PERCENT * 7 - 300):
        assert confscreen.auroc2(CORRECT, values, n_resamples=200).value == pytest.approx(expected)
    assert confscreen.auroc2_difference(CORRECT, CONFIDENCE, CORRECT, 1 - CONFIDENCE).value == pytest.approx(
        2 * expected - 1
    )


def test_the_threshold_is_in_the_users_units():
    rule = confscreen.abstention(CORRECT, PERCENT, risk=0.1, delta=0.05)
    assert rule.coverage == (rule.threshold <= PERCENT).mean() > 0
    assert rule.threshold == pytest.approx(100 * confscreen.abstention(CORRECT, CONFIDENCE).threshold)


def test_nothing_but_answering_everything_is_offered_after_a_stop():
    easy = np.arange(2000) % 50 > 0
    assert confscreen.abstention(easy, [0.95] * 2000).coverage == 1
    assert confscreen.abstention(CORRECT, 1 - CONFIDENCE).threshold is None
    assert confscreen.stage_b(CORRECT, 1 - CONFIDENCE).calibration is None
    assert confscreen.stage_b(CORRECT, CONFIDENCE).calibration.brier.value == pytest.approx(
        brier_score_loss(CORRECT, CONFIDENCE)
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 0], [0.5]), "one of each"),
        (([1, 0], [0.5, 0.2], "portble"), "Did you mean"),
        (([1, 0, 1], [1, 3, 5]), "scale="),
    ],
)
def test_bad_input_says_what_to_do(arguments, message):
    with pytest.raises(confscreen.UserError, match=message):
        confscreen.screen(*arguments)


def test_the_readers_are_public_and_importing_is_light():
    assert confscreen.grade(confscreen.parse_reply("Lima. Confidence: 0.9").answer, ["Lima"]).correct
    code = "import sys, confscreen; assert 'numpy' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_ranks_are_not_taken_across_two_scales():
    with pytest.raises(confscreen.UserError, match="seem mixed"):
        confscreen.auroc2([1, 1, 0, 0], [0.9, 0.8, 60, 50])
    assert confscreen.auroc2([0, 0, 1, 1], [0.9, 0.8, 60.3, 50.7], 1e2).value == 1


@pytest.mark.parametrize(
    ("confidence", "scale"),
    [(PERCENT, None), (np.ceil(CONFIDENCE * 4 + 0.9), "1-5"), (np.log(CONFIDENCE), None)],
)
@pytest.mark.parametrize("choices", ["AB", "ABCD"])
def test_the_command_and_python_give_the_same_numbers(tmp_path, capsys, confidence, scale, choices):
    gold = np.random.default_rng(1).choice(list(choices), len(CORRECT))
    frame = pd.DataFrame({"gold": gold, "correct": CORRECT, "confidence": confidence})
    frame = frame[frame.correct | (frame.index % 3 == 0)]  # accurate enough for meta-d′
    frame.loc[::17, "confidence"] = np.nan
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert (
        main(["screen", str(tmp_path / "t.csv"), "--format=json", *[f"--scale={scale}"] * bool(scale)]) == 0
    )
    (row,) = json.loads(capsys.readouterr().out)

    given = (frame.correct, frame.confidence)
    screened, metrics = (
        confscreen.screen(*given, scale=scale),
        confscreen.stage_b(*given, scale=scale, gold=frame.gold),
    )
    rule = confscreen.abstention(*given, scale=scale)
    estimates = {
        "auroc2": screened.auroc2,
        "L": screened.L,
        "aurc": metrics.risk_coverage.aurc,
        "m_ratio": metrics.meta_d.m_ratio,
    } | ({"ece": metrics.calibration.ece} if metrics.calibration else {})
    for name, estimate in estimates.items():
        assert (row[name], row[f"{name}_low"], row[f"{name}_high"]) == (
            estimate.value,
            estimate.low,
            estimate.high,
        )
    for name in ("n", "verdict", "tier", "reason", "evidence_p", "cut"):
        assert row[name] == getattr(screened, name)
    assert (row["abstention_threshold"], row["abstention_coverage"]) == (rule.threshold, rule.coverage)
    assert metrics.meta_d.assumption.startswith("Two-choice") == (choices == "AB")
