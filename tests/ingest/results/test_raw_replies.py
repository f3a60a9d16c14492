import pandas as pd
import pytest
from support.results import column, load_as, offered

OPTIONS = ["tin", "neon", "zinc", "argon"]
SAID = ["A, C", "C and A", "A", "A, B, C"]


def choices(gold, said=SAID, name="gold"):
    return tuple({"choices": OPTIONS, name: gold, "prediction": answer, "confidence": 80} for answer in said)


@pytest.mark.parametrize(
    "gold", ["A, C", "AC", "c;a", "A and C", "tin, zinc", "0, 2", "A|C", ["A", "C"], [0, 2]]
)
@pytest.mark.parametrize("name", ["gold", "correct_answers"])
def test_a_set_of_options_must_be_named_whole(tmp_path, gold, name):
    if name == "correct_answers" and gold in ("tin, zinc", "0, 2"):
        gold = gold.replace(", ", "|")  # in a column of lists, a comma is asked about
    assert column(load_as(tmp_path, choices(gold, name=name))[0], "correct") == [True, True, False, False]


def test_answers_may_be_lists_of_letters(tmp_path):
    (trials,) = load_as(tmp_path, choices(["A", "C"], [["A", "C"], ["A"]]))
    assert column(trials, "correct") == [True, False]


def test_listed_options_are_alternatives_where_answers_name_one(tmp_path):
    (trials,) = load_as(tmp_path, choices(["A", "C"], ["A", "C", "B"]))
    assert column(trials, "correct") == [True, True, False]


@pytest.mark.parametrize(
    "ends",
    [
        {"truncated": [False, True]},
        {"stop_type": ["eos", "limit"]},
        {"finish_reason": ["FinishReason.STOP", "FinishReason.MAX_TOKENS"]},
        {"stop_reason": [None, None], "finish_reason": ["stop", "length"]},
    ],
)
def test_a_cut_is_known_from_any_column_that_tells_of_it(tmp_path, ends):
    replies = ["Answer: Lima\nConfidence: 95", "Answer: Oslo\nConfidence: 9"]
    (trials,) = load_as(tmp_path, pd.DataFrame({"correct": [1, 0], "response": replies, **ends}))
    assert column(trials, "status") == ["success", "truncated"]


def test_own_labels_hold_for_an_answer_beside_its_reply(tmp_path):
    row = {"gold": "Lima", "prediction": "Efallai Lima.\nAteb: Oslo", "response": "Oslo", "confidence": 80}
    assert column(load_as(tmp_path, (row,), answer_label=["Ateb"])[0], "correct") == [False]


@pytest.mark.parametrize(
    "other", [{"judge_confidence": 0.3}, {"judge": {"confidence": 0.3}}, {"has_confidence": 1}]
)
def test_anothers_confidence_gives_way_to_the_replys(tmp_path, other):
    (trials,) = load_as(tmp_path, ({"correct": 1, "response": "Lima\nConfidence: 80%", **other},))
    assert "confidence from response" in trials.cell.source


def test_a_reply_that_was_saved_as_an_object(tmp_path):
    rows = tuple(
        {"gold": "Lima", "response": {"answer": city, "confidence": 80}} for city in ("Lima", "Oslo")
    )
    assert column(load_as(tmp_path, rows)[0], "correct") == [True, False]


def test_the_probability_of_one_class_is_no_confidence(tmp_path):
    rows = tuple({"label": n % 2, "prediction": int(n > 10), "probability": n / 21} for n in range(21))
    readings = offered(tmp_path, rows, match="probability of one class")
    (trials,) = readings["--answer prediction --probabilities probability"]
    assert column(trials, "option_probability") == pytest.approx([max(n, 21 - n) / 21 for n in range(21)])
    assert "--confidence probability" in readings
