"""Expressions, and the library that compares them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from confscreen.errors import UserError
from confscreen.grading.graders import grade
from confscreen.grading.numbers import expressions


def test_only_an_expression_needs_the_extra(monkeypatch):
    monkeypatch.setattr(expressions, "find_spec", lambda name: None)
    for mode in ("auto", "math"):
        assert grade("0.75", "\\frac{3}{4}", mode=mode).correct
        with pytest.raises(UserError, match=r"confscreen\[math\]"):
            grade("1 + x", "x + 1", mode=mode)
    assert not grade("F = ma", ["E = mc^2", "mass-energy equivalence"]).correct


def test_expressions_are_compared_in_threads():
    with ThreadPoolExecutor(2) as pool:
        verdicts = pool.map(lambda answer: grade(answer, "2y + 7").correct, ["7 + y + y", "7 + y"])
    assert list(verdicts) == [True, False]


def test_a_comparison_that_does_not_end_is_doubtful(monkeypatch):
    assert grade("3 + z", "z + 3").correct  # imports the library, which may take longer than the limit
    monkeypatch.setattr(expressions, "SECONDS", 1)
    verdict = grade("9^{9^{9^{9}}}", "z + 3")
    assert not verdict.correct and verdict.note
