import pandas as pd
import pytest
from support.results import column, load_as, names, offered

from confscreen.config.items_and_imports import Import
from confscreen.errors import UserError

RESULTS = {"gpt-4": [(1, 90), (0, 40), (1, 70)], "gpt-4-turbo": [(0, 30), (1, 80), (1, 60)]}
RECORDS = {
    model: [{"id": f"q{i}", "correct": c, "confidence": v} for i, (c, v) in enumerate(rows)]
    for model, rows in RESULTS.items()
}


def results(cells):
    return {
        trials.cell.model: [
            (int(c), round(100 * v)) for c, v in zip(*trials.pairs(trials.cell.signals[0]), strict=True)
        ]
        for trials in cells
    }


def wide(correct, confidence):
    columns = {
        pattern.format(m): [row[i] for row in rows]
        for i, pattern in enumerate((correct, confidence))
        for m, rows in RESULTS.items()
    }
    return pd.DataFrame(columns)


def without_ids(records):
    return {record["id"]: {key: record[key] for key in ("correct", "confidence")} for record in records}


@pytest.mark.parametrize(
    "content",
    [
        wide("{}_correct", "{}_conf"),
        wide("is_correct_{}", "verbal_confidence_{}"),
        wide("Correct ({})", "Confidence ({})"),
        wide("{} Score (0/1)", "{} Confidence (%)").assign(question=list("abc"), correct_answer="x"),
        wide("{}.grade", "{}.probability").replace({0: "wrong", 1: "right"}),
        wide("{}Correct", "{}Confidence"),
        wide("{}_answer", "{}_confidence").replace({0: "Lyon", 1: "Paris"}).assign(answer="Paris"),
        pd.DataFrame(
            {f"{m}_response": [f"{'Paris' if c else 'Lyon'}. {v}%" for c, v in r] for m, r in RESULTS.items()}
        ).assign(gold="Paris"),
        RECORDS,
        RECORDS | {"summary": [{"model": "gpt-4", "accuracy": 0.67}]},
        {"seed": 1, "results": RECORDS},
        {model: {"accuracy": 0.67, "results": records} for model, records in RECORDS.items()},
        {model: pd.DataFrame(records).to_dict("list") for model, records in RECORDS.items()},
        {model: without_ids(records) for model, records in RECORDS.items()},
        {f"q{i}": {m: without_ids(r)[f"q{i}"] for m, r in RECORDS.items()} for i in range(3)},
        [{"model": model, "results": records} for model, records in RECORDS.items()],
        {"runs": [{"name": model, "rows": records} for model, records in RECORDS.items()]},
        tuple({"id": i, "answers": [r[i] | {"model": m} for m, r in RECORDS.items()]} for i in range(3)),
    ],
    ids=range(18),
)
def test_each_model_is_a_cell_in_any_layout(tmp_path, content):
    cells = load_as(tmp_path, content)
    assert results(cells) == RESULTS
    assert column(cells[0], "item_id") == column(cells[1], "item_id")


@pytest.mark.parametrize("others", [{"_meta": {"model": "m", "date": "May"}}, {"model": "m", "version": 2}])
def test_settings_among_records_by_id_are_no_record(tmp_path, others):
    rows = {f"q{n}": {"correct": n % 2, "confidence": 50 + n} for n in range(12)}
    (trials,) = load_as(tmp_path, others | rows | {"failed": {"error": "timeout"}})
    assert (column(trials, "item_id"), column(trials, "correct")[-2:]) == ([*rows, "failed"], [True, None])


def test_fields_of_two_objects_are_offered_as_a_pair(tmp_path):
    rows = tuple(
        {
            "prediction": {"code": said, "confidence": 0.8},
            "ground_truth": {"code": gold},
            "meta": {"retries": 0},
        }
        for said, gold in ("xx", "yy", "xy", "zz")
    )
    assert list(offered(tmp_path, rows)) == ["--answer prediction.code --gold ground_truth.code"]


def test_a_passage_that_is_marked_as_missing_joins_no_rows(tmp_path):
    (trials,) = load_as(tmp_path, "context,correct,confidence\nnan,1,90\nnan,0,40\n")
    assert column(trials, "passage_key") == [None, None]


