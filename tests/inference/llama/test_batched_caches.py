"""Batched replies equal single ones, on small random models whose caches cannot simply be cut back."""

from contextlib import closing
from dataclasses import replace
from functools import cache

import gguf
import numpy as np
import pytest
from scipy.special import log_softmax
from support.random_models import TEXT, make_tokenizer

from confscreen.core.hidden_states import state_bytes, state_rows
from confscreen.core.replies import Decoding, Request
from confscreen.inference.llama import engine as llama_engine
from confscreen.inference.llama.context import CPU_TILE, CacheLayout, Feed, LlamaContext
from confscreen.inference.llama.drafts import Drafts
from confscreen.inference.llama.engine import LlamaEngine
from confscreen.inference.llama.model import LlamaModel
from confscreen.inference.llama.scheduler import Scheduler

WIDTH, INNER, STATE, RANK, KERNEL, WINDOW = 32, 64, 8, 4, 4, 12
SQUARE, NORM = (WIDTH, WIDTH), (WIDTH,)
MLP = {"ffn_norm": NORM, "ffn_gate": SQUARE, "ffn_up": SQUARE, "ffn_down": SQUARE}
ATTENTION = {"attn_norm": NORM, "attn_q": SQUARE, "attn_k": SQUARE, "attn_v": SQUARE, "attn_output": SQUARE}
MAMBA = {
    **{"attn_norm": NORM, "ssm_in": (2 * INNER, WIDTH), "ssm_out": (WIDTH, INNER)},
    **{"ssm_conv1d": (INNER, KERNEL), "ssm_x": (RANK + 2 * STATE, INNER), "ssm_dt": (INNER, RANK)},
    **{"ssm_conv1d.bias": (INNER,), "ssm_dt.bias": (INNER,), "ssm_a": (INNER, STATE), "ssm_d": (INNER,)},
}
JAMBA = MAMBA | MLP | {"ssm_dt_norm": (RANK,), "ssm_b_norm": (STATE,), "ssm_c_norm": (STATE,)}
GEMMA = ATTENTION | MLP | {"post_attention_norm": NORM, "post_ffw_norm": NORM}
CONVOLUTION = MLP | {
    **{"attn_norm": NORM, "shortconv.conv": (WIDTH, 3)},
    **{"shortconv.in_proj": (3 * WIDTH, WIDTH), "shortconv.out_proj": SQUARE},
}
# llama.cpp's architecture, and each layer's tensors.
KINDS = {
    "attention": ("llama", [ATTENTION | MLP] * 2),
    "recurrent": ("mamba", [MAMBA] * 2),
    "hybrid": ("jamba", [JAMBA, ATTENTION | MLP]),
    "sliding window": ("gemma2", [GEMMA] * 2),
    "hybrid with a window": (
        "lfm2",
        [CONVOLUTION, ATTENTION | MLP | {"attn_q_norm": (16,), "attn_k_norm": (16,)}],
    ),
}
WORDS = TEXT.split()
# A shared start, then ends both shorter and longer than the window.
PROMPTS = [" ".join([*WORDS[:24], *WORDS[n:][: 1 + 2 * n], f"{n}:"]) for n in range(14)]
RATINGS = (*map(str, range(0, 101, 7)), "1", "100", "1000", "very sure of it", "very sure of you", "very shy")
REQUESTS = {
    "free text": [Request(prompt, Decoding(40)) for prompt in PROMPTS],
    "samples": [Request(p, Decoding(40, temperature=0.7, seed=1), n) for p in PROMPTS[::4] for n in range(4)],
    "ratings": [Request(prompt, Decoding(16, choices=RATINGS)) for prompt in PROMPTS],
}
REQUESTS["all at once"] = [request for requests in REQUESTS.values() for request in requests]
TOLERANCE = 0.01


