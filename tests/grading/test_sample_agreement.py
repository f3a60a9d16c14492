"""Whether two samples agree. The answers are model-written and model-labelled."""

import pytest

from confscreen.grading.graders import same_answer

SUM = "A box holds 12 pens. Ann has 4 boxes and gives away 6 pens. How many pens has she left?"


OPTIONS = ["Lima", "Quito", "Bogotá", "Caracas"]


@pytest.mark.parametrize(
    ("first", "second", "keywords", "same"),
    [
        ("48 - 6 = 42", "She has 48, so 42 are left.", {"question": SUM}, True),
        ("48 - 6 = 42", "48 - 6 = 42, and 42 * 2 = 84", {"question": SUM}, False),
        ("15 - 6 = 9", "6", {}, False),
        ("1/2", "0.5", {}, True),
        ("1/2", "0.5", {"mode": "exact"}, False),
        ("5 km", "5 miles", {}, False),
        ("11", "Apollo 13", {}, False),
        ("x + 1", "1 + x", {}, True),
        ("A, C", "C and A", {}, True),
        ("A, C", "C", {}, False),
        ("B) Quito", "B", {}, True),
        ("Quito", "B", {"options": OPTIONS}, True),
        ("A, C", "A", {"options": OPTIONS}, False),
        ("Oct. 24, 1922", "1922-10-24", {}, True),
        ("hepatitis A", "hepatitis B", {}, False),
    ],
)
def test_samples_agree_by_the_same_graders(first, second, keywords, same):
    assert same_answer(first, second, **keywords) == same_answer(second, first, **keywords) == same


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Lima", "The capital of Peru is Lima.", True),
        ("The capital of Peru is Lima.", "Lima is Peru's capital", True),
        ("The capital of Peru is Lima.", "The capital of Peru is Cusco.", False),
        ("It is the old coastal city of Lima", "It is the old coastal city of Piura", False),
        ("It is Lima, a large city on the coast", "It is Piura, a large city on the coast", False),
        ("Lima", "Not Lima", False),
        ("Six", "6", True),
        ("", "", False),
    ],
)
def test_same_answer(first, second, same):
    question = "What is the capital of Peru?"
    assert same_answer(first, second, question) == same_answer(second, first, question) == same
