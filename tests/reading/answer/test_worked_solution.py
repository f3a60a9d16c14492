"""Worked solutions. The replies are model-written and model-labelled."""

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
