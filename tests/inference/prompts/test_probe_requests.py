import json
from math import log

import pytest
from support.servers import completion

from confscreen.config.models import Model
from confscreen.config.probes import Probe, shipped_probe
from confscreen.core.cells import Cell
from confscreen.core.items import Item
from confscreen.core.replies import ItemReplies, Reply
from confscreen.inference.model_card import ModelCard
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.server.responses import read_completion
from confscreen.ingest.replies.to_trials import Asked, read_cell

CHOICE = Item("q", "Pick", ("tin",), ("air", "tin", "neon"))
OPTIONS = shipped_probe("multiple_choice")


def on_server(probe, **model):
    return Conversation(Model(url="http://127.0.0.1:1/v1", model="m", **model), ModelCard("w"), probe, 42)


def trial(conversation, reply):
    asked = Asked(conversation.probe, conversation.contents, "choice")
    trials = read_cell(Cell("m", "c", ()), asked, [CHOICE], [ItemReplies("q", reply)])
    assert [signal.name for signal in trials.cell.signals] == ["option_probability"]
    return trials.table.to_pylist()[0]


def test_a_probes_room_raises_only_the_default_limit():
    def limit(probe, **model):
        return on_server(probe, **model).first(CHOICE).decoding.max_tokens

    working = shipped_probe("step_by_step")
    assert [limit(working), limit(working, max_tokens=100), limit(working, max_tokens=2000)] == [
        768,
        100,
        2000,
    ]
    assert limit(Probe(max_tokens=1000)) == 256


def test_a_passage_opens_the_users_turn_of_every_request():
    item = Item("q", "Who?", ("Ann",), columns={"context": "Ann did."}, context_column="context")
    asking = on_server(shipped_probe("bet"))
    for request in (asking.first(item), asking.rating(item, Reply("Ann", "stop"))):
        assert json.loads(request.prompt)[1]["content"] == "Ann did.\n\nWho?"


def test_a_base_model_has_its_options_weighed_too():
    asking = Conversation(Model(path="m.gguf"), ModelCard("w"), OPTIONS, 42)
    request = asking.first(CHOICE)
    assert (request.prompt[-15:], request.decoding.choices) == ("C) neon\nAnswer:", (" A", " B", " C"))
    row = trial(asking, Reply(" B", "stop", choice_probabilities={" A": 0.2, " B": 0.7, " C": 0.1}))
    assert (row["answer"], row["correct"], row["option_probability"]) == ("B", True, 0.7)


@pytest.mark.parametrize(
    ("text", "tops", "share"),
    [
        ("B", {"B": 0.6, "A": 0.2, "The": 0.1}, pytest.approx(0.75)),
        ("A", {"A": 0.35, "B": 0.3, " B": 0.3}, pytest.approx(0.6 / 0.95)),
        ("A good answer is B", {"A": 0.6, "B": 0.3}, None),
        ("B", {"B": 0.6}, None),
    ],
)
def test_a_servers_options_are_weighed_by_its_top_tokens(text, tops, share):
    asking, body = on_server(OPTIONS), completion(text)
    alternatives = [{"token": token, "logprob": log(p)} for token, p in tops.items()]
    body["choices"][0]["logprobs"]["content"][0]["top_logprobs"] = alternatives
    row = trial(asking, read_completion(body, asking.first(CHOICE).decoding, {}))
    assert (row["option_probability"], bool(row["note"])) == (share, share is None)
    assert row["correct"] or share is None
