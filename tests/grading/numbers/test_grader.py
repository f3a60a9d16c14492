"""Numbers. The answers are model-written and model-labelled."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from confscreen.grading.graders import grade

FRACTIONS = st.fractions(-50, 50, max_denominator=9)


@given(FRACTIONS, FRACTIONS, FRACTIONS)
def test_only_the_final_number_counts(step, final, right):
    for gold in (right, final, step):
        verdict = grade(f"At first it is {step}.\nSo in the end it is {final}.", str(gold))
        assert verdict.correct == (Fraction(gold) == final)


@pytest.mark.parametrize(
    ("answer", "alias", "correct"),
    [
        ("3,5", "3.5", True),
        ("36,0 €", "36", True),
        ("0,125", "1/8", True),
        ("3,500", "3.5", False),
        ("3,5", "5", False),
    ],
)
def test_a_decimal_comma(answer, alias, correct):
    assert grade(answer, [alias]).correct == correct


@given(st.integers(-3000, 3000), st.integers(-3000, 3000))
def test_numbers_match_only_when_equal(given_number, right_number):
    assert grade(f"It is {given_number:,}.", str(right_number)).correct == (given_number == right_number)


def test_a_right_number_that_opens_prose_is_no_settled_rejection():
    assert grade("She was 31. She left in 1939, after 3 years there.", ["31"]).correct
    graded = grade("She was 31. She left after 3 years there.", ["31"])
    assert graded.note and not graded.settled


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("She had twelve. She ate five. Only one is left.", "1", "5"),
        ("Six plus two equals eight.", "8", "6"),
        ("2 apples and 3 pears make 5 fruits", "5", "2"),
        ("4 + 5 = 9 points in the 40 minutes", "9", "40"),
        ("30, because 30 * 30 * 30 = 27,000", "30", "27000"),
        ("7 (7 * 6 = 42)", "7", "42"),
        ("100/3 ≈ 33", "33", "3"),
        ("1/4 + 1/2 = \\frac{3}{4}", "0.75", "0.25"),
        ("10{,}000", "10000", "10"),
    ],
)
def test_the_number_that_an_answer_claims(answer, right, wrong):
    assert grade(answer, right).correct and not grade(answer, wrong).correct
