"""A server that begins to report another model, under a policy and in a study."""

import pytest
from support.policies import NumberedModel, policy_for
from support.servers import completion, serving

from confscreen import Policy, UserError
from confscreen.config.models import Model
from confscreen.config.probes import shipped_probe
from confscreen.core.items import Item
from confscreen.inference.collection.collect import export, generate_missing
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import ReplyStore
from confscreen.inference.server import backend


def test_a_policy_abstains_under_another_model_and_only_reports_a_fingerprint(tmp_path, caplog):
    with serving(model := NumberedModel()) as url:
        path = policy_for(url, tmp_path / "p.json", prompting={"fingerprints": ("fp_1",)})
        policy, sure = Policy.load(path), "Capital 0?"
        for fingerprint in ("fp_1", "fp_2", "fp_2"):
            model.reports = {"system_fingerprint": fingerprint}
            assert not policy.ask(sure).abstain
        assert caplog.text.count("new fingerprint") == 1 and "fp_2" in caplog.text
        model.reports = {"model": "mock-mini"}
        for decision in (policy.ask(sure), policy.decide_response(completion("Lima") | model.reports, sure)):
            assert (decision.answer, decision.abstain, decision.value) == ("Lima", True, None)
            assert "'mock-mini', not 'mock'" in decision.reason
        assert not Policy.load(path, served_as="mock-mini").ask(sure).abstain
        model.reports = {}
        assert not policy.ask(sure).abstain


def test_a_later_turn_by_another_model_counts_too(tmp_path):
    def rated_by_another(request):
        is_rating = request.body["messages"][-2]["role"] == "assistant"
        return 200, completion("80") | {"model": "other"} if is_rating else completion("Lima")

    with serving(rated_by_another) as url:
        decision = Policy.load(policy_for(url, tmp_path / "p.json", "two_turn_numeric", "verbal")).ask("Who?")
    assert "'other'" in decision.reason


def test_a_study_does_not_pool_two_models(tmp_path):
    def collect(n, **settings):
        served = Model(url=url, model="m", **settings)
        talk = Conversation(served, card := backend.card(served), shipped_probe("short_answer"), 42)
        items, store = (
            [Item(f"q{k}", f"Capital {k}?", ()) for k in range(n)],
            ReplyStore(tmp_path, card.weights),
        )
        tally = generate_missing(talk, items, store, lambda: backend.start(served, card, 1), label="m")
        return export(talk, items, store, [tally], tmp_path / "replies.jsonl")

    with serving(model := NumberedModel()) as url:
        collect(5)
        model.reports, model.asked = {"model": "mock-mini"}, []
        with pytest.raises(UserError, match=r"replied as 'mock' and as 'mock-mini'.*`revision`"):
            collect(100)
        assert len(model.asked) == 1
        assert collect(6, revision="new").generated == 6
        model.reports = {"system_fingerprint": "another"}
        assert collect(7).generated == 2  # the other model's reply was not kept
        model.reports = {"model": "alias"}
        assert collect(8, served_as=["mock", "alias"]).generated == 1
        with pytest.raises(UserError, match="does not pool"):  # as in a store of an earlier release
            collect(8)