def test_a_wide_file_names_its_own_columns(tmp_path):
    frame = wide("{}_correct", "{}_conf")
    first, _ = load_as(tmp_path, frame.assign(llama_correct=1))
    assert "llama_correct): correctness from gpt-4_correct, confidence from gpt-4_conf " in first.cell.source
    with pytest.raises(UserError, match=r"row 3 \(gpt-4-turbo\): confidence is 'oops'"):
        load_as(tmp_path, frame.replace({80: "oops"}))
    (chosen,) = load_as(tmp_path, frame, correct="gpt-4_correct", confidence="gpt-4_conf")
    assert results([chosen]) == {"run": RESULTS["gpt-4"]}


def test_a_wide_files_options_name_the_ends_of_its_columns(tmp_path):
    with pytest.raises(UserError, match="--correct ok"):
        load_as(tmp_path, wide("{}_ok", "{}_conf"))
    assert results(load_as(tmp_path, wide("{}_ok", "{}_p"), correct="ok", confidence="p")) == RESULTS
    assert names(load_as(tmp_path, wide("{}_correct", "{}_mean_entropy"))) == [
        (m, "imported") for m in RESULTS
    ]


@pytest.mark.parametrize(
    "others", ["response_time,output_tokens\n1,2", "first_response,judge_response\na b,c d"]
)
def test_columns_that_only_share_a_word_are_not_models(tmp_path, others):
    header, row = others.split("\n")
    assert names(load_as(tmp_path, f"verdict,confidence,{header}\n1,90,{row}\n0,40,{row}")) == [
        ("run", "imported")
    ]


def test_parts_of_one_model_are_conditions(tmp_path):
    assert names(load_as(tmp_path, wide("{}_correct", "{}_conf").assign(model="m"))) == [
        ("m", m) for m in RESULTS
    ]
    assert names(load_as(tmp_path, RECORDS | {"model": "m"})) == [("m", m) for m in RESULTS]


@pytest.mark.parametrize(
    "samples",
    [
        {"samples": [{"id": 0, "response": "Paris. 90%"}, {"id": 1, "response": "Lyon. 40%"}]},
        {"correct": [True, False], "confidences": [90, 40]},
        {"responses": ["Paris. 90%", "Lyon. 40%"]},
        {"response": {"choices": [{"message": {"content": text}} for text in ("Paris. 90%", "Lyon. 40%")]}},
    ],
)
def test_a_questions_samples_may_be_listed_in_its_record(tmp_path, samples):
    (trials,) = load_as(tmp_path, tuple({"id": item, "gold": "Paris"} | samples for item in "abc"))
    assert results([trials]) == {"run": [(1, 90), (0, 40)] * 3}
    assert column(trials, "cluster") == list("aabbcc")


SIGNALS = "correct,stated,margin,self_check,logprob,Token entropy\n1,90,3.5,5,-0.1,0.2\n0,40,-1,2,-2,1.7\n"


def sureness(trials):
    return {signal.name: trials.sureness(signal).tolist() for signal in trials.cell.signals}


def test_named_columns_are_signals_of_one_cell(tmp_path):
    named = ["stated", "margin=score", "self_check=1-5", "logprob"]
    (trials,) = load_as(tmp_path, SIGNALS, confidence=named, uncertainty="token_entropy")
    assert sureness(trials) == {
        "stated": [0.9, 0.4],
        "margin": [3.5, -1],
        "self_check": [1, 0.25],
        "logprob": [-0.1, -2],
        "Token entropy": [-0.2, -1.7],
    }
    with pytest.raises(UserError, match="margin=score"):
        load_as(tmp_path, SIGNALS, confidence=["stated", "margin"])


def test_uncertainty_is_found_beside_other_confidence(tmp_path):
    text = "correct,response,perplexity,semantic_negentropy\n1,x. 90%,1.5,1\n0,y. 40%,30,0\n"
    (trials,) = load_as(tmp_path, text)
    assert sureness(trials) == {"verbal": [0.9, 0.4], "perplexity": [-1.5, -30]}
    assert trials.cell.condition == "imported"


def test_a_config_may_give_one_column_or_a_list():
    assert Import(path="f", confidence="a", uncertainty=None) == Import(path="f", confidence=["a"])


