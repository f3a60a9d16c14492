import numpy as np
import pandas as pd
import pytest
from support.results import column, load_as, names, offered

from confscreen.config.items_and_imports import Import
from confscreen.core.trials_file import write_trials
from confscreen.ingest.results.loading import load_results

ITEMS, SAMPLES = 40, 4
ITEM, SAMPLE = np.divmod(np.arange(ITEMS * SAMPLES), SAMPLES)
RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "correct": RNG.random(len(ITEM)) < 0.5,
        "confidence": RNG.integers(20, 100, len(ITEM)),
        "tokens": RNG.integers(5, 9, len(ITEM)),
        "cached": RNG.random(len(ITEM)) < 0.5,
        "topic": ITEM % 3,
    }
)
QUESTION = [f"Who won in {1900 + item}?" for item in ITEM]
ROW = np.arange(len(ITEM))


def items(trials):
    assert len(set(column(trials, "item_id"))) == len(trials.table)
    clusters = zip(column(trials, "cluster"), column(trials, "item_id"), strict=True)
    return pd.factorize(np.array([cluster or own for cluster, own in clusters]))[0].tolist()


@pytest.mark.parametrize(
    "columns",
    [
        {"id": ITEM},
        {"question": QUESTION},
        {"question": [q.upper() if s else q for q, s in zip(QUESTION, SAMPLE, strict=True)], "id": ROW},
        {"id": ITEM, "sample_id": SAMPLE},
        {"id": ITEM, "prompt": [f"Example {row}. {QUESTION[row]}" for row in ROW]},
        {"id": ROW, "problem_id": ITEM},
        {"question": QUESTION, "sample_id": SAMPLE},
        {"id": ITEM, "seed": SAMPLE * 7 + 42, "run": [f"run-{s}" for s in SAMPLE]},
        {"id": ITEM, "question": [f"{q} ({s})" for q, s in zip(QUESTION, SAMPLE, strict=True)], "gold": ITEM},
        {"id": ITEM, "question": QUESTION, "options": [f"a{s}|b" for s in SAMPLE]},
    ],
    ids="-".join,
)
def test_samples_of_one_item_are_one_cluster(tmp_path, columns):
    frame = FRAME.assign(**columns)
    (trials,) = load_as(tmp_path, frame)
    assert items(trials) == ITEM.tolist()
    assert items(load_as(tmp_path, frame, repeats="all")[0]) == ROW.tolist()
    (firsts,) = load_as(tmp_path, frame, repeats="first")
    assert column(firsts, "correct") == FRAME.correct[::SAMPLES].tolist()


@pytest.mark.parametrize(
    "columns",
    [
        {"id": ITEM, "subject": SAMPLE, "question": [f"Question {row}?" for row in ROW]},
        {"id": ROW, "question": "What is in the picture?"},
        {"id": ROW, "prompt": [f"style {s}" for s in SAMPLE]},
        {"question": QUESTION, "options": [f"a{s}|b" for s in SAMPLE]},
        {"question": QUESTION, "gold": SAMPLE},
        {"question": QUESTION, "context": SAMPLE},
    ],
    ids="-".join,
)
def test_different_items_are_not_joined(tmp_path, columns):
    (trials,) = load_as(tmp_path, FRAME.assign(**columns))
    assert trials.table["cluster"].null_count == len(FRAME)


@pytest.mark.parametrize("name", ["provider", "run", "prompt"])
@pytest.mark.parametrize("kept", [1, 0.9])
def test_rows_that_differ_by_design_are_asked_about(tmp_path, name, kept):
    frame = FRAME.assign(id=ITEM, **{name: np.where(SAMPLE < 2, "base", "tuned")})
    frame = frame.sample(frac=kept, random_state=0).sort_index()
    apart, *others = (readings := offered(tmp_path, frame))
    assert [apart.split()[1], *others] == [name, "--repeats pool", "--repeats all"]
    cells = readings[apart]
    assert [set(pair) & {"base", "tuned"} for pair in names(cells)] == [{"base"}, {"tuned"}]
    assert [max(items(trials)) + 1 for trials in cells] == frame.groupby(name).id.nunique().tolist()
    assert len(load_as(tmp_path, frame, repeats="pool")) == 1


def test_one_greedy_reply_is_not_a_sample_among_the_warm_ones(tmp_path):
    cells = offered(tmp_path, FRAME.assign(question=QUESTION, temperature=(SAMPLE > 0) * 0.7))[
        "--by temperature"
    ]
    assert [(t.cell.condition, len(t.table)) for t in cells] == [
        ("temperature 0.0", 40),
        ("temperature 0.7", 120),
    ]


def test_our_own_trials_keep_their_clusters_when_grouped_again(tmp_path):
    write_trials(load_as(tmp_path, FRAME.assign(id=ITEM))[0], tmp_path / "trials.parquet")
    (trials,) = load_results(Import(path=str(tmp_path / "trials.parquet"), by=("status",)))
    assert items(trials) == ITEM.tolist()


def test_a_named_id_holds_across_wordings(tmp_path):
    frame = FRAME.assign(fact=ITEM, question=[f"Wording {row}?" for row in ROW])
    assert items(load_as(tmp_path, frame, item="fact")[0]) == ITEM.tolist()


@pytest.mark.parametrize(
    ("name", "form", "items"),
    [
        ("Frage", "Welche Stadt hat die Messe {}?", 15),
        ("题目", "哪个城市举办第{}届博览会？", 15),
        ("task_id", "HumanEval/{}", 15),
        ("subject", "high school biology {}", None),
    ],
)
def test_questions_that_repeat_under_other_names_are_asked_about(tmp_path, name, form, items):
    rows = tuple({name: form.format(i // 4), "correct": i % 3 > 0, "confidence": 40 + i} for i in range(60))
    (trials,) = next(iter(offered(tmp_path, rows, name).values())) if items else load_as(tmp_path, rows)
    assert len(set(column(trials, "cluster")) - {None}) == (items or 0)


def test_one_id_with_several_questions_is_asked_about(tmp_path):
    readings = offered(tmp_path, FRAME.assign(id=ITEM, question=[f"Wording {row}?" for row in ROW]))
    assert {options: items(cells[0]) for options, cells in readings.items()} == {
        "--item id --item question": ROW.tolist(),
        "--item id": ITEM.tolist(),
    }


def test_several_columns_may_make_one_id(tmp_path):
    frame = FRAME.assign(number=ITEM % 10, chapter=ITEM // 10)
    assert items(load_as(tmp_path, frame, item=["chapter", "number"])[0]) == ITEM.tolist()
