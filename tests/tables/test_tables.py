import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from confscreen.errors import UserError
from confscreen.tables import file_bytes
from confscreen.tables.file_bytes import Source
from confscreen.tables.formats import parse_table, read_table

CLEAN = "model,correct,confidence\nCafé,1,95\nb,0,40\n"
COLUMNS = {"model": ["Café", "b"], "correct": ["1", "0"], "confidence": ["95", "40"]}
FRAME = pd.DataFrame({"model": ["Café", "b"], "correct": [1, 0], "confidence": [95, 40]})


def parse(content, **options):
    data = content if isinstance(content, bytes) else content.encode()
    return parse_table(Source("f", None, data), **options).unnested()


def texts(table):
    return {name: table.texts(table.find(name)) for name in COLUMNS}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ", " ", "   ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",,\n")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        "Model,run 3, from Monday, all items\n\n" + CLEAN,
        CLEAN.replace("é", "e\u0301"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("model,correct,confidence", " MODEL ,Correct?,Confidence (%)"),
        CLEAN.replace("Café", ",(0/1),-\nCafé"),
        CLEAN.replace("b,", "model,correct,confidence\n# second run\nb,"),
        CLEAN + "Total,1,135\nMean,0.5,67.5\n",
        CLEAN + "\nExported on Monday\n",
        f"```csv\n{CLEAN}```\n",
        FRAME.to_csv(),
        FRAME.to_string(),
        "Results of the run on Monday\n" + FRAME.to_string(index=False),
        '"model" "correct" "confidence"\n"1" "Café" 1 95\n"2" "b" 0 40\n',
        FRAME.to_parquet(),
        *(FRAME.to_json(orient=o) for o in ("records", "columns", "index", "split", "table")),
        FRAME.to_json(orient="records", lines=True),
        "// run 3\n```json\n" + FRAME.to_json(orient="records") + "\n```",
        json.dumps(FRAME.to_dict("list")),
        json.dumps(
            {"grid": {"model": ["a"], "id": [1, 2]}, "steps": [{}, "x"], "out": FRAME.to_dict("records")}
        ),
        json.dumps({"seed": 1, "results": FRAME.to_dict("records")}),
        "\n".join(json.dumps(record, indent=2) for record in FRAME.to_dict("records")),
        '{"model":"Café","correct":1,"confidence":95}\n{"Confidence":40.0,"Correct":0,"Model":"b"}',
    ],
    ids=lambda content: repr(content)[:30],
)
def test_a_table_reads_the_same_however_it_is_saved(content):
    assert texts(parse(content)) == COLUMNS


CELL = st.text("ab1 ,;|\t\n\"'é", min_size=1).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(CELL, CELL), min_size=1), st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_comes_back(rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("question", "answer"), *rows])
    table = parse(text.getvalue())
    assert list(zip(table.texts("question"), table.texts("answer"), strict=True)) == rows


def test_spaces_in_names_do_not_separate_the_columns_of_a_csv_file():
    table = parse("text,Conf Verbal,Is Correct\nPost 0 here,0.8,1\nPost 1 here,0.9,0\n")
    assert list(table.columns) == ["text", "Conf Verbal", "Is Correct"]
    assert list(parse("a,b\n" + 'x,"Answer: x\nConfidence: 9%"\n' * 3).columns) == ["a", "b"]


def test_rows_keep_the_numbers_that_a_user_sees():
    assert list(parse('Title\n\nquestion,answer\n"a\nb",1\n\nc,2\n').rows) == [4, 6]
    assert list(parse('{"a":1}\n\n{"a":2}\n').rows) == [1, 3]


def test_data_that_resembles_a_footer_or_a_comment_is_kept():
    assert len(parse("model,correct,confidence\na,1,90\naverage,1,80\naverage,0,70\n")) == 3
    assert len(parse("question,answer,note\n# of moons of Mars?,2,\n")) == 1


def test_a_quote_in_unquoted_tsv_is_a_character():
    assert parse('question\tanswer\n"Emma" is by?\tAusten\n').texts("question") == ['"Emma" is by?']


