"""A server's cell gets `combined` without states, and its groups share the fit."""

import numpy as np
import pytest
from support.mock_models import mock_model
from support.servers import completion
from support.studies import Study

from confscreen.analysis.fitted_signals import CellFit
from confscreen.core.json_and_csv import read_record
from confscreen.core.trials_file import read_trials


@pytest.mark.slow
def test_groups_report_the_cells_fit_on_their_held_out_items_and_an_override_refits(tmp_path):
    rng = np.random.default_rng(0)
    right = rng.random(160) < 0.5
    logprobs = -np.exp(rng.normal(size=160) - 2 * right)
    items = [{"id": f"q{n}", "question": str(n), "answer": "Ann", "topic": "AB"[n % 2]} for n in range(160)]

    def answer(request):
        n = int(request.body["messages"][-1]["content"])
        return 200, completion("Ann" if right[n] else "Bob", logprob=logprobs[n])

    with mock_model(answer) as model:
        study = Study(tmp_path, items, model, conditions=["short_answer"])
        study.config["items"]["by"] = ["topic"]
        study.run("--until", "summarize_cells")
    whole = study.cell("m", "short_answer")
    trials = read_trials(whole / "trials.parquet")
    held_out = trials.numbers("choosing") == 0
    assert [(row["signal"], int(row["n_total"])) for row in study.table("summary.csv")] == [
        *(("logprob", 80), ("combined", held_out[::2].sum())),
        *(("logprob", 80), ("combined", held_out[1::2].sum())),
    ]
    fit = read_record(CellFit, whole / "fit.json")
    assert (fit.combination.probe, fit.combination.items) == (None, (~held_out).sum())
    assert read_record(CellFit, study.cell("m", "short_answer+A") / "fit.json") == fit

    row = held_out.argmin()
    (tmp_path / "overrides.csv").write_text(
        f"model,condition,item_id,correct\nm,short_answer,q{row},{not right[row]}\n"
    )
    study.run("--until", "fit_signals")
    assert read_record(CellFit, whole / "fit.json") != fit
