"""From a user's file to a policy's decisions: the promise is about what is deployed."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support.cells import QUICK, analysed

import confscreen
from confscreen import Policy, UserError
from confscreen.analysis.choosing.best_signal import recommend
from confscreen.analysis.look_record import LookRecord
from confscreen.analysis.promises import with_thresholds
from confscreen.analysis.results import analyse_cell
from confscreen.api.loading import load_trials
from confscreen.config.bundled_files import ROOT
from confscreen.config.probes import Probe
from confscreen.core.cells import Cell
from confscreen.core.items import Item
from confscreen.core.replies import Content, ItemReplies, Reply
from confscreen.ingest.items.loading import load_items
from confscreen.ingest.replies.overrides import Override
from confscreen.ingest.replies.to_trials import Asked, read_cell
from confscreen.policy.from_study import write_policies
from confscreen.report.file_names import DECISION

SIMULATION = runpy.run_path(str(ROOT / "benchmarks" / "promises.py"))


def policy_of(cells, folder):
    results = analysed(cells, stability=False)
    (advice,) = recommend(results, QUICK)
    write_policies(results, [advice], QUICK, folder)
    return folder / advice.policy


@pytest.fixture
def case(shared_data, tmp_path):
    def load(name, **options):
        file = shared_data.parent / "cases" / "promises" / f"{name}.csv"
        return Policy.load(policy_of(load_trials(file, options), tmp_path)), pd.read_csv(file)

    return load


def rows(n, seed, **columns):
    rng = np.random.default_rng(seed)
    known = rng.normal(size=n)
    correct = rng.random(n) < expit(1.5 + 2 * known)
    return pd.DataFrame({"correct": correct, "confidence": (100 * expit(known)).round(), **columns})


def test_a_popular_question_weighs_as_often_as_it_comes(case):
    policy, frame = case("popular_questions")
    kept = frame[frame.confidence >= policy.threshold]
    assert kept.correct.mean() > 0.9 and policy.coverage == pytest.approx(len(kept) / len(frame))


def test_a_passages_questions_are_one_cluster(case):
    assert "50 clusters" in case("shared_passages")[0].saved.promise


@pytest.mark.parametrize("name", ["blank_means_wrong", "blank_means_failed", "partly_labelled"])
def test_blank_labels_count_as_wrong(case, name):
    policy, _ = case(name)
    assert policy.promise is None and "--unlabelled random" in policy.saved.promise


def test_a_random_sample_of_labels_gives_the_coverage_of_all_rows(case):
    policy, frame = case("partly_labelled", unlabelled="random")
    assert policy.coverage == pytest.approx((frame.confidence >= policy.threshold).mean())
    assert policy.coverage > 0.5


def test_a_fitted_policy_takes_its_inputs(case):
    policy, _ = case("two_inputs")
    with pytest.raises(UserError, match="a dict with confidence, entropy"):
        policy.decide(0.95)
    assert not policy.decide(0.95, fitted=True).abstain
    assert not policy.decide({"confidence": 0.95, "entropy": 0.1}).abstain
    assert policy.decide({"confidence": 0.95, "entropy": None}).abstain


def test_a_column_that_needs_the_gold_answer_is_no_input(case):
    assert case("leaking_column")[0].saved.signal.name == "verbal"


def test_answering_everything_needs_no_signal(case):
    policy, _ = case("accurate_but_constant")
    assert (policy.coverage, policy.decide(95).abstain) == (1, False)


def test_few_passages_narrow_the_promise(tmp_path):
    policy = Policy.load(
        policy_of(load_trials(rows(900, 0, user=np.arange(900) % 6), {"cluster": "user"}), tmp_path)
    )
    assert "from these 6 passages or clusters alone, by the file's labels" in policy.promise


def test_a_probability_is_refused_on_a_percent_scale(tmp_path):
    policy = Policy.load(policy_of(load_trials(rows(600, 0), {}), tmp_path))
    for value in (0.9, "0.9"):
        with pytest.raises(UserError, match="Give 90,"):
            policy.decide(value)
    assert [policy.decide(value).abstain for value in (90, "0.9%", 0, 1)] == [False, True, True, True]


def test_what_stood_for_a_missing_value_and_a_named_scale_hold_in_decide(tmp_path):
    frame = rows(900, 0).assign(doubt=lambda f: (100 - f.confidence).where(f.index % 9 > 0, -1))
    options = {"uncertainty": "doubt=percent", "confidence": "none", "missing": ["-1"]}
    policy = Policy.load(policy_of(load_trials(frame, options), tmp_path))
    assert [policy.decide(value).abstain for value in (-1, 5, 95)] == [True, False, True]
    with pytest.raises(UserError, match="looks like a probability"):
        policy.decide(0.9)


def test_keeping_an_items_first_row_keeps_its_weight(case):
    policy, frame = case("popular_questions", repeats="first")
    assert frame.correct[frame.confidence >= policy.threshold].mean() > 0.9


def test_an_edited_policy_promises_nothing(tmp_path):
    path = policy_of(load_trials(rows(600, 0), {}), tmp_path)
    parts = json.loads(path.read_text())
    path.write_text(json.dumps(parts, indent=4, sort_keys=True).replace(".0,", ","))
    assert Policy.load(path).promise
    lowered = [offer | {"threshold": 1} for offer in parts["menu"]]
    for edited in (
        {"menu": lowered},
        {"delta": 0.01},
        {"menu": lowered, "seal": None, "confscreen_policy": 1},
    ):
        path.write_text(json.dumps(parts | edited))
        policy = Policy.load(path)
        assert (policy.promise, policy.threshold, policy.decide(99).abstain) == (None, None, True)


@pytest.mark.parametrize("mended", [{"confidence": 0.05}, {"answer": "Lima"}])
def test_overrides_do_not_mend_what_is_certified(mended):
    """A third of the sure replies are wrong as a policy reads them."""
    items = [Item(str(n), f"Capital {n}?", ("Lima",)) for n in range(600)]
    said = [
        "Oslo, 90%" if n % 3 == 0 and n < 500 else "Lima, 90%" if n < 500 else "Oslo, 20%" for n in range(600)
    ]
    replies = [ItemReplies(item.id, Reply(text, "stop")) for item, text in zip(items, said, strict=True)]

    def result(values):
        overrides = [Override("row", str(n), None, values) for n in range(0, 500, 3)]
        asked = Asked(Probe(), [Content.STATEMENT], "auto")
        return analysed([read_cell(Cell("m", "c", ()), asked, items, replies, overrides)], stability=False)[0]

    assert result(mended).screen.auroc2.value == 1 and result(mended).abstention.threshold is None
    relabelled = result({"correct": True}).abstention
    assert (relabelled.threshold, relabelled.basis.labels) == (
        0.9,
        "the rules' grades and people's corrections",
    )


def test_a_corrected_answer_that_is_wrong_counts_although_the_rules_accept_the_reply():
    items = [Item(str(n), f"Capital {n}?", ("Lima",)) for n in range(300)]
    replies = [ItemReplies(item.id, Reply("Lima\nConfidence: 90%", "stop")) for item in items]
    overrides = [Override("row", str(n), None, {"answer": "Quito"}) for n in range(100)]
    trials = read_cell(
        Cell("m", "c", ()), Asked(Probe(), [Content.STATEMENT], "auto"), items, replies, overrides
    )
    assert analysed([trials], stability=False)[0].abstention is None


def test_answers_without_a_confidence_count_in_the_error_without_abstaining():
    frame = pd.DataFrame({"correct": [True] * 800 + [False] * 200, "confidence": [95] * 800 + [None] * 200})
    (result,) = analysed(load_trials(frame, {}), stability=False)
    assert (result.abstention.coverage, result.menu.error_without_abstaining) == (0.8, 0.2)


def test_other_rows_of_the_same_number_are_another_look_and_a_rerun_is_none(tmp_path):
    def screened(*sizes, seed=0):
        frames = [
            rows(n, seed, model=model, id=range(n), entropy=rows(n, 9).confidence)
            for model, n in zip("ab", sizes, strict=False)
        ]
        cells, record = load_trials(pd.concat(frames), {}), LookRecord(tmp_path / "looks.json")
        results = [
            result
            for trials in cells
            for result in analyse_cell(
                trials, QUICK, stability=False, fitted_on=record.fitted_on(42, len(trials.table))
            )
        ]
        return [
            (r.menu.asked.basis.look, r.menu.asked.n, r.menu.asked.threshold)
            for r in with_thresholds(results, QUICK, record)
            if r.menu
        ]

    first = screened(2_000, 400)
    assert screened(2_000, 400) == first
    assert screened(2_000, 400, seed=1)[0][0] == 2 and screened(900)[0][0] == 3
    assert screened(2_000, 500)[-1][0] == 4  # only the smaller model has grown
    assert screened(2_000, 400) == first


def test_a_studys_sample_stands_for_the_rows_of_its_file(tmp_path):
    questions = [f"Fact {n}?" for n in range(900)] + ["Popular?"] * 300
    pd.DataFrame({"question": questions, "aliases": "a"}).to_csv(tmp_path / "items.csv", index=False)
    for n in (None, 200):
        items = load_items(tmp_path / "items.csv", n=n)
        share = sum(i.copies for i in items if i.question == "Popular?") / sum(i.copies for i in items)
        assert share == pytest.approx(0.25, abs=0.04 if n else 0)


@pytest.mark.slow
def test_every_output_has_one_threshold_and_a_folder_remembers_its_looks(tmp_path, command):
    frame, out = rows(1_200, 0), tmp_path / "out"

    def screen(n):
        frame[:n].to_csv(file := tmp_path / f"first-{n}.csv", index=False)
        printed = command("screen", file, "--out", out, "--resamples=100").stdout
        (rule,) = json.loads((out / "abstention.json").read_text())
        policy = Policy.load(out / "policies" / f"first-{n}.json")
        assert (
            pd.read_csv(out / "summary.csv").abstention_threshold[0] == rule["threshold"] == policy.threshold
        )
        assert f"≥ {policy.threshold:g}" in printed and policy.promise in " ".join(printed.split())
        assert f"is {policy.threshold:g} or more" in (out / DECISION).read_text()
        return rule

    first, second = screen(600), screen(1_200)
    alone = [confscreen.abstention(frame.correct[:n], frame.confidence[:n]).threshold for n in (600, 1_200)]
    assert (first["basis"]["look"], second["basis"]["look"]) == (1, 2)
    assert first["threshold"] == alone[0] and second["threshold"] > alone[1]
    assert screen(600) == first


@pytest.mark.parametrize("columns", [(), ("id",), ("question",)])
def test_check_leaves_out_the_rows_that_made_the_policy(tmp_path, command, columns):
    def named(frame, start):
        return frame.assign(
            **{name: [f"Which is {start + n}?" for n in range(len(frame))] for name in columns}
        )

    old = named(rows(600, 0), 0)
    path = policy_of(load_trials(old, {}), tmp_path)

    def checked(*frames):
        files = [tmp_path / f"{number}.csv" for number in range(len(frames))]
        for frame, file in zip(frames, files, strict=True):
            frame.to_csv(file, index=False)
        result = json.loads(command("check", path, *files, "--format=json").stdout)
        return result["learnt"], result["n"], result["standing"]

    new = named(rows(900, 4), 600)
    assert checked(old) == checked(old.sample(frac=1, random_state=0)) == (600, 0, "too few")
    assert checked(pd.concat([old, new])) == checked(old, new) == (600, 900, "holds")
    if "question" not in columns:  # ids that start again
        assert checked(named(rows(900, 4), 0)) == (0, 900, "holds")
    assert "rules out an error rate over" in command("check", path, tmp_path / "1.csv").stdout.splitlines()[0]
    assert "same rows" in command("check", path, tmp_path / "1.csv", tmp_path / "1.csv").stderr


def test_check_counts_a_popular_question_each_time(tmp_path, command):
    path = policy_of(load_trials(rows(600, 0), {}), tmp_path)
    new = rows(1_000, 1, question=[f"Which is {n}?" for n in range(1_000)])
    popular = pd.DataFrame({"correct": False, "confidence": 95, "question": ["A?", "B?", "C?"] * 60})
    pd.concat([new, popular]).to_csv(tmp_path / "new.csv", index=False)
    result = json.loads(command("check", path, tmp_path / "new.csv", "--format=json").stdout)
    assert result["error"] > 0.2 and result["standing"] != "holds"


def test_check_counts_old_questions_that_are_now_answered_worse_or_asked_more_often(tmp_path, command):
    old = rows(600, 0, question=[f"Which is {n}?" for n in range(600)])
    path = policy_of(load_trials(pd.concat([old, old[:1]]), {}), tmp_path)

    def checked(frame):
        frame.to_csv(tmp_path / "new.csv", index=False)
        result = json.loads(command("check", path, tmp_path / "new.csv", "--format=json").stdout)
        return result["learnt"], result["n"]

    assert checked(old[:0:-1]) == (599, 0)
    assert checked(old.assign(correct=np.arange(600) % 2 == 0)) == (0, 600)
    assert checked(pd.concat([old, old[5:6].loc[[5] * 50]])) == (600, 50)


@pytest.mark.slow
@pytest.mark.parametrize("kind", SIMULATION["KINDS"])
def test_a_promise_is_rarely_false(kind):
    seen = SIMULATION["simulate"](kind, 8 // SIMULATION["KINDS"][kind].cost)
    assert not SIMULATION["is_too_often"](seen[:, 1])