def test_nested_fields_become_columns_and_absent_keys_are_empty():
    table = parse('{"a":{"b":1}}\n{"c":"\\ud83d"}\n')
    assert (table.texts("a.b"), table.texts("c")) == (["1", None], [None, "?"])


def test_32_bit_floats_keep_their_digits():
    content = pd.DataFrame({"confidence": [0.95]}, dtype="float32").to_parquet()
    assert parse(content).values("confidence") == [0.95]


def workbook(**sheets):
    book, data = Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def test_the_sheet_with_the_data_is_found_and_two_are_a_question():
    rows = [["Results"], [], [None, *FRAME.columns], [None, "Café", 1, 95], [None, "b", 0, 40.0]]
    table = parse(workbook(notes=[["Read me"]], data=rows))
    assert (texts(table), list(table.rows)) == (COLUMNS, [4, 5])
    with pytest.raises(UserError, match="one, two"):
        parse(workbook(one=rows, two=rows[:-1]))
    assert len(parse(workbook(one=rows, two=rows[:-1]), sheet="Two")) == 1


def test_standard_input_and_gzip(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert texts(read_table("-")) == texts(read_table(tmp_path / "a.csv.gz")) == COLUMNS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("correct,confidence\n1,0,95\n", "row 2 has more cells"),
        ('correct,confidence\n1,90\n0,"40\n1,80\n', "row 3: a quoted cell"),
        ("model correct confidence\na 1 90\nb 40\nc 1 80\n", "row 3 has 2 values"),
        ('{"a":1}\n{"a":\n{"a":3}\n', "row 2 is not valid JSON"),
        ('[{"a":1}, 2]', "row 2 is not an object"),
        ('{"correct":[1,0],"confidence":[1]}', "different lengths"),
        ('{"x":[{"a":1}],"y":[{"b":1}]}', "several lists"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\x03\x04 and no more", "not a readable xlsx"),
        (b"\xd0\xcf\x11\xe0" + bytes(500), "not in a format"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_broken_file_names_the_cause(content, message):
    with pytest.raises(UserError, match=message):
        parse(content)


def test_a_wrong_path_is_named(tmp_path):
    with pytest.raises(UserError, match="does not exist"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(UserError, match="is a folder"):
        read_table(tmp_path)


@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 1), ("MAX_BYTES", 10)])
@pytest.mark.parametrize("writer", ["to_csv", "to_json", "to_parquet"])
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit, value, writer):
    getattr(FRAME, writer)(tmp_path / "big")
    monkeypatch.setattr(file_bytes, limit, value)
    with pytest.raises(UserError, match="over the limit"):
        read_table(tmp_path / "big")


@pytest.mark.parametrize("name", ["big.xlsx", "big.csv.gz", "big.parquet"])
def test_the_limit_is_on_what_a_file_unpacks_to(tmp_path, monkeypatch, name):
    frame = pd.DataFrame({"id": range(300), "question": [f"{row}{'x' * 1000}" for row in range(300)]})
    {"xlsx": frame.to_excel, "gz": frame.to_csv, "parquet": frame.to_parquet}[name.split(".")[-1]](
        tmp_path / name
    )
    assert len(read_table(tmp_path / name)) == 300
    monkeypatch.setattr(file_bytes, "MAX_BYTES", 2 * (tmp_path / name).stat().st_size)
    with pytest.raises(UserError, match="over the limit"):
        read_table(tmp_path / name)


def test_several_lists_are_not_one_table_of_items(tmp_path):
    (tmp_path / "items.json").write_text(json.dumps({"train": [{"id": 1}], "test": [{"id": 2}]}))
    with pytest.raises(UserError, match="train, test"):
        read_table(tmp_path / "items.json")


def test_a_gzip_that_records_a_small_size_is_measured(tmp_path, monkeypatch):
    (tmp_path / "a.gz").write_bytes(gzip.compress(CLEAN.encode() * 100) + gzip.compress(b"\n"))
    monkeypatch.setattr(file_bytes, "MAX_BYTES", 1000)
    with pytest.raises(UserError, match="over the limit"):
        read_table(tmp_path / "a.gz")
