"""Entropy and hidden states, against a NumPy forward pass of tiny random models."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from support.random_models import LAYERS, forward, make_model

from confscreen.config.models import Model
from confscreen.config.study import validate_config
from confscreen.core.hidden_states import StateTrail, state_bytes, state_layer, state_rows
from confscreen.core.items import Item
from confscreen.core.replies import Content, Decoding, Reply, Request, read_replies, token_bytes
from confscreen.inference.collection.collect import export, generate_missing
from confscreen.inference.collection.plan import plan_model
from confscreen.inference.llama.engine import LlamaEngine
from confscreen.inference.llama.gguf_card import gguf_card
from confscreen.inference.llama.weighing import decoder_for
from confscreen.inference.prompts.conversation import CONTINUATION, Conversation
from confscreen.inference.reply_store import ReplyStore
from confscreen.inference.weights.convert import convert

PROMPTS = ["The cat", "The quick brown fox", "The", "The end of it all, at last"]


def built(folder, case):
    config, weights = make_model(folder, case, "llama3")
    convert(folder, folder / "m.gguf", "F16", case)
    return folder / "m.gguf", config, weights


def vector(reply):
    return state_rows([state_bytes(reply.states)])[0]


def close_to(ours, theirs):
    return np.linalg.norm(ours - theirs) < 0.02 * np.linalg.norm(theirs)


# llama.cpp copies out the states of the first two by itself; the others' are read from the graph.
@pytest.mark.parametrize("case", ["llama 3", "qwen3", "smollm3", "qwen2"])
def test_states_and_entropy_are_those_of_each_sequence_in_a_batch(tmp_path, case):
    path, config, weights = built(tmp_path, case)
    requests = [Request(prompt, Decoding(4), keep_states=True) for prompt in PROMPTS]
    with closing(LlamaEngine(path, threads=1)) as engine:
        replies = dict(engine.generate(requests))
        bare = dict(engine.generate([replace(request, keep_states=False) for request in requests]))
        for request, reply in replies.items():
            assert bare[request] == replace(reply, states=None)
            prompt = engine.model.tokenize_prompt(request.prompt)
            tokens, entropies = list(prompt), []
            while len(tokens) < len(prompt) + 4:
                logprobs = forward(config, weights, tokens)
                tokens.append(int(logprobs.argmax()))
                if engine.model.piece(tokens[-1]):
                    entropies.append(-(np.exp(logprobs) * logprobs).sum())
            assert reply.entropies == pytest.approx(entropies, abs=0.02)
            states = forward(config, weights, tokens[:-1], state_layer(LAYERS))[len(prompt) :]
            assert close_to(vector(reply), np.concatenate([states[-1], states.mean(axis=0)]))


def test_weighed_options_keep_the_state_at_the_prompts_end(tmp_path):
    path, config, weights = built(tmp_path, "smollm3")
    with closing(LlamaEngine(path, threads=1)) as engine:
        ((_, reply),) = engine.generate(
            [Request("The cat", Decoding(1, choices=("A", "B")), keep_states=True)]
        )
        state = forward(config, weights, engine.model.tokenize_prompt("The cat"), state_layer(LAYERS))[-1]
    assert close_to(vector(reply), np.tile(state, 2))


def test_states_of_any_size_survive_storing():
    state = np.array([1e-3, -3.3, 2e5, np.nan], np.float32)
    stored = state_rows([state_bytes(StateTrail.at_prompt_end(state).as_text())])[0]
    assert stored == pytest.approx([1e-3, -3.3, 2e5, 0] * 2, rel=2**-8)


class Script:
    """A model that writes these pieces in turn, the less surely the later."""

    def __init__(self, *pieces):
        self.pieces = [*(piece.encode() for piece in pieces), b"<end>", b"x", b"y", b"z", b"!"]

    def tokenize(self, text):
        return [len(self.pieces) - 1]

    def piece(self, token):
        return self.pieces[token]

    def spelling(self, piece):
        return [token for token, own in enumerate(self.pieces) if own == piece]

    def ends_reply(self, token):
        return self.pieces[token] == b"<end>"

    def run(self, request):
        decoder, steps = decoder_for(request, [], self), []
        try:
            steps.append(next(decoder))
            while True:
                logits = np.zeros(len(self.pieces), np.float32)
                logits[len(steps[-1])] = 9 - len(steps)
                steps.append(decoder.send(logits))
        except StopIteration as finished:
            return finished.value, steps


@pytest.mark.parametrize(
    ("pieces", "decoding"),
    [
        (("a", "b", "a"), Decoding(9)),
        (("a", "b", "c"), Decoding(2)),
        (("", "a", "", "b"), Decoding(9)),
        (("", ""), Decoding(2)),
        ((), Decoding(9)),
        (("a", "\n"), Decoding(9, stop="\n")),
        (("a", ".\n", "."), Decoding(9, stop="\n")),
        (("<think>", "a", "b", "c"), Decoding(9, thinking_budget=2)),
    ],
)
def test_reading_a_reply_again_takes_the_steps_that_wrote_it(pieces, decoding):
    model, request = Script(*pieces), Request("p", decoding)
    written, steps = model.run(request)
    assert b"".join(map(token_bytes, written.tokens)).decode() == written.text
    assert model.run(replace(request, retraces=replace(written, entropies=None))) == (written, steps)


def test_asking_for_states_changes_no_key():
    request = Request("p", Decoding(4))
    assert replace(request, keep_states=True).key("w") == request.key("w")
    assert replace(request, retraces=Reply("", "stop")).key("w") != request.key("w")


def test_stored_replies_get_states_only_on_request_and_are_never_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("CONFSCREEN_CACHE", str(tmp_path / "cache"))
    path, *_ = built(tmp_path, "llama 3")
    card, items = gguf_card(path), [Item(str(n), prompt, ("x",)) for n, prompt in enumerate(PROMPTS)]
    settings = {"path": str(path), "max_tokens": 4}

    def collect(root, states):
        asking = Conversation(Model(**settings, states=states), card, CONTINUATION, 0)
        store = ReplyStore(root, card.weights)
        tally = generate_missing(asking, items, store, lambda: LlamaEngine(path, threads=1), label="m")
        account = export(asking, items, store, [tally], tmp_path / "replies.jsonl")
        return asking, account, [own.first for own in read_replies(tmp_path / "replies.jsonl")]

    def planned(states):
        models = {"m": settings | {"states": states}}
        config = validate_config({"items": {"path": "i"}, "models": models, "conditions": ["numeric"]}, "c")
        (cell,) = plan_model(config, "m", {"numeric": items}, tmp_path / "old")
        return cell.to_generate, cell.to_retrace

    asking, _, fresh = collect(tmp_path / "new", "new")
    for item, reply in zip(items[:3], fresh, strict=False):
        old = replace(reply, entropies=None, states=None)
        ReplyStore(tmp_path / "old", card.weights).add(asking.first(item), old)
    _, account, _ = collect(tmp_path / "old", "new")
    assert (account.generated, account.contents) == (1, [Content.LOGPROBS])
    assert (planned("new"), planned("all")) == ((0, 0), (0, 3))
    for states in ("all", "new"):
        _, account, replies = collect(tmp_path / "old", states)
        assert account.generated == 0 and {Content.ENTROPIES, Content.STATES} < set(account.contents)
        for ours, theirs in zip(replies[:3], fresh, strict=False):
            assert (ours.text, ours.logprobs) == (theirs.text, theirs.logprobs)
            assert ours.entropies == pytest.approx(theirs.entropies, abs=0.02)
            assert close_to(vector(ours), vector(theirs))
    assert planned("all") == (0, 0)
    assert Content.STATES not in collect(tmp_path / "old", "none")[1].contents
