import json

import pytest

from confscreen.config.items_and_imports import Items
from confscreen.config.probes import Probe, ProbeNeeds
from confscreen.errors import UserError
from confscreen.inference.collection.collect import shard_of
from confscreen.ingest.items.loading import study_items
from confscreen.ingest.to_trials import item_columns

ROW = {"question": "Who?", "answer": "Ann"}


@pytest.fixture
def load(tmp_path):
    def load(content, user="{question}", **options):
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (tmp_path / "items").write_text(text, encoding="utf-8")
        needs = ProbeNeeds.of({"mine": Probe(user=user)})
        return study_items(Items(path=str(tmp_path / "items"), **options), 42, needs)

    return load


@pytest.mark.parametrize(
    ("columns", "context"),
    [
        ({"Context": " One. "}, "One."),
        ({"passages": ["One.", "Two."]}, "One.\n\nTwo."),
        ({"retrieved_contexts": "['One.', 'Two.']"}, "One.\n\nTwo."),
        ({"passage_1": "One.", "passage_2": "Two."}, "One.\n\nTwo."),
        ({"ctxs": [{"title": "T", "text": "One.", "has_answer": True}]}, "T\nOne."),
        ({"context": {"title": ["T", "U"], "sentences": [["a", "b"], ["c"]]}}, "T\na\nb\n\nU\nc"),
        ({"context": "[1] is a note."}, "[1] is a note."),
        ({"article": "word " * 11 + "end"}, "word " * 11 + "end"),
        ({"document": "report.pdf", "passage": 3, "context_length": "long"}, ""),
    ],
)
def test_a_passage_however_it_is_stored(load, columns, context):
    assert load([ROW | columns] * 2)[0].context == context


def test_the_set_can_name_its_passage_or_have_none(load):
    rows = [ROW | {"context": "One.", "passage": "Two.", "notes": "It was Ann."}]
    assert [load(rows, context=c)[0].context for c in ("passage", "Notes", False)] == [
        "Two.",
        "It was Ann.",
        "",
    ]
    for context, message in [(True, "several columns"), ("note", "'notes'"), ("answer", "answer away")]:
        with pytest.raises(UserError, match=message):
            load(rows, context=context)


@pytest.mark.parametrize(("column", "user"), [("context", "{question}"), ("review", "{review} {question}")])
def test_what_the_model_is_shown_is_part_of_an_items_identity(load, column, user):
    rows = [ROW | {column: f"Text {n % 20}."} for n in range(21)]
    items = load(rows, user)
    assert len({item.id for item in items}) == len(items) == 20
    assert "cluster" not in item_columns(items)
    assert shard_of(items, 0, 2) and shard_of(items, 1, 2)
    assert load(rows, user, n=5) == load(rows[::-1], user, n=10)[:5]
    numbered = load([row | {"id": n} for n, row in enumerate(rows)], user)
    assert item_columns(numbered)["cluster"] == [str(n % 20) for n in range(21)]
    with pytest.raises(UserError, match="repeats the id"):
        load([row | {"id": "same"} for row in rows], user)


def test_a_probe_that_uses_a_column_moves_no_id_and_no_draw(load):
    rows = [{"question": f"Q{n}?", "answer": "a", "topic": f"T{n % 3}" if n % 4 else None} for n in range(30)]
    plain, topical = load(rows, n=10), load(rows, "{topic}: {question}", n=10)
    assert [item.id for item in plain] == [item.id for item in topical]
    assert load(rows, "{topic}: {question}")[0].turns(None, "{topic}: {question}")[1] == ": Q0?"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("topik", r"mine has the placeholder \{topik\}.*Did you mean 'topic'"),
        ("context", "no such column"),
        ("options", "no such column"),
        *(
            (name, "give the answer")
            for name in ("answer", "Solution", "answer_index", "cot_content", "notes")
        ),
    ],
)
def test_a_placeholder_that_is_unknown_or_tells_the_answer_is_refused(load, name, message):
    row = ROW | {
        "topic": "T",
        "solution": "x",
        "answer_index": 0,
        "cot_content": "x",
        "notes": "So it is Ann.",
    }
    with pytest.raises(UserError, match=message):
        load([row], f"{{question}} {{{name}}}")
