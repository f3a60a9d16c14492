"""A small whole study on a real model: an instruct model, its base model and an imported file."""

import json
import re
import zipfile

import pytest
from support.studies import STARTER_ITEMS, TINY, TINY_BASE, Study

from confscreen.config.bundled_files import RESOURCES
from confscreen.core.trials import SCHEMA
from confscreen.core.trials_file import read_trials

pytestmark = pytest.mark.model

FREE = ("logprob", "entropy")  # the signals that cost no further reply


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = Study(
        tmp_path_factory.mktemp("whole") / "my study",
        STARTER_ITEMS[:16],
        models={
            "tiny-0.1b": TINY,
            "base": TINY_BASE | {"max_tokens": 12, "sibling": "tiny-0.1b"},
        },
        conditions=["numeric", "everything"],
        probes={"everything": {"extends": "p_true", "samples": {"k": 2}}},
        imports={"earlier": {"path": str(RESOURCES / "example_trials.csv")}},
    )
    study.printed = study.run()
    return study


def jobs_in(output):
    return re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE)


def test_the_run_ends_with_the_decision_and_the_reports_path(study):
    summary = study.table("summary.csv")
    assert [(row["model"], row["condition"], row["signal"]) for row in summary[:12]] == [
        *(("tiny-0.1b", "numeric", signal) for signal in ("verbal", *FREE)),
        *(("tiny-0.1b", "everything", signal) for signal in ("verbal", "weighted", "agreement", *FREE)),
        *(("base", condition, signal) for condition in ("numeric", "everything") for signal in FREE),
    ]
    assert [row["condition"] for row in summary[12:]] == ["earlier", "earlier"]
    assert "at most 10% wrong" in study.printed
    assert f"Report: {study.folder.resolve() / 'results/report.html'}" in study.printed


def test_the_outputs_have_their_documented_columns(study):
    columns = "model condition signal n parse_rate accuracy verdict tier evidence L Fp RBS TRIN"
    columns += " r auroc2 auroc2_low auroc2_high"
    assert list(study.table("summary.csv")[0])[:17] == columns.split()
    assert {row["decision"] for row in study.table("hypotheses.csv")} == {"not testable"}
    trials = read_trials(study.cell("tiny-0.1b", "everything") / "trials.parquet")
    assert list(trials.table.schema)[: len(SCHEMA)] == list(SCHEMA)
    assert trials.table["item_id"].to_pylist() == [item["id"] for item in study.items]
    assert set(trials.table["rating_reply"].to_pylist()) <= {"True", "False"}
    assert ((trials.numbers("weighted_confidence") > 0.5) == trials.numbers("confidence")).all()
    assert 0 < trials.pairs(trials.cell.signals[-1])[0].mean() < 1


def test_a_base_model_is_asked_once_and_compared_with_its_sibling(study):
    accounts = [study.account("base", condition) for condition in ("numeric", "everything")]
    assert sorted((account["generated"], account["reused"]) for account in accounts) == [(0, 16), (16, 0)]
    assert (accounts[0]["role"], accounts[0]["prompt"]) == ("base", "Q: {question}\nA:")
    assert not any(
        "\n" in reply
        for reply in read_trials(study.cell("base") / "trials.parquet").table["reply"].to_pylist()
    )
    assert study.table("analyses/E-base.csv")[0]["instruct"] == "tiny-0.1b"


def test_the_account_names_the_weights_and_the_engine(study):
    account = study.account("tiny-0.1b", "everything")
    assert account["weights"] != study.account("base")["weights"]
    assert account["weights"] in (study.folder / "results/report.html").read_text()
    assert (account["generated"], account["engines"][0]["name"]) == (64, "llama-cpp-python")
    assert account["tokens_per_second"] > 0


def test_a_second_run_does_nothing(study):
    assert "Nothing to be done" in study.run()


def test_snakemakes_own_report_holds_ours(study):
    study.run("--report", study.folder / "snakemake.zip")
    names = zipfile.ZipFile(study.folder / "snakemake.zip").namelist()
    assert any(name.endswith("auroc2_forest.png") for name in names)
    assert sum(name.endswith("report.html") for name in names) == 2


@pytest.mark.slow
def test_an_override_reruns_its_cells_parsing_and_no_inference(study):
    doubtful = study.table("cells/tiny-0.1b/numeric/audit.csv")[0]
    row = {name: doubtful[name] for name in ("model", "condition", "item_id", "reply_id")}
    (study.folder / "overrides.csv").write_text(
        f"{','.join(row)},confidence,correct\n{','.join(row.values())},37%,yes\n"
    )
    jobs = jobs_in(study.run("--show-jobs"))
    assert (jobs.count("parse_replies"), jobs.count("screen_signals"), jobs.count("collect_replies")) == (
        1,
        1,
        0,
    )
    trials = read_trials(study.cell("tiny-0.1b") / "trials.parquet").table.to_pylist()
    (trial,) = [trial for trial in trials if trial["overridden"]]
    assert (trial["item_id"], trial["confidence"], trial["correct"], trial["status"]) == (
        row["item_id"],
        0.37,
        True,
        "success",
    )


@pytest.mark.slow
def test_a_threshold_reruns_only_what_uses_it(study):
    study.config["risk"] = 0.3
    assert set(jobs_in(study.run("--show-jobs"))) == {
        "summarize_cells",
        "analyze_study",
        "write_policies",
        "draw_figures",
        "write_report",
        "all",
    }
    assert {rule["risk"] for rule in json.loads((study.folder / "results/abstention.json").read_text())} == {
        0.3
    }
