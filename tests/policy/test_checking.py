"""Which trials `check` counts: in the output of `ask`, and in a study's trials."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from support.cells import LOGPROB, VERBAL
from support.servers import completion, serving

from confscreen.certify.split import KEY_LENGTH
from confscreen.cli.main import main
from confscreen.config.models import Model
from confscreen.config.probes import Probe
from confscreen.core.cells import Cell, Origin
from confscreen.core.items import Item, stand_in, wording_hash
from confscreen.core.json_and_csv import csv_text, write_record
from confscreen.core.trials import Trials
from confscreen.core.trials_file import write_trials
from confscreen.core.units import units_named
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.server.backend import card
from confscreen.policy.file_format import Offer, SavedFit, SavedSignal, read_policy, write_policy
from confscreen.signals import stated

STORED = read_policy(Path(__file__).parents[1] / "stored/policy-1.json")
SCORE = SavedSignal(name="logprob", column="answer_logprob", scale="logprob")
AGREEMENT = SavedSignal(name="agreement", column="agreement", scale="probability", follow_ups=True)
SAMPLED = {"signal": AGREEMENT, "probe": {"samples": {"k": 3}}, "menu": {0.1: 1 / 3}}


def model(request):
    """It is sure of the questions with even numbers. One sample in three names its answer in other words."""
    model.asked += 1
    text = request.body["messages"][-1]["content"]
    if "forbidden" in text:
        return 403, {"error": {"message": "Not for this key."}}
    if request.body["temperature"]:
        return 200, completion("Quito" if model.asked % 3 else "Lima city")
    said = "A" if "A)" in text else "-5" if "sum" in text else "Lima"
    return 200, completion(said, logprob=-0.9 if int(re.search(r"\d+", text)[0]) % 2 else -0.1)


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Writes policy.json, for a mock server."""

    def save(probe=None, menu=None, settings=None, grading="auto", **changes):
        served = Model(url=url, model="m", concurrency=1, **settings or {})
        probe = Probe(scale="none", **probe or {})
        talk = Conversation(served, card(served), probe, 42)
        own = {"model": served, "probe": probe, "contents": tuple(talk.contents), "grading": grading}
        prompting = STORED.prompting.model_copy(update=own | {"prompt": talk.first(stand_in([])).prompt})
        offers = [Offer(risk=r, threshold=t, coverage=0.5) for r, t in (menu or {0.1: -0.5, 0.2: -1}).items()]
        parts = {"prompting": prompting, "signal": SCORE, "risk": 0.1, "menu": tuple(offers)}
        write_policy(saved := STORED.model_copy(update=parts | changes), Path("policy.json"))
        return saved

    monkeypatch.chdir(tmp_path)
    model.asked = 0
    with serving(model) as url:
        yield save


@pytest.fixture
def ask(capsys):
    def ask(items, *options, status=0):
        Path("items.jsonl").write_text("\n".join(map(json.dumps, items)))
        assert main(["ask", "policy.json", "--items=items.jsonl", "--format=csv", *options]) == status
        Path("asked.csv").write_text(capsys.readouterr().out)
        return None if status else pd.read_csv("asked.csv", dtype={"wording": str, "policy_id": str})

    return ask


@pytest.fixture
def check(capsys):
    """The counts of answered and wrong, or the error. `check.result` has the rest."""

    def check(given, *options):
        if isinstance(given, Trials):
            write_trials(given, file := Path("trials.parquet"))
        else:
            given.to_csv(file := "new.csv", index=False)
        status, printed = (
            main(["check", "policy.json", str(file), "--format=json", *options]),
            capsys.readouterr(),
        )
        if status == 2:
            return printed.err
        check.result = json.loads(printed.out)
        return check.result["answered"], check.result["wrong"]

    return check


QUESTIONS = [{"question": f"City {n}?"} for n in range(20)]


def test_the_models_answer_is_never_its_own_gold_answer(save, ask, check):
    save()
    asked = ask(QUESTIONS)
    for unlabelled in (asked, asked.assign(correct=None), asked.drop(columns="policy_id")):
        assert "which answers are right" in check(unlabelled)
    for name in ("gold", "aliases"):
        assert check(asked.assign(**{name: ["Lima"] * 4 + ["Oslo"] * 16})) == (10, 8)


def test_another_risk_counts_the_answers_that_were_held_back(save, ask, check):
    save()
    asked = ask(QUESTIONS).assign(correct=[True, False] * 10)
    assert (check(asked), check(asked, "--risk=0.2")) == ((10, 0), (20, 10))


