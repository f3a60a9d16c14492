"""Finding classes, fields, chats and unanswerable items in an items file."""

import json

import pandas as pd
import pytest

from confscreen import UserError
from confscreen.config.items_and_imports import Items
from confscreen.config.probes import ProbeNeeds, shipped_probe
from confscreen.core.answer_form import UNANSWERABLE, AnswerForm
from confscreen.core.items import questions_hash, read_items, write_items
from confscreen.inference.prompts.messages import opening_turns
from confscreen.ingest.items.loading import study_items

TICKETS = [{"text": f"Ticket {n}", "label": ("spam", "Bill", "spam", "abuse")[n % 4]} for n in range(40)]
INVOICES = [
    {
        "text": f"Invoice {n}",
        "answer": {"total": n + 0.5, "to": {"city": f"C{n}"}, "paid": n % 2 == 0, "po": None},
    }
    for n in range(4)
]
CHAT = [{"role": "system", "content": "Hi"}, {"role": "user", "content": "Why?"}]


@pytest.fixture
def load(tmp_path):
    def items(rows, probe="short_answer", suffix="jsonl", **options):
        rows = rows * 2 if len(rows) == 1 else rows  # a lone object with a list is a file of that list
        path = tmp_path / f"items.{suffix}"
        if suffix == "jsonl":
            path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        else:
            getattr(pd.DataFrame(rows), f"to_{suffix}")(path, index=False)
        return study_items(Items(path=str(path), **options), 1, ProbeNeeds.of({probe: shipped_probe(probe)}))

    return items


def test_classes_come_from_the_whole_file_and_change_only_a_prompt_that_shows_them(load):
    (item,) = load(TICKETS, n=1)
    assert item.form.classes == ("abuse", "Bill", "spam")
    (plain,) = load(TICKETS, n=1, classes=False)
    assert (item.id, plain.form) == (plain.id, AnswerForm())
    assert opening_turns(shipped_probe("numeric"), item) == opening_turns(shipped_probe("numeric"), plain)
    assert ":\n- abuse\n- Bill\n- spam\n\n" in opening_turns(shipped_probe("classify"), item)[0].content
    assert questions_hash([item]) != questions_hash([plain])


def test_numbers_are_classes_only_where_a_probe_shows_them_or_they_count_a_list(load):
    rows = [{"text": f"T{n}", "label": n % 2} for n in range(40)]
    assert load(rows)[0].form.classes == ()
    assert load(rows, "classify")[0].form.classes == ("0", "1")
    assert [item.aliases for item in load(rows[:2], classes=["good", "bad"])] == [("good",), ("bad",)]


def test_named_columns_are_obeyed_over_those_with_usual_names(load):
    rows = [{"question": "x", "answer": "y", "aliases": ["z"], "Body": "Why?", "Tag": "so"}]
    (item,) = load(rows, question="body", answer="Tag")
    assert (item.question, item.aliases) == ("Why?", ("so",))


def test_a_text_with_two_labels_counts_under_each(load):
    items = load([*TICKETS, TICKETS[0], TICKETS[0] | {"label": "abuse"}])
    same = sorted((item.aliases, item.copies) for item in items if item.question == "Ticket 0")
    assert same == [(("abuse",), 1), (("spam",), 2)]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_fields_and_their_kinds_are_found_in_any_format(load, suffix):
    item = load(INVOICES, "extract", suffix)[1]
    kinds = [(part.part.name, part.part.schema["type"], *part.aliases) for part in item.parts]
    assert kinds == [
        ("total", "number", "1.5"),
        ("to.city", "string", "C1"),
        ("paid", "boolean", "false"),
        ("po", "string", "null"),
    ]
    assert item.columns == {}
    shown = opening_turns(shipped_probe("extract"), item)[2]
    assert json.loads(shown.content) == dict.fromkeys(["total", "to.city", "paid", "po"])


def test_fields_may_be_some_keys_or_plain_columns(load):
    assert load(INVOICES, "extract", fields=["to", "total"])[0].form.names == ("to.city", "total")
    rows = [{"text": "A", "total": "3", "date": None}, {"text": "B", "total": "4", "date": "1 May"}]
    items = load(rows, "extract", "csv", fields=["total", "date"])
    assert [item.aliases for item in items] == [("3", "null"), ("4", "1 May")]


