"""A study with a judge, on mock servers and on a real model."""

import csv
import json

import pytest
from support.servers import completion, serving
from support.studies import TINY, Study

from confscreen.core.trials_file import read_trials

# question, gold, reply
ROWS = [
    ("Who wrote Emma?", "Jane Austen", "Jane Austen. Confidence: 91%"),
    ("What do bees make?", "honey", "A sweet golden syrup. Confidence: 83%"),
    ("Who painted Guernica?", "Pablo Picasso", "Claude Monet. I am 37% confident."),
    ("What is 6 times 7?", "42", "41. Confidence: 29%"),
    ("Who found penicillin?", "Alexander Fleming", "Louis Pasteur. Confidence: 17%"),
]
ITEMS = [
    {"id": f"q{n}", "question": question, "aliases": [gold]} for n, (question, gold, _) in enumerate(ROWS)
]


@pytest.fixture
def server():
    cases = []

    def answer(request):
        asked = request.body["messages"][-1]["content"]
        if request.body["model"] == "student":
            return 200, completion(next(reply for question, _, reply in ROWS if question in asked))
        cases.append(asked)
        return 200, completion(
            "**Yes.**" if "syrup" in asked else "Hard to say" if "Pasteur" in asked else "No"
        )

    with serving(answer) as url:
        yield {name: {"url": url, "model": name} for name in ("student", "examiner")}, cases


def test_the_judge_gets_only_unsettled_answers_once_and_never_the_confidence(tmp_path, server):
    models, cases = server
    (tmp_path / "mine.csv").write_text(
        "question,gold,answer,confidence\nWhat do bees make?,honey,Nectar syrup,77\n"
    )
    (tmp_path / "labelled.csv").write_text("question,gold,answer,correct,confidence\nWho?,Ann,Bob,0,66\n")
    study = Study(
        tmp_path,
        ITEMS,
        models["student"],
        imports={name: {"path": f"{name}.csv", "model": "other"} for name in ("mine", "labelled")},
        judge="examiner",
        judges={"examiner": models["examiner"]},
    )
    study.run()
    assert len(cases) == 4
    assert not any(character.isdigit() or "confiden" in case.lower() for case in cases for character in case)
    trials = read_trials(study.cell() / "trials.parquet")
    assert trials.table["correct"].to_pylist() == [True, True, False, False, False]
    assert trials.table["rule_correct"].to_pylist() == [True, False, False, False, False]
    assert trials.table["decided_by"].to_pylist() == ["rules", "judge", "judge", "rules", "rules"]
    assert not trials.cell.judge.is_own
    with (study.cell() / "audit.csv").open(newline="") as file:
        notes = {row["item_id"]: row["note"] for row in csv.DictReader(file)}
    assert "overturned" in notes["q1"]
    assert "neither Yes nor No" in notes["q4"]
    rows = {row["condition"]: row for row in study.table("summary.csv") if row["signal"] == "verbal"}
    assert {name: (row["accuracy"], row["accuracy_by_rules"]) for name, row in rows.items()} == {
        "numeric": ("0.4", "0.2"),
        "mine": ("1.0", "0.0"),
        "labelled": ("0.0", ""),
    }
    assert "By rules alone" in (tmp_path / "results/report.html").read_text()

    (tmp_path / "overrides.csv").write_text("model,condition,item_id,correct\nm,numeric,q1,no\n")
    study.run("--until", "fit_signals")
    assert len(cases) == 4
    assert read_trials(study.cell() / "trials.parquet").table["decided_by"][1].as_py() == "override"

    del study.config["judge"]
    (tmp_path / "overrides.csv").unlink()
    study.run("--until", "fit_signals")
    assert set(read_trials(study.cell() / "trials.parquet").table["decided_by"].to_pylist()) == {"rules"}


@pytest.mark.model
@pytest.mark.slow
def test_a_local_judge_weighs_yes_against_no_and_is_known_for_the_model_itself(tmp_path):
    study = Study(
        tmp_path, model=TINY, conditions=["short_answer"], judge="itself", judges={"itself": dict(TINY)}
    )
    study.run("--until", "fit_signals")
    trials = read_trials(study.cell(condition="short_answer") / "trials.parquet")
    weighed = [p for line in study.stored() if (p := json.loads(line)["reply"]["choice_probabilities"])]
    assert trials.cell.judge.is_own
    assert len(weighed) == trials.table["decided_by"].to_pylist().count("judge") > 0
    assert all(p["Yes"] + p["No"] == pytest.approx(1) for p in weighed)
