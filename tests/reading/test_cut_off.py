"""Replies that are cut off. The replies are model-written and model-labelled."""

import pytest

from confscreen.reading.reply import Status, parse_rating, parse_reply

QUESTION = "Tom has 12 apples and eats 5. How many are left?"


@pytest.mark.parametrize("scale", ["percent", "none"])
@pytest.mark.parametrize(
    ("text", "question", "gradable"),
    [
        ("Tom has 12 apples. He eats", QUESTION, False),
        ("To find it, we subtract. Tom", None, False),
        ("12 - 5 = 7 apples.\nThen he", None, False),
        ("The first part is \\boxed{3}. Now we", None, False),
        ("It is \\boxed{\\frac{1}{2", None, False),
        ("12 - 5 = 7\nAnswer: 7", None, False),
        ("12 - 5 = 7\nAnswer: 7.", None, False),
        ("The capital of Peru is", None, False),
        ("The man who was King, also", None, False),
        ("A: 10%\nB: 2", None, False),
        ("12 - 5 = 7\nAnswer: 7\nConfid", QUESTION, True),
        ("So the answer is 7. This shows that we", QUESTION, True),
        ("7 apples. Tom has 12 and", QUESTION, True),
        ("The capital of Peru is Lima, which was", None, True),
        ("B", "Which city?\nA) Lima\nB) Quito", True),
    ],
)
def test_a_cut_answer_is_not_a_whole_one(text, question, gradable, scale):
    reading = parse_reply(text, scale, truncated=True, question=question)
    assert reading.gradable == gradable
    assert reading.status == ("success" if gradable and scale == "none" else "truncated")


@pytest.mark.parametrize(
    "text",
    [
        "ANSWER: A\nConfidence: 9",
        "Answer: 7\nConfidence: %9",
        "Answer: 7\nConfidence: \\boxed{9",
        "Final Answer and Overall Confidence (0-100): 36, 8",
        "37, 10",
        "Guess 1: Oslo\nConfidence 1: 7",
    ],
)
def test_a_confidence_cut_inside_its_number_is_none(text):
    reading = parse_reply(text, truncated=True)
    assert (reading.confidence, reading.status, reading.gradable) == (None, "truncated", True)


def test_a_cut_distribution_counts_once_its_best_option_is_beyond_reach():
    assert not parse_reply("A: 10%\nB: 20%\nC: 6", truncated=True).gradable
    reading = parse_reply("A: 80%\nB: 10%\nC: 6", truncated=True)
    assert (reading.answer, reading.confidence, reading.status) == ("A", 0.8, "success")


def test_a_cut_rating_is_not_read():
    assert parse_rating("9", "percent", truncated=True).status is Status.TRUNCATED
