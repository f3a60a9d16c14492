"""A policy for a model whose thinking only its replies showed."""

import numpy as np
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
