"""Stored policies must work in every later release. Never regenerate or edit the files in `stored/`."""

from pathlib import Path

import pytest
from support.random_models import make_model
from support.servers import completion, serving

from confscreen import Policy, UserError
from confscreen.config.models import Model
from confscreen.config.probes import Probe
from confscreen.core.items import stand_in
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.server.backend import card
from confscreen.inference.weights.convert import convert
from confscreen.policy.file_format import SavedSignal, read_policy

STORED = Path(__file__).parents[1] / "stored"


def test_format_1_decides_as_it_did():
    policy = Policy.load(STORED / "policy-1.json")
    assert (policy.threshold, policy.risk, policy.coverage) == (-4.6762596, 0.3, 130 / 244)
    assert policy.decide(-2.0).p_correct == pytest.approx(0.887262)
    assert [policy.decide(value).abstain for value in (-4.6762596, -4.68)] == [False, True]
    assert Policy.load(STORED / "policy-1-combined.json", risk=0.12).threshold == 0.9128187264215881


def test_format_2_decides_and_promises_as_it_did():
    policy = Policy.load(STORED / "policy-2.json", risk=0.2)
    assert policy.promise.startswith("at most 20% of answers wrong")
    decisions = [policy.decide(0.9, answer=name) for name in ("refund", "other", "unknown")]
    assert [decision.abstain for decision in decisions] == [False, True, True]
    assert decisions[0].value == pytest.approx(0.971342)
    fields = Policy.load(STORED / "policy-2-fields.json", risk=0.15)
    assert fields.promise.startswith("at most 15%")
    assert (fields.threshold, len(fields.saved.form.fields)) == (0.0185728, 7)


@pytest.mark.model
@pytest.mark.parametrize("name", ["policy-1.json", "policy-1-combined.json"])
def test_format_1_still_asks(name):
    with Policy.load(STORED / name, threads=1) as policy:
        easy, too_long, hard = policy.ask_all(
            ["What is the capital of Peru?", "word " * 9_000, "What is the name of Don Quixote's horse?"]
        )
    assert too_long.abstain and "the model takes 8,192" in too_long.reason
    assert ("Lima" in easy.answer, easy.abstain, hard.abstain) == (True, False, True)
    assert easy.p_correct > 0.7


def test_other_weights_are_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("CONFSCREEN_CACHE", str(tmp_path / "cache"))
    make_model(tmp_path)
    convert(tmp_path, tmp_path / "m.gguf", "F16", "other")
    with pytest.raises(UserError, match="not the model that the policy was made for"):
        Policy.load(STORED / "policy-1.json", weights=tmp_path / "m.gguf").ask("Who?")


def served(url, signal, grading="auto", **probe):
    """The stored policy, moved to a server and another signal."""
    saved, model, probe = read_policy(STORED / "policy-1.json"), Model(url=url, model="m"), Probe(**probe)
    talk = Conversation(model, card(model), probe, 42)
    changes = {"model": model, "probe": probe, "contents": talk.contents, "grading": grading}
    prompting = saved.prompting.model_copy(update=changes | {"prompt": talk.first(stand_in([])).prompt})
    own = SavedSignal(name=signal, column=signal, scale="score", follow_ups=signal != "answer_logprob")
    return Policy(saved.model_copy(update={"prompting": prompting, "signal": own}))


@pytest.mark.parametrize(
    ("signal", "value", "requests"),
    [("agreement", 1, 5), ("confidence", 0.8, 5), ("answer_logprob", -0.25, 1)],
)
def test_further_replies_are_asked_for_only_where_the_signal_needs_them(signal, value, requests):
    seen = []

    def answer(request):
        seen.append(request)
        return 200, completion("80%" if len(request.body["messages"]) > 1 else "Lima")

    with serving(answer) as url:
        decision = served(url, signal, samples={"k": 3}, rating={"user": "How sure?"}).ask("Capital of Peru?")
        assert (decision.answer, decision.value, len(seen)) == ("Lima", value, requests)
        with pytest.raises(UserError, match="name it yourself"):
            served(url, "agreement", "own:grade", samples={"k": 3}).ask("Capital of Peru?")
