"""A results file with classes: its grades, the predicted class as an input, and its policy."""

import json

import numpy as np
import pandas as pd
import pytest
from support.cells import QUICK
from support.results import column, load_as

from confscreen import Policy, UserError
from confscreen.analysis.results import analyse_cell

CLASSES = np.array(["refund", "refund_late", "card", "card_lost", "other", "top_up"])


def tickets(n, seed=0, gap=3.0, strays=0.0):
    """`other` and `top_up` are wrong more often than their confidence says, by `gap` in log-odds."""
    rng = np.random.default_rng(seed)
    predicted, sure = rng.integers(6, size=n), rng.normal(size=n)
    right = rng.random(n) < 1 / (1 + np.exp(-(2.5 + sure - gap * (predicted > 3))))
    gold = np.where(right, predicted, (predicted + rng.integers(1, 6, size=n)) % 6)
    names = np.where(rng.random(n) < strays, "card_lost_abroad", CLASSES[predicted])
    confidence = np.round(1 / (1 + np.exp(-sure)), 4)
    frame = pd.DataFrame({"prediction": names, "gold": CLASSES[gold], "confidence": confidence})
    return frame.assign(id=[f"{seed}-{row}" for row in range(n)])


def signals(folder, frame, **options):
    (trials,) = load_as(folder, frame, **options)
    return [result.signal.name for result in analyse_cell(trials, QUICK, stability=False)]


@pytest.fixture
def policy_of(command, tmp_path):
    def made(frame):
        frame.to_csv(tmp_path / "m.csv", index=False)
        made.printed = command("screen", tmp_path / "m.csv", "--out", tmp_path, "--resamples", 100).stdout
        return Policy.load(tmp_path / "policies" / "m.json")

    return made


def test_grades_are_a_plain_comparison(tmp_path):
    frame = tickets(300, strays=0.1)
    (trials,) = load_as(tmp_path, frame)
    assert column(trials, "correct") == (frame.prediction == frame.gold).tolist()
    assert trials.has_status("no_class").tolist() == (frame.prediction == "card_lost_abroad").tolist()
    assert "one of 6 classes" in trials.cell.source


def test_a_class_may_look_like_no_answer_or_stand_under_any_key(tmp_path):
    gold = ["+", "-", "null"] * 8
    (trials,) = load_as(tmp_path, pd.DataFrame({"prediction": gold, "gold": gold, "confidence": 0.5}))
    assert all(column(trials, "correct"))
    replies = [json.dumps({"topic": "x", "tone": name, "confidence": 0.9}) for name in ("calm", "cross") * 12]
    (trials,) = load_as(tmp_path, pd.DataFrame({"reply": replies, "gold": ["calm", "cross"] * 12}))
    assert all(column(trials, "correct"))


def test_open_questions_that_repeat_are_no_classes(tmp_path):
    rows = [(f"Q{n % 8}?", f"Ann Lee{n % 8}", f"Lee{n % 8}" if n % 3 else "Bo", 0.5) for n in range(80)]
    frame = pd.DataFrame(rows, columns=["question", "gold", "prediction", "confidence"])
    for file in (frame, frame.drop(columns="question")):
        assert load_as(tmp_path, file)[0].cell.form.classes == ()


def test_the_class_is_an_input_only_where_it_pays(tmp_path):
    frame = tickets(1200)
    labelled = frame.assign(correct=frame.prediction == frame.gold).drop(columns="gold")
    assert signals(tmp_path, frame) == signals(tmp_path, labelled) == ["verbal", "combined"]
    assert signals(tmp_path, frame, classes=False) == ["verbal"]
    assert [signals(tmp_path, tickets(1200, seed, gap=0)) for seed in range(5)] == [["verbal"]] * 5


@pytest.mark.slow
def test_a_policy_with_the_class_decides_and_checks_alike(policy_of, command, tmp_path):
    policy, new = policy_of(tickets(2000, strays=0.05)), tickets(2000, seed=1, strays=0.05)
    answered = np.array([not policy.decide(row).abstain for row in new.to_dict("records")])
    wrong = (new.prediction != new.gold)[answered]
    assert wrong.mean() < 0.1 and answered.mean() == pytest.approx(policy.coverage, abs=0.05)
    assert not answered[new.prediction == "card_lost_abroad"].any()
    assert policy.decide(0.7, answer="Card lost") == policy.decide(
        {"confidence": 0.7, "prediction": "card_lost"}
    )
    assert policy.decide({"confidence": 0.99, "prediction": None}).abstain
    for incomplete in (0.99, {"confidence": 0.99}):
        with pytest.raises(UserError, match="prediction"):
            policy.decide(incomplete)
    file = tmp_path / "policies" / "m.json"
    new.to_csv(tmp_path / "new.csv", index=False)
    checked = json.loads(command("check", file, tmp_path / "new.csv", "--format", "json").stdout)
    assert (checked["answered"], checked["wrong"]) == (answered.sum(), wrong.sum())
    new.assign(correct=True).drop(columns="prediction").to_csv(tmp_path / "new.csv", index=False)
    assert "no predicted classes" in command("check", file, tmp_path / "new.csv").stderr


