"""Symbols count, and an answer's parts are compared in order. Each line is an answer and its gold answer."""

import pytest

from confscreen import grade, parse_reply
from confscreen.grading.graders import same_answer

WRONG = """
non_urgent | urgent
urgent | non_urgent
very_urgent | urgent
verify_my_identity | unable_to_verify_identity
card_arrival_late | card_arrival
A>B | A<B
A>>B | A>B
A=B | A>B
x ≤ 3 | x < 3
x >= 3 | x > 3
<5 | >5
5 | <5
<5 | 5
-5 | 5
C++ | C
C | C#
AA+ | AA
AA- | AA
B+ | B-
A→B | A←B
A -> B | B -> A
a+b | a-b
a*b | a/b
$5 | €5
p ∧ q | p ∨ q
¬p | p
A ∪ B | A ∩ B
a != b | a == b
★★★ | ★★
👍 | 👎
++ | +
Na+ | Na
Fe2+ | Fe3+
[0,1) | [0,1]
F# | F
B♭ | B
[[A>B]] | [[B>A]]
B>A | A>B
HER2+ | HER2-
The answer is A>B | A<B
The pH is > 7 | pH < 7
(a) Yes; (b) No | (a) No; (b) Yes
(a) Yes; (b) Yes | (a) Yes; (b) No
Yes; No | No; Yes
Yes, No | No, Yes
True, False, True | True, True, False
(a) 3; (b) 5 | (a) 5; (b) 3
3, 5 | 5, 3
(3, 5) | (5, 3)
1. Paris 2. Rome | 1. Rome 2. Paris
a) Paris, b) Rome | a) Rome, b) Paris
(i) increases (ii) decreases | (i) decreases (ii) increases
increases; decreases | decreases; increases
(a) Yes | (a) Yes; (b) No
x=3, y=5 | x=5, y=3
Paris; Rome | Rome; Paris
Yes | Yes; No
(a) Paris; (b) Oslo | (a) Paris; (b) Rome
3; 5 | 5; 3
Yes and No | No and Yes
Part 1: yes. Part 2: no | Part 1: no. Part 2: yes
"""
RIGHT = """
Non-urgent | non_urgent
card arrival | card_arrival
It is card_arrival. | card_arrival
A > B | A>B
x ≥ 3 | x >= 3
[[A>B]] | A>B
(a) yes, (b) no | (a) Yes; (b) No
Yes; No | (a) Yes; (b) No
(b) No; (a) Yes | (a) Yes; (b) No
Rome and Paris | Paris and Rome
x = 5 | 5
y=5, x=3 | x=3, y=5
less than 5 | <5
C++ | C++
**Paris** | Paris
Paris! | Paris
Jean Paul Sartre | Jean-Paul Sartre
AC DC | AC/DC
yes, no | Yes; No
Yes and no | Yes, No
(a) It is Paris. (b) It is Rome. | (a) Paris; (b) Rome
E = mc^2 | E=mc2
Romeo + Juliet | Romeo and Juliet
> Paris | Paris
France -> Paris | Paris
<b>Paris</b> | Paris
Paris 😀 | Paris
$5 | 5 dollars
5 | $5
AA+ | AA+
Type O+ | O+
A, C | C, A
"""


def pairs(text):
    return [line.split(" | ") for line in text.strip().splitlines()]


@pytest.mark.parametrize("mode", ["auto", "words", "exact"])
def test_no_grader_passes_another_meaning(mode):
    assert [pair for pair in pairs(WRONG) if grade(*pair, mode=mode).correct] == []


def test_another_notation_still_passes():
    assert [pair for pair in pairs(RIGHT) if not grade(*pair).correct] == []


def test_another_alias_may_have_the_answers_symbols():
    assert grade("A>B", ["A<B", "A > B"], mode="exact").alias == "A > B"


def test_the_roots_of_an_equation_have_no_order():
    assert grade("2, 5", "5, 2", mode="math").correct


def test_samples_agree_only_in_symbols_and_order():
    assert not same_answer("A>B", "A<B") and not same_answer("(a) Yes; (b) No", "(a) No; (b) Yes")
    assert same_answer("(a) Yes; (b) No", "a) yes, b) no")


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Both are fine, but A is wordy. [[B]]", "B"),
        ("My verdict is [[A>>B]].\nConfidence: 80%", "A>>B"),
        ("Rating: [[7]]", "7"),
        ("Lima [[1]](notes)", "Lima [[1]](notes)"),
        ('{"score_a": 7, "score_b": 9, "winner": "B"}', "B"),
        ("Answer: (a) Yes\n(b) No\nConfidence: 80%", "(a) Yes\n(b) No"),
    ],
)
def test_a_verdict_and_all_parts_are_read(reply, answer):
    assert parse_reply(reply).answer == answer
