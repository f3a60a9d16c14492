import json

import pytest
import yaml

from confscreen.cli.main import main
from confscreen.config.items_and_imports import Items
from confscreen.config.probes import ProbeNeeds
from confscreen.errors import ChoiceError, UserError
from confscreen.ingest.items.loading import read_set

PAIRS = [(f"Who wrote book {n}?", f"Author {n}") for n in range(12)]
RIGHT = [(question, (answer,)) for question, answer in PAIRS]


def rows(question="question", answer="answer", **others):
    return [{**others, question: q, answer: a} for q, a in PAIRS]


SQUAD = {
    "version": "1.1",
    "data": [
        {
            "title": f"Book {n}",
            "paragraphs": [
                {
                    "context": f"About book {n}.",
                    "qas": [{"id": f"q{n}", "question": q, "answers": [{"answer_start": 3, "text": a}]}],
                }
            ],
        }
        for n, (q, a) in enumerate(PAIRS)
    ],
}
UNCLEAR = {
    "no usual name": rows("body", "writer", shelf="fiction"),
    "two splits": {"train": [{"question": f"Other {n}?", "answer": "x"} for n in range(12)], "dev-1": rows()},
    "nested lists": SQUAD,
    "an instruction and its input": [
        row | {"input": f"Book {n}"} for n, row in enumerate(rows("instruction", "expected"))
    ],
    "a target that is a topic": rows("text", "label", target="books"),
    "a name that YAML would misread": rows("no", "a: b, #c"),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **keys):
        (tmp_path / "items.json").write_text(json.dumps(content))
        return read_set(Items(**{"path": str(tmp_path / "items.json")} | keys), 1, ProbeNeeds({}, None))

    return read


def asked(items):
    return [(item.question, item.aliases) for item in items]


@pytest.mark.parametrize("content", UNCLEAR.values(), ids=UNCLEAR)
def test_an_unclear_file_offers_lines_that_load_as_they_say_and_one_is_right(read, content):
    with pytest.raises(ChoiceError) as refusal:
        read(content)
    lines, found = str(refusal.value).splitlines()[1:], []
    for figures, line in zip(lines[::2], lines[1::2], strict=False):
        items, _ = read(content, **yaml.safe_load(line)["items"])
        assert f"n {len(items)}; the first asks {items[0].question!r}" in figures
        found.append(asked(items))
    assert RIGHT in found


def test_two_names_for_the_same_texts_are_no_choice(read):
    content = [row | {"prompt": row["query"], "target": row["answer"]} for row in rows("query")]
    assert asked(read(content)[0]) == RIGHT


def test_every_role_can_be_named_at_any_depth(read):
    records = [
        {
            "id": 0,
            "question": "A decoy?",
            "choices": ["no", "decoy"],
            "meta": {"key": f"k{n}"},
            "turns": [{"says": question}],
            "docs": [{"body": f"About book {n}."}],
            "picks": {"first": "Nobody", "second": answer},
            "marks": [{"letter": "B"}],
        }
        for n, (question, answer) in enumerate(PAIRS)
    ]
    keys = {"records": "sets.mine", "id": "meta.key", "question": "turns[0].says", "options": "picks"}
    content = {"sets": {"mine": records, "theirs": rows()}}
    items, _ = read(content, **keys, answer="marks[0].letter", context="docs[0].body")
    assert asked(items) == RIGHT
    assert (items[3].id, items[3].options, items[3].context) == (
        "k3",
        ("Nobody", "Author 3"),
        "About book 3.",
    )


def test_none_says_that_a_column_has_no_role(read):
    content = rows(id="same", a="x", b="y")
    with pytest.raises(UserError, match="none of the options"):
        read(content)
    items, _ = read(content, id="none", options="none")
    assert asked(items) == RIGHT and not items[0].options


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ({"run": {"rows": rows("text", "label", passage="A passage.")}}, {}),
        ([{"qid": q, "problem": q, "A": a, "B": "Nobody", "gold": "A"} for q, a in PAIRS], {}),
        ([{"question": q, "answer": a, "aliases": ["Anon"]} for q, a in PAIRS], {}),
        (SQUAD, {"records": "data[].paragraphs[].qas", "answer": "answers[].text"}),
    ],
)
def test_the_description_gives_the_same_items(read, content, keys):
    items, described = read(content, **keys)
    assert described.question and read(content, **described.said())[0] == items


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("qid,text,label", "read as with {path: items.csv, id: qid, question: text, answer: label}"),
        ("qid,text,who", "    items: {path: items.csv, answer: who}"),
    ],
)
def test_a_plan_says_how_the_file_is_read_or_may_be(tmp_path, capsys, header, words):
    (tmp_path / "items.csv").write_text(f"{header}\n1,Who?,Ann\n2,Where?,Lima\n")
    server = {"url": "http://127.0.0.1:1/v1", "model": "m"}  # a plan asks no server
    config = {"items": {"path": "items.csv"}, "models": {"m": server}}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    main(["plan", str(tmp_path)])
    assert words in "".join(capsys.readouterr())
