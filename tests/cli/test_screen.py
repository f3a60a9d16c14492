import csv
import io
import json
import os
import re

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support.cells import informative
from support.studies import confscreen

from confscreen.cli.main import main

CORRECT, CONFIDENCE = informative(np.random.default_rng(0), strength=2.5)
HOSTILE = r"=1+1 \input{x} 50% a|b <i>_"


@pytest.fixture
def screen(capsys):
    def run(*arguments, status=0):
        assert main(["screen", *map(str, arguments)]) == status
        printed = capsys.readouterr()
        return printed.err if status == 2 else printed.out

    return run


def write(path, models=("good", "flat")):
    with path.open("w", newline="") as file:
        rows = [
            (m, ["no", "Yes"][int(c)], "95 %" if m == "flat" else f"{v * 100:.0f} %")
            for m in models
            for c, v in zip(CORRECT, CONFIDENCE, strict=True)
        ]
        csv.writer(file).writerows([("Model", "is_correct", "Confidence"), *rows, (models[0], "yes", "")])
    return path


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_table_leads_with_the_verdict_and_says_what_it_read(screen, tmp_path):
    text = screen(write(tmp_path / "r.csv"))
    assert text.startswith("INTERPRET  good\n  Right answers tend")
    for part in (
        "STOP  flat",
        "Left out of 301 rows: 1 no confidence",
        "correctness from is_correct",
        "Confidence (percent",
        "ECE",
    ):
        assert part in text


def test_csv_and_json_agree_and_leave_undefined_numbers_empty(screen, tmp_path):
    file = write(tmp_path / "r.csv")
    (good, flat), as_json = (
        records(screen(file, "--format", "csv")),
        json.loads(screen(file, "--format", "json")),
    )
    assert float(good["auroc2"]) == pytest.approx(as_json[0]["auroc2"]) == roc_auc_score(CORRECT, CONFIDENCE)
    assert (flat["r"], flat["ece"], flat["stage_b"], as_json[1]["r"]) == ("", "", "withheld", None)
    assert 1 < float(good["abstention_threshold"]) <= 100  # in the file's own units
    assert records(screen(file, "--format", "csv", "--show-withheld"))[1]["stage_b"] == "shown despite stop"


@pytest.mark.parametrize("cut", ["0.8", "80"])
def test_a_cut_may_be_a_share_or_a_percentage(screen, tmp_path, cut):
    good, _ = records(screen(write(tmp_path / "r.csv"), "--format", "csv", "--cut", cut))
    assert int(good["a"]) == (CORRECT & (CONFIDENCE >= 0.8)).sum()


def test_names_stay_text_in_every_format(screen, tmp_path):
    file = write(tmp_path / "r.csv", [HOSTILE, "\x1b[2Jclear"])
    assert records(screen(file, "--format", "csv"))[0]["model"] == f"'{HOSTILE}"
    assert r"=1+1 \textbackslash{}input\{x\} 50\% a\textbar{}b \textless{}i\textgreater{}\_" in screen(
        file, "--format", "latex"
    )
    assert r"=1+1 \\input{x} 50% a\|b \<i\>\_" in screen(file, "--format", "markdown")
    assert "\x1b" not in screen(file)


def test_the_exit_status_can_follow_the_verdict(screen, tmp_path):
    assert screen(write(tmp_path / "good.csv", ["good"]), "--fail-on", "caution")
    assert screen(write(tmp_path / "both.csv"), "--fail-on", "stop", status=1)
    (tmp_path / "few.csv").write_text("correct,confidence\n1,0.9\n0,0.2\n")
    assert screen(tmp_path / "few.csv", "--fail-on", "stop").startswith("CAUTION")
    assert screen(tmp_path / "few.csv", "--fail-on", "caution", status=1)


def test_files_with_the_same_model_are_not_pooled(screen, tmp_path):
    files = [write(tmp_path / name, ["good"]) for name in ("a.csv", "b.csv")]
    assert [(row["condition"], row["n"]) for row in records(screen(*files, "--format", "csv"))] == [
        (str(f), "300") for f in files
    ]


def test_raw_replies_are_parsed_and_graded_from_standard_input():
    lines = (
        json.dumps({"response": f"{'Lima' if c else 'Cusco'}. Confidence: {v:.0%}", "gold": "Lima"})
        for c, v in zip(CORRECT, CONFIDENCE, strict=True)
    )
    (row,) = json.loads(confscreen("screen", "-", "--format", "json", input="\n".join(lines)).stdout)
    assert (row["n"], row["auroc2"]) == (300, pytest.approx(roc_auc_score(CORRECT, CONFIDENCE)))


