"""Signals that are worked out from options' probabilities, lists of tokens and stored completions."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from support.results import column, load_as, offered, stored_completion

from confscreen.analysis.as_deployed import deployed_values
from confscreen.config.probes import Probe
from confscreen.core.cells import Cell
from confscreen.core.items import Item
from confscreen.core.replies import Content, ItemReplies
from confscreen.errors import UserError
from confscreen.inference.server.responses import read_completion
from confscreen.ingest.replies.to_trials import Asked, read_cell
from confscreen.signals.combined import TOKEN_FEATURES

RNG = np.random.default_rng(0)
LOGITS = RNG.normal(size=(30, 3)).round(2)
SHARES = softmax(LOGITS, axis=1)
GOLD = np.arange(30) % 3
NAMES = np.array(["neutral", "negative", "positive"])
LETTERS = np.array(list("ABC"))


def records(**columns):
    return tuple(json.loads(pd.DataFrame(columns).to_json(orient="records", double_precision=15)))


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (records(gold=LETTERS[GOLD], probs=list(SHARES)), ()),
        (records(label=GOLD, probabilities=list(SHARES)), ()),
        (records(label=GOLD + 1, probs=list(SHARES)), ()),
        (records(gold=NAMES[GOLD], choices=[NAMES] * 30, probs=list(SHARES)), ()),
        (records(gold=NAMES[GOLD], probs=[dict(zip(NAMES, own, strict=True)) for own in SHARES]), ()),
        (pd.DataFrame({"gold": GOLD, "probs": [str(own.tolist()) for own in SHARES]}), ()),
        (records(gold=GOLD, out=list(LOGITS)), ["out"]),
        (records(gold=GOLD, out=list(LOGITS + 9)), ["out=logprob"]),
        (records(gold=GOLD, out=list(np.log(SHARES / 2))), ["out"]),
        (records(gold=GOLD, out=list(SHARES / 2)), ["out"]),
        (records(gold=GOLD, out=list(100 * SHARES)), ["out"]),
        (pd.DataFrame(SHARES, columns=["pA", "pB", "pC"]).assign(gold=LETTERS[GOLD]), ["pA", "pB", "pC"]),
        (pd.DataFrame(SHARES, columns=["pA", "pB", "pC"]).assign(gold=GOLD), ["pA", "pB", "pC"]),
        (
            pd.DataFrame(SHARES, columns=[f"p_{name}_mean" for name in NAMES]).assign(gold=NAMES[GOLD]),
            [f"p_{name}_mean" for name in NAMES[::-1]],
        ),
    ],
    ids=range(14),
)
def test_the_likeliest_option_is_the_answer_and_its_share_the_signal(tmp_path, content, named):
    (trials,) = load_as(tmp_path, content, probabilities=named)
    assert column(trials, "correct") == (SHARES.argmax(axis=1) == GOLD).tolist()
    assert column(trials, "option_probability") == pytest.approx(SHARES.max(axis=1))


def test_numbers_may_be_text_and_a_list_with_a_gap_gives_no_value(tmp_path):
    lists = ([0.2, 0.8], ["0.7", "0.3"], [None, 0.1], ["n/a", 0.4], None)
    (trials,) = load_as(tmp_path, tuple({"gold": "B", "probs": own} for own in lists))
    assert column(trials, "option_probability") == [0.8, 0.7, None, None, None]


@pytest.mark.parametrize("named", [{"logprobs": "zeros"}, {"reply": "text", "confidence": "text"}])
def test_a_named_signal_without_any_value_is_refused(tmp_path, named):
    with pytest.raises(UserError, match="no confidence"):
        load_as(tmp_path, tuple({"correct": n, "zeros": [0, 0], "text": "Oslo"} for n in (0, 1)), **named)


def test_a_given_answer_has_its_own_share(tmp_path):
    said = (GOLD + (np.arange(30) % 4 == 0)) % 3
    (trials,) = load_as(tmp_path, records(gold=GOLD, prediction=LETTERS[said], probs=list(SHARES)))
    assert column(trials, "correct") == (said == GOLD).tolist()
    assert column(trials, "option_probability") == pytest.approx(SHARES[range(30), said])


@pytest.mark.parametrize(
    ("labels", "name"), [((0, 1), "p"), (("ham", "spam"), "p_spam"), (("x", "y"), "p=y")]
)
def test_one_column_may_weigh_two_classes(tmp_path, labels, name):
    frame = pd.DataFrame({"gold": np.take(labels, GOLD % 2), name.partition("=")[0]: SHARES[:, 0]})
    (trials,) = load_as(tmp_path, frame, probabilities=name)
    assert column(trials, "correct") == ((SHARES[:, 0] > 0.5) == GOLD % 2).tolist()
    assert column(trials, "option_probability") == pytest.approx(0.5 + abs(SHARES[:, 0] - 0.5))


@pytest.mark.parametrize(
    ("gold", "message"), [(NAMES[GOLD], "row 1: gold 'neutral' is none"), (1 + GOLD % 2, "from 0 or from 1")]
)
def test_a_gold_answer_that_names_no_option_plainly_is_refused(tmp_path, gold, message):
    with pytest.raises(UserError, match=message):
        load_as(tmp_path, records(gold=gold, probs=list(SHARES)))


def test_log_probabilities_that_may_be_the_options_are_asked_about(tmp_path):
    rows = records(correct=GOLD > 0, logprobs=list(np.log(SHARES)))
    assert list(offered(tmp_path, rows)) == ["--probabilities logprobs", "--logprobs logprobs"]


TOKENS = ["Answer", ":", " New", " York", "\n", "Confidence", ":", " 80", "%"]
VALUES = [-0.01, -0.02, -0.5, -0.3, -0.03, -0.04, -0.05, -2.0, -0.06]
ENTRIES = [{"token": token, "logprob": value} for token, value in zip(TOKENS, VALUES, strict=True)]
TEXT = "".join(TOKENS)


@pytest.mark.parametrize(
    "fields",
    [
        {"response": TEXT, "tokens": TOKENS, "token_logprobs": VALUES},
        {"response": TEXT, "logprobs": ENTRIES},
        {"response": TEXT, "logprobs": json.dumps({"content": ENTRIES})},
        {"response": TEXT, "logprobs": {"content": ENTRIES}},
        {"response": TEXT, "logprobs": {"tokens": TOKENS, "token_logprobs": VALUES}},
        {"response": TEXT, "logprobs": list(zip(TOKENS, VALUES, strict=True))},
        {"response": TEXT, "raw": stored_completion(TOKENS, VALUES)},
        {"completion": json.dumps(stored_completion(TOKENS, VALUES))},
        stored_completion(TOKENS, VALUES),
    ],
    ids=range(9),
)
def test_tokens_are_measured_over_the_answer_in_any_form(tmp_path, fields):
    (trials,) = load_as(tmp_path, tuple(fields | {"gold": gold} for gold in ("New York", "Boston")))
    assert {signal.name: trials.numbers(signal.column)[0] for signal in trials.cell.signals} == pytest.approx(
        {"verbal": 0.8, "logprob": -0.4, "least_logprob": -0.5, "first_logprob": -0.5, "summed_logprob": -0.8}
    )
    assert column(trials, "correct") == [True, False]


def test_without_their_texts_all_the_tokens_count_and_the_source_says_so(tmp_path):
    (trials,) = load_as(tmp_path, pd.DataFrame({"correct": [1, 0], "log_probs": [str(VALUES), None]}))
    assert column(trials, "answer_logprob") == [pytest.approx(np.mean(VALUES)), None]
    assert "all the reply's tokens" in trials.cell.source


def test_stored_completions_give_what_a_study_of_them_gives(tmp_path):
    bodies = [stored_completion(TOKENS, -RNG.random(len(TOKENS))) for _ in range(5)]
    bodies += [stored_completion(TOKENS[:3], VALUES[:3], "length"), stored_completion(TOKENS, [-9999] * 9)]
    items = [Item(str(n), f"Where is tower {n}?", ("New York",)) for n in range(len(bodies))]
    replies = [ItemReplies("", read_completion(body, (), True, {})) for body in bodies]
    asked = Asked(Probe(), (Content.STATEMENT, Content.LOGPROBS), "auto")
    study = read_cell(Cell("m", "c", ()), asked, items, replies)
    rows = (
        {"question": i.question, "gold": "New York", "response": b}
        for i, b in zip(items, bodies, strict=True)
    )
    (trials,) = load_as(tmp_path, tuple(rows))
    assert [signal.name for signal in trials.cell.signals] == [signal.name for signal in study.cell.signals]
    assert column(trials, "correct") == column(study, "correct")
    for name in (*(signal.column for signal in study.cell.signals), *TOKEN_FEATURES):
        np.testing.assert_array_equal(deployed_values(trials, name), deployed_values(study, name), name)


def test_the_negative_log_likelihood_of_nobody_in_particular_is_asked_about(tmp_path):
    frame = pd.DataFrame({"correct": GOLD > 0, "confidence": SHARES[:, 0], "nll": -np.log(SHARES[:, 1])})
    assert list(offered(tmp_path, frame)) == [
        "--confidence confidence",
        "--confidence confidence --uncertainty nll",
    ]
    (trials,) = load_as(tmp_path, frame.rename(columns={"nll": "label_nll"}))
    assert [signal.name for signal in trials.cell.signals] == ["verbal"]


def test_the_judge_of_hle_gives_the_verdict_and_the_confidence(tmp_path):
    judged = {
        f"6687{n}": {
            "model": "m",
            "response": "Explanation: about 30% of cases.\nAnswer: 4",
            "judge_response": {
                "correct_answer": "4",
                "model_answer": "4",
                "correct": said,
                "confidence": value,
            },
        }
        for n, (said, value) in enumerate((("yes", 90), ("no", 100), ("no", 40)))
    }
    (trials,) = load_as(tmp_path, judged)
    assert [column(trials, name) for name in ("item_id", "correct", "confidence")] == [
        list(judged),
        [True, False, False],
        [0.9, 1, 0.4],
    ]