def write_model(path, architecture, layers):
    tokenizer = make_tokenizer("smollm")["model"]
    size, writer = len(tokenizer["vocab"]), gguf.GGUFWriter(path, architecture)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(list(tokenizer["vocab"]))
    writer.add_token_types([gguf.TokenType.CONTROL] * 4 + [gguf.TokenType.NORMAL] * (size - 4))
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["merges"]])
    writer.add_bos_token_id(1)
    writer.add_eos_token_id(2)
    writer.add_context_length(512)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(len(layers))
    writer.add_head_count(0 if architecture == "mamba" else 2)
    writer.add_head_count_kv([2 * ("attn_q" in layer) for layer in layers])
    writer.add_layer_norm_rms_eps(1e-5)
    if architecture in ("gemma2", "lfm2"):
        writer.add_sliding_window(WINDOW)
        writer.add_shortconv_l_cache(3)
    if "ssm_in" in layers[0]:
        writer.add_ssm_conv_kernel(KERNEL)
        writer.add_ssm_inner_size(INNER)
        writer.add_ssm_state_size(STATE)
        writer.add_ssm_time_step_rank(RANK)

    shapes = {
        "token_embd": (size, WIDTH),
        "token_embd_norm" if architecture == "lfm2" else "output_norm": NORM,
    }
    shapes |= {f"blk.{n}.{name}": shape for n, layer in enumerate(layers) for name, shape in layer.items()}
    rng = np.random.RandomState(0)
    for name, shape in shapes.items():
        values = rng.normal(name.endswith("norm"), 0.2, shape)
        if name.endswith("ssm_a"):
            values = -np.abs(values) / 4  # so that the state fades slowly, and a wrong one shows
        is_bare = name.endswith((".bias", "ssm_a", "ssm_d"))
        writer.add_tensor(name if is_bare else f"{name}.weight", values.astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def generate(path, requests, **options):
    with closing(LlamaEngine(path, threads=1, **options)) as engine:
        return dict(engine.generate(requests))


@pytest.fixture(scope="module", params=KINDS)
def path(request, tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("model") / "random.gguf", *KINDS[request.param])


@cache
def single_replies(path):
    """One at a time, and reading every token again wherever the engine would cut the cache back."""
    rewind = LlamaContext.rewind
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            LlamaContext, "rewind", lambda self, s, n: rewind(self, s, n * (n >= len(self.cached[s])))
        )
        return generate(path, REQUESTS["all at once"], batch=1)


def assert_equal_but_for_rounding(replies, expected):
    """Rounding may tip a near tie. Up to and at that token, the probabilities must still agree."""
    for request, reply in replies.items():
        single = expected[request]
        if request.decoding.choices:
            ours, theirs = (np.log(list(r.choice_probabilities.values())) for r in (reply, single))
            assert ours == pytest.approx(theirs, abs=TOLERANCE)
            continue
        for step, (token, single_token) in enumerate(zip(reply.tokens, single.tokens, strict=False)):
            ours, theirs = ([logprob for _, logprob in r.top_logprobs[step]] for r in (reply, single))
            assert ours == pytest.approx(theirs, abs=TOLERANCE)
            if token != single_token:
                break
    assert np.mean([reply.text == expected[request].text for request, reply in replies.items()]) > 0.75


@pytest.mark.parametrize("requests", REQUESTS)
@pytest.mark.parametrize("cells", [None, 200], ids=["room for all", "small cache"])
def test_batched_replies_equal_single_ones(path, requests, cells, monkeypatch):
    expected, released, release = single_replies(path), [], Scheduler._release
    monkeypatch.setattr(Scheduler, "_release", lambda self, s: released.append(s) or release(self, s))
    if cells:
        monkeypatch.setattr(llama_engine, "size_cache", lambda batch, *_, **__: (batch, cells))
    replies = generate(path, REQUESTS[requests], batch=12)
    assert set(replies) == set(REQUESTS[requests])
    assert_equal_but_for_rounding(replies, expected)
    if cells and requests != "ratings":
        assert len(released) > len(replies)  # some were paused


