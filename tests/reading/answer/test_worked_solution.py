"""Worked solutions, whole and cut. The replies are model-written and model-labelled."""

import pytest

from confscreen.reading.reply import parse_reply

QUESTION = "Tom has 12 apples and eats 5. How many are left?"


@pytest.mark.parametrize(
    ("working", "answer"),
    [
        ("Answer: To find it, we subtract.\n12 - 5 = 7\nSo Tom has 7 apples.", "So Tom has 7 apples"),
        ("Answer: Let's think step by step. Tom has 12. He eats 5. The answer is 7.", "7"),
        ("Step 1: 12 - 5 = 7\nStep 2: Write the final answer:\nTom has 7.\n\nAnswer: 7", "7"),
        ("Tom has 12.\n12 - 5 = 7\nAnswer:", "7"),
        ("Answer: 12 - 5 = 7", "7"),
        ("7.\nTom eats 5, 12 - 5 = 7, and 7 + 5 = 12.", "7"),
        ("Tom has 12 apples. 12 - 5 = 7. To check: 7 + 5 = 12.", "7"),
        ("Tom has 12 apples. He eats 5 apples. He has seven left.", "He has seven left"),
        ("It is \\boxed{7}.\nThe answer is in apples.", "7"),
    ],
)
def test_the_answer_is_the_result_and_not_the_working(working, answer):
    reading = parse_reply(working + "\nConfidence: 90%", question=QUESTION)
    assert (reading.answer, reading.confidence) == (answer, 0.9)


def test_figures_after_a_direct_answer_are_no_working():
    text = "The cube root of 27,000 is 30. Because 30 * 30 * 30 = 27,000."
    assert "is 30" in parse_reply(text, question="What is the cube root of 27,000?").answer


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
