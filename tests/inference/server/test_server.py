import threading
import time
from collections import Counter
from contextlib import closing
from math import log

import pytest
from support.servers import completion, serving

from confscreen.config.models import Model
from confscreen.config.probes import Probe
from confscreen.core.items import Item
from confscreen.core.replies import Decoding
from confscreen.errors import UserError
from confscreen.inference.collection.collect import generate_missing
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import ReplyStore
from confscreen.inference.server.backend import card as server_card
from confscreen.inference.server.client import ServerEngine
from confscreen.inference.server.responses import read_completion

ITEMS = [Item(f"q{n}", f"Question {n}", ("a",)) for n in range(8)]
GOOD = completion("Lima. Confidence: 90%")


def changed(**changes):
    return GOOD | {"choices": [GOOD["choices"][0] | changes]}


FAULTS = {
    "429": (429, {"error": {"message": "slow down"}}, {"Retry-After-Ms": "1"}),
    "500": (500, {"error": {"message": "oops"}}, {"Retry-After-Ms": "1"}),
    "timeout": None,
    "aborted": (200, changed(finish_reason="abort")),
    "error as 200": (200, {"error": "overloaded"}),
    "html": (200, b"<html>login</html>"),
}


def fault(name):
    return FAULTS[name] or time.sleep(1.5) or (200, completion("too late"))


def collect(root, answer, **options):
    """Returns the stored texts by item, and the error if there was one."""
    with serving(answer) as url:
        model = Model(
            **{"url": f"{url}/v1", "model": "m", "revision": "1", "timeout": 1, "retries": 1} | options
        )
        card, error = server_card(model), None
        conversation, store = Conversation(model, card, Probe(), 42), ReplyStore(root, card.weights)
        try:
            generate_missing(conversation, ITEMS, store, lambda: ServerEngine(model), label="test")
        except UserError as raised:
            error = str(raised)
    return {item.id: reply.text for item in ITEMS if (reply := store.get(conversation.first(item)))}, error


def question(request):
    return request.body["messages"][0]["content"]


def test_no_time_left_is_estimated_during_the_first_wave_of_requests():
    shares = []
    with serving(lambda _: (200, GOOD)) as url:
        model = Model(url=f"{url}/v1", model="m", revision="1", concurrency=3)
        conversation = Conversation(model, server_card(model), Probe(), 42)
        with closing(ServerEngine(model)) as engine:
            list(engine.generate([conversation.first(item) for item in ITEMS], shares.append))
    assert shares == [None, None, None, 4 / 8, 5 / 8, 6 / 8, 7 / 8, 1]


@pytest.mark.parametrize("name", ["429", "500", "timeout"])
def test_a_passing_fault_is_retried(tmp_path, name):
    tries = Counter()

    def answer(request):
        tries[question(request)] += 1
        return (
            fault(name) if (question(request), tries[question(request)]) == ("Question 2", 1) else (200, GOOD)
        )

    assert collect(tmp_path, answer) == ({item.id: "Lima. Confidence: 90%" for item in ITEMS}, None)
    assert tries["Question 2"] == 2


@pytest.mark.parametrize("name", FAULTS)
@pytest.mark.slow
def test_a_lasting_fault_is_never_stored_and_costs_no_other_reply(tmp_path, name):
    stored, error = collect(
        tmp_path, lambda request: fault(name) if question(request) == "Question 6" else (200, GOOD)
    )
    assert set(stored) == {item.id for item in ITEMS} - {"q6"}
    assert error.startswith("At item 'q6'")
    assert "\n" not in error

    asked = []
    stored, error = collect(tmp_path, lambda request: asked.append(question(request)) or (200, GOOD))
    assert (asked, len(stored), error) == (["Question 6"], 8, None)


def test_requests_run_side_by_side(tmp_path):
    together = threading.Barrier(3, timeout=5)

    def answer(request):
        if question(request) not in ("Question 0", "Question 4"):  # each goes alone, before the next three
            together.wait()
        return 200, GOOD

    assert len(collect(tmp_path, answer, timeout=10, retries=0)[0]) == 8


def test_only_the_named_key_is_sent_and_it_is_never_repeated(tmp_path, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "unrelated-secret")
    monkeypatch.setenv("MY_KEY", "named-secret")
    seen = []

    def echo(request):
        seen.append(str(request.headers))
        return 400, {"error": {"message": f"bad request from {request.headers['Authorization']}"}}

    collect(tmp_path, echo)
    _, error = collect(tmp_path, echo, api_key_env="MY_KEY")
    assert "secret" not in seen[0]
    assert "Bearer named-secret" in seen[1]
    assert "unrelated" not in seen[1]
    assert "secret" not in error
    assert "NO_SUCH_KEY is not set" in collect(tmp_path, echo, api_key_env="NO_SUCH_KEY")[1]


def test_the_older_shape_of_logprobs_is_read():
    logprobs = {"tokens": ["Li", "ma"], "token_logprobs": [-1.0, -2.0], "top_logprobs": [{"Li": -1.0}, None]}
    reply = read_completion(changed(message={"content": "Lima"}, logprobs=logprobs), Decoding(9), {})
    assert (reply.tokens, reply.logprobs, reply.top_logprobs) == (["Li", "ma"], [-1, -2], [[("Li", -1)], []])


def test_choices_are_weighed_by_the_first_tokens_alternatives():
    body = completion("True")
    shares = {"True": 0.4, " true": 0.2, "The": 0.2, "F": 0.2}
    body["choices"][0]["logprobs"]["content"][0]["top_logprobs"] = [
        {"token": t, "logprob": log(p)} for t, p in shares.items()
    ]
    assert read_completion(
        body, Decoding(9, choices=("False", "True")), {}
    ).choice_probabilities == pytest.approx({"True": 0.75, "False": 0.25})


@pytest.mark.parametrize(("text", "weighed"), [("** False **", {"False": 1, "True": 0}), ("Yes, true", {})])
def test_leftover_probability_is_not_taken_for_a_rating(text, weighed):
    body = completion(text)
    body["choices"][0]["logprobs"]["content"][0]["top_logprobs"].append({"token": "True", "logprob": -9})
    assert read_completion(body, Decoding(9, choices=("False", "True")), {}).choice_probabilities == weighed
