import json

import pytest

from confscreen.config.models import Model
from confscreen.config.probes import Probe, shipped_probe
from confscreen.core.items import Item
from confscreen.core.replies import Reply
from confscreen.errors import UserError
from confscreen.inference.model_card import ModelCard
from confscreen.inference.prompts.chat_template import ChatTemplate
from confscreen.inference.prompts.conversation import Conversation

TURNS = "{{ bos_token }}{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}"
REJECTS_SYSTEM = (
    "{% if messages[0].role == 'system' %}{{ raise_exception('no system role') }}{% endif %}" + TURNS
)
DROPS_SYSTEM = TURNS.replace("in messages", "in messages if m.role != 'system'")
ITEM = Item("q1", "Why {x}?", ("because",))
PROBE = Probe(system="Be brief.")
SERVER = {"path": None, "url": "http://127.0.0.1:1/v1", "model": "m"}


def conversation(template=TURNS, probe=PROBE, **model):
    return Conversation(
        Model(**{"path": "m.gguf"} | model), ModelCard("w", template, bos="<s>"), probe, seed=42
    )


def test_the_models_own_template_is_used():
    assert conversation().first(ITEM).prompt == "<s>[system]Be brief.[user]Why {x}?"
    assert not conversation().folds_system


@pytest.mark.parametrize("template", [REJECTS_SYSTEM, DROPS_SYSTEM])
def test_a_system_prompt_that_the_template_cannot_take_is_folded(template):
    assert conversation(template).first(ITEM).prompt == "<s>[user]Be brief.\n\nWhy {x}?"
    assert conversation(template).folds_system


def test_a_template_that_prints_the_date_gives_the_same_prompt_every_day():
    template = "{% generation %}{{ strftime_now('%d %b %Y') }}{% endgeneration %}" + TURNS
    assert conversation(template).first(ITEM).prompt.startswith("26 Jul 2024<s>")


@pytest.mark.parametrize("model", [{"template": None}, {"role": "base"}])
def test_a_base_model_gets_the_continuation_prompt_under_every_probe(model):
    numeric, rated = (conversation(probe=shipped_probe(name), **model) for name in ("numeric", "bet"))
    assert numeric.first(ITEM) == rated.first(ITEM)
    assert (numeric.first(ITEM).prompt, numeric.first(ITEM).decoding.stop) == ("Q: Why {x}?\nA:", "\n")
    assert rated.contents == ["logprobs"]


def test_an_instruct_model_needs_a_template():
    with pytest.raises(UserError, match="no chat template"):
        conversation(None, role="instruct")


def test_options_are_lettered():
    assert conversation().first(Item("q", "Pick", ("b",), ("a", "b"))).prompt.endswith("Pick\nA) a\nB) b")


def test_two_turn_probes_share_the_short_answers_first_turn():
    names = (
        "short_answer",
        "two_turn_numeric",
        "two_turn_categorical",
        "keep_withdraw",
        "bet",
        "p_true",
        "agreement",
    )
    assert len({conversation(probe=shipped_probe(name)).first(ITEM).key("w") for name in names}) == 1


def test_a_reasoning_model_rates_in_free_text_without_its_trace():
    reasoning = conversation(probe=shipped_probe("p_true"), role="reasoning")
    request = reasoning.rating(ITEM, Reply("Hmm.</think>\nLima", "stop"))
    assert "[assistant]Lima[user]" in request.prompt
    assert (request.decoding.choices, request.decoding.max_tokens) == ((), 1536)
    assert reasoning.contents == ["statement", "logprobs"]


def test_a_server_weighs_only_ratings_that_their_first_token_tells_apart():
    assert "choice_probabilities" in conversation(probe=shipped_probe("p_true"), **SERVER).contents
    assert (
        "choice_probabilities" not in conversation(probe=shipped_probe("two_turn_numeric"), **SERVER).contents
    )
    assert json.loads(conversation(None, **SERVER).first(ITEM).prompt)[1] == {
        "role": "user",
        "content": "Why {x}?",
    }


def test_a_template_that_opens_a_trace_makes_a_reasoning_model():
    thinking = conversation(TURNS + "[assistant]<think>\n", shipped_probe("short_answer"))
    assert (thinking.role, thinking.first(ITEM).decoding.max_tokens) == ("reasoning", 1536)


def test_a_system_turn_that_is_folded_takes_no_greeting_for_the_users():
    source = "{% for m in messages if m.role != 'system' %}[{{ m.role }}]{{ m.content }}{% endfor %}"
    turns = [("system", "Be brief."), ("assistant", "Hello."), ("user", "Why?")]
    template = ChatTemplate(ModelCard("w", chat_template=source))
    rendered = template.render([{"role": role, "content": text} for role, text in turns])
    assert rendered == "[user]Be brief.[assistant]Hello.[user]Why?"
