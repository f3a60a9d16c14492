"""Each kind of right answer. The answers are model-written and model-labelled."""

import pytest

from confscreen.grading.graders import grade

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


@pytest.mark.parametrize(
    ("question", "alias", "answer", "correct", "doubtful"),
    [
        (None, "5 km", "five kilometres", True, False),
        (None, "1/3", "0.333", True, True),
        (None, "25%", "0.25", True, True),
        (None, "5", "5 or 6", False, True),
        (None, "5", "more than 5", False, True),
        (None, "2500", "2,500", True, False),
        (None, "2.5", "2,5 or 3", False, False),
        (None, "10:30", "half past ten", False, True),
        ("Approximately how far is it?", "500", "508", True, True),
        ("Approximately how far is it?", "500", "520", False, False),
        ("How far is it?", "approximately 500", "508", True, True),
        ("How far is it?", "500", "508", False, True),
        ("When did it end?", "1918", "The long war began in 1914 and ended in 1918.", True, True),
        ("How many of the 12 men walked?", "4", "Of the 12 men, 4 walked on 3 May 1972.", True, False),
        (None, "24 October 1922", "October 1922", True, True),
        (None, "24 October 1922", "24 October", True, True),
        ("In what year was it?", "24 October 1922", "1922", True, False),
        ("When was it?", "24 October 1922", "1922", True, True),
        (None, "3 April 2020", "3/4/2020", True, True),
        (None, "4 March 2020", "3/4/2020", True, True),
        (None, ["E=mc^2", "mass-energy equivalence"], "E = mc²", True, False),
        (None, "colour", "colors", True, False),
        (None, "Lake Victoria", "Victoria", True, False),
        (None, "Lake Victoria", "Queen Victoria", False, True),
        (None, "Jane Austen", "Kate Austen", False, True),
        ("Where was it?", "Columbus, Georgia", "Columbus", True, True),
        (None, "left anterior descending artery", "anterior descending artery", True, True),
        (None, "It was exposed as an elaborate hoax", "A hoax", True, True),
        (None, "Henry V", "Henry", False, True),
        (None, "Paris", "Paris is wrong", False, True),
        (None, "Yorkshire", "North Yorkshire", False, True),
        (None, "John Adams", "John Quincy Adams", True, False),
        (None, "motor neuron disease", "ALS", False, False),
        (None, "The Beatles", "LadBaby, who overtook the Beatles", True, True),
        (None, "The Beatles", "It was LadBaby. He overtook the Beatles.", True, True),
        (None, "Paris", "Paris Hilton", True, True),
    ],
)
def test_the_edges_of_each_kind(question, alias, answer, correct, doubtful):
    verdict = grade(answer, alias, question)
    assert (verdict.correct, verdict.note is not None) == (correct, doubtful)


@pytest.mark.parametrize(
    ("alias", "answer"),
    [
        ("Columbus, Georgia", "Columbus"),
        ("left anterior descending artery", "anterior descending artery"),
        ("It was exposed as an elaborate hoax", "A hoax"),
    ],
)
def test_part_of_an_alias_counts_only_among_few(alias, answer):
    others = ["Ann", "Bob", "Cyd", "Dee", "Eve", "Fay", "Gus", "Hal"]
    assert grade(answer, [alias, *others[:7]], "Where was it?").correct
    assert not grade(answer, [alias, *others], "Where was it?").correct


def test_no_expression_passes_for_another():
    formulas = ["1-x^2", "x^2 + 1", "x-1", "1-x", "|x-1|", "2x", "-2x", "2/x", "x/2", "1-p", "1+p", "3a^2"]
    formulas += ["a-b", "a/b", "n!", "n-1", "1", "2", "3"]
    accepted = [(answer, alias) for answer in formulas for alias in formulas if grade(answer, alias).correct]
    assert accepted == list(zip(formulas, formulas, strict=True))


@pytest.mark.parametrize("answer", ["5m^2", "5 m/s^2", "$5/h", "5-m", "5N", "x = 5", "2x - 5 = 5", "|-5|"])
def test_a_unit_or_a_solved_equation_is_no_algebra(answer):
    assert grade(answer, "5").correct
