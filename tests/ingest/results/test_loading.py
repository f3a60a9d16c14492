import csv
from pathlib import Path

import numpy as np
import pytest

from confscreen.config.items_and_imports import Import
from confscreen.core.trials_file import write_trials
from confscreen.errors import UserError
from confscreen.ingest.results.loading import load_results
from confscreen.stats.terms import Kind


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "run.csv").write_text(text, encoding="utf-8")
        return load_results(Import(path=str(tmp_path / "run.csv"), **options))

    return load


def rows(trials, *columns):
    return [tuple(row.values()) for row in trials.table.select(columns).to_pylist()]


def names(cells):
    return [(trials.cell.model, trials.cell.condition) for trials in cells]


def test_missing_values_stay_as_rows_that_say_so(load):
    (trials,) = load("Is Correct;Confidence\nyes;87,5 %\nno;\n;40\n")
    assert rows(trials, "item_id", "status", "correct", "confidence", "note") == [
        ("row 1", "success", True, 0.875, None),
        ("row 2", "no_confidence", False, None, "the file gives no confidence"),
        ("row 3", "no_answer", None, 0.4, "the file gives no correctness"),
    ]
    assert names([trials]) == [("run", "imported")]
    assert trials.cell.source.endswith("from Is Correct, confidence from Confidence (percent, 0–100)")


def test_model_and_condition_group_by_default_and_beside_by(load):
    text = "model,condition,shots,topic,correct,confidence\nA,x,0,law,1,90\nB,x,5,law,0,80\na ,y,0,,1,70\n"
    assert names(load(text)) == [("A", "x"), ("B", "x"), ("A", "y")]
    cells = load(text, by=("Shots", "topic", "model"))
    assert names(cells) == [
        ("A", "x, shots 0, law"),
        ("B", "x, shots 5, law"),
        ("A", "y, shots 0, topic (blank)"),
    ]
    assert cells[1].cell.group == {"shots": "5", "topic": "law"}


def test_each_confidence_column_is_a_cell(load):
    text = "correct,confidence,mean_logprob\n1,4,-0.5\n0,2,-3\n"
    verbal, logprob = load(text, scale="1-5")
    assert names([verbal, logprob]) == [("run", "confidence"), ("run", "mean_logprob")]
    assert verbal.pairs(verbal.cell.signals[0])[1].tolist() == [0.75, 0.25]
    assert logprob.pairs(logprob.cell.signals[0])[1].tolist() == [-0.5, -3]
    assert [t.cell.signals[0].kind for t in (verbal, logprob)] == [Kind.RATING, Kind.SCORE]
    assert names(load(text, confidence="mean_logprob", model="m")) == [("m", "imported")]


@pytest.mark.parametrize(
    "text",
    [
        "correct,is_correct,confidence\nB,1,90\nA,0,40\n",
        "score,Model's confidence\n1,90\n0,40\n",
        "answer,gold,confidence\nx,x,90\ny,x,40\n",
        "prediction,answer,confidence\nx,x,90\ny,x,40\n",
        "response,answer\nx. 90%,x\ny. 40%,x\n",
        "response,aliases,confidence\nx. 10%,w|x,90\ny,x,40\n",
        "response,gold,correct\ny. 90%,x,true\nx. 40%,x,false\n",
        "response,correct\ny. 90%,true\n. 40%,false\n",
        "response,choices,gold\nx. 90%,x|y,A\nx. 40%,x|y,B\n",
        '{"eval":{"correct":true},"out":{"confidence":0.9}}\n{"eval":{"correct":false},"out":{"confidence":0.4}}',
    ],
)
def test_correctness_and_confidence_wherever_the_file_has_them(load, text):
    (trials,) = load(text)
    assert rows(trials, "correct", "confidence", "status", "note") == [
        (True, 0.9, "success", None),
        (False, 0.4, "success", None),
    ]


def test_replies_keep_their_text_and_the_readers_reasons(load):
    (trials,) = load("question,reply,gold\nQ?,x. 90%,x\nR?,y,x\nS?,,x\n")
    assert rows(trials, "question", "aliases", "reply", "answer", "status", "note") == [
        ("Q?", ["x"], "x. 90%", "x", "success", None),
        ("R?", ["x"], "y", "y", "no_confidence", "no confidence is stated"),
        ("S?", ["x"], None, None, "no_answer", "no answer is given; no confidence is stated"),
    ]