def test_answers_without_a_label_count_in_the_coverage(save, ask, check):
    save()
    partly = ask(QUESTIONS).assign(correct=[True] * 4 + [None] * 16)
    assert (check(partly), check(partly, "--unlabelled=random")) == ((10, 8), (2, 0))
    assert [check.result[name] for name in ("n", "coverage", "unlabelled")] == [20, 0.5, 8]


def test_items_are_told_apart_and_graded_as_in_a_study(save, ask, check):
    towns = [f"Town {n}" for n in range(8)]
    items = [{"question": f"Which of {2 * (n % 2)}?", "options": [t, "x|y"]} for n, t in enumerate(towns)]
    learnt = wording_hash(Item("", "Which of 0?", (), (towns[0], "x|y")).wording)[:KEY_LENGTH]
    save(fit=SavedFit(combination=None, trials="", fitted_on=learnt))
    asked = ask([*items, items[1], {"question": "The sum of 2?"}])
    assert check(asked.assign(correct=True)) == check(asked.assign(gold=[*towns, towns[1], "-5"])) == (9, 0)
    assert check.result["learnt"] == 1


def test_a_value_at_the_threshold_survives_being_saved(save, ask, check):
    save(**SAMPLED)
    asked = ask(QUESTIONS[:1]).assign(correct=True)
    assert not asked.abstain[0]
    assert check(asked) == check(asked.round(9)) == (1, 0)
    assert check(asked.assign(value=0.33)) == (0, 0)


def test_a_grader_for_the_labels_leaves_the_signal_alone(save, ask):
    save(**SAMPLED)
    ask(QUESTIONS, "--grading=wrods", status=2)
    assert model.asked == 0
    assert ask(QUESTIONS[:1], "--grading=exact").value[0] == pytest.approx(1 / 3)
    save(**SAMPLED, grading="own:grade")
    ask(QUESTIONS[:1], "--grading=exact", status=2)


def test_what_changes_the_values_changes_the_identity(save):
    others = [{"settings": {"thinking": True}}, SAMPLED, SAMPLED | {"probe": {"samples": {"k": 4}}}]
    assert len({save(**own).identity for own in [{}, *others]}) == 4
    assert save(probe=SAMPLED["probe"]).identity == save().identity


def trials(condition, signal=LOGPROB, **about):
    columns = {"item_id": list("abcd"), "correct": [True, True, False, False], signal.column: [0] * 4}
    cell = Cell(STORED.model, condition, (signal,), **about)
    return Trials.from_columns(cell, columns | {"topic": ["Art", "art", "art", "law"]})


def test_a_studys_trials_must_be_of_the_policys_prompt(save, check):
    prompting = save().prompting
    assert check(trials(STORED.condition)) == (4, 2)
    assert "prompts of short_answer" in check(trials("numeric"))
    write_record({"prompt": prompting.prompt, "probe": prompting.probe}, Path("collect.json"))
    assert check(trials("renamed")) == (4, 2)
    write_record({"prompt": "Another", "probe": prompting.probe}, Path("collect.json"))
    assert "prompts of short_answer" in check(trials(STORED.condition))


def test_a_groups_policy_takes_that_groups_trials(save, check):
    save(group={"items": "quiz", "topic": "art"})
    assert check(trials(STORED.condition)) == (3, 1)
    save(group={"topic": "sport"})
    assert "no trials of sport" in check(trials(STORED.condition))


def test_trials_on_another_scale_are_refused(save, check):
    save(signal=SavedSignal(name=VERBAL.name, column=VERBAL.column, scale="percent"), menu={0.1: 60})
    rated = trials("imported", stated.VERBAL.signal(units_named("1-5")), origin=Origin("a.csv"))
    assert "policy's scale" in check(rated)


def test_ask_prints_what_was_answered_before_a_server_fails(save, ask):
    save()
    questions = [*(f"Capital {n}?" for n in range(5)), "A forbidden one?", "Capital 7?"]
    ask([{"question": question} for question in questions], status=2)
    assert pd.read_csv("asked.csv")["question"].tolist() == questions[:5]


def test_a_threshold_in_a_table_is_not_rounded():
    written = csv_text([{"abstention_threshold": 2 / 3, "threshold": 2 / 3}]).splitlines()[1]
    assert list(map(float, written.split(","))) == [2 / 3, 2 / 3]
