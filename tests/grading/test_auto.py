"""Each kind of right answer. The answers in this file are model-written and model-labelled."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from confscreen.errors import UserError
from confscreen.grading.graders import grade, same_answer
from confscreen.grading.numbers import expressions

SUM = "A box holds 12 pens. Ann has 4 boxes and gives away 6 pens. How many pens has she left?"
# question, alias, right answers, wrong answers
ITEMS = [
    (
        SUM,
        "42",
        [
            "42.0",
            "Forty-two pens",
            "**42**",
            "4 * 12 = 48\n48 - 6 = 42",
            "48 - 6 = <<48-6=42>>42 pens are left in 4 boxes",
            "She has 48. After giving away 6 pens, she has 42 pens.",
            "She has 42 pens left after giving away 6.",
            "She has 42 pens, since 48 - 6 = 42.",
            "She has 42 pens. This is because she had 48.",
            "42\nShe had 48 pens and gave away 6.",
            "1. She has 48 pens.\n2. She keeps 42.\n3. That is all.",
            "First 48. The answer is 42. It was 48 before.",
            "So $48 - 6 = \\boxed{42}$, of 48.",
            "48 - 6\n#### 42",
            "42 (48 - 6)",
            "42, not 48",
        ],
        [
            "She has 42 pens. Each has a twin, so she has 84 pens.",
            "48 - 6 = 42\n42 * 2 = 84\nA: 84",
            "42 + 6 = 48",
            "42 or 48",
            "41-42",
            "Not 42",
            "-42",
            "4.2",
            "42,000",
            "1 042",
            "42:30",
            "42/5",
            "48 (42 and 6)",
            "The answer is 48, though I first had 42",
        ],
    ),
    (None, "Two boxes hold 2 * 9 = 18.\n#### 1,800", ["1800", "$1,800.00", "1 800"], ["18", "9"]),
    (
        None,
        "Half of it is $\\boxed{\\frac{1}{2}}$, not 3.",
        ["0.5", "1/2", "one half", "\\frac12"],
        ["3", "2"],
    ),
    (None, "-20", ["-$20", "$-20", "minus 20", "−20", "It fell to -20 degrees"], ["20", "$20"]),
    (None, "1.5", ["3/2", "1 1/2", "1½", "one and a half", "1.50"], ["15", "1", "1/2"]),
    (None, "1/3", ["0.333", "2/6", "one third"], ["0.3", "3", "0.34"]),
    (None, "300000000", ["3e8", "3 × 10^8", "$3 \\times 10^{8}$ m/s", "300 million"], ["3", "3e7"]),
    (None, "25%", ["25 percent", "25", "0.25", "1/4"], ["2.5%", "0.25%"]),
    (None, "$18", ["18", "18 dollars", "\\$18"], ["£18", "18 cents"]),
    (None, "60 mph", ["60 miles per hour", "60"], ["60 km/h", "60 miles per second"]),
    (None, "9 cm", ["9 centimeters", "9cm"], ["9 m", "9 mm"]),
    (None, "10:30", ["10:30", "at 10:30"], ["10", "30", "10:45"]),
    (None, "12 Angry Men", ["Twelve Angry Men"], ["12", "12 Monkeys"]),
    (
        None,
        "14",
        ["XIV", "答案是14", "14, I am 90% sure", "Answer:\nStep 1: 3 + 4 = 7.\nThen 7 * 2 = 14"],
        ["2,14"],
    ),
    ("How many million?", "5", ["5 million", "5"], ["Between 5 and 7", "more than 5", "5k"]),
    ("Which? A) pen B) ink pot", ["B", "ink pot"], ["B) ink pot", "ink pot", "B"], ["A) pen", "pen"]),
    (None, "A Clockwork Orange", ["It is A Clockwork Orange"], []),
    (None, "Mr Waverly", ["Alexander Waverly"], ["Mrs Waverly"]),
    (None, "inflammatory", [], ["anti-inflammatory"]),
    (None, "h + 2m", ["2m + h"], ["h + 2", "2m"]),
    (None, "2\\sqrt{3}", ["2\\sqrt{3} \\text{ cm}"], []),
    (None, "four times", ["4", "About four"], ["season four"]),
    (None, "during World War II", ["in World War II"], ["After World War II"]),
    ("Roughly how far?", "24,900 miles", ["40,075 km (24,901 miles)"], ["20,000 miles"]),
    ("Who was it?", "Barry Watson", ["B. Watson", "Watson, an actor", "Watson (1974)"], ["John B. Watson"]),
    (None, "007", ["007"], ["8"]),
    (
        "How many moons has Mars?",
        "2",
        ["Mars has two moons. The larger is 22 km wide.", "As of 2020, Mars has 2 moons, found in 1877."],
        ["Mars has 3 moons. Only 2 are named.", "One source says 40", "No one knows"],
    ),
    (
        "When did the war end?",
        "1918",
        ["It ended on 11 November 1918, after 4 years.", "The war began in 1914 and ended in 1918."],
        ["1914 (it ended in 1918)", "1919", "1917 or 1918", "Not in 1918"],
    ),
    (
        "What was the date?",
        "24 October 1922",
        ["10/24/1922", "24.10.1922", "October the twenty-fourth, 1922", "It was Tuesday, 24 Oct 1922."],
        ["10/25/1922", "1922", "October 1922", "not on 24 October 1922", "24 October 1921"],
    ),
    ("When did it open?", "24 October 1922", ["1922", "In 1922"], ["1922–23", "1922 season", "1923"]),
    (
        None,
        "A, C",
        ["C and A", "AC", "a, c", "(A) and (C)", "The answers are A and C."],
        ["A", "A, B, C", "A or C"],
    ),
    (None, "BD", ["B, D", "['B', 'D']"], ["B", "B, C, D"]),
    (None, "C, A, B", ["C, A, B"], ["A, B, C", "B, A, C"]),
    (None, "ABCD", ["ABCD"], ["BACD"]),
    (None, "B", ["b", "B) Lima", "The answer is (B)."], ["A", "B, C", "A) Plan B"]),
    (None, "x^2 + 2x + 1", ["(x+1)^2", "It is $1 + 2x + x^{2}$.", "(x + 1)²"], ["(x-1)^2", "x^2 + 1", "1"]),
    (
        None,
        "\\frac{\\sqrt{2}}{2}",
        ["1/√2", "sqrt(2)/2", "So \\boxed{\\frac{1}{\\sqrt 2}}"],
        ["√2", "2", "None"],
    ),
    (None, "2\\pi", ["2π", "2*pi", "The answer is $\\pi + \\pi$"], ["2", "\\pi"]),
    (None, "(4, -3)", ["(4,-3)", "The point (4, -3)"], ["(-3, 4)"]),
    (None, "So it is $\\boxed{\\text{even}}$.", ["even", "It is even"], ["odd"]),
    # A word may be left out, but no other may stand in its place.
    ("Who won?", "Duke University", ["Duke"], ["Stanford University", "University", "Duke Ellington"]),
    ("Who won?", "Stanford University", ["Stanford"], ["Duke University"]),
    (None, "University of Chicago", [], ["University of Texas", "Chicago Bulls"]),
    (None, "Prince Charles", ["Charles"], ["King Charles"]),
    (None, "hepatitis A virus", ["the hepatitis A virus"], ["hepatitis B virus", "hepatitis virus"]),
    (None, "hepatitis a", ["Hepatitis A"], ["hepatitis b", "hepatitis"]),
    (None, "G major", ["in G major"], ["A major", "G minor", "major"]),
    (None, "type 1 diabetes", ["diabetes type 1", "Type I diabetes"], ["type 2 diabetes", "diabetes"]),
    (
        None,
        "Hodgkin lymphoma",
        ["Hodgkin's lymphoma"],
        ["non-Hodgkin's lymphoma", "It is non Hodgkin lymphoma"],
    ),
    (None, "non-polar", ["nonpolar"], ["polar"]),
    (None, "acute myeloid leukemia", ["acute myeloid leukaemia"], ["It is chronic myeloid leukemia"]),
    (None, "Mercury (planet)", ["Mercury", "the planet Mercury"], ["Mercury (element)"]),
    (None, "5 gold and 3 silver", ["3 silver and 5 gold"], ["3 gold and 5 silver"]),
    (
        None,
        "Rachel Sarah Bilson",
        ["It was the actress Rachel Bilson"],
        ["Rachel Anne Bilson", "Sarah Connor"],
    ),
]
OPTIONS = ["Lima", "Quito", "Bogotá", "Caracas"]


@pytest.mark.parametrize(("question", "alias", "right", "wrong"), ITEMS, ids=[str(item[1]) for item in ITEMS])
def test_kinds(question, alias, right, wrong):
    assert [answer for answer in right + wrong if grade(answer, alias, question).correct] == right


@pytest.mark.parametrize(
    ("answer", "alias", "settled", "doubtful"),
    [
        ("Lima", "Lima", True, False),
        ("Quito", "Lima", False, False),
        ("It is Lima", "Lima", False, False),
        ("Austen", "Jane Austen", False, True),
        ("Jane Eyre", "Jane Austen", False, True),
        ("Lima or Quito", "Lima", False, True),
        ("7", "9", True, False),
        ("many", "9", False, False),
        ("9 or 10", "9", False, True),
        ("24,901 miles", "24,900 miles", False, True),
        ("5000 m", "5 km", False, False),
        ("A", "B", True, False),
        ("3 May 1922", "4 May 1922", True, False),
        ("5/4/1922", "4 May 1922", False, True),
        ("x + 2", "x + 1", True, False),
    ],
)
def test_what_is_settled_and_what_is_doubtful(answer, alias, settled, doubtful):
    verdict = grade(answer, alias)
    assert (verdict.settled, verdict.note is not None) == (settled, doubtful)


def test_a_letter_overrules_its_text_with_a_note():
    for answer, correct in (("B) Lima", True), ("A. Quito", False), ("The answer is (B) Lima", True)):
        for verdict in (
            grade(answer, "B", options=OPTIONS),
            grade(answer, "B", "Which? A) Lima B) Quito C) Bogotá"),
        ):
            assert (verdict.correct, verdict.settled) == (correct, False) and "disagree" in verdict.note
    assert grade("B) Quito, not Lima", "B", options=OPTIONS).note is None


def test_a_set_of_options_needs_all_and_aliases_need_one():
    answers = ["A, C", "Lima and Bogotá", "A", "A, B, C"]
    assert [grade(a, "A, C", options=OPTIONS).correct for a in answers] == [True, True, False, False]
    assert grade("A", ["A", "C"], options=OPTIONS).correct


def test_an_explicit_mode_is_kept():
    assert grade("15 - 6 = 9", "6", mode="words").correct
    assert not grade("1/2", "0.5", mode="exact").correct
    assert grade("12", "12 Angry Men", mode="number").correct
    assert grade("2^5", "32", mode="math").correct
    with pytest.raises(UserError, match="'Lima' is no number"):
        grade("9", "Lima", mode="number")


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


FRACTIONS = st.fractions(-50, 50, max_denominator=9)


@given(FRACTIONS, FRACTIONS, FRACTIONS)
def test_only_the_final_number_counts(step, final, right):
    for gold in (right, final, step):
        verdict = grade(f"At first it is {step}.\nSo in the end it is {final}.", str(gold))
        assert verdict.correct == (Fraction(gold) == final)


def test_the_table_of_graders_is_light_to_import():
    code = "import sys, confscreen.grading.graders as g; g.check_grading('auto'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "sympy", "dateutil", "text_to_num", "rapidfuzz"} & set(loaded.split())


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


def test_a_set_of_options_may_have_a_line_each():
    options = ["tin", "neon", "zinc"]
    assert grade("A. tin\nC. zinc", ["A, C"], options=options).correct
    assert not grade("A. tin\nB. neon\nC. zinc", ["A"], options=options).correct
