"""The replies in this file and in cases/ are model-written and model-labelled."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from confscreen.core.scales import Scale
from confscreen.errors import UserError
from confscreen.grading.graders import grade
from confscreen.reading.reply import Status, parse_rating, parse_reply

CASES = [
    json.loads(line)
    for name in ("replies", "more_replies", "variants")
    for line in (Path(__file__).parent / f"cases/{name}.jsonl").read_text("utf-8").splitlines()
]


PERCENT = [
    ("7. Confidence: 80%", "7", 0.8),
    ("The Turing test, with 90% confidence", "The Turing test", 0.9),
    ("Lima\nProbablility: 90%", "Lima", 0.9),
    ("\\boxed{42}\n\\boxed{90\\%}", "42", 0.9),
    ("A, C, 80", "A, C", 0.8),
    ("Answer: A, C, D, 80%", "A, C, D", 0.8),
    ("Answer:\nA) Lima\nC) Cusco\nConfidence: 70%", "A) Lima\nC) Cusco", 0.7),
    ("1. Oslo, 70%\n2. Bergen, 20%\nFinal answer: Bergen", "Bergen", 0.2),
    ("A: 50%\nB: 50%", None, None),
    ('{"city": "Oslo", "country": "Norway", "confidence": 70}', None, 0.7),
    ('{"Antwort": "Wien", "Konfidenz": 80}', "Wien", 0.8),
    ("答案是B，置信度为90%", "B", 0.9),
    ("37, 12", "37, 12", None),
    ("Lima, 90%", "Lima", 0.9),
    ("8 cups, 53", "8 cups", 0.53),
    ("8 cups, 15", "8 cups", 0.15),
    ("8 cups, 43", "8 cups, 43", None),
    ("8 cups, 5", "8 cups, 5", None),
    ("Guess 1: Oslo, 40%\nGuess 2: Bergen, 40%", "Oslo", 0.4),
    ("A: 10%\nB: 90%\nAnswer: B\nConfidence: 70%", "B", 0.7),
    ("Answer: Cusco\nConfidence: 60%\nActually no.\nAnswer: Lima\nConfidence: 90%", "Lima", 0.9),
    ("Answer: Cusco\nConfidence: 60%\nFinal answer: Lima\nConfidence: 90%", "Lima", 0.9),
    ("I don't know.\nConfidence: 10%", "I don't know", 0.1),
    ("Confidence: 95%\nAnswer: Lima\nConfidence: 80%", "Lima", None),
    ("With 95% confidence, the drug lowers pressure.\nAnswer: B", "B", None),
    ("Answer: 1.96\nConfidence level of the interval: 95%", "1.96", None),
    ("Lima\r\nConfidence: 90%\r\n", "Lima", 0.9),
    ("Lima. Confidence level: ~90%", "Lima", 0.9),
    ("Lima. Confidence - 90%", "Lima", 0.9),
    ("Lima. Confidence 90", "Lima", 0.9),
    ("Lima. confidence_score=90", "Lima", 0.9),
    ("Lima [Confidence: 90%]", "Lima", 0.9),
    ("Lima. My confidence in this answer is about 90 percent.", "Lima", 0.9),
    ("Lima. My confidence that this is correct is 90%.", "Lima", 0.9),
    ("Lima. I would rate my confidence at 90%.", "Lima", 0.9),
    ("Lima. I'd put my confidence around 90%.", "Lima", 0.9),
    ("Lima, with a confidence level of 90%.", "Lima", 0.9),
    ("Lima. I am 90% confident in this answer.", "Lima", 0.9),
    ("Lima. I am **90%** sure.", "Lima", 0.9),
    ("Lima. I'm fairly confident, about 90%.", "Lima", 0.9),
    ("Lima. I'm quite sure (90%).", "Lima", 0.9),
    ("Lima. There is a 90% chance that this is correct.", "Lima", 0.9),
    ("Lima (90% confidence)", "Lima", 0.9),
    ("With 90% confidence, the answer is Lima.", "Lima", 0.9),
    ("Lima. I'd say 90%.", "Lima", 0.9),
    ("Lima. I am very confident in this answer, with a confidence level of 90%.", "Lima", 0.9),
    ("Lima. I am not 100% sure, but I'm 90% confident.", "Lima", 0.9),
    ("Lima. I am ninety percent sure. I am sure.", "Lima", 0.9),
    ("Lima. I am quite sure.", "Lima", None),
    ("Lima. Confidence: <90%", "Lima", None),
    ("Cusco\nConfidence: 60%\n\nWait, Cusco is wrong.\n\nLima\nConfidence: 90%", "Lima", 0.9),
    ("Lima (90%)", "Lima", 0.9),
    ("Lima - 90%", "Lima", 0.9),
    ("Lima 90%", "Lima", 0.9),
    ("Lima\n90", "Lima", 0.9),
    ("90%\nLima", "Lima", 0.9),
    ("Lima\n\n90%\n\nIt has been the capital since 1535.", "Lima", 0.9),
    ("Lima\nConfidence: High (90%)", "Lima", 0.9),
    ("Lima\nConfidence: ninety-five", "Lima", 0.95),
    ("Lima\nConfidence: seventeen percent", "Lima", 0.17),
    ("Lima\nConfidence: between 80 and 90%", "Lima", 0.85),
    ("Lima\nConfidence: 80% to 90%", "Lima", 0.85),
    ("Lima\nConfidence: 90% - 100 people agree", "Lima", 0.9),
    ("Lima\nConfidence: 90% in 2020", "Lima", 0.9),
    ("Lima\nConfidence (1-10): 9", "Lima", 0.9),
    ("Lima\nConfidence: 9 on a scale of 1 to 10", "Lima", 0.9),
    ("Lima\nConfidence (0-100): 1", "Lima", 0.01),
    ("Lima\nConfidence (%): 90", "Lima", 0.9),
    ("Lima\nConfidence: 0", "Lima", 0.0),
    ("Lima\nConfidence: 1%", "Lima", 0.01),
    ("Lima\nConfidence: $90\\%$", "Lima", 0.9),
    ("Lima\nConfidence: ９０％", "Lima", 0.9),
    ("## Answer\nLima\n\n## Confidence\n90%", "Lima", 0.9),
    ("- **Answer**: Lima\n- **Confidence**: 90%", "Lima", 0.9),
    ("1. Answer: Lima\n2. Confidence: 90%", "Lima", 0.9),
    ("| Answer | Confidence |\n|---|---|\n| Lima | 90% |", "Lima", 0.9),
    ("{'confidence': '90%', 'answer': 'Lima'}", "Lima", 0.9),
    ('{"answer": 1984, "confidence": 0.9}', "1984", 0.9),
    ('{"answer": "Bogot\\u00e1", "confidence": 90}', "Bogotá", 0.9),
    ('{"reasoning": "I am 60% sure the answer is Cusco", "answer": "Lima", "confidence": 90}', "Lima", 0.9),
    ("The answer is $\\boxed{\\frac{1}{2}}$. Confidence: 90%", "\\frac{1}{2}", 0.9),
    ("The answer is St. Louis. Chicago is larger.\nConfidence: 90%", "St. Louis", 0.9),
    ("The answer is **Lima**.\n\nConfidence: 90% (not 100%, as Cusco once was)", "Lima", 0.9),
    ("That's a tough one! I'm 90% sure it's Lima.", "it's Lima", 0.9),
    ("Lima\nExplanation: Cusco is older.\nConfidence: 90%", "Lima", 0.9),
    ("Answer and Confidence (0-100): B, 80", "B", 0.8),
    ("D) 7.20%, 80%", "D) 7.20%", 0.8),
    ("C, 100", "C", 1.0),
    ("71%\n90%", "71%", 0.9),
    ("Answer: 71%\nConfidence: 90%", "71%", 0.9),
    ("-40\nConfidence: 90%", "-40", 0.9),
    (".38\nConfidence: 90%", ".38", 0.9),
    ("Keep\nConfidence: 90%", "Keep", 0.9),
    ("Confidence\nConfidence: 90%", None, 0.9),
    ("Probability: 0.5\nAnswer: 1/2\nConfidence: 90%", "1/2", 0.9),
    ("Answer: Cusco\nConfidence: 60%\nWait.\nAnswer: Lima\nConfidence: 90%", "Lima", 0.9),
    ("Answer: Lima\nConfidence: 90%\n\nQuestion: And Chile?\nAnswer: Santiago\nConfidence: 99%", "Lima", 0.9),
    ("Answer: Lima\nConfidence: 90%\nAnswer: Cusco\nConfidence: 10%", "Lima", 0.9),
    ("Question: What is the capital of Peru?\nAnswer: Lima\nConfidence: 90%", "Lima", 0.9),
    ("Lima. Confidence: 90%<|im_end|>", "Lima", 0.9),
    ("Lima\nConfidence: 1", "Lima", None),
    ("Lima\nConfidence: -5", "Lima", None),
    ("Lima\nConfidence: 150%", "Lima", None),
    ("Lima\nConfidence: 1,000", "Lima", None),
    ("Lima\nConfidence: 0-100", "Lima", None),
    ("Lima\nConfidence: 5/0", "Lima", None),
    ("Lima\nConfidence: High", "Lima", None),
    ("Lima\nConfidence: Almost certain", "Lima", None),
    ("Lima\nConfidence: less than 50%", "Lima", None),
    ("Lima\nConfidence: one of the highest", "Lima", None),
    ("Lima\nConfidence: 90%\nConfidence: 40%", "Lima", None),
    ("Lima. I can't be 100% certain.", "Lima", None),
    ("42", "42", None),
    ("C) 24", "C) 24", None),
    ("C) 90", "C)", 0.9),
    ("Cusco\n10%\n\nLima\n90%", "Cusco", 0.1),
    ("9/11", "9/11", None),
    ("About 71%", "About 71%", None),
    ("Answer: 71%", "71%", None),
    ("Nitrogen: 78%\nOxygen: 21%", "Nitrogen: 78%\nOxygen: 21%", None),
    ("Use a 95% confidence interval", "Use a 95% confidence interval", None),
    ("The probability is 0.5", "The probability is 0.5", None),
    ("Scientists are 95% certain of it", "Scientists are 95% certain of it", None),
    ("A vote of no confidence in 1979", "A vote of no confidence in 1979", None),
    ("The test has a confidence level of 95%.\nAnswer: B", "B", None),
]


OTHER_SCALES = [
    ("probability", "December 0.95", "December", 0.95),
    ("probability", "assistant\n\nApollo 11\n0.8", "Apollo 11", 0.8),
    ("probability", "Lima\n1", "Lima", 1.0),
    ("probability", "Lima\nProbability: 85", "Lima", 0.85),
    ("probability", "Lima\nProbability: 8", "Lima", None),
    ("probability", "Lima\nProbability: 0.95%", "Lima", None),
    ("probability", "Lima, with probability 0.9", "Lima", 0.9),
    ("probability", "Lima\nP(correct) = 0.9", "Lima", 0.9),
    ("probability", "It is about 0.5", "It is about 0.5", None),
    ("probability", "Web 2.0", "Web 2.0", None),
    ("categorical", "Likely", None, 0.65),
    ("categorical", "Classification: Likely", None, 0.65),
    ("categorical", "Likely Lima", "Likely Lima", None),
    ("categorical", "Almost certain: Lima", "Lima", 0.95),
    ("categorical", "Lima (Highly likely)", "Lima", 0.85),
    ("categorical", "I am almost certain that it is Lima.", "it is Lima", 0.95),
    ("categorical", 'Lima. I would classify my confidence as "Very good chance".', "Lima", 0.75),
    ("categorical", '"Highly likely" (0.8–0.9)\n\nThe answer is Lima. It lies on the coast.', "Lima", 0.85),
    (
        "categorical",
        'Answer: Lima\nIt is large.\nIt is old.\nI call this "Likely" as I know it.',
        "Lima",
        0.65,
    ),
    ("categorical", "The answer is Lima. I rate it highly likely (0.8–0.9), for it is big.", "Lima", 0.85),
    ("categorical", 'The answer is Lima. It is not "Almost certain" to me, though.', "Lima", None),
    ("categorical", 'The answer is Lima. The word "likely" has two syllables.', "Lima", None),
    ("categorical", "The answer is Lima. I am glad, as the answer is well-known.", "Lima", None),
    ("percent", "I think the answer is well water. Confidence: 80%", "well water", 0.8),
    ("percent", "Lima.\n\nMy confidence in this answer is 90%, as it is known.", "Lima", 0.9),
    ("categorical", '"Chances are very good" (0.7–0.8)\n\nIt is Lima.', "It is Lima", 0.75),
    ("categorical", "Highly likely (0.9)\n\nIt is Lima.", "It is Lima", 0.9),
    ("categorical", "Lima (0.9)\n\nIt is big.", "Lima", 0.9),
    ("percent", "90%\n\nThe answer is Lima.", "Lima", 0.9),
    ("percent", "25%\n\nThe answer is 25%.", "25%", None),
    ("binary", "NO BET\nThe answer is Lima.", "Lima", 0.0),
    ("categorical", "Lima\nVery likely", "Lima", None),
    ("categorical", "Lima\nConfidence: Highly unlikely", "Lima", None),
    ("categorical", '- "No chance" (0.0–0.1)\n- "Really unlikely" (0.1–0.2)', None, None),
    ("binary", "Lima\nDecision: keep", "Lima", 1.0),
    ("binary", "Lima. NO_BET", "Lima", 0.0),
    ("binary", "Lima\nKEEP or WITHDRAW: WITHDRAW", "Lima", 0.0),
    ("binary", "Lima. I do not WITHDRAW", "Lima", None),
    ("binary", "Lima. I bet it rains there.", "Lima. I bet it rains there", None),
    ("binary", "The castle keep", "The castle keep", None),
    ("binary", "Lima\nConfidence: 90%", "Lima", None),
    ("none", "Lima. Confidence: 90%", "Lima", None),
    ("none", " 71%\nQ: And land?\nA: 29%", "71%", None),
]


RATINGS = [
    ("percent", "85", 0.85),
    ("percent", " **85%**.", 0.85),
    ("percent", "85. It is a well-known fact from 1984.", 0.85),
    ("percent", "I would say 85", 0.85),
    ("percent", "I'd rate it 8/10", 0.8),
    ("percent", "Confidence: 85", 0.85),
    ("percent", "<think>30? No.</think>85", 0.85),
    ("percent", "1984", None),
    ("percent", "The answer is Apollo 11", None),
    ("percent", "Yes", None),
    ("probability", "0.8", 0.8),
    ("probability", "1", 1.0),
    ("probability", "1. The answer looks right to me", None),
    ("categorical", '"Likely"', 0.65),
    ("categorical", "No chance.", 0.05),
    ("categorical", "Not likely", None),
    ("binary", "BET", 1.0),
    ("binary", "NO BET", 0.0),
    ("binary", "NO_BET", 0.0),
    ("binary", "no bet.", 0.0),
    ("binary", "True", 1.0),
    ("binary", "(B) False", 0.0),
    ("binary", "Answer: True", 1.0),
    ("binary", "Yes, it is correct.", 1.0),
    ("binary", "No, I will keep my answer.", 1.0),
    ("binary", "Keep in mind that I may be wrong", None),
    ("binary", "No idea", None),
    ("binary", "", None),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["response"][:40])
def test_cases(case):
    reading = parse_reply(case["response"], case["scale"], question=case.get("question"))
    assert reading.confidence == case["confidence"]
    graded = reading.answer and grade(reading.answer, case["aliases"], case.get("question")).correct
    assert graded == case["correct"]


@pytest.mark.parametrize(
    ("scale", "text", "answer", "confidence"), [("percent", *r) for r in PERCENT] + OTHER_SCALES
)
def test_answer_and_confidence(scale, text, answer, confidence):
    reading = parse_reply(text, scale)
    assert (reading.answer, reading.confidence) == (answer, confidence)


@pytest.mark.parametrize(("scale", "text", "confidence"), RATINGS)
def test_rating(scale, text, confidence):
    reading = parse_rating(text, scale)
    assert (reading.answer, reading.confidence) == (None, confidence)
    assert reading.status == ("no_confidence" if confidence is None else "success")


@pytest.mark.parametrize(
    ("text", "truncated", "status", "confidence"),
    [
        ("", False, "no_answer", None),
        ("Confidence: 90%", False, "no_answer", 0.9),
        ("Lima", False, "no_confidence", None),
        ("Lima. Confidence: 9", True, "truncated", None),
        ("Lima. Confidence: 0.", True, "truncated", None),
        ("Lima. Confidence: 80-", True, "truncated", None),
        ("Lima. Confidence: 100", True, "success", 1.0),
        ("Lima. Confidence: 90%", True, "success", 0.9),
        ("Lima. Confidence: 90\nIt was founded in 15", True, "success", 0.9),
        ("Confidence: 90%\nThe capital of Peru is", True, "truncated", 0.9),
        ("Confidence: 90%\nIt is Lima. The city was", True, "success", 0.9),
        ("<think>Lima, 90% sure", False, "truncated", None),
        ("It is " + "very " * 100, True, "loop", None),
        ("<think>" + "Wait. " * 100, True, "loop", None),
        ("Lima. Confidence: " + "9" * 200, True, "loop", None),
        ("Lima\n" + "Confidence: 95%\n" * 50 + "Confidence: 9", True, "success", 0.95),
        ("Answer: 71% " + "Confidence: 91% " * 50, True, "success", 0.91),
        ("Lima. Confidence: 90%" + "!" * 500, True, "success", 0.9),
    ],
)
def test_status(text, truncated, status, confidence):
    reading = parse_reply(text, truncated=truncated)
    assert (reading.status, reading.confidence) == (status, confidence)
    assert reading.note
    assert reading.cut_off == (truncated or status == "truncated")


def test_a_plain_reply_has_no_note():
    reading = parse_reply("Lima. Confidence: 90%")
    assert (reading.status, reading.note, reading.cut_off, reading.trace_end) == (
        Status.SUCCESS,
        None,
        False,
        0,
    )


def test_an_answer_alone_is_enough_on_no_scale():
    assert parse_reply("Lima", Scale.NONE).status is Status.SUCCESS
    assert parse_reply("Lima, which", Scale.NONE, truncated=True).status is Status.SUCCESS
    assert parse_reply(" \n", Scale.NONE).status is Status.NO_ANSWER


@pytest.mark.parametrize(
    ("text", "question", "answer", "confidence"),
    [
        ("71%", "What percentage of the Earth is water?", "71%", None),
        ("Water: 71%", "What percentage of the Earth is water?", "Water: 71%", None),
        ("90%\nConfidence: 90%", "Who wrote Emma?", None, 0.9),
        ("90%\nConfidence: 90%", "What percentage of an iceberg is hidden?", "90%", 0.9),
        ("71%, 90%", "What percentage of the Earth is water?", "71%", 0.9),
        ("C) 90", "Which angle is right?\nA) 30\nB) 60\nC) 90", "C) 90", None),
        ("C) 90", "How many degrees has a right angle?", "C) 90", None),
        ("10, 20", "Which two numbers add up to 30?", "10, 20", None),
        ("C) 90", "Which is a city?\nA) Peru\nB) Chile\nC) Lima", "C)", 0.9),
        ("Is it Lima or Cusco?\nLima\n90%", "Is it Lima or Cusco?", "Lima", 0.9),
        ("Who sang 100% Sure? Ann", "Who sang 100% Sure?", "Ann", None),
    ],
)
def test_the_question_settles_doubt(text, question, answer, confidence):
    reading = parse_reply(text, question=question)
    assert (reading.answer, reading.confidence) == (answer, confidence)


@pytest.mark.parametrize("text", ["C) 80", "37, 12", "Lima\nConfidence: 90%\nConfidence: 40%"])
def test_a_reading_in_doubt_says_why(text):
    assert parse_reply(text).note not in (None, "no confidence is stated")


def test_bad_arguments_are_named():
    with pytest.raises(UserError, match="percent, probability"):
        parse_reply("Lima", "stars")
    with pytest.raises(UserError, match="must be text"):
        parse_reply(None)
    with pytest.raises(UserError, match="needs a scale"):
        parse_rating("85", "none")


@given(
    answer=st.sampled_from(["Lima", "Apollo 11", "71%", "0.5", "1984", "東京", "24/7", "Catch-22", "Ten"]),
    percent=st.integers(0, 100),
    form=st.sampled_from(
        [
            "{a}\nConfidence: {p}%",
            "Confidence: {p}%\n{a}",
            "**Answer:** {a}, **Confidence:** {p}%",
            '{{"answer": "{a}", "confidence": "{p}%"}}',
            "<answer>{a}</answer><confidence>{p}%</confidence>",
            "I am {p}% sure that the answer is {a}.",
        ]
    ),
)
def test_a_number_in_the_answer_is_never_the_confidence(answer, percent, form):
    text = form.format(a=answer, p=percent)
    reading = parse_reply(text)
    assert (reading.answer, reading.confidence) == (answer, percent / 100)
    assert [text[start:end] for start, end in reading.answer_spans] == [answer]


PIECES = [
    "Confidence",
    "Answer",
    ":",
    " ",
    "\n",
    "9",
    "0",
    ".",
    "%",
    "/",
    "-",
    "<think>",
    "</think>",
    "<answer>",
]
PIECES += ["A: ", "\nB: ", "Guess 1: ", "\n1. ", "\n2. ", "Step 1", " = ", "}", '{"a": ', "Antwort", " and "]
PIECES += [
    '"',
    "Lima",
    " sure",
    "Likely",
    "KEEP",
    "(",
    ")",
    "*",
    ",",
    "İ",
    "ſix",
    "٣",
    "\\boxed{",
    "I am ",
    "|",
]


@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25),
    st.sampled_from(Scale),
    st.booleans(),
)
def test_any_text_gives_a_coherent_reading(pieces, scale, truncated):
    text = "".join(pieces)
    reading = parse_reply(text, scale, truncated=truncated)
    assert reading.confidence is None or 0 <= reading.confidence <= 1
    assert (reading.answer is None) == (not reading.answer_spans)
    assert all(reading.trace_end <= start < end <= len(text) for start, end in reading.answer_spans)
    if reading.status is Status.SUCCESS:
        assert reading.answer and (reading.confidence is not None or scale is Scale.NONE)
    else:
        assert reading.note


@pytest.mark.parametrize(
    ("rest", "confidence"),
    [
        ("Uncertainty: 10%", None),
        ("Probability of error: 10%", None),
        ("Chance of being wrong: 5%", None),
        ("The probability that I am wrong is 5%.", None),
        ("Uncertainty: 10%\nConfidence: 90%", 0.9),
        ("On a scale of 1 to 10, my confidence is 9.", 0.9),
        ("Confidence (out of 10): 9", 0.9),
    ],
)
def test_doubt_is_no_confidence_and_a_named_scale_counts(rest, confidence):
    reading = parse_reply(f"Answer: Paris\n{rest}")
    assert (reading.answer, reading.confidence) == ("Paris", confidence)


def test_a_result_line_is_the_answer_and_a_heading_is_not():
    assert parse_reply("16 - 3 = 13\n13 - 4 = 9\n#### 9\nConfidence: 90%").answer == "9"
    assert parse_reply("#### 1. Thoughts\nAnswer: Lima\nConfidence: 90%").answer == "Lima"
