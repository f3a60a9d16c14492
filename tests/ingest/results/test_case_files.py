"""The model-written files of ../shared/cases, and a published wide file."""

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support.results import column, load_again, load_command

from confscreen.config.items_and_imports import Import
from confscreen.errors import UserError
from confscreen.ingest.results.loading import load_results

USUAL = (80, 0.55, 0.946)


@pytest.fixture
def load(shared_data):
    return lambda name, **options: load_again(
        Import(path=str(shared_data.parent / "cases" / "files" / name), **options)
    )


def figures(trials):
    correct, sureness = trials.pairs(trials.cell.signals[0])
    return len(correct), correct.mean(), roc_auc_score(correct, sureness)


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("verdict_response_correct.csv", {}, [USUAL]),
        ("verdict_letters.csv", {"correct": "grade"}, [USUAL]),
        ("three_way_grade.csv", {}, [(76, 0.579, 0.954)]),
        ("consistency_exact_match.csv", {"confidence": "noncontradiction"}, [USUAL]),
        ("gold_is_worked_solution.jsonl", {}, [USUAL]),
        ("working_holds_gold.jsonl", {}, [USUAL]),
        ("final_answer_and_confidence.jsonl", {}, [USUAL]),
        ("option_distribution.jsonl", {}, [USUAL]),
        ("numbered_guesses.jsonl", {}, [USUAL]),
        ("select_all_that_apply.csv", {}, [USUAL]),
        ("json_other_answer_key.jsonl", {}, [USUAL]),
        ("entropy_column.csv", {}, [USUAL]),
        ("entropy_column.csv", {"uncertainty": "entropy"}, [USUAL]),
        ("space_separated.txt", {}, [USUAL]),
        ("nested_results_list.json", {}, [USUAL]),
        ("batch_output.jsonl", {}, [USUAL]),
        ("lists_by_model.json", {}, [USUAL, USUAL]),
        ("wide_pairs.csv", {"scale": "1-10"}, [(80, 0.55, 0.939), (80, 0.562, 0.368)]),
        ("boxed_nested.jsonl", {}, [(40, 0.6, 0.967)]),
        ("display_answer.jsonl", {}, [(40, 0.6, 0.784)]),
        ("prose_confidence.jsonl", {}, [(40, 0.6, 0.930)]),
        ("gold_as_verdict.csv", {}, [(40, 0.8, 0.885)]),
        ("polarity.csv", {"wrong": "is_hallucination"}, [(40, 0.6, 0.833)]),
        ("reply_as_item.json", {}, [(60, 0.7, 0.704)]),
        ("reply_as_item.json", {"item": "ticket_id"}, [(60, 0.7, 0.704)]),
        ("suffix_prob.csv", {}, [(40, 0.6, 0.898), (40, 0.7, 0.841)]),
        ("keyed_wrapped.json", {}, [(40, 0.6, 0.775)]),
        ("token_lists.csv", {}, [(40, 0.6, 0.721)]),
        ("option_probs.jsonl", {}, [(40, 0.6, 0.794)]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_case_gives_its_figures(load, name, options, expected):
    cells = load(name, **options)
    assert list(map(figures, cells)) == [pytest.approx(row, abs=6e-4) for row in expected]
    assert all(trials.table["cluster"].null_count == len(trials.table) for trials in cells)


@pytest.mark.parametrize(
    ("name", "expected"), [("verdict_letters.csv", USUAL), ("polarity.csv", (40, 0.6, 0.833))]
)
def test_a_case_that_stops_offers_its_figures_first(load, name, expected):
    with pytest.raises(UserError) as refusal:
        load(name)
    (trials,) = load_command(str(refusal.value).splitlines()[2])
    assert figures(trials) == pytest.approx(expected, abs=6e-4)


def test_placeholders_in_a_completion_are_no_confidence(load):
    with pytest.raises(UserError, match="no confidence"):
        load("phantom_confidence.json", reply="result.completions")


def test_a_target_that_is_none_of_the_choices_does_not_stop_a_scored_log(load):
    (trials,) = load("inspect_bad_target.json")
    assert column(trials, "correct") == [True] * 8 + [False]


def test_a_number_cut_at_the_token_limit_is_no_confidence(load):
    (trials,) = load("inspect_cut.json")
    assert column(trials, "confidence")[7:] == [0.88, None, 0.7]
    assert column(trials, "status")[7:] == ["success", "truncated", "success"]


def test_the_medical_exam_gives_a_cell_a_model(shared_data):
    path = shared_data / "results-files" / "medical_exam_wide.csv"
    with pytest.raises(UserError, match="--scale 0-10"):
        load_results(Import(path=str(path)))
    cells = load_results(Import(path=str(path), scale="0-10"))
    frame = pd.read_csv(path).apply(pd.to_numeric, errors="coerce")
    assert len({trials.cell.model for trials in cells}) == len(cells) == 48
    for trials in cells:
        pair = frame[[f"{trials.cell.model}_correctness", f"{trials.cell.model}_confidence"]].dropna()
        correct, confidence = pair.to_numpy().T
        assert figures(trials) == pytest.approx(
            (len(pair), correct.mean(), roc_auc_score(correct, confidence))
        )