def test_only_texts_that_keep_to_a_few_values_are_held_to_them(load):
    gold = [
        {"unit": ("kg", "lb")[n % 2], "time": ("noon", "7 pm")[n % 2], "who": f"P{n % 25}"} for n in range(99)
    ]
    form = load([{"text": f"T{n}", "gold": own} for n, own in enumerate(gold)], "extract")[0].form
    assert [field.classes for field in form.fields] == [("kg", "lb"), (), ()]


def test_an_object_that_only_wraps_the_answer_has_no_fields(load):
    (item,) = load([{"question": "Q?", "answer": {"value": "Lima", "aliases": ["Lima City"]}}])
    assert (item.aliases, item.form) == (("Lima", "Lima City"), AnswerForm())


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_an_empty_list_cannot_be_answered(load, suffix):
    items = load([{"question": "A?", "answers": ["a"]}, {"question": "B?", "answers": []}], suffix=suffix)
    assert [item.aliases for item in items] == [("a",), (UNANSWERABLE,)]
    first, second = (opening_turns(shipped_probe("short_answer"), item)[0] for item in items)
    assert first == second and '"unanswerable"' in first.content


@pytest.mark.parametrize(
    ("row", "suffix"),
    [
        ({"messages": CHAT, "answer": "So"}, "jsonl"),
        ({"input": CHAT, "ideal": "So"}, "csv"),
        ({"question": CHAT, "answer": "So"}, "parquet"),
        ({"messages": [*CHAT, {"role": "assistant", "content": [{"type": "text", "text": "So"}]}]}, "jsonl"),
        (
            {
                "conversations": [{"from": "system", "value": "Hi"}, {"from": "human", "value": "Why?"}],
                "gold": "So",
            },
            "csv",
        ),
    ],
)
def test_a_chat_keeps_its_turns(load, row, suffix):
    (item,) = load([row], suffix=suffix)
    assert (item.history, item.question, item.aliases) == ((("system", "Hi"),), "Why?", ("So",))


def test_items_come_back_from_their_file_whole(load, tmp_path):
    items = [*load(TICKETS), *load(INVOICES, "extract"), *load([{"messages": CHAT, "answer": "So"}])]
    write_items(items, tmp_path / "kept.jsonl")
    assert read_items(tmp_path / "kept.jsonl") == items


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (TICKETS, {"classes": ["spam", "bill"]}, "row 4: 'abuse' is none of the classes"),
        (TICKETS[:3], {"probe": "classify"}, "needs classes.*List them"),
        (TICKETS, {"probe": "extract"}, "needs fields"),
        (INVOICES, {"probe": "classify"}, "Use the probe extract"),
        (INVOICES, {}, "asks for no JSON"),
        (INVOICES, {"fields": ["totl"]}, "Did you mean 'total'"),
        ([TICKETS[0] | {"category": "x"}], {}, "may be in label, category"),
        ([{"messages": [*CHAT, {"role": "assistant", "content": "A"}], "gold": "A"}], {}, "ends with a turn"),
        ([{"messages": [{"role": "tool", "content": "1"}, *CHAT], "gold": "A"}], {}, "row 1, message 1"),
        ([{"messages": [{"role": "user", "content": [{"image": "x"}]}], "gold": "A"}], {}, "other than text"),
    ],
)
def test_what_cannot_be_asked_gets_a_remedy(load, rows, options, message):
    with pytest.raises(UserError, match=message):
        load(rows, **options)


def test_gold_numbers_that_were_saved_as_floats_name_their_class(load):
    rows = [{"text": f"T{n}", "label": float(n)} for n in range(2)]
    for classes in (["good", "bad"], ["0", "1"]):
        assert [item.aliases[0] for item in load(rows, suffix="csv", classes=classes)] == classes


def test_a_document_that_nobody_labelled_is_not_taken_to_hold_nothing(load):
    for unlabelled in ({}, {"answer": None}):
        with pytest.raises(UserError, match="row 5 has no gold object"):
            load([*INVOICES, {"text": "New", **unlabelled}], "extract")
    assert load([*INVOICES, {"text": "New", "answer": {}}], "extract")[-1].aliases == ("null",) * 4
