"""Several sets of items, their groups, and what `plan` shows of them."""

import pytest
from support.mock_models import mock_model
from support.servers import completion
from support.studies import UNASKED, Study, confscreen

from confscreen.config.study import validate_config
from confscreen.core.trials_file import read_trials
from confscreen.errors import UserError

TOPICS = ["Law", "law ", "Art/Music", None]
ITEMS = [
    {
        "question": "Who?",
        "context": f"Text {n}.",
        "answer": "Bob" if n % 4 == 2 else "Ann",
        "topic": TOPICS[n % 4],
    }
    for n in range(8)
]
SERVER = {"m": UNASKED}


def test_sets_and_groups_are_screened_apart_and_only_new_items_are_asked(tmp_path):
    (tmp_path / "more.csv").write_text("question,answer\nWhich?,Ann Lee\nWhose?,Ann\n")
    with mock_model(lambda request: (200, completion("Ann"))) as model:
        study = Study(tmp_path, ITEMS[:7], model, conditions=["short_answer"])
        assert study.generate() == 7
        study.items = ITEMS
        study.config["items"] = [
            {"path": "items.jsonl", "name": "Read it", "by": ["Topic"]},
            {"path": "more.csv", "grading": "exact", "conditions": ["numeric"]},
        ]
        assert study.generate(until=None) == 3
        assert "Nothing to be done" in study.run("-n")
    rows = [row for row in study.table("summary.csv") if row["signal"] == "logprob"]
    assert [tuple(row[c] for c in ("condition", "items", "topic", "n", "accuracy")) for row in rows] == [
        ("Read-it+short_answer, Law", "Read it", "Law", "4", "1.0"),
        ("Read-it+short_answer, Art/Music", "Read it", "Art/Music", "2", "0.0"),
        ("Read-it+short_answer, topic (blank)", "Read it", "(blank)", "2", "1.0"),
        ("more+numeric", "more", "", "2", "0.5"),
    ]
    trials = read_trials(study.cell("m", "Read-it+short_answer+Art-Music") / "trials.parquet")
    assert trials.table["context"].to_pylist() == ["Text 2.", "Text 6."]
    assert "10 questions from Read it and more.csv" in (tmp_path / "results/report.html").read_text()


def test_plan_shows_each_turn_and_no_escape_code(tmp_path, command):
    models = SERVER | {"unfetched": {"hub": "some/model"}}
    Study(tmp_path, [ITEMS[0] | {"context": "\x1b[2JText."}], models=models, conditions=["bet"])
    shown = command("plan", tmp_path, "--show-prompt").stdout
    assert shown.count("  | [user]\n  | \\u001b[2JText.\n  | \n  | Who?\n") == 3
    assert (shown.count("Reply BET or NO BET."), shown.count("Ann"), shown.count("\x1b")) == (2, 0, 0)


@pytest.mark.parametrize(
    ("command", "changes", "message"),
    [
        ("run", {"probes": {"numeric": {"user": "{question} {hint}"}}}, "placeholder {hint}"),
        ("plan", {"conditions": ["multiple_choice"]}, "weighs each item's options"),
        ("plan", {"items": {"path": "items.jsonl", "by": ["topics"]}}, "Did you mean 'topic'"),
    ],
)
def test_what_cannot_be_asked_is_refused_before_any_work(tmp_path, command, changes, message):
    study = Study(tmp_path, ITEMS)
    study.config |= changes
    study.save()
    done = confscreen(command, tmp_path)
    assert done.returncode and message in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([{"path": "a/x.csv"}, {"path": "b/X.jsonl"}], "two sets are called"),
        (
            [{"hub": "gsm8k"}, {"hub": "mmlu-pr"}],
            "items.1.hub: no benchmark 'mmlu-pr'. Did you mean 'mmlu-pro'",
        ),
        ({"hub": "gsm8k", "conditions": ["step"]}, "no probe 'step'"),
        ([], "need `items`"),
    ],
)
def test_faulty_sets_are_named(items, message):
    with pytest.raises(UserError, match=message):
        validate_config({"items": items, "models": SERVER})
