import json

import pytest
from scipy.special import softmax
from support.results import load_again

from confscreen.config.items_and_imports import Import
from confscreen.errors import UserError
from confscreen.ingest.results.harnesses.inspect_ai import zipfile
from confscreen.stats.terms import Kind

TIME = "2026-01-21T03-44-18.458309"


def load(path, **options):
    return load_again(Import(path=str(path), **options))


def column(trials, name):
    return trials.table[name].to_pylist()


def write_samples(folder, records):
    (folder / f"results_{TIME}.json").write_text(json.dumps({"model_name": "org/model"}))
    path = folder / f"samples_arc_easy_{TIME}.jsonl"
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def choice_record(doc_id, likelihoods, target, *, early=False, **metrics):
    requests = [["Q?", f" {choice}"] for choice in ("ox", "elephant", "cat")]
    requests += [["", continuation] for _, continuation in requests][: len(likelihoods) - 3]
    responses = [[value, False] if early else [str(value), "False"] for value in likelihoods]
    numbered = {f"gen_args_{n}": {"arg_0": a, "arg_1": b} for n, (a, b) in enumerate(requests)}
    return {
        "doc_id": doc_id,
        "doc": {"question": "Q?", "subject": f"s{doc_id}"},
        "target": target,
        "arguments": requests if early else numbered,
        "resps": [[response] for response in responses],
        "filtered_resps": responses,
    } | metrics


@pytest.mark.parametrize("early", [False, True])
def test_multiple_choice_confidence_is_the_top_choices_share(tmp_path, early):
    likelihoods = [[-1.0, -2.0, -3.0], [-900.0, -904.0, -899.0]]
    records = [
        choice_record(0, likelihoods[0], "0", early=early, acc=1.0, acc_norm=0.0),
        choice_record(1, likelihoods[1], "elephant", early=early, acc=0.0, acc_norm=1.0),
    ]
    path = write_samples(tmp_path, records)
    (trials,) = load(path)
    assert (trials.cell.model, trials.cell.condition) == ("org/model", "arc_easy")
    assert trials.cell.signals[0].kind is Kind.PROBABILITY
    correct, shares = trials.pairs(trials.cell.signals[0])
    assert correct.tolist() == [True, False]
    assert shares == pytest.approx(softmax(likelihoods, axis=1).max(axis=1))
    assert (column(trials, "answer"), column(trials, "aliases")) == (["A", "C"], [["A"], ["B"]])

    (normalised,) = load(path, correct="acc_norm")
    assert (column(normalised, "answer"), column(normalised, "correct")) == (["B", "B"], [False, True])
    assert normalised.pairs(normalised.cell.signals[0])[1][0] == pytest.approx(
        softmax([-1 / 2, -2 / 8, -3 / 3]).max()
    )
    assert [t.cell.condition for t in load(path, by=("subject",))] == ["arc_easy, s0", "arc_easy, s1"]


def test_requests_without_the_question_are_no_choices(tmp_path):
    record = choice_record(0, [-1, -2, -3, -0.1, -9, -1], "0", acc=1, acc_mutual_info=0)
    path = write_samples(tmp_path, [record, record | {"doc_id": 1}])
    assert load(path)[0].numbers("answer_logprob")[0] == pytest.approx(softmax([-1, -2, -3]).max())
    assert column(load(path, correct="acc_mutual_info")[0], "answer") == ["B", "B"]


@pytest.mark.parametrize(
    ("named", "conditions"), [(True, ["strict", "loose"]), (False, ["filter 1", "filter 2"])]
)
def test_each_filter_is_a_cell_with_the_harnesss_own_score(tmp_path, named, conditions):
    records = [
        {
            "doc_id": doc_id,
            "doc": {},
            "target": "x",
            "arguments": {"gen_args_0": {"arg_0": "Q?", "arg_1": {"until": ["\n"]}}},
            "resps": [[f"x. {90 - doc_id}%"]],
            "filtered_resps": ["x" if score else "[invalid]"],
            "exact_match": score,
        }
        | ({"filter": name} if named else {})
        for name, score in (("strict", 0.0), ("loose", 1.0))
        for doc_id in range(2)
    ]
    cells = load(write_samples(tmp_path, records))
    assert [trials.cell.condition for trials in cells] == [f"arc_easy, {name}" for name in conditions]
    assert [column(trials, "correct") for trials in cells] == [[False, False], [True, True]]
    assert [column(trials, "confidence") for trials in cells] == [[0.9, 0.89]] * 2


def test_of_repeated_replies_the_one_that_was_scored_gives_the_confidence(tmp_path):
    record = {
        "target": "12",
        "arguments": {"gen_args_0": {"arg_0": "Q?", "arg_1": {"until": ["\n"]}}},
        "resps": [[f"Answer: {a}\nConfidence: {p}%" for a, p in ((112, 12), (12, 80), (12, 70))]],
        "filtered_resps": ["12"],
        "exact_match": 1,
    }
    (trials,) = load(write_samples(tmp_path, [record | {"doc_id": doc_id} for doc_id in range(2)]))
    assert column(trials, "confidence") == [0.8, 0.8]


