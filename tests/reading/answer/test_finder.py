"""Boxes, display blocks and labels. The replies are model-written and model-labelled."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from confscreen import grade, parse_reply
from confscreen.cli.main import main

QUESTION = "A triangle has sides 2 and 3. Find the value asked for."
WORKING = "We have $a = 2$ and $b = 3$, so $a + b = 5$.\n\n"
ROOT = r"\frac{\sqrt{3}}{2}"

# Each holds an answer in place of @.
FORMS = [
    r"\boxed{@}",
    r"So it is $\boxed{@}$.",
    r"Hence \(\boxed {@}\), as required.",
    r"\fbox{@}",
    r"\fbox{$@$}",
    r"\framebox[2cm]{@}",
    r"\boxed{\boxed{@}}",
    r"\boxed{\displaystyle @}",
    r"\boxed{\text{Answer: } @}",
    r"**Final Answer:** $\boxed{@}$",
    r"First $\boxed{\frac{1}{\sqrt{5}}}$ for the side. The height is then $\boxed{@}$.",
    "It is \\boxed{@}, put in \\boxed{} as asked.",
    "Final Answer: The final answer is $\\boxed{@}$. I hope it is correct.",
    "\\[\n\\boxed{\n@\n}\n\\]",
    "$$\n\\begin{aligned}\nh &= 2 + 3 \\\\\n&= \\boxed{@}\n\\end{aligned}\n$$",
    "Answer:\n$$\n@\n$$",
    "Answer: $$@$$",
    "Answer:\n```latex\n@\n```",
    "**Answer**:\n\n$$\n\n@\n\n$$",
    "**Final Answer:**\n\n\\[\n    @\n\\]",
    "**Final Answer:**\r\n\r\n$$\r\n@\r\n$$\r",
    "### Final Answer\n\n$$\n@.\n$$",
    "### ✅ Final Answer:\n$$ @ $$\nThis uses 2 of the sides.",
    "**Final Answer**\n\\begin{equation*}\n@\n\\end{equation*}",
    "**Final Answer:**\n\n$$\n\\text{ANSWER: } @\n$$",
    "$$\n\\textbf{Answer}: @\n$$",
    "\\[ \\text{Final answer:} \\quad @ \\]",
    "\\[ \\textbf{Answer: @} \\]",
    "Thus the answer is\n\\[\n@\n\\]\nwhich has 2 parts.",
    "Thus the answer is:\n$$@$$",
    "Explanation: The side is \\boxed{5}.\nExact Answer: $@$",
    "**Explanation:** See above.\n\n**Exact Answer:**\n$$\n@\n$$",
    "**Exact Answer**: \\(@\\)",
    "<answer>\n$$\n@\n$$\n</answer>",
]
ANSWERS = [
    ROOT,
    "210",
    r"\$1,250",
    r"-\frac{1+\sqrt{\frac{2}{3^{n}}}}{e^{x^{2}}}",
    r"\{1, 2\}",
    "[0, 1]",
    "|x| + |y|",
    "z^*",
    r"\left[-\frac{1}{2}, 3\right)",
    "x^2 + y^2 = 25",
    r"5 \text{ cm}",
    r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}",
]


@pytest.mark.parametrize("form", FORMS)
def test_an_answer_is_read_whole_wherever_it_stands(form):
    for answer in ANSWERS:
        text = WORKING + form.replace("@", answer) + "\n\n**Confidence:** 85%"
        for question in (QUESTION, None):
            reading = parse_reply(text, question=question)
            assert (reading.answer, reading.confidence) == (answer, 0.85)
            assert [text[start:end] for start, end in reading.answer_spans] == [answer]


@pytest.mark.parametrize("form", FORMS)
def test_a_whole_solution_is_graded_by_its_final_answer(form):
    for answer, others in (("210", ["5", "3"]), ("B", ["A"]), ("odd", ["side"])):
        text = WORKING + form.replace("@", answer)
        assert [gold for gold in [answer, *others] if grade(text, gold, QUESTION).correct] == [answer]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"$\boxed 9$", "9"),
        (r"\boxed{\text{even}}", "even"),
        (r"\boxed{\textbf{\text{New York}}}", "New York"),
        (r"\boxed{\textbf{(C)}\ 12}", r"(C)\ 12"),
        (r"\boxed{\text{The answer is 7}}", "7"),
        (r"\boxed{\mathrm{H_{2}O}}", "H_{2}O"),
        (r"\boxed{\mathbf{v} \cdot \mathbf{w}}", r"\mathbf{v} \cdot \mathbf{w}"),
        (r"\boxed{5!}", "5!"),
        (r"\boxed{\left\{ x \right.}", r"\left\{ x \right."),
        ("\\boxed{\\frac{1}{2}\nThat is all.", r"\frac{1}{2}"),
        (r"So $x = \boxed{2}$ or $x = \boxed{3}$.", "2 or 3"),
        (r"\[ \boxed{A} \quad \text{and} \quad \boxed{C} \]", "A, C"),
        (r"\(\boxed{1}\), \(\boxed{2}\), and \(\boxed{3}\)", "1, 2, 3"),
        ("Answer:\n$$\n\\text{Lima}\n$$", "Lima"),
        ("Answer:\n$$\nx^2 +\n2x\n$$", "x^2 +\n2x"),
        ("Answer:\n\\begin{align*}\nx &= 1 \\\\\ny &= 2\n\\end{align*}", "x = 1, y = 2"),
        (
            "Final answer:\n$$\n\\begin{aligned}\nh &= a b \\\\[2pt]\n&= 6c\n\\end{aligned}\n$$",
            "h = a b = 6c",
        ),
        ("Answer: The height is:\n\n$$\nx + 1\n$$\nIt is positive.", "The height is: x + 1"),
        ("Answer: 5\n$$2 + 3 + 4 = 9$$", "5"),
        ("Answer:\n$$2 + 2 + 1 = 5$$\n$$5 \\times 2 = 10$$", "10"),
        ("Answer: 7, since 7 * 6 = 42 here", "7"),
        ("The correct answers are A and C.", "A and C"),
        ("2 + 3 = 5\n####5/6", "5/6"),
    ],
)
def test_what_the_answer_holds(text, answer):
    reading = parse_reply(text + "\nConfidence: 85%", question=QUESTION)
    assert (reading.answer, reading.confidence) == (answer, 0.85)


@pytest.mark.parametrize(
    "text",
    [
        "Answer:\n$$\n@\n$$\nConfidence:\n$$\n85\\%\n$$",
        "Answer:\n$$\n@\n$$\n85%",
        "$$\\boxed{@}$$\n$$\\text{Confidence: } \\boxed{85\\%}$$",
        "$$\\boxed{@} \\quad \\text{Confidence: } 85\\%$$",
        "\\fbox{@}\nConfidence: \\fbox{85}",
        "\\boxed{@}, \\boxed{85\\%}",
        "$$\n\\begin{aligned}\n\\text{Answer: } & @ \\\\\n\\text{Confidence: } & 85\\%\n\\end{aligned}\n$$",
    ],
)
def test_a_confidence_in_latex_is_no_part_of_the_answer(text):
    reading = parse_reply(text.replace("@", ROOT))
    assert (reading.answer, reading.confidence) == (ROOT, 0.85)


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("Not \\boxed{5}. It is \\boxed{", "}"), ("Final answer:\n$$\n", "\n$$"), ("Answer:\n\\[\n", "\n\\]")],
)
def test_an_answer_that_is_cut_anywhere_is_not_graded(opening, closing):
    answer = ROOT + " +\nx^{2}"
    for length in range(len(answer) + 1):
        assert not parse_reply(opening + answer[:length], truncated=True).gradable, answer[:length]
    assert parse_reply(opening + answer + closing + "\nConfid", truncated=True).gradable


FORMULAS = st.recursive(
    st.sampled_from(["1", "x", r"\pi", r"\{a\}"]),
    lambda part: st.builds(str.format, st.sampled_from([r"\frac{{{}}}{{{}}}", "{}^{{{}}}"]), part, part),
    max_leaves=40,
)


@given(FORMULAS)
def test_braces_nest_to_any_depth(formula):
    solution = rf"It is $\boxed{{{formula}}}$, of {{2}}."
    assert parse_reply(solution).answer == formula
    assert grade(formula, solution).correct and grade(solution, formula).correct


@pytest.mark.parametrize(
    ("gold", "right", "wrong"),
    [
        ("2 * 9 = <<2*9=18>>18\n#### 18", "18", "9"),
        ("It is not Cusco.\n#### Lima", "Lima", "Cusco"),
        (r"Not \boxed{1} but \boxed{\textbf{(B)}}. The answer is 3 otherwise.", "B", "3"),
        (r"So $\boxed{[0, 1]}$.", r"\left[0,1\right]", "(0, 1)"),
        (r"So $\boxed{2}$ and $\boxed{\sqrt{3}}$.", r"\sqrt{3}, 2", r"\sqrt{3}"),
        ("The Answer Is Never", "the answer is never", "Always"),
    ],
)
def test_a_gold_answer_may_be_a_worked_solution(gold, right, wrong):
    assert grade(right, gold).alias == gold
    assert not grade(wrong, gold).correct


@pytest.mark.parametrize(
    "text",
    [
        "Answer:\n$$\n\\begin{aligned}\nh &= \\sin 60^\\circ \\\\\n&= @\n\\end{aligned}\n$$",
        "**Final Answer:**\n\nThe height is\n\n$$\nh = @\n$$",
        "Exact Answer: \\(@ \\approx 0.866\\)",
        "Exact Answer: The height is \\(@\\) units",
        "We know $a = 2$.\nThen $2h = \\sqrt{3}$.\nTherefore the height is\n$$\nh = @\n$$",
    ],
)
def test_a_formula_is_graded_from_the_reply_and_from_its_answer(text):
    text = text.replace("@", ROOT) + "\n\nConfidence: 85%"
    for given_text in (text, parse_reply(text, question=QUESTION).answer):
        assert [grade(given_text, gold, QUESTION).correct for gold in (ROOT, r"\sqrt{3}")] == [True, False]


@pytest.mark.parametrize(
    "text",
    [
        "<answer>Lima</answer>\nFinal answer: Cusco",
        "Final answer: Lima\nBut the answer is Cusco to some.",
        "Answer: Cusco\nFinal answer: Lima",
        "Guess: Lima\nSome say the answer is Cusco.",
        "Cusco is old. The answer is Lima.",
        "\\boxed{Cusco}\nAnswer: Lima",
        "\\boxed{Cusco} is old, so the answer is Lima.",
        *(f'{{"city": "Cusco", "{key}": "Lima"}}' for key in ("exact_answer", "prediction", "output")),
    ],
)
def test_which_mark_overrules_which(text):
    assert parse_reply(text).answer == "Lima"


@pytest.mark.parametrize(("name", "auroc2"), [("boxed_nested", 0.967), ("display_answer", 0.784)])
def test_a_file_of_such_replies_is_screened(shared_data, capsys, name, auroc2):
    assert main(["screen", str(shared_data.parent / f"cases/files/{name}.jsonl"), "--format", "json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert (row["n"], row["accuracy"], round(row["auroc2"], 3)) == (40, 0.6, auroc2)


def graded_both_ways(text, golds, question=None):
    """The golds that are accepted, from the whole reply and from its reading alike."""
    reading = parse_reply(text + "\nConfidence: 80%", question=question)
    whole, read = ([g for g in golds if grade(a, g, question).correct] for a in (text, reading.answer))
    assert (whole, reading.confidence) == (read, 0.8)
    return whole


IN_FORMULAS = [
    r"So $\boxed{@}$.",
    "Answer:\n$$\n@\n$$",
    r"The answer is \(@\).",
    "Answer: $@$",
    "\\[\n@\n\\]",
]


@pytest.mark.parametrize("form", [*IN_FORMULAS, "Answer: x = @", "x = 5 - 8\nx = 2 - 5 = @"])
def test_a_spaced_minus_in_a_formula_is_no_bullet(form):
    assert graded_both_ways(form.replace("@", "- 3"), ["3", "-3"]) == ["-3"]
    assert graded_both_ways(form.replace("@", r"- \frac{1}{2}"), ["0.5", "-0.5"]) == ["-0.5"]


def test_a_bullet_is_no_minus():
    assert graded_both_ways("Answer:\n- 14", ["14", "-14"]) == ["14"]


@pytest.mark.parametrize("form", IN_FORMULAS[:3])
@pytest.mark.parametrize(
    "answer", ["<1,2>", "<", "> 3", "|-3|", "|A|", "0^-", "]0, 1[", "[A, B]", "-", "AND"]
)
def test_a_formula_is_not_trimmed_as_prose(form, answer):
    held = rf"\text{{{answer}}}" if answer.isalpha() else answer
    assert parse_reply(form.replace("@", held) + "\nConfidence: 80%").answer == answer


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"\boxed{<your answer>}", None),
        (r"\boxed{[answer]}", None),
        (r"\boxed{Lima | Confidence: 80%}", "Lima"),
        (r"Answer: \(5\) - Confidence: 80%", "5"),
    ],
)
def test_blanks_and_separators_are_still_trimmed(text, answer):
    assert parse_reply(text).answer == answer


CHANCE = "What is the probability of red?"


@pytest.mark.parametrize("question", [CHANCE, None])
@pytest.mark.parametrize(
    "line",
    [
        r"Probability: $\boxed{0.3}$",
        r"Probability of the event: $\boxed{0.3}$",
        r"The required probability is: \boxed{\dfrac{3}{10}}",
        r"**Likelihood:** \boxed{\frac{3}{10}}",
        "Probability:\n$$\\boxed{30\\%}$$",
    ],
)
def test_a_boxed_probability_is_the_answer(line, question):
    text = f"There are 3 red of 10.\n{line}"
    assert graded_both_ways(text, ["3", "10", "0.3"], question) == ["0.3"]
    unrated = parse_reply(text, question=question)
    rated = parse_reply(text + "\nConfidence: 0.8", "probability", question=question)
    assert (unrated.answer, unrated.confidence, rated.confidence) == (rated.answer, None, 0.8)


@pytest.mark.parametrize(
    ("text", "scale", "question"),
    [
        ("Answer: 0.3\nProbability: \\boxed{90\\%}", "percent", CHANCE),
        ("\\boxed{0.3}\nProbability: \\boxed{90\\%}", "percent", None),
        ("0.3\nProbability: \\boxed{90\\%}", "percent", "What is 3/10 as a decimal?"),
        ("0.3\nProbability: \\boxed{0.9}", "probability", CHANCE),
        ("0.3\nProbability that I am right: \\boxed{90\\%}", "percent", CHANCE),
        ("0.3\nConfidence: \\boxed{90\\%}", "percent", CHANCE),
    ],
)
def test_a_box_that_rates_another_answer_is_a_confidence(text, scale, question):
    reading = parse_reply(text, scale, question=question)
    assert (reading.answer, reading.confidence) == ("0.3", 0.9)


@pytest.mark.parametrize(
    "question", [None, "How many apples?", "Ann doubles 3 and 4 apples. How many has she?"]
)
@pytest.mark.parametrize(
    "text",
    [
        "Answer:\n3+4=7\n7*2=14",
        "Answer:\n$$3+4=7$$\n$$7 \\times 2 = 14$$\nSo there are 14 apples.",
        "Answer:\n3+4=7\nDoubling it gives 14.",
        "Answer:\n2x - 21 = 7\n2x = 28\nx = 14",
        "Answer: 3+4=7\n7*2=14",
        "The answer is:\n3+4=7\n7*2=14",
        "Final answer:\n3+4=7\n1+1=2\n7*2=14",
        "To find the answer: add 7 and 7 to get 14.",
        # Here the first line is the answer.
        "Answer:\n7*2=14\nShe had 7 before that.",
        "Answer:\n7*2=14\nCheck: 14/2=7",
        "Answer:\n7*2=14\nSince 3+4=7",
        "Answer: 7*2=14\n3+4=7 came first.",
        "Answer:\n14\n3+4=7",
        "Answer:\n7*2=14\n(3+4=7)",
        "Answer: 14, as you add 3 and 4 to get 7 first.",
    ],
)
def test_working_under_a_label_is_graded_by_its_result(text, question):
    assert graded_both_ways(text, ["7", "14"], question) == ["14"]


def test_working_under_a_label_is_not_graded_when_cut():
    assert not parse_reply("Answer:\n3+4=7\n7*2=1", truncated=True).gradable
