import json
import re
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from confscreen.core.items import Item, read_items, write_items
from confscreen.errors import UserError
from confscreen.ingest.items.loading import load_items

STARTER = Path(__file__).resolve().parents[3] / "resources" / "items.jsonl"


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (tmp_path / "items").write_text(text, encoding="utf-8")
        return load_items(tmp_path / "items", **options)

    return load


def test_starter_items_do_not_give_their_answers_away():
    items = load_items(STARTER)
    assert len({item.question for item in items}) == 400
    for item in items:
        assert not any(re.search(rf"\b{re.escape(a)}\b", item.question, re.IGNORECASE) for a in item.aliases)


def test_json_lines_need_no_pandas():
    code = f"import confscreen.ingest.items.loading as i; i.load_items({str(STARTER)!r}, n=5)"
    code += "; import sys; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pandas", "openpyxl"} & set(modules.split())


@pytest.mark.parametrize(
    "cell",
    [
        "Paris|Paname",
        "Paris; Paname;",
        '"Paris\nPaname"',
        '"[""Paris"", ""Paname""]"',
        "\"['Paris', 'Paname']\"",
        "['Paris' 'Paname']",
    ],
)
def test_aliases_in_one_cell(load, cell):
    assert load(f"ID,Question,Aliases\n7,Capital?,{cell}\n") == [Item("7", "Capital?", ("Paris", "Paname"))]


@pytest.mark.parametrize(
    ("content", "aliases"),
    [
        ('question,answer\nQ?,"Washington, D.C."\n', ("Washington, D.C.",)),
        ('question,aliases\nQ?,"1,000"\n', ("1,000",)),
        ("question,answer\nQ?,None\n", ("None",)),
        ("question,answer\nQ?,007\n", ("007",)),
        ("question,answer\nQ?,|x|\n", ("|x|",)),
        ("question,answer,alias 1,alias 2\nQ?,a,b,\n", ("a", "b")),
        ([{"question": "Q?", "answer": 0, "aliases": ["zero", 0.0]}], ("0", "zero")),
        ([{"question": "Q?", "aliases": ["a", "b"], "tags": ["x"]}], ("a", "b")),
    ],
)
def test_answers_are_kept_as_written(load, content, aliases):
    assert load(content)[0].aliases == aliases


@pytest.mark.parametrize(
    "content",
    [
        "question,options,answer\nQ?,x|y|z,y\n",
        "question,options,answer\nQ?,A. x|B. y|C. z,(b)\n",
        "question,A,B,C,D,answer\nQ?,x,y,z,,B\n",
        "question,option 1,option 2,option 3,answer\nQ?,x,y,z,B) y\n",
        [{"question": "Q?", "choices": {"text": list("xyz"), "label": list("ABC")}, "answerKey": "B"}],
        [{"question": f"Q{n}?", "choices": list("xyz"), "answer": n} for n in (1, 0)],
        [{"question": f"Q{n}?", "choices": list("xyz"), "answer": n} for n in (2, 3)],
    ],
)
def test_the_right_option_however_it_is_named(load, content):
    item = load(content)[0]
    assert (item.options, item.aliases) == (("x", "y", "z"), ("y",))


def test_an_option_that_looks_like_a_letter_is_named_by_its_own_letter(load):
    assert load("question,options,answer\nGroup?,O|A|B,A\nMetal?,tin|air,tin\n")[0].aliases == ("B",)
    assert load("question,options,answer\nSo?,B|~A|C,~A\n")[0].aliases == ("B",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,question,aliases\n", "no items"),
        ("id,body,aliases\n1,Q?,a\n", "no question column"),
        ("id,question,aliases\n1,Q?,a\n2,R?,\n", "row 3 has no accepted answer"),
        ("id,question,aliases\n1,Q?,a\n1,R?,b\n", "row 3 repeats the id '1' of row 2"),
        ('id,question,aliases\n1,Q?,"a, b"\n', "row 2.*one entry or several"),
        ("question,options,answer\nQ?,x|y|z,1\n", "from 0 or from 1"),
        ("question,options,answer\nQ?,x|y|z,D\n", "row 2.*none of the options"),
        ([{"question": "Q?", "options": ["x", "", "y", "z"], "answer": "C"}], "an option is empty"),
        ("question,A,B,C,answer\nQ?,x,,z,C\n", "row 2: an option is empty"),
    ],
)
def test_a_faulty_file_names_the_row(load, content, message):
    with pytest.raises(UserError, match=message):
        load(content)


def test_samples_are_seeded_nested_distinct_and_blind_to_order_and_aliases(load):
    records = [{"id": f"i{n:02}", "question": f"Q{n % 30}?", "aliases": ["a"]} for n in range(40)]

    def ids(records, **options):
        return [item.id for item in load(records, **options)]

    assert ids(records, n=10) == ids(records, n=25)[:10] != ids(records, n=10, seed=1)
    assert ids(records, n=10) == ids([record | {"aliases": ["b"]} for record in reversed(records)], n=10)
    assert len({item.question for item in load(records, n=30)}) == 30
    assert ids(records) == sorted(ids(records, n=40))
    for n in (31, 41):
        with pytest.raises(UserError, match="30 distinct questions"):
            load(records, n=n)


def write_triviaqa(path, ids):
    answers = [{"aliases": ["alias"], "normalized_aliases": ["x"], "value": "Value"}] * len(ids)
    questions = [f"Question {question_id}?" for question_id in ids]
    pq.write_table(pa.table({"question": questions, "question_id": ids, "answer": answers}), path)
    return path


def test_triviaqa_repeats_are_dropped(tmp_path):
    items = load_items(write_triviaqa(tmp_path / "v.parquet", ["b", "a", "b"]))
    assert items == [Item(name, f"Question {name}?", ("Value", "alias")) for name in "ba"]


def test_the_paper_draw_gives_the_papers_rows(tmp_path, shared_data):
    ids = (shared_data / "triviaqa" / "rc_nocontext_validation_ids.txt").read_text().split()
    drawn = load_items(write_triviaqa(tmp_path / "v.parquet", ids), n=524, draw="paper")
    published = load_items(shared_data / "triviaqa" / "paper_524.jsonl")
    assert [item.id for item in drawn] == [item.id for item in published]


def test_the_pipelines_copy_comes_back_whole(tmp_path):
    items = [Item("1", "Où\u2028?\n", ("a|b",)), Item("2", "Q?", ("y",), ("x", "y"))]
    write_items(items, tmp_path / "items.jsonl")
    assert read_items(tmp_path / "items.jsonl") == items
