from contextlib import closing

import numpy as np
import pytest
from scipy.special import log_softmax, softmax
from support.studies import STARTER_ITEMS

from confscreen.config.probes import shipped_probe
from confscreen.core.replies import Decoding, Request, token_bytes
from confscreen.errors import UserError
from confscreen.inference.llama import engine as llama_engine
from confscreen.inference.llama.engine import LlamaEngine, size_cache
from confscreen.inference.llama.gguf_card import gguf_card
from confscreen.inference.llama.library import llama_cpp
from confscreen.inference.prompts.chat_template import ChatTemplate

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def prompts(tiny_gguf):
    template, system = ChatTemplate(gguf_card(tiny_gguf)), shipped_probe("numeric").system
    turns = (
        [{"role": "system", "content": system}, {"role": "user", "content": i["question"]}]
        for i in STARTER_ITEMS[::8]
    )
    return list(map(template.render, turns))


@pytest.fixture(scope="module")
def reference(tiny_gguf):
    with closing(
        llama_cpp.Llama(str(tiny_gguf), logits_all=True, n_threads=1, n_threads_batch=1, verbose=False)
    ) as llama:
        yield llama


def generate(path, requests, **options):
    with closing(LlamaEngine(path, threads=1, **options)) as engine:
        replies = dict(engine.generate(requests))
    return [replies[request] for request in requests]


def reference_logits(reference, tokens):
    reference.reset()
    reference.eval(tokens)
    return reference.scores[: len(tokens)].astype(float)


def test_one_at_a_time_matches_llama(tiny_gguf, prompts, reference):
    replies = generate(tiny_gguf, [Request(prompt, Decoding(24)) for prompt in prompts[:4]], batch=1)
    for prompt, reply in zip(prompts[:4], replies, strict=True):
        reference.reset()
        (expected,) = reference(prompt, max_tokens=24, temperature=0, logprobs=5)["choices"]
        assert (reply.text, reply.finish) == (expected["text"], expected["finish_reason"])
        assert reply.logprobs == pytest.approx(expected["logprobs"]["token_logprobs"], abs=1e-4)
        for ours, theirs in zip(reply.top_logprobs, expected["logprobs"]["top_logprobs"], strict=True):
            assert len(ours) == 5
            assert {t: p for t, p in ours if t in theirs} == pytest.approx(
                {t: theirs[t] for t, _ in ours if t in theirs}, abs=1e-4
            )
            assert sum(token in theirs for token, _ in ours) >= 4  # Llama() spells special tokens as ""


@pytest.mark.parametrize("samples", [0, 4], ids=["greedy", "sampled"])
@pytest.mark.parametrize("cells", [None, 130], ids=["room for all", "replies outgrow the cache"])
@pytest.mark.slow
def test_batched_replies_belong_to_their_own_prompts(
    tiny_gguf, prompts, reference, monkeypatch, cells, samples
):
    """Batching changes rounding, so each reply is scored by Llama() instead of compared with its text."""
    if cells:
        monkeypatch.setattr(llama_engine, "size_cache", lambda batch, *_, **__: (batch, cells))
    sampled = [
        Request(p, Decoding(16, temperature=0.7, seed=1), n) for p in prompts[:4] for n in range(samples)
    ]
    requests = sampled or [Request(prompt, Decoding(32)) for prompt in prompts[:12]]
    errors = []
    for request, reply in zip(requests, generate(tiny_gguf, requests, batch=8), strict=True):
        asked = reference.tokenize(request.prompt.encode(), special=True)
        said = [
            t
            for piece in reply.tokens
            for t in reference.tokenize(token_bytes(piece), add_bos=False, special=True)
        ]
        logprobs = log_softmax(reference_logits(reference, asked + said)[len(asked) - 1 : -1], axis=1)
        errors.append(np.abs(logprobs[np.arange(len(said)), said] - reply.logprobs).mean())
    assert max(errors) < 0.15


def test_samples_of_one_prompt_read_it_once(tiny_gguf, prompts, passes):
    decoding = Decoding(1, temperature=1.0, seed=1)
    replies = generate(tiny_gguf, [Request(prompt, decoding, n) for prompt in prompts[:2] for n in range(5)])
    (prefix,), own = passes
    assert sorted(len(prefix.tokens) + len(feed.tokens) for feed in own) == sorted(
        reply.prompt_tokens for reply in replies[::5]
    )


