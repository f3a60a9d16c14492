"""Streamed rows are those of the reader of whole tables, but for the bad ones."""

import gzip
import json

import pandas as pd
import pytest

from confscreen.errors import UserError
from confscreen.tables.formats import read_table
from confscreen.tables.streaming import RowStream

FRAME = pd.DataFrame({"id": ["a", "b", "c"], "question": ['Say "hi", twice', "Two\nlines", "Zürich?"]})
RECORDS, CSV = FRAME.to_dict("records"), FRAME.to_csv(index=False)
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
FILES = {
    "csv": CSV.encode(),
    "titled, with a BOM, gaps and a repeated header": f"\ufeffMy questions\n\n{CSV}\n{CSV}".encode(),
    "windows": FRAME.to_csv(index=False, sep=";", lineterminator="\r\n").encode("cp1252"),
    "utf-16": CSV.encode("utf-16"),
    "one column": b"question\nWho is it?\nWhere is it?\n",
    "unquoted tsv": b'id\tquestion\na\t"Hi" he said\nb\tWho?\n',
    "spaced": b'id question\na "Who is it?"\nb "Where?"\n',
    "json lines": f"# A comment\n{LINES}\n".encode(),
    "packed": gzip.compress(LINES.encode()),
    "one record": json.dumps(RECORDS[0]).encode(),
    "a list on lines": ("[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]").encode(),
    "a document": json.dumps({"items": RECORDS}, indent=1).encode(),
    "parquet": FRAME.to_parquet(),
}


def streamed(tmp_path, data):
    (path := tmp_path / "rows").write_bytes(data)
    return list(RowStream(path, "rows"))


@pytest.mark.parametrize("kind", FILES)
def test_the_rows_and_their_numbers_are_the_same(tmp_path, kind):
    rows, table = streamed(tmp_path, FILES[kind]), read_table(tmp_path / "rows")
    assert [row.number for row in rows] == list(table.rows) != []
    assert {name: [row.cells[name] for row in rows] for name in rows[0].cells} == {
        name: table.values(name) for name in table.columns
    }


@pytest.mark.parametrize(
    ("text", "faulty"),
    [
        ('id,question\na,Who?\nb,"Hi" he said\nc,One, two\nd\n', [False, True, True, False]),
        ('{"question": "Cut\n{"question": "Who?"}\n3\n', [True, False, True]),
    ],
)
def test_a_bad_row_spoils_no_other(tmp_path, text, faulty):
    assert [bool(row.fault) for row in streamed(tmp_path, text.encode())] == faulty


@pytest.mark.parametrize(
    ("data", "words"),
    [(b'id,question\na,"Who?\nb,Where?\n', "row 2: a quoted cell"), (FILES["packed"][:-9], "cannot be read")],
)
def test_rows_that_cannot_be_told_apart_are_an_error(tmp_path, data, words):
    with pytest.raises(UserError, match=words):
        streamed(tmp_path, data)
