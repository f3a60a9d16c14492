"""`stored/replies-1-thinking` was written by commit 5b94246, which took these models otherwise."""

from pathlib import Path

import pytest

from confscreen.config.study import validate_config
from confscreen.core.items import Item
from confscreen.inference.collection.plan import plan_model
from confscreen.inference.llama import backend
from confscreen.inference.model_card import ModelCard

STORE = Path(__file__).parents[1] / "stored" / "replies-1-thinking"
ITEM = Item("q1", "What is the capital of Peru?", ("Lima",))
TURNS = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}[assistant]"
TEMPLATES = {
    "opens": TURNS + "<think>",
    "hybrid": TURNS + "{% if enable_thinking is false %}<think></think>{% endif %}",
    "closes": TURNS + "<think>{% if not enable_thinking %}</think>{% endif %}",
    "unmarked": TURNS,
}
SERVER = {"url": "http://127.0.0.1:1", "revision": "1"}
# Each model, and the step that keeps its replies.
MODELS = {
    "opens": ({"path": "opens"}, {"max_tokens": 1024}),
    "hybrid": ({"path": "hybrid"}, {"role": "instruct"}),
    "closes": ({"path": "closes"}, {"role": "instruct"}),
    "unmarked": ({"path": "unmarked"}, {"role": "instruct"}),
    "served": (SERVER | {"model": "plain"}, {}),
    "served-thinker": (SERVER | {"model": "thinker"}, {"role": "instruct"}),
    "served-reasoning": (SERVER | {"model": "reasoner", "role": "reasoning"}, {"max_tokens": 1024}),
}
# Of an answer and its rating. Those that needed no more room are used as they are.
TO_GENERATE = {"served": 0, "served-thinker": 0, "hybrid": 1, "unmarked": 1}


@pytest.mark.parametrize("name", MODELS)
def test_plan_shows_what_a_mended_default_generates_and_one_setting_keeps_the_replies(name, monkeypatch):
    monkeypatch.setattr(backend, "card", lambda model, fetch: ModelCard(model.path, TEMPLATES[model.path]))

    def to_generate(model):
        config = {"items": {"path": "i.jsonl"}, "models": {"m": model}, "conditions": ["p_true"]}
        return sum(
            cell.to_generate for cell in plan_model(validate_config(config), "m", {"p_true": [ITEM]}, STORE)
        )

    model, step = MODELS[name]
    assert (to_generate(model), to_generate(model | step)) == (TO_GENERATE.get(name, 2), 0)
