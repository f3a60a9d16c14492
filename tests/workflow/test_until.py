"""Studies with `until: decided`, on mock servers."""

import json
import os
import re
import shutil
import signal
import threading
import zlib
from collections import Counter
from types import SimpleNamespace

import pytest
from snakemake.iocontainers import Wildcards
from support.servers import completion, serving
from support.studies import UNASKED, Study

from confscreen.config.probes import shipped_probe
from confscreen.core.json_and_csv import write_record
from confscreen.core.steps import Step, Stop, Whole
from confscreen.core.trials_file import read_trials
from confscreen.ingest.items.loading import load_items
from confscreen.pipeline.collect_job import _other_ratings
from confscreen.pipeline.job_logging import RUN_CELLS
from confscreen.pipeline.step_files import DECISION

# In order of topic, so that the first rows of the file are no sample of it.
ITEMS = [
    {"id": f"q{n}", "question": f"Capital number {n}?", "aliases": ["Lima"], "topic": "ab"[n >= 150]}
    for n in range(300)
]


def reply(model, question):
    """`good` knows when it is right, `sure` says 95% to all, and `uneven` is `good` on one topic."""
    if model == "uneven":
        model = "good" if int(re.search(r"\d+", question)[0]) < 150 else "sure"
    number = zlib.crc32(f"{model} {question}".encode())
    right = number % 10 < (7 if model == "good" else 5)
    percent = 20 + number // 10 % 45 + 35 * right if model == "good" else 95
    return f"Answer: {'Lima' if right else 'Xanadu'}\nConfidence: {percent}%"


class Server:
    def __init__(self):
        self.asked, self.on_request = Counter(), lambda: None

    def __call__(self, request):
        model = request.body["model"]
        self.asked[model] += 1
        self.on_request()
        return 200, completion(
            "No" if model == "judge" else reply(model, request.body["messages"][-1]["content"])
        )

    def models(self, *names):
        return {name: {"url": self.url, "model": name, "logprobs": False} for name in names}


@pytest.fixture
def server():
    with serving(own := Server()) as own.url:
        yield own


def trials(study, model, condition="numeric"):
    return read_trials(study.cell(model, condition) / "trials.parquet")


def ids(study, *cell):
    return trials(study, *cell).table["item_id"].to_pylist()


def basis(study, model):
    return json.loads((study.folder / f"results/policies/{model}.json").read_text())["basis"]


@pytest.mark.slow
def test_a_cell_stops_early_and_without_the_key_only_the_rest_is_asked(tmp_path, server):
    study = Study(tmp_path / "steps", ITEMS, models=server.models("sure", "good"), until="decided")
    printed = study.run()
    assert server.asked == {"sure": 75, "good": 300}
    assert ids(study, "sure") == [item.id for item in load_items(study.folder / "items.jsonl", n=75)]
    assert "(300 questions): every item was asked. sure/numeric (75 questions): verdicts settled" in printed
    assert "Use good" in printed and "(75 questions)" in (study.folder / "results/brief.html").read_text()
    rows = [(r["model"], r["n"], r["verdict"], r["stopped"]) for r in study.table("summary.csv")]
    assert rows == [("sure", "75", "stop", "behind"), ("good", "300", "interpret", "all asked")]
    assert [row["n"] for row in study.table("comparisons.csv")] == ["75"]
    assert (study.account("good")["generated"], study.account("good")["reused"]) == (300, 0)
    spent = basis(study, "good")
    assert (spent["look"], spent["step"], spent["steps"]) == (1, 3, 3)
    assert "Nothing to be done" in study.run()

    summary = study.table("summary.csv")
    for made in ("results", ".snakemake"):
        shutil.rmtree(study.folder / made)
    study.run()
    assert (study.table("summary.csv"), server.asked.total()) == (summary, 375)

    del study.config["until"]
    assert "Asked" not in study.run()
    assert server.asked == {"sure": 300, "good": 300} and len(ids(study, "sure")) == 300
    assert basis(study, "good") == spent, "the early steps have had their share"


@pytest.mark.slow
def test_the_key_may_be_added_to_a_finished_study_and_other_settings_decide_anew(tmp_path, server):
    study = Study(tmp_path, ITEMS, models=server.models("good"))
    study.run()
    policy = (tmp_path / "results/policies/good.json").read_text()
    study.config |= {"until": "decided", "models": server.models("good", "sure")}
    study.run()
    assert server.asked == {"good": 300, "sure": 75}
    assert (tmp_path / "results/policies/good.json").read_text() == policy
    assert basis(study, "sure")["look"] == 1 and trials(study, "sure").cell.step.stop == "behind"

    study.config["risk"] = 0.002  # which 300 items cannot bear
    study.run()
    assert (len(ids(study, "good")), server.asked.total()) == (75, 375)


