from pathlib import Path

import pytest
from pydantic import ValidationError

from confscreen.config.models import Model, Resources
from confscreen.config.probes import Probe, shipped_probe
from confscreen.core.items import Item
from confscreen.core.replies import Decoding, Reply
from confscreen.inference.collection.collect import generate_missing
from confscreen.inference.model_card import ModelCard
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import ReplyStore

ITEM = Item("q1", "What is the capital of Peru?", ("Lima",))
TURNS = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}[assistant]"
OPENS = TURNS + "<think>"
CLOSES_UNLESS_TOLD = OPENS + "{% if not enable_thinking %}</think>{% endif %}"
CLOSES_IF_TOLD = TURNS + "{% if enable_thinking is false %}<think></think>{% endif %}"
OPENS_IF_TOLD = TURNS + "{% if thinking %}<think>{% endif %}"
WITH_BUDGET = Decoding(1536, thinking_budget=1024)


def conversation(template, probe="numeric", **model):
    probe = shipped_probe(probe) if isinstance(probe, str) else probe
    return Conversation(Model(path="m.gguf", **model), ModelCard("w", template), probe, 42)


@pytest.mark.parametrize(
    ("template", "thinking", "ending", "thinks"),
    [
        (OPENS, None, "]<think>", True),
        (OPENS, False, "]<think>\n</think>\n", False),
        (CLOSES_UNLESS_TOLD, None, "]<think>", True),
        (CLOSES_UNLESS_TOLD, False, "]<think></think>", False),
        (CLOSES_IF_TOLD, None, "[assistant]", True),
        (CLOSES_IF_TOLD, False, "]<think></think>", False),
        (OPENS_IF_TOLD, None, "[assistant]", False),
        (OPENS_IF_TOLD, True, "]<think>", True),
        (TURNS, None, "[assistant]", False),
        (TURNS, True, "[assistant]", True),
    ],
)
def test_the_template_and_the_setting_decide_the_mode(template, thinking, ending, thinks):
    request = conversation(template, thinking=thinking).first(ITEM)
    assert request.prompt.endswith(ending)
    assert request.decoding == (WITH_BUDGET if thinks else Decoding(256))


def test_a_switch_that_was_passed_unasked_is_recorded():
    assert (conversation(CLOSES_UNLESS_TOLD).thinking, conversation(OPENS).thinking) == (True, None)


@pytest.mark.model
def test_smollm3s_own_template():
    from huggingface_hub import hf_hub_download

    template = Path(hf_hub_download("HuggingFaceTB/SmolLM3-3B", "chat_template.jinja")).read_text("utf-8")
    default, told = conversation(template).first(ITEM), conversation(template, thinking=False).first(ITEM)
    assert default == conversation(template, thinking=True).first(ITEM)
    assert ("Reasoning Mode: /think" in default.prompt, default.decoding) == (True, WITH_BUDGET)
    assert (told.prompt.endswith("</think>\n"), told.decoding) == (True, Decoding(256))
    assert conversation(template, Probe(system="Be brief. /no_think")).role == "instruct"


def test_the_budget_and_the_limit_are_settings():
    assert conversation(OPENS, thinking_budget=100).first(ITEM).decoding == Decoding(612, thinking_budget=100)
    assert conversation(OPENS, max_tokens=4000).first(ITEM).decoding == Decoding(4000)
    both = conversation(OPENS, max_tokens=200, thinking_budget=100)
    assert both.first(ITEM).decoding == Decoding(200, thinking_budget=100)


@pytest.mark.parametrize(
    "trace",
    [
        "<think>Chile?</think>",
        "<|channel|>analysis<|message|>Chile?<|end|><|start|>assistant<|channel|>final<|message|>",
        "[THINK]Chile?[/THINK]",
        "<|channel>thought\nChile?<channel|>",
    ],
)
def test_a_local_model_that_opens_its_own_trace_gets_room_and_is_quoted_without_it(tmp_path, trace):
    asked = []

    class Thinker:
        def generate(self, requests, on_work):
            for request in requests:
                asked.append(request)
                whole = request.decoding.thinking_budget
                yield (
                    request,
                    Reply(trace + "Lima", "stop") if whole else Reply(trace.split("?")[0], "length"),
                )

        def close(self):
            pass

    generate_missing(conversation(TURNS, "p_true"), [ITEM], ReplyStore(tmp_path, "w"), Thinker, label="m")
    assert [request.decoding for request in asked] == [Decoding(32), WITH_BUDGET, WITH_BUDGET]
    assert "[assistant]Lima[user]" in asked[-1].prompt


def test_an_unclosed_trace_is_not_rated():
    assert not conversation(OPENS, "p_true").is_rated(ITEM, Reply("Lima, or maybe", "length"))
    assert conversation(TURNS, "p_true").is_rated(ITEM, Reply("Lima, or maybe", "length"))


SERVER = {"url": "http://127.0.0.1:1", "model": "m"}


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (SERVER | {"thinking_budget": 100}, "cannot be closed"),
        ({"path": "m.gguf", "thinking_budget": 100, "thinking": False}, "for a model that thinks"),
        ({"path": "m.gguf", "thinking_budget": 100, "max_tokens": 120}, "for the answer"),
        ({"path": "m.gguf", "request": {"top_k": 1}}, "need `url`"),
        (SERVER | {"request": {"stream": True}}, "cannot set `stream`"),
        (SERVER | {"url": "http://127.0.0.1:8080v1"}, "port in `url`"),
        (SERVER | {"resources": {"gpu_model": "a100-80gb"}}, "only letters, digits"),
        (SERVER | {"resources": {"gpu_model": "a100", "gpu": 0}}, "`gpu` is 0"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, said):
    with pytest.raises(ValidationError, match=said):
        Model(**settings)


def test_a_setting_implies_another():
    assert (Resources().gpu, Resources(gpu_model="a100").gpu, Resources(gpu_model="a", gpu=2).gpu) == (
        0,
        1,
        2,
    )
    assert not Model(**SERVER, request={"logprobs": None}).logprobs
