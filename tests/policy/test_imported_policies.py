"""Policies that `screen --out` writes: deciding by them, and checking them."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support.cells import QUICK, analysed

from confscreen import Policy, UserError
from confscreen.analysis.choosing.best_signal import recommend
from confscreen.cli.main import main
from confscreen.config.items_and_imports import Import
from confscreen.core.trials_file import write_trials
from confscreen.ingest.results.loading import import_files
from confscreen.policy.from_study import write_policies


def rows(n, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n))
    return pd.DataFrame(
        {
            "model": "m",
            "correct": rng.random(n) < expit(1.5 + 1.6 * a + 1.6 * b - shift),
            "sure": (100 * expit(a + b)).round(),
            "stars": np.clip((3 + a + b).round(), 1, 5),
            "level": np.array(["low", "mid", "high"])[np.digitize(a + b, [-1, 0])],
            "doubt": 9 - a - b,
            "left": expit(a).round(3),
            "right": 9 - b,
        }
    )


def made(folder, frame=None, risk=0.1, **reading):
    """The policies' folder."""
    (rows(2_000, 0) if frame is None else frame).to_csv(folder / "study.csv", index=False)
    settings = QUICK.model_copy(update={"risk": risk})
    cells = import_files([Import(path=str(folder / "study.csv"), correct="correct", **reading)])
    results = analysed(cells, settings, stability=False)
    write_policies(results, recommend(results, settings), settings, folder / "policies")
    write_trials(results[0].all_trials, folder / "trials.parquet")
    return folder / "policies"


def check(policy, frame, *options):
    frame.to_csv(policy.parent / "new.csv", index=False)
    return main(["check", str(policy), str(policy.parent / "new.csv"), *options])


READINGS = {
    "sure": {"confidence": "sure"},
    "stars": {"confidence": "stars=1-5"},
    "level": {"confidence": "level=low,mid,high"},
    "doubt": {"uncertainty": "doubt"},
    "both": {"confidence": "left", "uncertainty": "right"},
}


@pytest.mark.parametrize("column", READINGS)
def test_deciding_and_checking_agree_on_every_scale(tmp_path, capsys, column):
    path, new = made(tmp_path, **READINGS[column]) / "m.json", rows(1_000, 1)
    policy = Policy.load(path)
    values = new[["left", "right"]].to_dict("records") if column == "both" else new[column]
    decisions = [policy.decide(value) for value in values]
    answered = ~np.array([decision.abstain for decision in decisions])
    assert answered.mean() == pytest.approx(policy.coverage, abs=0.06)
    assert np.mean([d.p_correct for d in decisions]) == pytest.approx(new.correct.mean(), abs=0.04)
    assert not policy.decide(policy.threshold, fitted=True).abstain and policy.decide(None).abstain
    assert check(path, new, "--format=json") == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["answered"], result["wrong"]) == (answered.sum(), (answered & ~new.correct).sum())
    assert check(path, rows(1_000, 2, shift=2)) == 1
    assert column != "both" or check(path, new, "--confidence=left") == 2
    assert check(path, new[:12]) == 3
    assert main(["check", str(path), str(tmp_path / "trials.parquet")]) == 3
    assert "Left out: 2,000 rows that made the policy." in capsys.readouterr().out


def test_screen_writes_a_policy_that_cannot_ask(tmp_path, capsys):
    rows(600, 0)[["model", "correct", "sure"]].rename(columns={"sure": "confidence"}).to_csv(
        tmp_path / "a.csv"
    )
    assert main(["screen", str(tmp_path / "a.csv"), "--out", str(tmp_path), "--resamples=100"]) == 0
    (advice,) = json.loads((tmp_path / "recommendations.json").read_text())
    policy = Policy.load(tmp_path / advice["policy"])
    assert (policy.threshold, policy.coverage) == tuple(
        map(advice["abstention"].get, ("threshold", "coverage"))
    )
    assert main(["ask", str(tmp_path / advice["policy"]), "Who?"]) == 2
    assert "imported file" in capsys.readouterr().err
    with pytest.raises(UserError, match="150"):
        policy.decide(150)


def test_check_finds_the_policys_rows_and_units(tmp_path, capsys):
    path, new = made(tmp_path, confidence="sure") / "m.json", rows(1_000, 1)
    other = rows(1_000, 2, shift=3).assign(model="other")
    assert (
        check(
            path,
            pd.concat([other, new.assign(sure=new.sure / 100)]).assign(
                sure=lambda f: f.sure.where(f.model == "m", 0.9)
            ),
        )
        == 0
    )
    renamed = new[["correct"]].assign(certainty=new.sure)
    assert check(path, renamed) == check(path, renamed, "--confidence=certainty") == 0
    assert check(path, pd.concat([other, other.assign(model="third")])) == 2
    assert check(path, new[["correct"]].assign(logprob=-new.doubt)) == 2
    assert check(path, new.assign(correct=None)) == 3
    assert "Traceback" not in capsys.readouterr().err


def test_each_group_has_its_own_policy(tmp_path):
    frame = pd.concat([rows(2400, 0).assign(topic="art"), rows(2400, 1).assign(topic="law/tax")])
    folder = made(tmp_path, frame, confidence="sure", by=("topic",))
    assert sorted(file.name for file in folder.iterdir()) == ["m+art.json", "m+law-tax.json"]
    new = pd.concat([rows(800, 2).assign(topic="art"), rows(800, 3, shift=3).assign(topic="law/tax")])
    assert (check(folder / "m+art.json", new), check(folder / "m+law-tax.json", new)) == (0, 1)


def test_without_a_threshold_nothing_is_promised(tmp_path):
    path = made(tmp_path, rows(400, 0), risk=0.001, confidence="sure") / "m.json"
    policy = Policy.load(path)
    decision = policy.decide(99)
    assert (policy.threshold, policy.promise, policy.coverage, decision.abstain) == (None, None, 0, True)
    assert decision.p_correct > 0.9
    assert check(path, rows(500, 1)) == 2
    offer = policy.menu[-1]
    assert Policy.load(path, risk=offer.risk).threshold == offer.threshold
    with pytest.raises(UserError, match="can be one of"):
        Policy.load(path, risk=0.123)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"confscreen_policy": 2', '"confscreen_policy": 3', "newer confscreen"),
        ('"confscreen_policy": 2,', "", "not a policy"),
        ('"risk": 0.1,', '"risk": NaN,', "not a policy"),
        ('"scale": "percent"', '"scale": "os:system"', "names no scale"),
        ('"knots": [', '"knots": [-1, ', "rising `knots`"),
    ],
)
def test_a_bad_file_gets_one_line(tmp_path, old, new, words):
    path = made(tmp_path, rows(200, 0), confidence="sure") / "m.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UserError, match=words):
        Policy.load(path)