def chat(*texts, reason="stop", model="m"):
    choices = [{"message": {"content": text}, "finish_reason": reason, "logprobs": None} for text in texts]
    return {"status_code": 200, "body": {"model": model, "choices": choices}}


def test_a_batchs_failed_cut_and_repeated_requests(tmp_path):
    responses = [
        chat("Paris. 90%", "Lyon. 40%"),
        chat("Answer: Paris\nConfidence: 9", reason="length"),
        None,
        {"status_code": 429, "body": {"error": {"message": "Slow down"}}},
        chat("Paris. 70%"),
        {"status_code": 200, "body": {"model": "m", "choices": [{"text": "Nice. 20%"}]}},
    ]
    lines = tuple({"id": f"req{i}", "custom_id": f"q{i}", "response": r} for i, r in enumerate(responses))
    (trials,) = load_as(tmp_path, tuple(line | {"gold": "Paris"} for line in lines))
    assert results([trials]) == {"m": [(1, 90), (0, 40), (1, 70), (0, 20)]}
    assert column(trials, "cluster") == ["q0", "q0", "q1", "q2", "q3", "q4", "q5"]
    assert column(trials, "status")[2:5] == ["truncated", "no_answer", "no_answer"]
    with pytest.raises(UserError, match="which answers are right"):
        load_as(tmp_path, lines)


def test_the_responses_api_is_read_as_chat_completions_are(tmp_path):
    def line(text, **more):
        message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
        return {
            "gold": "Paris",
            "response": {"model": "m", "output": [{"type": "reasoning"}, message]} | more,
        }

    cut = line("Answer: Paris\nConfidence: 9", incomplete_details={"reason": "max_output_tokens"})
    (trials,) = load_as(tmp_path, (line("Paris. 70%"), line("Nice. 20%"), cut))
    assert (results([trials]), column(trials, "status")[2]) == ({"m": [(1, 70), (0, 20)]}, "truncated")


def promptfoo(provider, prompt, test, output, success, **more):
    return {
        "provider": {"id": provider, "label": ""},
        "prompt": {"raw": f"{prompt} {test}", "label": prompt},
        "testIdx": test,
        "vars": {"country": f"land {test % 3}", "expected": "Paris"},
        "response": {"output": output},
        "success": success,
    } | more


@pytest.mark.parametrize("lines", [False, True])
def test_promptfoo_has_a_cell_for_each_provider_and_prompt(tmp_path, lines):
    rows = [
        row
        for provider in "ab"
        for prompt in ("terse", "kind")
        for row in (
            promptfoo(provider, prompt, 0, {"answer": "Paris", "confidence": 90}, True),
            promptfoo(provider, prompt, 1, "Lyon. 40%", False, failureReason=1, error="Expected Paris"),
            promptfoo(provider, prompt, 2, None, False, failureReason=2, error="Timeout"),
            promptfoo(provider, prompt, 3, "Paris. 80%", True),
        )
    ]
    log = {
        "evalId": "e",
        "results": {"prompts": [{"label": "p"}], "results": rows},
        "config": {},
        "shareableUrl": None,
    }
    cells = load_as(tmp_path, tuple(rows) if lines else log)
    assert names(cells) == [("a", "terse"), ("a", "kind"), ("b", "terse"), ("b", "kind")]
    assert [column(cells[3], name) for name in ("correct", "confidence", "cluster")] == [
        [True, False, None, True],
        [0.9, 0.4, None, 0.8],
        ["0", "1", "2", "0"],
    ]


def test_a_promptfoo_test_with_no_assertion_has_not_passed(tmp_path):
    unchecked = {"gradingResult": {"pass": True, "reason": "No assertions"}}
    rows = tuple(
        promptfoo("a", "p", i, text, True, **unchecked) for i, text in enumerate(("Paris. 90%", "Lyon. 40%"))
    )
    assert results(load_as(tmp_path, rows)) == {"a": [(1, 90), (0, 40)]}


def test_lists_by_model_may_lie_under_any_key(tmp_path):
    rows = [{"correct": 1, "confidence": 90}, {"correct": 0, "confidence": 40}]
    cells = load_as(tmp_path, {"version": 2, "runs": {"alpha": rows, "beta": rows}})
    assert [trials.cell.model for trials in cells] == ["alpha", "beta"]