def test_out_writes_the_report_again_but_never_over_other_files(screen, tmp_path):
    file = write(tmp_path / "summary.csv", ["good"])
    assert "would be overwritten" in screen(file, "--out", tmp_path, status=2)
    for _ in range(2):
        screen(file, "--out", tmp_path / "out")
    (rule,) = json.loads((tmp_path / "out/abstention.json").read_text())
    assert 1 - CORRECT[rule["threshold"] - 1e-9 <= CONFIDENCE * 100].mean() == pytest.approx(rule["error"])
    assert "This signal passes the screen" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "Modl"], "Did you mean 'Model'"),
        (["--cut", "150"], "outside the scale"),
        (["--risk", "10"], "--risk"),
    ],
)
def test_bad_input_is_one_line(screen, tmp_path, options, message):
    assert re.fullmatch(rf"Error: .*{message}.*\n", screen(write(tmp_path / "r.csv"), *options, status=2))


def test_the_battery_gives_its_expected_table(screen, shared_data):
    found = records(
        screen(shared_data / "battery/trials.csv", "--confidence", "keep_withdraw", "--format", "csv")
    )
    expected = {row["model"]: row for row in records((shared_data / "battery/expected.csv").read_text())}
    assert len(found) == 20
    for row in found:
        assert all(
            row[name] == expected[row["model"]][name]
            for name in ("n", *"abcd", "tier", "evidence", "verdict")
        )
        assert all(
            float(row[n]) == pytest.approx(float(expected[row["model"]][n]), abs=5.1e-4)
            for n in ("L", "Fp", "RBS", "TRIN", "r")
        )


@pytest.mark.slow
def test_the_atlas_gives_its_published_values(screen, shared_data):
    found = records(screen(shared_data / "atlas/trials.csv", "--by", "domain", "--format", "csv"))
    found = {(row["model"], row["domain"]): row for row in found}
    expected = records((shared_data / "atlas/expected_by_domain.csv").read_text())
    pairs = [(found[row["model"], row["domain"]], row) for row in expected]
    assert len(pairs) == 198
    assert max(abs(float(ours["auroc2"]) - float(theirs["auroc"])) for ours, theirs in pairs) < 5.1e-5
    ends = (("auroc2_low", "ci_lo"), ("auroc2_high", "ci_hi"))
    assert (
        np.median([abs(float(ours[a]) - float(theirs[b])) for ours, theirs in pairs for a, b in ends]) < 0.01
    )


def test_replies_that_may_hold_ratings_are_not_taken_for_percents(screen, tmp_path):
    (tmp_path / "r.csv").write_text(
        "reply,gold\n" + "".join(f"Lima. Confidence: {n},Lima\n" for n in range(2, 11))
    )
    assert "row 2: most replies" in screen(tmp_path / "r.csv", status=2)
    assert records(screen(tmp_path / "r.csv", "--scale", "percent", "--format", "csv"))[0]["cut"] == "0.06"


@pytest.mark.parametrize("style", ["table", "csv"])
def test_output_is_utf8_in_an_ascii_locale(tmp_path, style):
    (tmp_path / "r.csv").write_text("model,correct,confidence\nZoë,1,90\nZoë,0,80\n", encoding="utf-8")
    locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = confscreen("screen", tmp_path / "r.csv", "--format", style, env=locale, encoding="utf-8")
    assert (done.returncode, "Zoë" in done.stdout) == (0, True), done.stderr


@pytest.mark.parametrize("reply", ["Paris or Lyon? I weighed Paris at length. ", ""])
def test_a_files_own_answer_is_graded_in_place_of_the_reply(screen, tmp_path, reply):
    rows = [
        f"{reply}Confidence: {p}%,{answer},Paris" for answer, p in (("Lyon", 60), ("Paris", 90), ("", 70))
    ]
    (tmp_path / "r.csv").write_text("\n".join(["response,extracted_answer,gold", *rows]))
    (row,) = json.loads(screen(tmp_path / "r.csv", "--format", "json"))
    assert (row["n"], row["accuracy"], row["auroc2"]) == (2, 0.5, 1)


@pytest.mark.parametrize(
    ("header", "rows", "options", "remedy"),
    [
        ("prediction,correct,confidence", "no,no,90\nyes,yes,80\n", [], "--gold correct"),
        ("prediction,gold,confidence", "A,0,90\nB,1,80\n", [], "Write both alike"),
        ("engine,correct,confidence", "a,1,90\nb,0,80\n", ["--model", "engine"], "--by engine"),
    ],
)
def test_columns_that_could_mean_two_things_are_refused(screen, tmp_path, header, rows, options, remedy):
    (tmp_path / "r.csv").write_text(f"{header}\n{rows * 5}")
    assert remedy in screen(tmp_path / "r.csv", *options, status=2)
