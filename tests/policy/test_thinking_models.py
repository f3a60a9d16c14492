"""A policy for a model whose thinking only its replies showed."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from support.servers import completion, serving
from support.studies import Study

from confscreen import Policy


def hidden_thinker(request):
    """It thinks longer where it is wrong, and shows that only in the total."""
    rng = np.random.default_rng(int(request.body["messages"][-1]["content"].split()[1]))
    thought, limit = int(rng.integers(10, 600)), request.body["max_tokens"]
    answer = "Lima" if thought < 300 + 150 * rng.random() else "Quito"
    body = (
        completion("Ans", "length") if thought > limit else completion(f"Answer: {answer}\nConfidence: 95%")
    )
    usage = body["usage"] | {"total_tokens": sum(body["usage"].values()) + min(thought, limit)}
    return 200, body | {"usage": usage}


@pytest.mark.slow
def test_it_asks_with_the_room_that_its_study_found_and_decides_by_the_traces_length(tmp_path):
    items = [{"id": f"q{n}", "question": f"Question {n} ?", "aliases": ["Lima"]} for n in range(300)]
    with serving(hidden_thinker) as url:
        study = Study(tmp_path, items, {"url": url, "model": "m", "logprobs": False})
        study.run()
        with Policy.load(tmp_path / "results/policies/m.json") as policy:
            decisions = policy.ask_all([f"Question {n} ?" for n in range(1000, 1040)])
    assert study.account()["findings"]["hidden_traces"] == 300
    rows = {row["signal"]: row for row in study.table("summary.csv")}
    assert float(rows["trace_length"]["auroc2"]) > 0.9
    assert policy.saved.signal.name in ("trace_length", "combined")
    assert all(decision.value is not None for decision in decisions)
    assert np.mean([decision.answer == "Lima" for decision in decisions if not decision.abstain]) > 0.8


KINDS = {  # by probe: an item's columns, the right reply and a wrong one
    "classify": ({"answer": "Lima"}, '{"answer": "Lima"}', '{"answer": "Quito"}'),
    "extract": ({"answer": {"city": "Lima"}}, '{"city": "Lima"}', '{"city": "Quito"}'),
    "multiple_choice": ({"answer": "Lima", "options": ["Quito", "Lima"]}, "B", "A"),
}


def late_thinker(request):
    """It thinks from item 50 on: inline, apart or hidden, by turns. Some replies lack log-probabilities."""
    probe, n = re.search(r"Question (\w+) (\d+)", json.dumps(request.body["messages"])).groups()
    n, (_, right, wrong) = int(n), KINDS[probe]
    thought, limit = (n * 37 % 400 if n >= 50 else 0), request.body["max_tokens"]
    is_cut, said = thought + 4 > limit, right if thought < 280 + n % 5 * 10 else wrong
    said, trace = "" if is_cut else said, f" {wrong.replace(' ', '')}" * min(thought, limit)
    if thought and n % 3 == 0:
        said = f"<think>{trace}" if is_cut else f"<think>{trace}</think> {said}"
    body = completion(said, "length" if is_cut else "stop", **({"reasoning": trace} if n % 3 == 1 else {}))
    body["usage"]["completion_tokens"] += min(thought, limit) if n % 3 else 0
    if n % 3 == 2:
        body["usage"]["completion_tokens_details"] = {"reasoning_tokens": min(thought, limit)}
    if n % 7 == 0:
        body["choices"][0]["logprobs"] = None
    return 200, body


@pytest.mark.slow
def test_under_each_kind_of_task_a_policy_measures_a_trace_as_its_study_did(tmp_path):
    rows = {
        probe: [{"id": n, "question": f"Question {probe} {n}", **columns} for n in range(240)]
        for probe, (columns, *_) in KINDS.items()
    }
    for probe in KINDS:
        (tmp_path / f"{probe}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows[probe]))
    with serving(late_thinker) as url:
        study = Study(tmp_path, model={"url": url, "model": "m"})
        study.config["items"] = [{"path": f"{probe}.jsonl", "conditions": [probe]} for probe in KINDS]
        study.config["items"][0]["classes"] = ["Lima", "Quito"]
        study.run("--cores", "1")
        for probe in KINDS:
            (cell,) = (tmp_path / "results/cells/m").glob(f"{probe}*")
            trials = pd.read_parquet(cell / "trials.parquet")
            assert (trials.correct.notna().all(), (trials.trace_length == 0).sum()) == (True, 50)
            held_out = trials[trials.choosing != 1]  # the others' `combined` is cross-validated
            numbers = held_out.question.str.extract(r"(\d+)")[0].astype(int)
            with Policy.load(tmp_path / f"results/policies/m+{probe}.json") as policy:
                decisions = policy.ask_all([rows[probe][n] for n in numbers])
            column, fit = policy.saved.signal.column, policy.saved.fit
            assert "trace_length" in (fit.combination.columns if fit else [column])
            values = [(d.fields["city"] if d.fields else d).value for d in decisions]
            assert values == pytest.approx(held_out[column].tolist())