@pytest.mark.parametrize(
    "options",
    [
        {"batch": 1},
        {"batch": 6, "layout": CacheLayout(step_tokens=16)},
        {"batch": 6, "layout": CacheLayout(flash_attention=False, unified_cache=False)},
    ],
    ids=["alone", "prompts in several passes", "a cache each"],
)
@pytest.mark.slow
def test_every_layout_gives_the_same_replies(path, options):
    assert_equal_but_for_rounding(generate(path, REQUESTS["all at once"], **options), single_replies(path))


def test_a_sequence_is_not_cut_back_to_a_window_that_others_have_overwritten(path):
    def logprobs(context, sequence, tokens):
        return log_softmax(
            context.decode([Feed(sequence, tokens[len(context.cached[sequence]) :], True)])[sequence][
                0
            ].logits
        )

    tokens = list(range(40, 100))
    with (
        closing(LlamaModel(path)) as model,
        closing(LlamaContext(model, CacheLayout(), sequences=2, cells=256, threads=1)) as context,
    ):
        logprobs(context, 1, [40])
        expected = logprobs(context, 0, tokens[:50])
        logprobs(context, 0, tokens)
        context.rewind(1, 0)  # llama.cpp then looks for cells from the first one on
        logprobs(context, 1, list(range(100, 200)))
        context.rewind(0, 49)
        assert logprobs(context, 0, tokens[:50]) == pytest.approx(expected, abs=TOLERANCE)


def test_the_shared_prefix_is_read_once_however_often_sequences_start_over(path, monkeypatch):
    starts, decode = [], LlamaContext.decode
    monkeypatch.setattr(
        LlamaContext,
        "decode",
        lambda self, feeds: starts.extend(len(self.cached[f.sequence]) for f in feeds) or decode(self, feeds),
    )
    generate(path, REQUESTS["ratings"], batch=12)
    assert starts.count(0) == 1


def passage_requests():
    """Three questions on each of five passages, which are longer than the window."""
    passages = [" ".join([f"{n}.", *WORDS[3 * n :][:20]]) for n in range(5)]
    asked = [f"{passage} {' '.join(WORDS[-2 * n :])}?" for n in (1, 2, 3) for passage in passages]
    return [
        Request(prompt, decoding)
        for prompt in asked
        for decoding in (Decoding(6), Decoding(16, choices=RATINGS))
    ]


@pytest.mark.parametrize("options", [{}, {"batch": 4}, {"batch": 20, "layout": CacheLayout(step_tokens=24)}])
def test_prompts_that_share_a_passage_get_their_own_replies(path, options):
    requests = passage_requests()
    assert_equal_but_for_rounding(generate(path, requests, **options), generate(path, requests, batch=1))


@pytest.fixture
def attention_model(tmp_path):
    return write_model(tmp_path / "random.gguf", *KINDS["attention"])


def test_a_shared_passage_is_read_once(attention_model, passes):
    prompts = {request.prompt for request in passage_requests()}
    generate(attention_model, [Request(prompt, Decoding(1)) for prompt in prompts])
    with closing(LlamaModel(attention_model)) as model:
        tokens = [tuple(model.tokenize_prompt(prompt)) for prompt in prompts]
    distinct_openings = len({own[:end] for own in tokens for end in range(1, len(own) + 1)})
    assert distinct_openings < sum(map(len, tokens)) / 2
    assert sum(len(feed.tokens) for feeds in passes for feed in feeds) < 1.1 * distinct_openings


def test_passes_are_whole_tiles_and_no_reply_sits_out_twice_running(attention_model, passes):
    generate(attention_model, [Request(f"{n} {WORDS[n]}", Decoding(20)) for n in range(20)])
    steps = [{feed.sequence for feed in feeds} for feeds in passes if all(len(f.tokens) == 1 for f in feeds)]
    assert all(len(step) <= CPU_TILE for step in steps)
    assert len(steps[1] | steps[2]) == 20


