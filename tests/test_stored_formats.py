"""What users stored must open in every later release. Never regenerate or edit the files in `stored/`."""

from pathlib import Path

from confscreen.inference.card import ModelCard
from confscreen.inference.conversation import Conversation
from confscreen.inference.store import ReplyStore
from confscreen.study.items import Item
from confscreen.study.models import Model
from confscreen.study.probes import shipped_probe, shipped_probe_names
from confscreen.study.trials import read_trials

STORED = Path(__file__).parent / "stored"
ITEM = Item("q1", "What is the capital of Peru?", ("Lima",))


def test_a_format_1_store_still_answers_every_shipped_probe():
    """Also fails if a shipped prompt or the key changes, which would make users pay for replies again."""
    card = ModelCard.read(STORED / "card.json")
    store = ReplyStore(STORED / "replies-1", card.weights)
    assert len(shipped_probe_names()) >= 10
    for name in shipped_probe_names():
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
    assert len(trial) >= 21
