"""A refusal's choices run as they are printed, and every way in takes the same description."""

import json
import shlex
import subprocess

import numpy as np
import pandas as pd
import pytest
import yaml
from support.cells import informative

import confscreen
from confscreen.cli.main import _parser, main
from confscreen.config.items_and_imports import Import, Roles
from confscreen.errors import ChoiceError, UserError
from confscreen.ingest.results.loading import import_named

CORRECT, CONFIDENCE = informative(np.random.default_rng(0), strength=2.5)
FLAG = "-it's $(touch x); `bad`\n\x1b[2J error"


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = pd.DataFrame({"id": range(len(CORRECT)), FLAG: 1 - CORRECT, "confidence": CONFIDENCE})
    pd.concat([rows.assign(model="a"), rows.assign(model="b")]).to_csv("my run's.csv", index=False)
    return "my run's.csv"


def commands(capsys, *arguments):
    """As a shell splits them."""
    assert main(list(arguments)) == 2
    lines = [line for line in capsys.readouterr().err.splitlines() if line.startswith("    confscreen ")]
    script = "confscreen() { printf '%s\\0' \"$@\"; }\n"
    runs = (
        subprocess.run(["bash", "-c", script + line], capture_output=True, text=True, check=True)
        for line in lines
    )
    return [done.stdout.split("\0")[:-1] for done in runs]


def test_screen_and_route_offer_their_whole_command(file, capsys, tmp_path):
    first, second = commands(capsys, "screen", "--format=json", "--item", "id", file, "--resamples", "100")
    for command, accuracy in ((first, CORRECT.mean()), (second, 1 - CORRECT.mean())):
        assert main(command) == 0
        assert json.loads(capsys.readouterr().out)[0]["accuracy"] == pytest.approx(accuracy)
    routed, _ = commands(capsys, "route", file, "--cheap", "a", "--strong=b")
    assert (routed[0], main(routed)) == ("route", 0)
    assert not (tmp_path / "x").exists()


@pytest.mark.slow
def test_check_offers_its_whole_command(file, capsys):
    assert main(["screen", file, f"--wrong={FLAG}", "--out", "out", "--risk=0.2", "--resamples=100"]) == 0
    new = pd.read_csv(file).assign(id=lambda rows: rows.id + 1000).iloc[10:]
    new.to_csv("new.csv", index=False)
    assert main(["check", "out/policies/a.json", "new.csv"]) == 3  # a shift can be tested without labels
    assert "no labels were found" in capsys.readouterr().out
    new.assign(is_correct=1 - new[FLAG], correct=new[FLAG]).to_csv("new.csv", index=False)
    right, inverted = commands(capsys, "check", "out/policies/a.json", "new.csv")
    assert (main(right), main(inverted)) == (0, 1)


def test_a_reading_must_suit_every_file(file, capsys):
    pd.read_csv(file).to_csv("same.csv", index=False)
    pd.DataFrame({"correct": CORRECT, "confidence": CONFIDENCE}).to_csv("plain.csv", index=False)
    assert main(commands(capsys, "screen", file, "same.csv", "--resamples=100")[0]) == 0
    assert main(["screen", file, "plain.csv"]) == 2
    assert "Give it alone" in capsys.readouterr().err


def test_python_and_a_study_are_offered_their_own_form_and_print_the_same_description(file, capsys):
    with pytest.raises(ChoiceError) as refusal:
        confscreen.screen_table(pd.read_csv(file), resamples=100)
    call = str(refusal.value).splitlines()[2]
    table = eval(call, {"screen_table": confscreen.screen_table, "data": pd.read_csv(file)})
    with pytest.raises(ChoiceError) as refusal:
        import_named("old", Import(path=file))
    (trials, _) = import_named("old", Import(**yaml.safe_load(str(refusal.value).splitlines()[2])["old"]))
    assert table.accuracy[0] == trials.numbers("correct").mean() == CORRECT.mean()
    assert main(["screen", file, *shlex.split(table.command[0])[3:], "--resamples=100"]) == 0
    assert f"as with {trials.cell.read_as}\n" in capsys.readouterr().out


@pytest.mark.parametrize("command", [["screen"], ["route", "--cheap=a", "--strong=b"], ["check", "policy"]])
def test_every_command_has_every_option(command):
    assert Roles.model_fields.keys() <= vars(_parser().parse_args([*command, "file"])).keys()


ROW = {"out": [{"said": "Oslo", "p": 0.9}], "judge": '{"ok": true}', "gpt-4": {"gold": "Oslo"}}


@pytest.mark.parametrize(
    ("document", "records"),
    [
        ({"a": {"first": [ROW] * 2, "other": [{"z": 1}] * 2}}, "a.first"),
        ({"run-1": {"x": ROW, "y": ROW}, "b": [{"z": 1}] * 2}, "$.run-1"),
        ({"runs": [{"model": "m", "rows": [ROW] * 2}]}, "runs[].rows"),
        ({"rows": [ROW, ROW, {"skip": True}]}, "rows[?!skip]"),
        ([{"model": "m", "rows": [ROW] * 2}], "[*].rows[*]"),
        ([[ROW] * 2], "[0]"),
    ],
)
@pytest.mark.parametrize("verdict", [{"correct": "judge.ok"}, {"answer": "out.0.said", "gold": "gpt-4.gold"}])
def test_records_and_roles_may_be_named_at_any_depth(tmp_path, document, records, verdict):
    (tmp_path / "f").write_text(json.dumps(document))
    given = Import(path=str(tmp_path / "f"), records=records, confidence="out[0].p", **verdict)
    (trials,) = import_named("x", given)
    assert [list(own) for own in trials.pairs(trials.cell.signals[0])] == [[True] * 2, [0.9] * 2]
    with pytest.raises(UserError, match="--records"):
        import_named("x", given.but(records="absent"))


def test_none_switches_a_plain_name_off(tmp_path):
    frame = pd.DataFrame({"id": 7, "model": ["a", "b"], "correct": [1, 0], "confidence": [0.9, 0.4]})
    (row,) = confscreen.screen_table(frame, item="none", model_column="none").to_dict("records")
    assert (row["n"], row["command"].endswith("--item none --model-column none")) == (2, True)