def test_a_log_of_another_layout_is_one_line(tmp_path):
    with pytest.raises(UserError, match="not laid out as expected"):
        load(write_samples(tmp_path, [{"doc_id": 0, "resps": 1, "filtered_resps": 1, "acc": 1}]))


def sample(sample_id, epoch, grade, reply, logprobs=None, **other_scores):
    content = [{"type": "reasoning", "reasoning": "5%"}, {"type": "text", "text": "attachment://abc"}]
    tokens = logprobs and {"content": [{"logprob": value} for value in logprobs]}
    scores = {"match": grade} | other_scores
    return {
        "id": sample_id,
        "epoch": epoch,
        "input": [{"role": "user", "content": "Q?"}],
        "target": "x",
        "output": {"choices": [{"message": {"content": content}, "logprobs": tokens}]},
        "scores": {name: {"value": value} for name, value in scores.items()} if grade else None,
        "attachments": {"abc": reply},
    }


def write_log(path, samples, compression=None):
    header = {"version": 2, "eval": {"task": "quiz", "model": "org/model"}}
    if compression is None:
        path.write_text(json.dumps(header | {"samples": samples, "reductions": [{"scorer": "match"}]}))
        return path
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("header.json", json.dumps(header))
        for s in samples:
            archive.writestr(f"samples/{s['id']}_epoch_{s['epoch']}.json", json.dumps(s))
    return path


@pytest.mark.parametrize("compression", [None, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
def test_inspect_epochs_are_samples_and_an_unscored_one_is_missing(tmp_path, compression):
    samples = [sample(10, 1, "I", "x. 40%"), sample(2, 1, "C", "y. 90%"), sample(2, 2, None, "")]
    path = write_log(tmp_path / "log", samples, compression)
    (trials,) = load(path)
    assert (trials.cell.model, trials.cell.condition) == ("org/model", "quiz")
    assert [column(trials, name) for name in ("cluster", "question", "correct", "confidence")] == [
        ["2", "10", "2"],
        ["Q?"] * 3,
        [True, False, None],
        [0.9, 0.4, None],
    ]
    assert [t.cell.condition for t in load(path, by=("epoch",))] == ["quiz, epoch 1", "quiz, epoch 2"]
    assert column(load(path, grading="exact")[0], "correct") == [False, True, None]


@pytest.mark.parametrize(
    "score",
    [
        lambda grade, value: {"value": {"score": grade, "confidence": value}},
        lambda grade, value: {
            "value": grade,
            "metadata": {"confidence": value, "grading": [{"role": "user"}]},
        },
        lambda grade, value: {
            "value": {"correct": grade == "C", "incorrect": grade == "I", "not_attempted": 0},
            "metadata": {"Confidence": f"{value}%"},
        },
    ],
)
@pytest.mark.parametrize("options", [{}, {"correct": "judge", "confidence": "confidence"}])
def test_inspect_confidence_may_be_the_scorers(tmp_path, score, options):
    samples = [
        sample(i, 1, grade, "x") | {"scores": {"judge": score(grade, value)}}
        for i, (grade, value) in enumerate((("C", 90), ("I", 40)))
    ]
    (trials,) = load(write_log(tmp_path / "log", samples), **options)
    assert (column(trials, "correct"), column(trials, "confidence")) == ([True, False], [0.9, 0.4])


def test_an_inspect_reply_that_hit_the_limit_is_cut(tmp_path):
    samples = [sample(n, 1, "C", "x. Confidence: 9" + "0%" * n) for n in range(2)]
    samples[0]["output"]["choices"][0]["stop_reason"] = "max_tokens"
    (trials,) = load(write_log(tmp_path / "log", samples))
    assert (column(trials, "cut_off"), column(trials, "confidence")) == ([True, False], [None, 0.9])


def test_inspect_token_log_probabilities_are_a_signal(tmp_path):
    (trials,) = load(write_log(tmp_path / "log", [sample(1, 1, "C", "x", logprobs=[-1, -2])]))
    assert trials.pairs(trials.cell.signals[0])[1].tolist() == [-1.5]


def test_inspect_scorers_that_differ_need_a_choice(tmp_path):
    path = write_log(tmp_path / "log", [sample(1, 1, "C", "x. 90%", judge="I")])
    with pytest.raises(UserError, match=r"(?s)match, judge.*--correct scores.judge"):
        load(path)
    assert column(load(path, correct="judge")[0], "correct") == [False]


def test_an_inspect_log_without_samples_says_so(tmp_path):
    with pytest.raises(UserError, match="without samples"):
        load(write_log(tmp_path / "log", []))


def test_real_logs_say_that_they_hold_no_confidence(shared_data):
    paths = [path for path in (shared_data / "harness-logs").iterdir() if not path.name.startswith("LICENSE")]
    assert len(paths) == 6
    for path in paths:
        with pytest.raises(UserError, match="no confidence"):
            load(path)
