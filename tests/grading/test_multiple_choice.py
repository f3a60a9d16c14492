"""Options. The answers are model-written and model-labelled."""

import pytest

from confscreen.grading.graders import grade

OPTIONS = ["Lima", "New York", "York", "A river"]


@pytest.mark.parametrize("alias", ["B", "b", "(B)", "New York", "B) New York"])
@pytest.mark.parametrize(
    ("answer", "correct"),
    [
        *[
            (a, True)
            for a in ["B", "(b)", "B) New York", "B. New York", "Option B", "new york", "It is New York"]
        ],
        *[
            (a, True)
            for a in ["I think it is B.", "Not A) but B)", "B because it is big", "A city, New York"]
        ],
        *[
            (a, False)
            for a in [
                "A",
                "York",
                "B or C",
                "B) New York and C) York",
                "A, B",
                "Lima or New York",
                "Not B",
                "Paris",
                "",
                "E",
            ]
        ],
    ],
)
def test_choice(answer, alias, correct):
    assert grade(answer, alias, options=OPTIONS).correct == correct


def test_choice_keeps_signs_and_needs_no_option_texts():
    assert not grade("1", "-1", options=["-1", "1"]).correct
    assert grade("C) 24", "C", mode="choice").correct
    assert not grade("A cat", "A", mode="choice").correct


CAPITALS = ["Lima", "Quito", "Bogotá", "Caracas"]


def test_a_letter_overrules_its_text_with_a_note():
    for answer, correct in (("B) Lima", True), ("A. Quito", False), ("The answer is (B) Lima", True)):
        for verdict in (
            grade(answer, "B", options=CAPITALS),
            grade(answer, "B", "Which? A) Lima B) Quito C) Bogotá"),
        ):
            assert (verdict.correct, verdict.settled) == (correct, False) and "disagree" in verdict.note
    assert grade("B) Quito, not Lima", "B", options=CAPITALS).note is None


def test_a_set_of_options_needs_all_and_aliases_need_one():
    answers = ["A, C", "Lima and Bogotá", "A", "A, B, C"]
    assert [grade(a, "A, C", options=CAPITALS).correct for a in answers] == [True, True, False, False]
    assert grade("A", ["A", "C"], options=CAPITALS).correct


def test_a_set_of_options_may_have_a_line_each():
    options = ["tin", "neon", "zinc"]
    assert grade("A. tin\nC. zinc", ["A, C"], options=options).correct
    assert not grade("A. tin\nB. neon\nC. zinc", ["A"], options=options).correct
