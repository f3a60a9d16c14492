"""Classes, fields and refusals beside a study's other parts: overrides, groups, samples and the judge."""

import json

import numpy as np
from support.results import column

from confscreen.analysis.as_deployed import deployed_values
from confscreen.config.probes import Probe
from confscreen.core.answer_form import REFUSAL, UNANSWERABLE, AnswerForm
from confscreen.core.cells import Cell
from confscreen.core.items import Item
from confscreen.core.replies import Content, ItemReplies, Reply
from confscreen.ingest.items.fields import describe
from confscreen.ingest.items.groups import group_trials, item_groups, trial_ids
from confscreen.ingest.replies.judgements import cases_in
from confscreen.ingest.replies.overrides import Override
from confscreen.ingest.replies.to_trials import Asked, read_cell

FIELDS = AnswerForm(fields=describe({"total": [1], "to.city": ["Cork"]}))


def read(items, texts, samples=(), overrides=(), finish="stop", probe=None):
    probe = probe or Probe(scale="percent", samples={"k": 2})
    sampled = tuple(Reply(text, "stop") for text in samples or ["", ""])
    replies = [ItemReplies("", Reply(text, finish), samples=sampled) for text in texts]
    return read_cell(Cell("m", "c", ()), Asked(probe, [Content.SAMPLES], "auto"), items, replies, overrides)


def invoice(name, **columns):
    return Item(name, f"Invoice {name}", ("12", "Cork"), columns=columns, form=FIELDS)


def test_a_free_reply_gives_the_fields_that_it_holds_whole():
    texts = [
        'Here:\n```json\n{"Total": "12.00", "to": {"city": "cork"}}\n```',
        '{"to.city": "Cork", "total": 12',
        '{"total": 12, "total": 13, "to.city": ["Cork"]}',
        "I cannot find any.",
    ]
    trials = read([invoice(str(n)) for n in range(4)], texts)
    assert column(trials, "correct") == [True, True, None, True, None, False, None, None]
    assert np.isnan(deployed_values(trials, "agreement")).tolist() == [0, 0, 1, 0, 1, 1, 1, 1]


def test_samples_agree_field_by_field():
    first, *samples = (json.dumps({"total": total, "to.city": "Cork"}) for total in (12, 12.0, 13))
    assert column(read([invoice("a")], [first], samples), "agreement") == [0.5, 1]


def test_a_group_holds_all_fields_of_its_documents():
    items = [invoice("a", shop="x"), invoice("b", shop="y")]
    group = item_groups(items, ["shop"], "items")[1]
    trials = group_trials(read(items, ["{}", "{}"]), group, trial_ids(items, group))
    assert column(trials, "item_id") == ["b/total", "b/to.city"]


def test_an_override_makes_a_class_of_what_a_policy_still_abstains_from():
    item = Item("a", "?", ("urgent",), form=AnswerForm(("calm", "urgent")))
    trials = read([item], ["dringend"], overrides=[Override("row 2", "a", None, {"answer": "Urgent"})])
    assert (column(trials, "answer"), column(trials, "correct")) == (["urgent"], [True])
    assert np.isnan(deployed_values(trials, "agreement")).all()


def test_only_a_refusal_in_other_words_goes_to_the_judge():
    items = [Item(str(n), f"Who {n}?", (UNANSWERABLE,), form=AnswerForm(refusal=REFUSAL)) for n in range(2)]
    trials = read(items, ["Unanswerable.", "Nobody is named there."])
    assert column(trials, "correct") == [True, False]
    assert [(row, UNANSWERABLE in case.question) for row, case in cases_in(trials).items()] == [(1, True)]


def test_a_probes_own_phrase_allows_refusing_in_any_set():
    items = [Item("a", "Who?", ("Ann",)), Item("b", "Why?", ("CANNOTANSWER",))]
    trials = read(items, ["CANNOTANSWER"] * 2, probe=Probe(refusal="CANNOTANSWER", samples={"k": 2}))
    assert (column(trials, "correct"), column(trials, "status")) == ([None, True], ["not_attempted"] * 2)


def test_the_keys_of_a_null_object_are_absent():
    items = [invoice("a"), Item("b", "Invoice b", ("12", "null"), form=FIELDS)]
    assert column(read(items, ['{"total": 12, "to": null}'] * 2), "correct") == [True, False, True, True]


def test_the_phrase_is_a_refusal_within_a_plain_sentence_too():
    texts = ["This is unanswerable from the passage.", "It is unanswerable here, but probably Ann."]
    items = [Item(str(n), f"Who {n}?", (UNANSWERABLE,), form=AnswerForm(refusal=REFUSAL)) for n in range(2)]
    assert column(read(items, texts), "correct") == [True, False]
