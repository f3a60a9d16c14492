"""A policy made from a file's completions, tokens or probabilities gets its inputs from records like them."""

import json

import numpy as np
import pytest
from scipy.special import expit, softmax
from support.results import stored_completion

from confscreen import Policy, UserError
from confscreen.cli.main import main


def records(kind, n, seed):
    rng = np.random.default_rng(seed)
    for row, (a, b) in enumerate(rng.normal(size=(n, 2))):
        right = bool(rng.random() < expit(1.5 + 2 * a + 2 * b))
        tokens = [
            "Answer",
            ":",
            " Oslo" if right else " Bergen",
            "\n",
            "Confidence",
            ":",
            f" {100 * expit(a):.0f}%",
        ]
        values = [*-3 * rng.random(2), np.log(expit(b)), *-3 * rng.random(4)]
        gold = ["refund", "billing", "delivery"][row % 3]
        said = gold if right else "no idea" if row % 4 == 0 else "refund" if row % 3 else "billing"
        shares = softmax([np.logaddexp(0, 2 + a + b), 0, 0]).tolist()
        yield right, {"id": f"{seed}-{row}"} | {
            "completions": {"gold": "Oslo", "response": {"body": stored_completion(tokens, values)}},
            "bare completions": {"gold": "Oslo", **stored_completion(tokens[2:3], np.log(expit([a + b])))},
            "classes": {"gold": gold, **stored_completion([said], np.log(expit([a + b])))},
            "lists": {"correct": right, "logprobs": [float(np.log(expit(b))), 0, 0], "conf": float(expit(a))},
            "probabilities": {"gold": "A" if right else "B", "probs": shares},
        }[kind]  # fmt: skip


def saved(path, rows):
    path.write_text("\n".join(json.dumps(record) for _, record in rows))
    return str(path)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["completions", "bare completions", "classes", "lists", "probabilities"])
def test_deciding_on_records_agrees_with_the_file_and_with_check(tmp_path, capsys, kind):
    old, new = list(records(kind, 1500, 0)), list(records(kind, 500, 1))
    arguments = [
        "screen",
        saved(tmp_path / "m.jsonl", old),
        "--out",
        str(tmp_path / "out"),
        "--resamples=100",
    ]
    assert main(arguments) == 0
    policy = Policy.load(path := tmp_path / "out/policies/m.json")
    assert policy.saved.fit or kind not in ("completions", "lists")
    assert policy.takes_class == (kind == "classes")
    unlabelled = [{k: v for k, v in record.items() if k not in ("gold", "correct")} for _, record in new]
    answered = np.array([not policy.decide(record).abstain for record in unlabelled])
    assert answered.mean() == pytest.approx(policy.coverage, abs=0.08) and policy.coverage > 0.3
    capsys.readouterr()
    assert main(["check", str(path), saved(tmp_path / "new.jsonl", new), "--format=json"]) in (0, 3)
    result, wrong = json.loads(capsys.readouterr().out), ~np.array([right for right, _ in new])
    assert (result["answered"], result["wrong"]) == (answered.sum(), (answered & wrong).sum())

    record = unlabelled[0]
    alone = {"completions": record.get("response", {}).get("body"), "probabilities": record.get("probs")}
    if kind in alone:
        assert policy.decide(alone[kind]) == policy.decide(record)
    if policy.saved.fit:
        with pytest.raises(UserError, match="Give a dict with each"):
            policy.decide({"verbal": 0.9, "logprob": -0.1})
