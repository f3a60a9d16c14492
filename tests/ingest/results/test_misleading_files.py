"""Files whose plain names mislead: each loads rightly, or stops and offers the right reading."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support.results import column, load_as, names, offered, save_as

from confscreen import Policy
from confscreen.errors import UserError

N = 120
RNG = np.random.default_rng(3)
RIGHT = RNG.random(N) < 0.65
SURE = (0.5 + 0.49 * (RNG.random(N) + 0.5 * RIGHT) / 1.5).round(4)
GOLD = RNG.integers(4, size=N)
SAID = np.where(RIGHT, GOLD, (GOLD + 1) % 4)  # so also right or wrong as one of two classes
SHARES = np.where(np.arange(4) == SAID[:, None], SURE[:, None], (1 - SURE[:, None]) / 3)
OF_GOLD, OF_YES = SHARES[np.arange(N), GOLD], np.where(SAID % 2, SURE, 1 - SURE)
GOLD_WORD, SAID_WORD = (np.take(["no", "yes"], own % 2) for own in (GOLD, SAID))
ROWS = [{"correct": bool(right), "confidence": sure} for right, sure in zip(RIGHT, SURE, strict=True)]


def is_right(cells):
    pairs = [trials.pairs(trials.cell.signals[0]) for trials in cells]
    expected = pytest.approx((N, RIGHT.mean(), roc_auc_score(RIGHT, SURE)))
    return all((len(right), right.mean(), roc_auc_score(right, sure)) == expected for right, sure in pairs)


def twice(**columns):
    return pd.DataFrame({"correct": np.tile(RIGHT, 2), "confidence": np.tile(SURE, 2)} | columns)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"gold": GOLD_WORD, "answer": SAID_WORD, "prob": OF_YES}, "--answer answer --probabilities prob"),
        ({"gold": GOLD_WORD, "response": SAID_WORD, "prob": OF_YES}, "--probabilities prob"),
        ({"label": GOLD % 2, "correct": RIGHT, "prob": OF_YES}, "--probabilities prob"),
        ({"correct": RIGHT, "p_correct": OF_GOLD, "top": SURE}, "--confidence top"),
        ({"gold": GOLD, "pred": SAID, "logprob": np.log(OF_GOLD), "top": SURE}, "--confidence top"),
        ({"is_real": GOLD % 2, "verdict": SAID % 2, "confidence": SURE}, "--answer verdict --gold is_real"),
        (
            {"correct": RIGHT} | {f"m_{k}_prob": SHARES[:, k] for k in range(4)},
            "--probabilities m_0_prob m_1_prob m_2_prob m_3_prob",
        ),
        (twice(engine=np.repeat(["small", "large"], N)), "--model-column engine"),
        (twice(no=np.tile(range(N), 2), method=np.repeat(["a", "b"], N)), "--item no --by method"),
    ],
)
def test_the_right_reading_is_offered(tmp_path, columns, options):
    assert is_right(offered(tmp_path, pd.DataFrame(columns))[options])


def test_worked_examples_among_the_settings_are_no_model(tmp_path):
    cells = load_as(tmp_path, {"config": {"few_shot": ROWS[:5]}, "details": ROWS})
    assert len(cells) == 1 and is_right(cells)


def test_lists_of_the_right_and_the_wrong_answers_are_offered_as_one(tmp_path):
    lists = {
        name: [row for row in ROWS if row["correct"] is own] for name, own in (("a", True), ("b", False))
    }
    assert is_right(offered(tmp_path, lists)["--records '*[]'"])


def test_columns_under_each_model_and_data_set_are_found(tmp_path):
    run = {"settings": {"seed": 1}, "trivia": {"correct": RIGHT.tolist(), "confidence": SURE.tolist()}}
    cells = load_as(tmp_path, {"alpha": run, "beta": run})
    assert names(cells) == [("alpha", "imported"), ("beta", "imported")] and is_right(cells)


def test_a_list_of_the_samples_scores_comes_before_grading(tmp_path):
    said = np.where(RIGHT, np.where(GOLD % 2, "Oslo", "Christiania"), "Lima")
    lists = {"pred": said, "score": RIGHT, "confidence": SURE}
    records = (
        {"problem": f"Which is {row}?", "gt": "Oslo"}
        | {k: v[row : row + 3].tolist() for k, v in lists.items()}
        for row in range(0, N, 3)
    )
    assert is_right(load_as(tmp_path, tuple(records)))


def test_answers_from_one_are_not_graded_against_gold_answers_from_zero(tmp_path):
    with pytest.raises(UserError, match="Write both alike"):
        load_as(tmp_path, pd.DataFrame({"label": GOLD, "prediction": SAID + 1, "confidence": SURE}))


def test_numbers_that_fit_from_zero_and_from_one_are_asked_about(tmp_path):
    frame = pd.DataFrame({"label": GOLD + 1, "probs": np.pad(SHARES, ((0, 0), (0, 1))).tolist()})
    assert is_right(offered(tmp_path, frame)["--numbered-from 1"])


@pytest.mark.parametrize("other", [{"response": SAID_WORD}, {"guess": SAID_WORD}])
def test_an_answer_column_that_may_be_the_gold_one_is_not_taken_for_the_models(tmp_path, other):
    (trials,) = load_as(tmp_path, pd.DataFrame(ROWS).assign(answer=GOLD_WORD, **other))
    assert column(trials, "answer") != GOLD_WORD.tolist() and trials.cell.answer_column is None


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"label": GOLD, "pred": SAID, "probs": SHARES.tolist()}, ()),
        (
            {"label": GOLD + 1, "pred": SAID + 1} | {f"p_{k}": SHARES[:, k] for k in range(4)},
            ("--probabilities", "p_0", "p_1", "p_2", "p_3"),
        ),
        ({"label": GOLD % 2, "p": 100 * OF_YES}, ("--gold=label", "--probabilities=p")),
    ],
)
def test_a_policy_reads_one_record_as_its_whole_file_was_read(tmp_path, command, columns, options):
    path = save_as(tmp_path, frame := pd.DataFrame(columns))
    command("screen", path, *options, "--risk=0.5", "--resamples=100", "--out", tmp_path / "out")
    policy = Policy.load(tmp_path / "out/policies/run.json")
    assert [policy.decide(record).value for record in frame.to_dict("records")] == pytest.approx(SURE)
