"""Classes, refusals and fields: what counts as which."""

import json

import pytest

from confscreen.core.answer_form import Field
from confscreen.grading.classes import class_of, classes_among, is_closed
from confscreen.grading.fields import by_field
from confscreen.grading.refusals import is_refusal

URGENCY = ("non_urgent", "urgent")
LANGUAGES = ("C", "C#", "C++", "Java", "JavaScript")


@pytest.mark.parametrize(
    ("classes", "answers"),
    [
        (URGENCY, {"Non-urgent.": "non_urgent", "**URGENT**": "urgent", r"non\_urgent": "non_urgent"}),
        (URGENCY, {"Urgent. The site is down.": "urgent", "urgent, since it is down": "urgent"}),
        (URGENCY, {"The ticket is non urgent.": "non_urgent", "Category: urgent": "urgent"}),
        (URGENCY, dict.fromkeys(["not urgent", "very_urgent", "urgently", "urgent or non_urgent"])),
        (URGENCY, dict.fromkeys(["urgent, non_urgent", "I don't think it is urgent", "It is not urgent"])),
        (URGENCY, dict.fromkeys(["Urgent: no", "urgent: False."])),
        (URGENCY, dict.fromkeys(["It is calm, urgent", "Maybe later; urgent", "semi-urgent"])),
        (LANGUAGES, {"c++": "C++", "C#.": "C#", "C": "C", "Java Script": "JavaScript", "C--": None}),
        (("A<B", "A=B", "A>B"), {"A > B": "A>B", "[[A=B]]": "A=B", "A>>B": None, "AB": None}),
        (("-1", "0", "1"), {"-1": "-1", "one": "1", "1.0": "1", "2": None, "0 or 1": None}),
        (
            ("no", "yes"),
            {"True": "yes", "No, it is not.": "no", "Yes, there is no doubt": "yes", "maybe": None},
        ),
        (("A", "B", "tie"), {"(B)": "B", "Tie.": "tie", "A or B": None, "C": None}),
        (("紧急", "不紧急"), {"不紧急。": "不紧急", "很紧急": None}),
        (("US", "us"), {"us": "us", "US": "US"}),
    ],
)
def test_an_answer_is_one_class_or_none(classes, answers):
    assert {answer: class_of(answer, classes) for answer in answers} == answers


def test_classes_are_sorted_and_spelt_as_most_labels_are():
    assert classes_among(["b", "10", "2", "Card_lost", "card lost", "card lost"]) == (
        "2",
        "10",
        "b",
        "card lost",
    )


def test_a_set_is_closed_where_a_new_label_is_unlikely():
    assert is_closed(list("abcde") * 4)
    assert not is_closed(list("abcde") * 3)
    assert not is_closed(["a"] * 100)
    assert not is_closed(list("abcde") * 16 + [f"name {n}" for n in range(20)])


@pytest.mark.parametrize(
    ("answer", "refuses"),
    [
        ("Not found.", True),
        ("The answer is NOT FOUND", True),
        ("The passage does not say where she lives.", True),
        ("I don’t know", True),
        ("The text does not say so directly, but it is Lima.", False),
        ("The lost city was not found until 1911", False),
        ("No", False),
    ],
)
def test_a_refusal_is_the_phrase_or_plainly_says_so(answer, refuses):
    assert is_refusal(answer, "NOT FOUND") is refuses


@pytest.mark.parametrize(
    ("kind", "gold", "right", "wrong"),
    [
        ("number", "1234.5", ["1,234.50", "$1234.5"], ["1234.49", "1235", "-1234.5", "null"]),
        ("string", "12 people", ["12", "twelve people"], ["12 tables", "2", "people", "under 12"]),
        (
            "string",
            "1.915,89 €",
            ["1915.89", "1 915,89", "1.91589E+03", "１９１５.８９"],
            ["1.915", "191589"],
        ),
        ("string", "31.01.2024", ["2024/01/31", "31 Jan 2024", "1/31/2024"], ["30.01.2024"]),
        ("string", "$5", ["5", "5 dollars"], ["€5"]),
        (
            "string",
            "2024-03-02",
            ["2 March 2024", "Sat, March 2, 2024"],
            ["2 March", "2024", "3 February 2024"],
        ),
        ("string", "3/4/2020", ["03/04/2020"], ["4/3/2020"]),
        ("string", "7:15 p.m.", ["19:15", "7.15pm"], ["7:15 am", "7:15", "7 pm"]),
        ("string", "noon", ["12:00 PM", "12:00"], ["12 am"]),
        ("string", "Acme Tools, Ltd.", ["ACME Tools Ltd"], ["Acme", "Acme Tools Ltd and Sons"]),
        ("string", "01234", ["01234"], ["1234"]),
        ("string", "a.b@x.org", ["A.B@x.org"], ["ab@x.org"]),
        ("string", "INV-007", ["inv-007"], ["INV-7", "007"]),
        ("string", "null", ["null"], ["none given", "0"]),
        ("boolean", "false", ["false"], ["true", "null"]),
        ("array", '["a", "b"]', ['["B", "a"]'], ['["a"]', '["a", "b", "b"]', "a, b"]),
        (
            "array",
            '[{"n": 2, "of": "tea"}]',
            ['[{"of": "Tea", "n": 2.0, "x": null}]'],
            ['[{"n": 3, "of": "tea"}]'],
        ),
    ],
)
def test_a_field_is_right_only_as_the_same_whole_value(kind, gold, right, wrong):
    field = Field("f", json.dumps({"type": kind}), 64)
    assert [answer for answer in right + wrong if by_field(answer, gold, field).correct] == right
