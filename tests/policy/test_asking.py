"""A study's policy, copied away from it, asks as the study did."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from support.servers import completion, serving
from support.studies import Study

from confscreen import Policy, UserError
from confscreen.cli.main import main
from confscreen.policy.asking import as_table, items_to_ask

SECRET = "sk-never-written"


def items(numbers):
    return [
        {
            "id": f"q{n}",
            "question": f"Question {n}?",
            "aliases": ["Lima"],
            "passage": f"Text {n}.",
            "tone": "dry",
        }
        for n in numbers
    ]


def model(request):
    """Its stated confidence and its log-probability each tell a part of whether it is right."""
    model.requests.append(request)
    rng = np.random.default_rng(int(re.search(r"Question (\d+)", request.body["messages"][-1]["content"])[1]))
    a, b, chance = rng.random(3)
    answer = "Lima" if 0.4 * chance + 0.6 < a + b else "Quito"
    return 200, completion(f"Answer: {answer}\nConfidence: {100 * a:.0f}%", logprob=b - 1)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    model.requests = []
    with serving(model) as url, pytest.MonkeyPatch.context() as patch:
        patch.setenv("MOCK_KEY", SECRET)
        study = Study(
            tmp_path_factory.mktemp("study"),
            items(range(400)),
            models={"m": {"url": f"{url}/v1", "model": "m", "api_key_env": "MOCK_KEY"}},
            probes={"toned": {"extends": "numeric", "user": "Be {tone}. {question}"}},
            conditions=["toned"],
            resamples=100,
            splits=5,
            risk=0.15,
        )
        study.run("--cores", "1", "--until", "write_policies")
        yield study


@pytest.fixture
def path(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(study.folder / "results/policies/m.json", tmp_path))


def edited(path, **changes):
    parts = json.loads(path.read_text())
    parts["prompting"] |= changes | {"model": parts["prompting"]["model"] | changes.get("model", {})}
    path.write_text(json.dumps(parts))
    return path


def test_it_gives_the_studys_own_values_and_stores_nothing(study, path, caplog):
    stored, policy = study.stored(), Policy.load(path)
    trials = pq.read_table(study.cell("m", "toned") / "trials.parquet").to_pydict()
    held_out = np.flatnonzero(~np.array(trials["choosing"]))
    decisions = policy.ask_all([study.items[row] for row in held_out])
    assert policy.saved.signal.name == "combined"
    assert [d.value for d in decisions] == pytest.approx([trials["combined"][row] for row in held_out])
    assert np.mean([not d.abstain for d in decisions]) == policy.coverage > 0.2
    row = held_out[0]
    assert policy.ask(f"Question {row}?", context=f"Text {row}.", tone="dry") == decisions[0]
    assert model.requests[-1].body["messages"][-1]["content"] == f"Text {row}.\n\nBe dry. Question {row}?"
    assert model.requests[-1].headers["Authorization"] == f"Bearer {SECRET}"
    assert SECRET not in path.read_text()
    assert study.stored() == stored and list(path.parent.iterdir()) == [path]
    assert caplog.text.count("cannot be checked") == 1


def test_new_rows_may_have_the_columns_that_the_study_named_or_the_usual_ones(path):
    policy = Policy.load(edited(path, question="turns[0].says", id="key", options=["picks"]))
    row = {"passage": "Text.", "tone": "dry"}
    named = row | {"key": "k", "turns": [{"says": "Question 1?"}], "picks": ["Lima", "Quito"]}
    usual = row | {"id": "k", "question": "Question 1?", "options": ["Lima", "Quito"]}
    (item,), (same,) = (
        items_to_ask(policy.prompting, policy.saved.form, as_table([r])) for r in (named, usual)
    )
    assert (item.id, item.options, item.wording) == ("k", ("Lima", "Quito"), same.wording)


@pytest.mark.parametrize(("columns", "words"), [({"tone": "dry"}, "passage"), ({"passage": "Text."}, "tone")])
def test_what_the_prompt_holds_must_be_given(path, columns, words):
    with pytest.raises(UserError, match=f"Give.*{words}|{words}.*Give"):
        Policy.load(path).ask("Question 1?", **columns)


@pytest.mark.parametrize("style", ["json", "csv"])
def test_the_output_of_ask_can_be_checked(study, path, capsys, style):
    Path("new.jsonl").write_text("\n".join(map(json.dumps, items(range(1_000, 1_270)))))
    assert main(["ask", str(path), "--items", "new.jsonl", "--format", style]) == 0
    text = capsys.readouterr().out
    Path("out").write_text(text)
    assert main(["check", str(path), "out"]) == 0
    Path("out").write_text(re.sub(r"(?m)[Tt]rue(}?)$", r"false\1", text))
    assert main(["check", str(path), "out"]) == 1
    Path("out").write_text(text.replace(Policy.load(path).saved.identity, "another"))
    assert main(["check", str(path), "out"]) == 2


def test_a_trials_file_is_checked_by_the_policys_fit_and_not_its_own(study, path, capsys):
    cell = shutil.copytree(study.cell("m", "toned"), path.parent / "cell")
    table = pq.read_table(cell / "trials.parquet")
    refitted = table.set_column(table.column_names.index("combined"), "combined", [[0.0] * len(table)])
    unseen = [[f"{number:016x}" for number in range(len(table))]]
    pq.write_table(
        refitted.set_column(table.column_names.index("wording"), "wording", unseen), cell / "trials.parquet"
    )
    assert main(["check", str(path), str(cell / "trials.parquet"), "--format=json"]) == 0
    assert json.loads(capsys.readouterr().out)["coverage"] == pytest.approx(
        Policy.load(path).coverage, abs=0.1
    )
    (cell / "graded.parquet").unlink()
    assert main(["check", str(path), str(cell / "trials.parquet")]) == 2


def test_a_file_alone_sends_no_key_away_and_runs_no_code(path, monkeypatch):
    monkeypatch.setattr("confscreen.policy.asking.THIS_MACHINE", ())  # so that the mock counts as remote
    question, sent = items([1])[0], len(model.requests)
    with pytest.raises(UserError, match="--api-key-env MOCK_KEY"):
        Policy.load(path).ask(**question)
    assert len(model.requests) == sent
    Path("own_grader.py").write_text("open('ran', 'w').close()")
    edited(path, grading="own_grader:grade")
    Path("new.jsonl").write_text(json.dumps(question))
    assert main(["ask", str(path), "--items=new.jsonl", "--format=json", "--api-key-env=MOCK_KEY"]) == 0
    assert not Path("ran").exists()


def test_a_run_deletes_no_file_of_the_users_among_the_policies(study):
    kept = Path(
        shutil.copy(study.folder / "results/policies/m.json", study.folder / "results/policies/v1.json")
    )
    assert "v1.json would be deleted" in study.run("-n", succeeds=False)
    kept.unlink()
