"""An application that calls the server itself gets the decision that `ask` would give."""

import json
import re

import openai
import pytest
from support.policies import STORED, policy_for
from support.servers import completion, refusing, serving

from confscreen import Policy, UserError
from confscreen.config.probes import shipped_probe
from confscreen.core.replies import Content
from confscreen.signals.registry import definitions

OPTIONS = {"options": ["Quito", "Lima"]}
THINKING = {"model": {"thinking": True}, "prompting": {"contents": (Content.TRACES,)}}
# Every signal that one response of a server can give.
CASES = {
    "verbal": ("numeric", {}, {}),
    **dict.fromkeys(("logprob", "least_logprob", "first_logprob", "summed_logprob"), ("numeric", {}, {})),
    "option_probability": ("multiple_choice", OPTIONS, {}),
    "trace_length": ("numeric", {}, THINKING),
}
NOT_FROM_ONE_RESPONSE = {"weighted", "agreement", "entropy", "class_probability"}


def model(request):
    model.bodies.append(request.body)
    question = request.body["messages"][-1]["content"]
    n = int(re.search(r"\d+", question)[0])
    body = completion("B" if "A)" in question else f"Answer: Lima city\nConfidence: {50 + n}%")
    for place, token in enumerate(body["choices"][0]["logprobs"]["content"]):
        token["logprob"] = -0.01 * n / (1 + place)
        token["top_logprobs"] = [
            {"token": token["token"], "logprob": token["logprob"]},
            {"token": "A", "logprob": -4},
        ]
    if request.body.get("reasoning_effort"):
        body["usage"]["completion_tokens_details"] = {"reasoning_tokens": 10 * n}
    return 200, body


@pytest.fixture(scope="module")
def url():
    model.bodies = []
    with serving(model) as url:
        yield url


def call(url, keywords):
    with openai.OpenAI(base_url=url, api_key="none", max_retries=0) as client:
        return client.chat.completions.create(**keywords)


def test_every_signal_has_its_case():
    assert {own.name for own in definitions()} == CASES.keys() | NOT_FROM_ONE_RESPONSE


@pytest.mark.parametrize("signal", CASES)
def test_the_request_and_the_decision_are_those_of_ask(url, tmp_path, signal):
    probe, columns, more = CASES[signal]
    values = set()
    with Policy.load(policy_for(url, tmp_path / "p.json", probe, signal, **more)) as policy:
        for question in ("Capital 3?", [{"role": "user", "content": "Capital 40?"}]):
            asked = policy.ask(question, **columns)
            response = call(url, policy.request(question, **columns))
            assert model.bodies[-1] == model.bodies[-2]
            for form in (response, response.to_dict(warnings=False), response.to_json(warnings=False)):
                assert policy.decide_response(form, question=question, **columns) == asked
            values.add(asked.value)
    assert len(values - {None}) == 2


def test_the_request_leaves_out_what_the_server_refused_the_study(tmp_path):
    with serving(refusing("max_tokens", "Use max_completion_tokens", model)) as url:
        model.bodies = []
        own = {"model": {"request": {"top_k": 1}}, "prompting": {"refused_fields": ("max_tokens",)}}
        policy = Policy.load(policy_for(url, tmp_path / "p.json", **own))
        call(url, keywords := policy.request("Capital 1?"))
    assert keywords["extra_body"] == {"top_k": 1} and keywords["max_completion_tokens"] > 0


def test_it_needs_no_key(tmp_path, monkeypatch):
    monkeypatch.setattr("confscreen.policy.asking.THIS_MACHINE", ())
    policy = Policy.load(
        policy_for("http://127.0.0.1:1", tmp_path / "p.json", model={"api_key_env": "UNSET"})
    )
    assert policy.request("Who?")["messages"][-1]["content"] == "Who?"
    assert policy.decide_response(completion("Lima"), question="Who?").value == -0.25


@pytest.mark.parametrize(
    ("probe", "signal", "words"),
    [("agreement", "agreement", "sampled replies"), ("two_turn_numeric", "verbal", "a second turn")],
)
def test_a_signal_that_needs_more_replies_is_refused(url, tmp_path, probe, signal, words):
    policy = Policy.load(policy_for(url, tmp_path / "p.json", probe, signal))
    with pytest.raises(UserError, match=words):
        policy.request("Who?")
    with pytest.raises(UserError, match=words):
        policy.decide_response(completion("Lima"), question="Who?")
    # Such a probe's first reply is enough for its other signals.
    first_only = Policy.load(policy_for(url, tmp_path / "p.json", shipped_probe(probe)))
    assert first_only.decide_response(completion("Lima"), question="Who?").value == -0.25


def test_a_policy_that_knows_no_server_is_refused(request):
    stored = request.path.parents[1] / "stored"
    for policy, words in (
        (Policy.load(stored / "policy-1-combined.json"), "hidden states"),
        (Policy(STORED), "local weights"),
        (Policy(STORED.model_copy(update={"prompting": None})), "Policy.decide"),
    ):
        with pytest.raises(UserError, match=words):
            policy.decide_response(completion("Lima"), question="Who?")


def changed(text="B", **choice):
    body = completion(text)
    return body | {"choices": [body["choices"][0] | choice]}


@pytest.mark.parametrize(
    ("signal", "response", "words"),
    [
        ("logprob", changed(logprobs=None), "no log-probabilities"),
        ("option_probability", changed(), "no alternatives"),
        ("trace_length", changed() | {"usage": None}, "no `usage`"),
        ("verbal", {"error": {"message": "Bad key sk-1"}}, "is an error"),
        ("verbal", {"choices": [{"delta": {"content": "B"}, "finish_reason": None}]}, "`stream`"),
        ("verbal", {"choices": changed()["choices"] * 2}, "2 choices"),
        *(
            ("verbal", odd, "no chat completion")
            for odd in ("Lima", None, {"output": []}, changed(message=3))
        ),
    ],
)
def test_a_response_that_lacks_what_is_needed_is_refused(url, tmp_path, signal, response, words):
    probe, columns, more = CASES[signal]
    policy = Policy.load(policy_for(url, tmp_path / "p.json", probe, signal, **more))
    with pytest.raises(UserError, match=words) as raised:
        policy.decide_response(response, question="Who?", **columns)
    assert "sk-1" not in str(raised.value)


def test_a_reply_with_no_answer_or_no_confidence_is_an_abstention(url, tmp_path):
    policy = Policy.load(policy_for(url, tmp_path / "p.json", "numeric", "verbal"))
    for response in (changed("", finish_reason="content_filter"), changed("Lima", logprobs=None)):
        decision = policy.decide_response(json.dumps(response), question="Who?")
        assert (decision.abstain, decision.value) == (True, None)
