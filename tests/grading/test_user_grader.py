"""A user's own grader."""

import sys

import pytest

from confscreen.errors import UserError
from confscreen.grading.graders import check_grading, grade, grader_file, same_answer

CODE = """
import numpy
from confscreen.grading.protocol import Grade

def initial(answer, gold):
    return numpy.bool_(answer[0] == gold.aliases[0][0])

def unsure(answer, gold):
    return Grade(True, note=f"{gold.question} {gold.options}")

def fails(answer, gold):
    raise ValueError("two\\nlines")

def score(answer, gold):
    return 0.3
"""


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    (tmp_path / "marks.py").write_text(CODE)
    (tmp_path / "broken.py").write_text("def f(:")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("marks", None)


def test_it_returns_a_bool_or_a_grade():
    assert grade("Lyon", "Lima", mode="marks:initial").correct is True
    assert grade("Quito", "Lima", mode="marks:initial").correct is False
    assert grade("B", "A", "Which?", mode="marks:unsure", options=["x"]).note == "Which? ('x',)"
    assert same_answer("Lyon", "Lima", mode="marks:initial")


def test_its_file_is_found_without_running_it(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/inner.py").write_text("raise SystemExit")
    assert grader_file("folder.inner:f") == tmp_path / "folder/inner.py"
    assert grader_file("broken:f") == tmp_path / "broken.py"
    assert grader_file("auto") is None
    with pytest.raises(UserError, match=r"Put absent\.py in"):
        check_grading("absent:f")


@pytest.mark.parametrize(
    ("mode", "message"),
    [
        ("absent:f", "not found"),
        ("marks.py:initial", "marks.py"),
        ("broken:f", "SyntaxError"),
        ("marks:absent", "could not be loaded"),
        ("marks:fails", "failed on the answer 'Lyon': ValueError: two lines"),
        ("marks:score", "returned 0.3"),
    ],
)
def test_a_failure_is_one_line(mode, message):
    with pytest.raises(UserError, match=message) as error:
        grade("Lyon", "Lima", mode=mode)
    assert "\n" not in str(error.value)
