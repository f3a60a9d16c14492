"""What users stored must open in every later release. Never regenerate or edit the files in `stored/`."""

from pathlib import Path
from unittest.mock import patch

import pyarrow.parquet as pq

from confscreen.analysis.look_record import Fit, Look, LookRecord
from confscreen.config.models import Model
from confscreen.config.probes import shipped_probe, shipped_probe_names
from confscreen.core.cells import Origin
from confscreen.core.items import Item
from confscreen.core.trials_file import read_trials
from confscreen.core.units import units_named
from confscreen.inference.model_card import ModelCard
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import ReplyStore
from confscreen.ingest.review_sheets import read_sheets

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


def test_a_format_2_trials_file_opens_whole():
    trials = read_trials(STORED / "trials-2.parquet")
    assert [signal.name for signal in trials.cell.signals] == ["verbal", "logprob", "entropy", "combined"]
    stored = pq.read_table(STORED / "trials-2.parquet").to_pylist()
    assert all(old.items() <= new.items() for old, new in zip(stored, trials.table.to_pylist(), strict=True))


def test_a_stored_record_keeps_its_looks_and_its_fit():
    record, no_fit = LookRecord(STORED / "looks-1.json", read_only=True), Fit(42, [], "")
    with patch("confscreen.analysis.look_record.FileLock"):  # it would leave a file in `stored/`
        numbers = [
            record.enter({"results": look}, no_fit, {})["results"].first
            for look in (Look(900, ["46607332345ff2e1"]), Look(1000, ["other"]))
        ]
    assert numbers == [1, 2]
    assert len(record.fitted_on(42, 1000)) == 435


def test_a_stored_sheet_keeps_its_labels():
    (sheet,) = read_sheets([str(STORED / "sheet-1.csv")])
    assert (sheet.ids, len(sheet.reviewed)) == (["30", "813", "42", "582"], 4)
    assert sheet.system == ("tickets", "imported", "combined")