def test_a_tile_that_is_nearly_full_is_not_put_off(attention_model, passes):
    generate(attention_model, [Request(f"{n} {WORDS[n]}", Decoding(20)) for n in range(30)])
    steps = [feeds for feeds in passes if all(len(feed.tokens) == 1 for feed in feeds)]
    assert CPU_TILE + 8 < len(steps[0]) < 2 * CPU_TILE


def test_guesses_fill_a_tile_save_passes_and_change_no_reply(attention_model, passes, monkeypatch):
    requests = [Request(prompt, Decoding(40), keep_states=True) for prompt in PROMPTS[:5]]
    with monkeypatch.context() as patch:
        patch.setattr(Drafts, "propose", lambda *_: {})
        plain = generate(attention_model, requests)
    unguessed = sum(map(len, passes))
    passes.clear()
    guessed = generate(attention_model, requests)
    assert sum(map(len, passes)) < 0.9 * unguessed
    drafted = [feeds for feeds in passes if any(feed.draft for feed in feeds)]
    assert all(sum(1 + len(feed.draft) for feed in feeds) <= CPU_TILE for feeds in drafted)
    assert_equal_but_for_rounding(guessed, plain)
    for request, reply in guessed.items():
        if reply.text == plain[request].text:
            ours, theirs = state_rows([state_bytes(own.states) for own in (reply, plain[request])])
            assert ours == pytest.approx(theirs, rel=0.02, abs=0.02)


def test_follow_ups_wait_for_each_other_to_share_a_pass(attention_model, passes):
    def first(n):
        prompt = f"{n} {WORDS[n]}"
        return Request(
            prompt, Decoding(2 + n), follow_ups=lambda r: [Request(f"{prompt} Sure?", Decoding(1))]
        )

    assert len(generate(attention_model, list(map(first, range(12))))) == 24
    assert sum(any(len(feed.tokens) > 1 for feed in feeds) for feeds in passes) <= 1 + 3


def followed(prompt, endings=("Are you sure?", "Are you sure of it?", "Bet?")):
    def ratings(reply):
        return [Request(f"{prompt}{reply.text} {end}", Decoding(16, choices=RATINGS)) for end in endings]

    return Request(prompt, Decoding(4), follow_ups=ratings)


@pytest.mark.parametrize("cells", [None, 200], ids=["room for all", "small cache"])
@pytest.mark.parametrize(
    "layout", [None, CacheLayout(unified_cache=False)], ids=["one cache", "a cache each"]
)
@pytest.mark.slow
def test_follow_ups_equal_the_same_requests_asked_alone(path, cells, layout, monkeypatch):
    firsts = list(map(followed, PROMPTS[:10]))
    with monkeypatch.context() as patch:
        if cells:
            patch.setattr(llama_engine, "size_cache", lambda batch, *_, **__: (batch, cells))
        replies = generate(path, firsts, batch=6, layout=layout)
    later = {rating for first in firsts for rating in first.follow_ups(replies[first])}
    assert set(firsts) < set(replies) <= {*firsts, *later}
    assert len(replies) > len(firsts) + len(later) / 2  # a reply of stray bytes is longer when it is quoted
    alone = generate(path, [replace(request, follow_ups=None) for request in replies], batch=1)
    assert_equal_but_for_rounding(replies, alone)


@pytest.mark.parametrize("prompt", ["Another opening", PROMPTS[0] * 20], ids=["no prefix", "too long"])
def test_a_follow_up_that_the_context_has_no_place_for_is_left_out(path, prompt):
    firsts = [Request(p, Decoding(4), follow_ups=lambda _: [Request(prompt, Decoding(4))]) for p in PROMPTS]
    assert set(generate(path, firsts, batch=6)) == set(firsts)