@pytest.mark.slow
def test_a_policy_that_need_not_be_told_the_answer_counts_what_is_no_class_as_wrong(policy_of):
    frame = tickets(1000, gap=0, strays=0.004)
    policy = policy_of(frame)
    assert policy.saved.signal.name == "verbal"
    assert policy.coverage == (frame.confidence >= policy.threshold).mean()
    assert not policy.decide(0.99).abstain and not policy.decide(0.99, answer="card").abstain
    assert policy.decide(0.99, answer="card_lost_abroad").abstain


@pytest.mark.slow
def test_a_class_in_which_the_promise_fails_is_named(policy_of, tmp_path):
    frame = tickets(1500, gap=0).assign(gold=lambda f: f.prediction, confidence=0.9)
    frame.loc[frame.index[frame.prediction == "other"][::4], "gold"] = "card"
    policy_of(frame)
    assert "clearly fails in the answer “other”" in " ".join(policy_of.printed.split())
    assert "The promise fails" in (tmp_path / "report.html").read_text()


def test_refusals_in_a_results_file(tmp_path):
    cases = [([], "The passage does not say."), ([], "Lima"), (["Lima"], "Unanswerable"), (["Lima"], "Lima")]
    rows = tuple({"answers": gold, "prediction": said, "confidence": 0.5} for gold, said in cases)
    (trials,) = load_as(tmp_path, rows)
    assert column(trials, "correct") == [True, False, None, True]
    assert trials.has_status("not_attempted").tolist() == [True, False, True, False]


def test_a_reply_of_several_fields_is_right_only_if_all_are(tmp_path):
    replies = [json.dumps({"label": "a", "n": n, "confidence": 0.9}) for n in (1, 2)]
    (trials,) = load_as(tmp_path, pd.DataFrame({"reply": replies, "gold": '{"label": "a", "n": 1}'}))
    assert column(trials, "correct") == [True, False]


@pytest.mark.parametrize(("name", "accuracy"), [("class_labels", 0.826), ("parts", 0.6)])
def test_the_shared_cases(shared_data, tmp_path, name, accuracy):
    text = (shared_data.parent / "cases" / "files" / f"{name}.csv").read_text()
    for classes in ("auto", False):
        (trials,) = load_as(tmp_path, text, classes=classes)
        assert trials.numbers("correct").mean() == pytest.approx(accuracy, abs=0.001)


@pytest.mark.parametrize("written", [json.dumps, str])
def test_a_field_that_a_gold_object_leaves_out_is_absent(tmp_path, written):
    cases = [
        ({"n": 1, "to": {"city": "Cork"}}, {"to": {"city": "cork"}, "n": 1, "why": "it says so"}, True),
        ({"n": 2}, {"n": 2, "to": {"city": "Cork"}}, False),
        ({"n": 3}, {"n": 3, "to": None}, True),
        ({"n": 4}, {}, False),
        ({}, {}, True),
        ({}, {"n": 6}, False),
        ({"to": {"city": "Cork | Cobh"}}, {"to": {"city": "Cork | Cobh"}}, True),
    ]
    rows = [(written(gold), written(given), 0.5) for gold, given, _ in cases]
    (trials,) = load_as(tmp_path, pd.DataFrame(rows, columns=["gold", "prediction", "confidence"]))
    assert column(trials, "correct") == [right for _, _, right in cases]


def test_sets_of_labels_are_not_graded_as_if_any_one_would_do(tmp_path):
    one, two, three = "tax", "law", "art"
    frame = pd.DataFrame({"gold": [[one, two], [three]], "prediction": [[one], [three]], "confidence": 0.5})
    assert column(load_as(tmp_path, frame)[0], "correct") == [True, True]
    frame["prediction"] = [[one, three], [three]]
    with pytest.raises(UserError, match="add a column of correctness"):
        load_as(tmp_path, frame)
    assert load_as(tmp_path, frame, grading="auto")


def test_a_class_is_the_same_where_it_is_written_as_a_float(tmp_path):
    gold, said = ["1", "1.0", "2", "2.0", "10"] * 6, ["1.0", "1", "2", "1", "1.0"] * 6
    frame = pd.DataFrame({"gold": gold, "prediction": said, "confidence": 0.5})
    for classes in ("auto", ["1", "2", "10"]):
        (trials,) = load_as(tmp_path, frame, classes=classes)
        assert column(trials, "correct") == [True, True, True, False, False] * 6
