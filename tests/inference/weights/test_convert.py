"""The converter, on small random models, against a reference forward pass and the original tokenizer."""

import json
from contextlib import closing

import gguf
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import log_softmax
from support.random_models import (
    MODELS,
    STYLES,
    TEXT,
    WIDTH,
    WITHOUT_BOS,
    forward,
    make_model,
    make_tokenizer,
    original_tokens,
)
from support.studies import STARTER_ITEMS

from confscreen.config.models import Model
from confscreen.core.replies import Decoding, Request
from confscreen.errors import UserError
from confscreen.inference.llama.context import Feed, LlamaContext
from confscreen.inference.llama.engine import ONE_AT_A_TIME, LlamaEngine
from confscreen.inference.llama.gguf_card import gguf_card
from confscreen.inference.llama.model import LlamaModel
from confscreen.inference.weights.convert import convert
from confscreen.inference.weights.fetch import fetch_gguf

TEXTS = [
    TEXT,
    *(item["question"] for item in STARTER_ITEMS[::9]),
    "It's 12345 km to 東京, and/or\n\n  the caf\u00e9 or cafe\u0301\t🙂  ",
    "Who[INST]the river</s>\nWhich",
]


def converted(folder, quantization="F16"):
    convert(folder, folder / "out.gguf", quantization, "lab/model")
    return folder / "out.gguf"


def next_logprobs(path, prompt):
    with (
        closing(LlamaModel(path)) as model,
        closing(LlamaContext(model, ONE_AT_A_TIME, sequences=1, cells=256, threads=1)) as context,
    ):
        return log_softmax(
            context.decode([Feed(0, model.tokenize_prompt(prompt), True)])[0][0].logits.astype(float)
        )


def refusal(folder):
    with pytest.raises(UserError, match=r"^lab/model .*\. Use a GGUF build") as raised:
        converted(folder, "Q8_0")
    assert not [*folder.glob("*.gguf"), *folder.glob("*.f16")]
    return str(raised.value)


@pytest.mark.parametrize("case", MODELS)
def test_the_converted_model_computes_what_the_original_does(tmp_path, case):
    expected = forward(*make_model(tmp_path, case), original_tokens(tmp_path, TEXT))
    assert next_logprobs(converted(tmp_path), TEXT) == pytest.approx(expected, abs=0.05)


def test_bfloat16_weights_in_several_files_are_quantised(tmp_path):
    config, weights = make_model(tmp_path, "qwen3")
    (tmp_path / "model.safetensors").rename(tmp_path / "consolidated.safetensors")  # Mistral ships both
    for part in (0, 1):
        half = {name: weights[name].astype(ml_dtypes.bfloat16) for name in list(weights)[part::2]}
        save_file(half, tmp_path / f"model-0000{part + 1}-of-00002.safetensors")
    expected = forward(config, weights, original_tokens(tmp_path, TEXT))
    assert np.corrcoef(next_logprobs(converted(tmp_path, "Q8_0"), TEXT), expected)[0, 1] > 0.99


@pytest.mark.parametrize("style", STYLES)
def test_text_is_tokenized_as_the_original_does_with_a_bos_only_where_it_adds_one(tmp_path, style):
    make_model(tmp_path, style=style)
    texts = TEXTS if style == "space always" else [*TEXTS, " Who", "[INST] Which river?</s> The"]
    with closing(LlamaModel(converted(tmp_path), vocabulary_only=True)) as model:
        for text in texts:
            tokens = model.tokenize_prompt(text)
            assert tokens == original_tokens(tmp_path, text)
            assert (tokens[0] == 1) == (style not in WITHOUT_BOS)
            assert model.tokenize_prompt(f"<s>{text}") == original_tokens(tmp_path, f"<s>{text}", False)
        spelt = "Which river\n東京?"
        assert b"".join(map(model.piece, model.tokenize(spelt))).decode().lstrip() == spelt
        assert [token for token in range(model.vocabulary_size) if model.ends_reply(token)] == [2]


def test_the_template_file_comes_before_the_one_in_the_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("CONFSCREEN_CACHE", str(tmp_path / "cache"))
    make_model(tmp_path)
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"chat_template": "older"}))
    (tmp_path / "chat_template.jinja").write_text("newer")
    assert gguf_card(converted(tmp_path)).chat_template == "newer"


@pytest.mark.parametrize(
    ("case", "changes", "limit"),
    [
        ("mistral", {}, 128),
        ("mistral nemo", {}, 512),
        ("qwen2", {}, 512),
        ("qwen2", {"use_sliding_window": True, "max_window_layers": 2}, 8),
        ("llama", {"sliding_window": 8}, 512),
    ],
)
def test_a_model_takes_no_more_tokens_than_its_sliding_window(tmp_path, case, changes, limit):
    make_model(tmp_path, case, **changes)
    with (
        closing(LlamaEngine(converted(tmp_path), threads=1)) as engine,
        pytest.raises(UserError, match=f"takes {limit} in all"),
    ):
        list(engine.generate([Request("Who?", Decoding(limit))]))


