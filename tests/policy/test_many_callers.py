"""One policy, asked from threads, an event loop and other processes."""

import asyncio
import pickle
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from support.policies import STORED, NumberedModel, logprob_of, policy_for
from support.servers import serving

from confscreen import Policy, UserError
from confscreen.config.models import Model
from confscreen.core.replies import Reply
from confscreen.inference.engines import ItemRefusedError
from confscreen.inference.model_card import ModelCard
from confscreen.policy import answerers, many_items

CALLERS = 32
QUESTIONS = [f"Capital {n}?" for n in range(CALLERS)]
VALUES = [logprob_of(n) for n in range(CALLERS)]


def from_threads(policy):
    with ThreadPoolExecutor(CALLERS) as pool:
        return list(pool.map(policy.ask, QUESTIONS))


def from_a_loop(policy):
    async def gathered():
        return await asyncio.gather(*map(policy.ask_async, QUESTIONS))

    return asyncio.run(gathered())


@pytest.mark.parametrize("ask", [from_threads, from_a_loop])
def test_calls_to_a_server_overlap(tmp_path, ask):
    together, model = threading.Barrier(CALLERS, timeout=30), NumberedModel()

    def once_all_have_come(request):
        together.wait()
        return model(request)

    with serving(once_all_have_come) as url, Policy.load(policy_for(url, tmp_path / "p.json")) as policy:
        assert [decision.value for decision in ask(policy)] == VALUES


def test_ask_all_keeps_to_the_concurrency_also_with_samples(tmp_path):
    model, slots, full = NumberedModel(), threading.Semaphore(3), threading.Barrier(3, timeout=30)

    def three_at_once(request):
        assert slots.acquire(blocking=False)
        full.wait()
        slots.release()
        return model(request)

    with serving(three_at_once) as url:
        policy = Policy.load(policy_for(url, tmp_path / "p.json", "agreement", "agreement"), concurrency=3)
        assert [decision.value for decision in policy.ask_all(QUESTIONS[:3])] == [1] * 3


def test_ask_all_asks_a_question_once_and_loses_no_reply_to_one_that_is_too_long(tmp_path):
    with (
        serving(model := NumberedModel()) as url,
        Policy.load(policy_for(url, tmp_path / "p.json")) as policy,
    ):
        first, refused, again = policy.ask_all(["Capital 1?", "A long one?", "Capital 1?"])
        assert (first.value, again, len(model.asked)) == (VALUES[1], first, 2)
        assert refused.abstain and "maximum context length" in refused.reason
        for ask in (policy.ask, policy.ask_all):
            with pytest.raises(UserError, match="answered 400"):
                ask("A long one?")


def test_few_items_overtake_a_slow_one(tmp_path, monkeypatch):
    monkeypatch.setattr(many_items, "MOST_AHEAD", 10)
    model, released = NumberedModel(), threading.Event()

    def slow_at_first(request):
        if request.body["messages"][-1]["content"] == QUESTIONS[0]:
            released.wait(30)
        return model(request)

    with serving(slow_at_first) as url, Policy.load(policy_for(url, tmp_path / "p.json")) as policy:
        order = []
        for place, _ in policy.decisions((n, policy.item(text, {})) for n, text in enumerate(QUESTIONS)):
            order.append(place)
            if len(order) == 9:
                threading.Timer(0.2, released.set).start()
    assert order.index(0) == 9 and sorted(order) == list(range(CALLERS))


def test_a_policy_that_has_asked_pickles_without_its_key(tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", "sk-never-written")
    with serving(NumberedModel()) as url:
        path = policy_for("http://127.0.0.1:1", tmp_path / "p.json")
        with Policy.load(path, url=url, api_key_env="KEY") as policy:
            decision, data = policy.ask(QUESTIONS[1]), pickle.dumps(policy)
        with pickle.loads(data) as copy:
            assert copy.ask(QUESTIONS[1]) == pickle.loads(pickle.dumps(decision)) == decision
    assert b"sk-never" not in data


class Batches:
    """A local engine that keeps its batches. Its first reply waits for `go`."""

    def __init__(self):
        self.sizes, self.started, self.go = [], threading.Event(), threading.Event()

    def generate(self, requests, on_work):
        for request in (request for request in requests if "long" in request.prompt):
            raise ItemRefusedError("Too long.", request.item_id, "it needs 9,000 tokens")
        self.sizes.append(len(requests))
        self.started.set()
        self.go.wait(30)
        for request in requests:
            on_work(None)
            if "broken" in request.prompt:
                raise UserError("It could not decode.")
            value = logprob_of(int(re.search(r"Capital (\d+)", request.prompt)[1]))
            yield request, Reply("Lima", "stop", tokens=["Lima"], logprobs=[value])

    def close(self):
        pass


@pytest.fixture
def local(monkeypatch):
    engine, card = (
        Batches(),
        ModelCard(STORED.prompting.weights, "{% for m in messages %}{{ m.content }}{% endfor %}"),
    )
    backend = SimpleNamespace(card=lambda *_, **__: card, start=lambda *_: engine)
    monkeypatch.setattr("confscreen.policy.asking.backend_for", lambda _: backend)
    own = {"model": Model(hub="a/b"), "prompt": STORED.prompting.probe.system + "{question}"}
    prompting = STORED.prompting.model_copy(update=own)
    with Policy(STORED.model_copy(update={"prompting": prompting})) as policy:
        yield policy, engine
        engine.go.set()


@pytest.mark.parametrize("ask", [from_threads, from_a_loop])
def test_questions_that_come_together_share_a_batch(local, monkeypatch, ask):
    monkeypatch.setattr(answerers, "QUIET", 0.3)
    monkeypatch.setattr(answerers, "LONGEST_WAIT", 30)
    policy, engine = local
    engine.go.set()
    assert [decision.value for decision in ask(policy)] == VALUES
    assert engine.sizes == [CALLERS]


def test_one_callers_question_fails_no_others_and_a_cancelled_one_is_not_asked(local):
    policy, engine = local

    async def traffic():
        first = asyncio.create_task(policy.ask_async("Capital 0?"))
        await asyncio.to_thread(engine.started.wait, 30)
        texts = ["Capital 1?", "A long one?", "Capital 2?", "Capital 2?", "Capital 3?"]
        tasks = [asyncio.create_task(policy.ask_async(text, id="same")) for text in texts]
        await asyncio.sleep(0.3)
        tasks[-1].cancel()
        await asyncio.sleep(0.05)
        engine.go.set()
        return await asyncio.gather(first, *tasks[:-1], return_exceptions=True)

    zero, one, refused, two, again = asyncio.run(traffic())
    assert [own.value for own in (zero, one, two, again)] == [*VALUES[:3], VALUES[2]]
    assert "'same' cannot be asked: it needs 9,000 tokens" in str(refused)
    assert engine.sizes == [1, 2]


def test_the_model_goes_on_after_a_failure_and_after_closing(local):
    policy, engine = local
    engine.go.set()
    with pytest.raises(UserError, match="could not decode"):
        policy.ask("A broken one?")
    assert policy.ask("Capital 1?").value == VALUES[1]
    policy.close()
    assert policy.ask("Capital 2?").value == VALUES[2]