@pytest.mark.slow
def test_sets_groups_shards_a_judge_overrides_and_an_import(tmp_path, server):
    (tmp_path / "old.csv").write_text("question,gold,answer,confidence\nWhere?,Lima,Quito,77\n")
    (tmp_path / "few.csv").write_text("question,answer\nCapital 1?,Lima\nCapital 2?,Lima\n")
    models = server.models("sure", "uneven")
    models["uneven"]["shards"] = 2
    study = Study(
        tmp_path,
        ITEMS,
        models=models,
        until="decided",
        judge="judge",
        judges=server.models("judge"),
        imports={"old": {"path": "old.csv"}},
        protocol="saturation",
        risk=0.2,
    )
    study.config["items"] = [{"path": "items.jsonl", "by": ["topic"]}, {"path": "few.csv"}]
    order = [item.id for item in load_items(tmp_path / "items.jsonl", n=300)]
    corrections = "".join(f"sure,items+numeric,{item},yes\n" for item in (order[0], order[-1]))
    (tmp_path / "overrides.csv").write_text(f"model,condition,item_id,correct\n{corrections}")
    study.run()
    whole = trials(study, "sure", "items+numeric")
    assert len(whole.table) < 300 and whole.numbers("overridden").sum() == 1 and whole.cell.judge
    assert (server.asked["sure"], server.asked["uneven"]) == (len(whole.table) + 2, 302)
    for topic in "ab":
        own = trials(study, "sure", f"items+numeric+{topic}")
        assert set(own.table["topic"].to_pylist()) == {topic} and own.n_planned == 150
    assert sum(len(ids(study, "sure", f"items+numeric+{topic}")) for topic in "ab") == len(whole.table)
    assert [row["stopped"] for row in study.table("summary.csv")][-2:] == ["all asked", ""]
    assert "Nothing to be done" in study.run("--dry-run")


@pytest.mark.slow
def test_a_run_that_is_killed_in_its_second_step_goes_on(tmp_path, server):
    study = Study(tmp_path, ITEMS, models=server.models("good"), until="decided")
    reached, killed = threading.Event(), threading.Event()
    server.on_request = lambda: server.asked["good"] > 100 and (reached.set(), killed.wait())
    run = study.start()
    try:
        assert reached.wait(300)
    finally:
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        killed.set()
    assert "Use good" in study.run()
    assert len(study.stored_keys()) == len(set(study.stored_keys())) == 300


@pytest.mark.slow
def test_a_model_that_fails_holds_up_the_others_and_the_run_says_so(tmp_path, server):
    models = server.models("sure") | {"absent": {"path": "absent.gguf"}}
    (tmp_path / "absent.gguf").write_text("no weights")
    study = Study(tmp_path, ITEMS, models=models, until="decided")
    assert "take it out of the config" in study.run(succeeds=False)
    del study.config["models"]["absent"]
    study.run()
    assert server.asked == {"sure": 75}


def test_a_plan_and_a_dry_run_ask_nothing(tmp_path, command):
    study = Study(tmp_path, ITEMS, UNASKED, until="decided")
    planned = command("plan", tmp_path).stdout
    assert "up to 300 replies" in planned and "stops after 75 or 150 or 300 questions" in planned
    assert re.search(r"^collect_step +1$", study.run("--dry-run"), re.MULTILINE)


def test_no_rating_is_generated_for_a_cell_that_has_stopped(tmp_path, monkeypatch):
    study = Study(tmp_path, ITEMS, conditions=["p_true", "bet", "keep_withdraw"], until="decided")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(RUN_CELLS, "m/p_true m/bet m/keep_withdraw")
    stopped = Step(1, (75, 150, 300), Whole(300, 300, ""), 1, Stop.BEHIND)
    write_record({"m/bet": stopped}, tmp_path / DECISION.format(set="items", step=1))

    def along(step):
        wildcards = Wildcards(fromdict={"step": step, "model": "m", "condition": "p_true"})
        return _other_ratings(SimpleNamespace(wildcards=wildcards, config=study.config))

    assert (len(along("1")), along("2")) == (2, [shipped_probe("keep_withdraw")])