@pytest.mark.parametrize(
    ("text", "message", "remedy", "confidence"),
    [
        ("correct,confidence\n1,5\n0,1\n", "row 2.*--scale 1-5", {"scale": "1-5"}, [1, 0]),
        ("correct,confidence\n1,90\n0,0.4\n", "row 3.*--scale mixed", {"scale": "mixed"}, [0.9, 0.4]),
        ("correct,confidence\n1,90\n0,-1\n", "row 3.*--missing=-1", {"missing": ("-1",)}, [0.9, None]),
        ("correct,confidence\n1,90\n0,ERR\n", "row 3.*--missing=ERR", {"missing": ("err",)}, [0.9, None]),
        ("correct,confidence\n1,90\n0.5,40\n", "row 3.*--missing=0.5", {"missing": ("0.5",)}, [0.9, 0.4]),
        ("correct,sure\n1,90\n", "--confidence", {"confidence": "sure"}, [0.9]),
        ("ok,confidence\n1,90\n", "--correct", {"correct": "ok"}, [0.9]),
        ("correct,is_correct,confidence\n1,0,90\n", "differ.*--correct", {"correct": "correct"}, [0.9]),
        ("answer,correct,confidence\nA,B,90\n", "row 2", {"gold": "correct"}, [0.9]),
    ],
)
def test_the_option_that_a_message_names_settles_it(load, text, message, remedy, confidence):
    with pytest.raises(UserError, match=message):
        load(text)
    assert load(text, **remedy)[0].table["confidence"].to_pylist() == confidence


def test_named_replies_win_over_a_column_that_only_mentions_confidence(load):
    (trials,) = load("text,correct,old_confidence\nx. 90%,1,10\n", reply="text")
    assert rows(trials, "confidence") == [(0.9,)]


def test_kept_repeats_get_ids_of_their_own(load):
    (trials,) = load("id,correct,confidence\n1.0,1,90\n1.0,0,40\n,0,40\n", repeats="all")
    assert trials.table["item_id"].to_pylist() == ["1", "1 #2", "row 3"]


@pytest.mark.parametrize("small", [[1, 1, 1, 0, 1, 1], [1, 2, 5, 4, 3, 5]])
def test_a_group_on_another_scale_is_refused(load, small):
    text = "model,correct,confidence\n" + "a,1,90\n" * 6 + "".join(f"b,1,{value}\n" for value in small)
    with pytest.raises(UserError, match=r"row 8.*for b.*--scale percent"):
        load(text)
    assert load(text, scale="percent")[1].table["confidence"].to_pylist() == [value / 100 for value in small]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "no rows"),
        ("correct,confidence\n1,\n", {}, "no confidence"),
        ("reply,gold\nx,x\n", {}, "no confidence"),
        ("model,correct,confidence\na,1,90\n,0,40\n", {}, "row 3: model is empty"),
        ("correct,logprob\n1,0.5\n", {}, "row 2.*log-probability"),
        ("topic,correct,confidence\na,1,90\n", {"by": ("topics",)}, "Did you mean 'topic'"),
        ("reply,gold\nx. 90%,x\n", {"scale": "1-5"}, "Replies cannot be read"),
    ],
)
def test_refusals(load, text, options, message):
    with pytest.raises(UserError, match=message):
        load(text, **options)


def test_our_own_trials_load_as_they_are(load, tmp_path):
    (trials,) = load("model,condition,correct,confidence\nm,c,1,90\nm,c,0,\n")
    write_trials(trials, tmp_path / "trials.parquet")
    assert load_results(Import(path=str(tmp_path / "trials.parquet"))) == [trials]
    regrouped = load_results(Import(path=str(tmp_path / "trials.parquet"), by=("status",)))
    assert names(regrouped) == [("m", "success"), ("m", "no_confidence")]


def test_the_example_file_has_two_models():
    path = Path(__file__).resolve().parents[3] / "resources" / "example_trials.csv"
    assert [len(trials.table) for trials in load_results(Import(path=str(path)))] == [150, 150]


def test_the_battery_gives_the_published_counts(shared_data):
    cells = load_results(Import(path=str(shared_data / "battery" / "trials.csv")))
    counts = {}
    for trials in cells:
        correct, keep = trials.pairs(trials.cell.signals[0])
        counts[trials.cell.model, trials.cell.condition] = np.bincount(
            3 - 2 * keep.astype(int) - correct, minlength=4
        )
    assert len(counts) == 40
    with (shared_data / "battery" / "expected.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            assert counts[row["model"], "keep_withdraw"].tolist() == [int(row[cell]) for cell in "abcd"]


def test_the_atlas_splits_into_its_198_cells(shared_data):
    cells = load_results(Import(path=str(shared_data / "atlas" / "trials.csv"), by=("domain",)))
    assert (len(cells), sum(trials.usable(trials.cell.signals[0]).sum() for trials in cells)) == (198, 47_151)