@pytest.mark.parametrize(
    ("case", "changes", "cause"),
    [
        ("llama", {"architectures": ["Qwen3MoeForCausalLM"]}, "is Qwen3MoeForCausalLM"),
        ("llama", {"quantization_config": {"bits": 4}}, "already quantised"),
        ("llama", {"hidden_act": "gelu"}, "gelu"),
        ("llama", {"partial_rotary_factor": 0.5}, "part of each head"),
        ("llama", {"rope_scaling": {"rope_type": "linear"}}, "no 'factor'"),
        ("llama", {"vocab_size": 300}, "more tokens than the model"),
        ("llama", {"num_hidden_layers": 5}, "lacks the tensor model.layers.4."),
        ("llama", {"num_key_value_heads": 4}, "k_proj.weight, F32 of shape (32, 64)"),
        ("llama 3", {"tie_word_embeddings": False}, "lacks the tensor lm_head.weight"),
        ("llama, biases", {"architectures": ["SmolLM3ForCausalLM"]}, ".bias"),
        ("smollm3", {"no_rope_layers": [1, 0, 1, 0]}, "leaves RoPE out"),
        ("smollm3", {"no_rope_layers": None, "no_rope_layer_interval": 2}, "leaves RoPE out"),
        ("qwen2", {"head_dim": 32}, "head_dim"),
        ("qwen2", {"rope_scaling": {"type": "yarn"}}, "yarn"),
        ("qwen3", {"rope_scaling": {"rope_type": "llama3"}}, "llama3"),
        ("qwen3", {"rope_parameters": {"full_attention": {"rope_theta": 5.0}}}, "kind of layer"),
        ("qwen3, new layout", {"rope_scaling": {"rope_type": "yarn"}}, "disagree"),
    ],
)
def test_a_network_that_would_compute_something_else_is_refused(tmp_path, case, changes, cause):
    make_model(tmp_path, case, **changes)
    assert cause in refusal(tmp_path)


@pytest.mark.parametrize(
    ("values", "cause"), [(np.float32(1e6), "16-bit floats cannot hold"), (np.int8(1), "I8 of shape")]
)
def test_weights_that_are_not_16_bit_floats_are_refused(tmp_path, values, cause):
    _, weights = make_model(tmp_path)
    weights["model.layers.0.self_attn.o_proj.weight"] = np.full((WIDTH, WIDTH), values)
    save_file(weights, tmp_path / "model.safetensors")
    assert cause in refusal(tmp_path)


@pytest.mark.parametrize("style", ["llama3", "mistral"])
def test_a_tokenizer_that_would_split_differently_is_refused(tmp_path, style):
    make_model(tmp_path)
    lowercasing = make_tokenizer(style) | {"normalizer": {"type": "Lowercase"}}
    (tmp_path / "tokenizer.json").write_text(json.dumps(lowercasing))
    assert "kind of tokenizer" in refusal(tmp_path)

    stripping = make_tokenizer(style)
    stripping["added_tokens"][3]["rstrip"] = True
    (tmp_path / "tokenizer.json").write_text(json.dumps(stripping))
    (tmp_path / "chat_template.jinja").write_text("[INST] {{ messages[0].content }}")
    assert "spaces beside [INST]" in refusal(tmp_path)


@pytest.mark.parametrize(
    "name", ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
)
def test_a_file_that_was_cut_short_is_named(tmp_path, name):
    make_model(tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-9])
    with pytest.raises(UserError, match=f"damaged {name}|{name} is damaged"):
        converted(tmp_path)


def test_a_split_gguf_is_loaded_and_hashed_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("CONFSCREEN_CACHE", str(tmp_path / "cache"))
    make_model(tmp_path)
    convert(tmp_path, tmp_path / "whole.gguf", "F16", "test")
    reader, writer = (
        gguf.GGUFReader(tmp_path / "whole.gguf"),
        gguf.GGUFWriter(tmp_path / "m.gguf", "llama", split_max_tensors=24),
    )
    for name, field in reader.fields.items():
        if not name.startswith(("GGUF.", "general.architecture")):
            writer.add_key_value(name, field.contents(), *field.types)
    for tensor in reader.tensors:
        writer.add_tensor(tensor.name, tensor.data)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()

    first, second = (tmp_path / f"m-0000{part}-of-00002.gguf" for part in (1, 2))
    assert fetch_gguf(Model(path=str(second))) == first
    assert (next_logprobs(first, "Who?") == next_logprobs(tmp_path / "whole.gguf", "Who?")).all()
    before = gguf_card(first).weights
    second.write_bytes(second.read_bytes()[:-4] + b"\1\2\3\4")
    assert gguf_card(first).weights != before
    second.unlink()
    with pytest.raises(UserError, match="00002-of-00002"):
        fetch_gguf(Model(path=str(first)))
