"""Studies whose model is behind a server: replayed replies, and a real llama-server."""

import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress

import numpy as np
import pytest
from scipy.stats import spearmanr
from support.servers import completion, serving, words
from support.studies import STARTER_ITEMS, TINY, Study

from confscreen.core.trials_file import read_trials


@pytest.mark.slow
def test_real_reasoning_replies_go_through_the_workflow(tmp_path, shared_data):
    rows = map(json.loads, (shared_data / "replies/public.jsonl").read_bytes().splitlines())
    rows = {
        " ".join(r["question"].split()): r
        for r in rows
        if r["model"].startswith("DeepSeek-R1") and "</think>" in r["response"]
    }
    items = [
        {"id": str(n), "question": question, "aliases": row["gold"]}
        for n, (question, row) in enumerate(rows.items())
    ]

    def replay(request):
        assert request.body["max_tokens"] == 8192
        return 200, completion(rows[request.body["messages"][-1]["content"]]["response"])

    with serving(replay) as url:
        study = Study(tmp_path, items, models={"r1": {"url": url, "model": "r1", "role": "reasoning"}})
        study.run()

    trials = read_trials(study.cell("r1") / "trials.parquet")
    lengths = np.array([len(words(row["response"].rpartition("</think>")[0])) for row in rows.values()])
    assert np.abs(trials.numbers("trace_tokens") - lengths).max() <= 2
    stated = np.array([row["source_confidence"] for row in rows.values()], dtype=float) / 100
    assert np.isclose(trials.numbers("confidence"), stated).mean() > 0.9
    usable = trials.usable(trials.cell.signals[0])
    expected = spearmanr(lengths[usable], trials.numbers("confidence")[usable]).statistic
    assert float(study.table("analyses/E5.csv")[0]["rho"]) == pytest.approx(expected, abs=0.01)
    assert (tmp_path / "results/figures/trace_length.png").exists()


def test_cells_with_nothing_parsed_or_nothing_right_are_rows_and_no_key_is_written(tmp_path):
    def answer(request):
        return 200, completion("" if request.body["model"] == "mute" else "Xyzzy. Confidence: 90%")

    with serving(answer) as url:
        study = Study(
            tmp_path,
            models={name: {"url": url, "model": name, "api_key_env": "KEY"} for name in ("mute", "wrong")},
        )
        output = study.run(env=os.environ | {"KEY": "hunter2-secret"})
    rows = {row["model"]: row for row in study.table("summary.csv") if row["signal"] == "verbal"}
    assert (rows["mute"]["n"], rows["mute"]["parse_rate"], rows["mute"]["auroc2"]) == ("0", "0.0", "")
    assert "nothing to screen" in rows["mute"]["reason"]
    assert (rows["wrong"]["accuracy"], rows["wrong"]["verdict"], rows["wrong"]["Fp"]) == (
        "0.0",
        "caution",
        "",
    )
    assert "hunter2" not in output
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


@pytest.fixture
def llama_server(tiny_gguf):
    program = os.environ.get("LLAMA_SERVER") or shutil.which("llama-server")
    if not program:
        pytest.skip("llama-server is neither on PATH nor named by LLAMA_SERVER")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        program,
        "-m",
        tiny_gguf,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "-np",
        "4",
        "-c",
        "2048",
        "-t",
        "1",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


@pytest.mark.model
@pytest.mark.slow
def test_a_study_runs_against_llama_server(tmp_path, llama_server):
    models = {"served": {"url": llama_server, "model": "tiny", "max_tokens": 12}}
    study = Study(tmp_path, STARTER_ITEMS[:8], models=models, conditions=["p_true", "agreement"])
    study.config["models"]["local"] = TINY | {"max_tokens": 12}
    assert study.generate(until=None) == 2 * 8 * (1 + 1 + 5)
    served, local = (
        read_trials(study.cell(model, "p_true") / "trials.parquet") for model in ("served", "local")
    )
    same = np.array(served.table["reply"].to_pylist()) == np.array(local.table["reply"].to_pylist())
    assert same.sum() >= 4
    assert served.numbers("mean_logprob")[same] == pytest.approx(local.numbers("mean_logprob")[same], abs=0.1)
    assert not np.isnan(served.numbers("weighted_confidence")).all()
