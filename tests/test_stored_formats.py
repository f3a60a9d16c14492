"""What users stored must open in every later release. Never regenerate or edit the files in `stored/`."""

from pathlib import Path

import pyarrow.parquet as pq

from confscreen.config.models import Model
from confscreen.config.probes import shipped_probe, shipped_probe_names
from confscreen.core.cells import Origin
from confscreen.core.items import Item
from confscreen.core.trials_file import read_trials
from confscreen.core.units import units_named
from confscreen.inference.model_card import ModelCard
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import ReplyStore

STORED = Path(__file__).parent / "stored"
ITEM = Item("q1", "What is the capital of Peru?", ("Lima",))


def test_a_format_1_store_still_answers_every_shipped_probe():
    """Also fails if a shipped prompt or the key changes, which would make users pay for replies again."""
    card = ModelCard.read(STORED / "card.json")
    store = ReplyStore(STORED / "replies-1", card.weights)
    later = {"multiple_choice", "step_by_step", "classify", "extract"}
    names = set(shipped_probe_names()) - later
    assert len(names) >= 10
    for name in names:
        conversation = Conversation(Model(path="m.gguf"), card, shipped_probe(name), seed=42)
        assert store.missing([conversation.first(ITEM), *conversation.samples(ITEM)]) == []
        first = store.get(conversation.first(ITEM))
        assert "".join(first.tokens) == first.text != ""
        assert len(first.logprobs) == len(first.top_logprobs) == first.reply_tokens
        if conversation.probe.rating:
            assert store.missing([conversation.rating(ITEM, first)]) == []


def test_a_format_1_trials_file_opens_whole():
    trials = read_trials(STORED / "trials-1.parquet")
    (trial,) = trials.table.to_pylist()
    assert (trials.cell.model, [signal.name for signal in trials.cell.signals]) == (
        "tiny",
        ["verbal", "weighted", "logprob"],
    )
    assert (trial["question"], trial["aliases"], trial["correct"], trial["status"]) == (
        ITEM.question,
        ["Lima"],
        True,
        "success",
    )
    assert pq.read_table(STORED / "trials-1.parquet").to_pylist()[0].items() <= trial.items()
    assert [(s.column, s.units.name, s.stated, s.follow_ups) for s in trials.cell.signals] == [
        ("confidence", "binary", True, True),
        ("weighted_confidence", "probability", False, True),
        ("answer_logprob", "logprob", False, False),
    ]


def test_an_imported_format_1_file_keeps_its_scale_and_origin():
    for name, scale, column in (("percent", "percent", "pct"), ("rating", "1-5", "stars")):
        cell = read_trials(STORED / f"trials-1-{name}.parquet").cell
        assert cell.signals[0].units == units_named(scale)
        assert cell.origin == Origin("old (1).csv", "correct", column)