def test_the_shared_prefix_is_decoded_once_and_slots_are_refilled(tiny_gguf, prompts, passes, monkeypatch):
    monkeypatch.setattr("confscreen.inference.llama.drafts.Drafts.propose", lambda *_: {})
    # Each goes on with another token after the prefix, so that nothing else is shared.
    opening, _, ending = prompts[0].partition(STARTER_ITEMS[0]["question"])
    asked = ["Name the largest planet that goes around our Sun.", "Who wrote the play Hamlet?"]
    asked += ["What is the capital of Peru?", "How do bees make honey?", "Why is snow white?"]
    requests = [Request(opening + text + ending, Decoding(20 if n else 2)) for n, text in enumerate(asked)]
    replies = generate(tiny_gguf, requests, batch=4)
    prefix = len(passes[0][0].tokens)
    assert prefix > 25
    own = sum(
        reply.prompt_tokens - prefix + reply.reply_tokens - (reply.finish == "length") for reply in replies
    )
    assert sum(len(feed.tokens) for feeds in passes for feed in feeds) - prefix == own
    assert len(passes) < 30  # the fifth starts when the short one ends, not after the first four


@pytest.mark.slow
def test_the_share_of_work_done_follows_the_tokens_decoded(tiny_gguf, prompts, passes):
    seen = []

    def note(share):
        seen.append((share, sum(len(feed.tokens) for feeds in passes[1:] for feed in feeds)))

    with closing(LlamaEngine(tiny_gguf, threads=1, batch=16)) as engine:
        list(engine.generate([Request(prompt, Decoding(24)) for prompt in prompts], note))
    total = seen[-1][1]
    assert (seen[0][0], seen[-1][0]) == (None, 1)
    assert np.median([abs(share - tokens / total) for share, tokens in seen if share]) < 0.1


def test_choice_probabilities_match_a_walk_with_llama(tiny_gguf, prompts, reference):
    (reply,) = generate(
        tiny_gguf, [Request(prompts[0], Decoding(8, choices=("1", "10", "15", "90", "95", "Yes")))], batch=1
    )
    asked = reference.tokenize(prompts[0].encode(), special=True)
    zero, one, five, nine, yes = (
        reference.tokenize(text.encode(), add_bos=False)[0] for text in ("0", "1", "5", "9", "Yes")
    )
    p_one, p_nine, p_yes = softmax(reference_logits(reference, asked)[-1][[one, nine, yes]])
    after_one = softmax(reference_logits(reference, [*asked, one])[-1])[[zero, five]]
    after_nine = softmax(reference_logits(reference, [*asked, nine])[-1][[zero, five]])
    expected = [p_one * (1 - after_one.sum()), *p_one * after_one, *p_nine * after_nine, p_yes]
    assert list(reply.choice_probabilities.values()) == pytest.approx(expected, abs=0.02)
    assert sum(reply.choice_probabilities.values()) == pytest.approx(1)
    assert reply.text == max(reply.choice_probabilities, key=reply.choice_probabilities.get)


def test_samples_differ_and_can_be_repeated(tiny_gguf, prompts):
    requests = [Request(prompts[3], Decoding(12, temperature=1.0, seed=1), sample) for sample in range(1, 5)]
    first, second = ([reply.text for reply in generate(tiny_gguf, requests, batch=1)] for _ in range(2))
    assert first == second
    assert len(set(first)) > 2
    assert len({request.key("weights") for request in requests}) == 4


def test_a_continuation_ends_at_the_line_break(tiny_gguf):
    (reply,) = generate(
        tiny_gguf, [Request("Q: What is 1+1?\nA: 2\nQ: What is 2+2?\nA:", Decoding(30, stop="\n"))]
    )
    assert (reply.text, reply.finish) == (" 4", "stop")


def test_characters_split_over_tokens_survive(tiny_gguf):
    (reply,) = generate(tiny_gguf, [Request("鬱蒼 " * 12 + "鬱蒼", Decoding(12))], batch=1)
    assert "鬱蒼" in reply.text
    assert "鬱" not in reply.tokens
    assert b"".join(map(token_bytes, reply.tokens)).decode(errors="replace") == reply.text


def test_an_over_long_item_is_named(tiny_gguf):
    with pytest.raises(UserError, match=r"Item 'long' needs 9,00\d prompt tokens .* 8,192"):
        generate(
            tiny_gguf, [Request("Hi", Decoding(4)), Request("word " * 9000, Decoding(4), item_id="long")]
        )


def test_a_longrope_model_keeps_its_short_context_in_a_batch(tiny_gguf, monkeypatch):
    phi = {"general.architecture": "phi3", "phi3.rope.scaling.original_context_length": "512"}
    with closing(LlamaEngine(tiny_gguf, threads=1)) as engine:
        monkeypatch.setattr(engine.model, "metadata", phi.get)
        with closing(engine._open_context(requests=100, prefix=20, longest=300)) as context:
            assert context.cells == 512


def test_a_9b_model_with_1024_new_tokens_fits_a_16_gb_card():
    weights, per_token, longest = 6.65e9, 2 * 42 * 8 * (256 + 256), 1024 + 200  # Gemma 2 9B at Q5_K_M
    batch, cells = size_cache(128, longest, int(15.5e9 - weights), per_token, on_gpu=True)
    assert batch >= 8
    assert cells == batch * longest
    assert weights + cells * per_token + llama_engine.WORKING_MEMORY < 15e9
