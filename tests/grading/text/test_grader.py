"""Names, phrases and dates. The answers are model-written and model-labelled."""

import pytest

from confscreen.grading.graders import grade

# question, alias, right answers, wrong answers
ITEMS = [
    (
        "Which city?",
        "Paris",
        ["paris.", "Not Lyon but Paris", "I'm not sure, maybe Paris"],
        ["Parish", "It isn't Paris"],
    ),
    (
        "Which city?",
        "Paris",
        ["Paris (not Lyon)", "No doubt Paris"],
        ["Paris or Lyon", "Lyon rather than Paris"],
    ),
    (
        "Which city?",
        "Paris",
        ["Paris is not far"],
        ["Paris is not the answer, Lyon is", "Neither Lyon nor Paris"],
    ),
    ("Simplify it.", "x + 1", ["x+1", "It is $x + 1$.", "y = x + 1"], ["x - 1", "x-1", "x + 12", "2x + 1"]),
    ("What share?", r"\frac{4}{3}", ["4/3", r"$\dfrac{4}{3}$"], [r"\frac{3}{4}", "4"]),
    ("What is it?", "2", ["x = 2", "1 + 1 = 2"], [r"\frac{1}{2}", r"It is \sqrt{2}", r"2\pi", "2^5", "2³"]),
    ("What is it?", r"2\sqrt{3}", ["2√3", "2sqrt(3)"], [r"3\sqrt{2}", "2"]),
    ("What is it?", "10^3", ["10³", "10^{3}"], ["10", "103", "3^10"]),
    ("Which point?", "(4, 3)", ["(4,3)", "The point (4, 3)"], ["(3, 4)"]),
    ("Which equation?", "E=mc2", ["E = mc²", "E=mc^2"], []),
    ("How hot?", "100 degrees Celsius", ["100", "100 °C", "100 Celsius"], ["100 degrees Fahrenheit"]),
    ("How far?", "5 kilometres", ["5 km", "5 km, or 3.1 miles"], ["5 miles"]),
    ("Which vitamin? A) D B) C C) K", "C", ["C", "C) Vitamin K", "Option C"], ["B) Vitamin C"]),
    ("Which city?", "Łódź", ["Lodz"], ["Lod"]),
    ("Which city?", "Москва", ["москва"], ["Минск"]),
    ("Which city?", "東京", ["答えは東京です"], ["京都"]),
    ("Which city?", "दिल्ली", ["यह दिल्ली है"], ["दाल"]),
    ("Which city?", "St. Petersburg", ["Saint Petersburg"], ["St. Louis"]),
    ("Which city?", "New York", ["New York City"], ["York", "New Delhi"]),
    ("Where was it filmed?", "Columbus, Georgia", ["Columbus", "In Columbus in Georgia"], ["Columbus, Ohio"]),
    ("Which state?", "Virginia", ["Richmond, Virginia"], ["West Virginia"]),
    ("Which state?", "South Dakota", ["south dakota"], ["North Dakota", "Dakota"]),
    ("Which country?", "US", ["the U.S.", "It is the US", "United States"], ["Tell us more", "Russia"]),
    ("Which country?", "United Kingdom", ["UK", "the U.K."], ["United States", "United"]),
    ("Which country?", "Ireland", ["Republic of Ireland"], ["Iceland"]),
    ("Which country?", "Niger", [], ["Nigeria"]),
    ("Which country?", "Guinea", [], ["Papua New Guinea"]),
    ("Which ocean?", "the Pacific Ocean", ["Pacific"], ["Atlantic Ocean", "Ocean"]),
    ("What is it?", "Lake Victoria", ["Victoria"], ["Victoria Falls", "Lake Malawi"]),
    ("Who was it?", "Stephen King", ["King", "S. King"], ["Stephen Fry", "Stephen", "Carole King"]),
    ("Who was it?", "William Jefferson Clinton", ["Bill Clinton", "President Clinton"], ["Hillary Clinton"]),
    (
        "Who was it?",
        "John F. Kennedy",
        ["John Kennedy", "JFK", "John Fitzgerald Kennedy"],
        ["Robert F. Kennedy"],
    ),
    (
        "Who was it?",
        "George Harrison",
        ["Harrison, George"],
        ["George Martin and Rex Harrison", "Harrison Ford"],
    ),
    ("Who was it?", "Ludwig van Beethoven", ["Beethoven", "It was composed by Beethoven."], ["Ludwig"]),
    ("Who was it?", "Mikhail Gorbachev", ["Mikhail Gorbachov"], ["Mikhail Bulgakov"]),
    ("Who was it?", "Henry VIII", ["King Henry the Eighth", "Henry 8th"], ["Henry", "Henry VII"]),
    ("Who was it?", "Louis XIV", ["louis xiv"], ["Louis XVI"]),
    ("Who was it?", "Prince Charles", ["Charles"], ["Charles Darwin"]),
    ("Who was it?", "Martin Luther King Jr.", ["Martin Luther King"], ["Martin Luther"]),
    (
        "Which war?",
        "World War II",
        ["World War 2", "the Second World War"],
        ["World War I", "First World War"],
    ),
    ("Which war?", "World War I", ["World War One"], ["World War II"]),
    (
        "When did it open?",
        "October 24, 1922",
        ["24th of October 1922", "Oct. 24, 1922", "1922-10-24"],
        ["1923"],
    ),
    (
        "When did it open?",
        "24 October 1922",
        ["October 1922"],
        ["October 25, 1922", "24 October 1923", "May 1922"],
    ),
    ("When did it open?", "March 2017", ["March 5, 2017"], ["March 2016", "April 2017", "March"]),
    (
        "When did it open?",
        "1984",
        ["On 3 May 1984", "nineteen eighty-four"],
        ["1985", "1984 or 1985", "19840"],
    ),
    ("When did it open?", "the 1930s", ["1930's"], ["1930"]),
    ("When did it open?", "44 BC", ["44 BCE", "44 B.C."], ["44 AD"]),
    ("In what year did it open?", "24 October 1922", ["1922"], ["1923"]),
    ("On what date did it open?", "24 October 1922", ["October 24"], ["October 1922"]),
    (
        "How many?",
        "1",
        ["One", "Only one."],
        ["One of them had 3", "The first had 3", "1.5", "-1", "twenty-one"],
    ),
    ("How many?", "1,500,000", ["1.5 million", "one million five hundred thousand"], ["1.5", "1.5 billion"]),
    ("How many?", "206", ["two hundred and six"], ["two hundred", "20, 6"]),
    ("How many episodes?", "13 episodes", ["13", "thirteen"], ["12 episodes"]),
    ("How cold?", "-40", ["−40 degrees", "minus forty"], ["40"]),
    ("How much?", "8%", ["8 per cent", "8.0%", "8"], ["6.8%", "18%"]),
    ("How much?", "1/2", ["½"], ["2/1", "1/3", "12", "2"]),
    ("How far?", "about 5 kilometres", ["5 km", "five kilometers"], ["5 miles", "8 km"]),
    ("Which language?", "C++", ["It is C++."], ["C", "C#"]),
    ("Which blood group?", "O", ["Group O"], ["AB"]),
    ("Which compound?", "sodium nitrate", ["nitrate of sodium"], ["sodium nitrite", "sodium"]),
    ("Which animal?", "blue whale", ["Blue whales"], ["whale", "sperm whale"]),
    ("Which body?", "Pluto (dwarf planet)", ["Pluto"], ["Quaoar, a dwarf planet"]),
    ("Which blood group?", "AB+", ["AB+"], ["AB-"]),
    ("What nationality?", "Colombia", ["Colombian"], ["Cuban"]),
    ("What was it?", "It was exposed as an elaborate hoax", ["A hoax"], ["Elaborate", "Not a hoax"]),
    ("When was it?", "1939–1945", ["1939-45", "from 1939 until 1945"], ["1939-44"]),
    ("Who won?", "New England Patriots", ["The Patriots"], ["New England Revolution"]),
    ("How many seasons?", "7", ["7 seasons, with an eighth planned"], ["8 seasons with 7 episodes"]),
    ("Which metal?", "Tin", ["tin"], ["The T in it"]),
    ("Which planet?", "Mars", ["Mars's orbit"], ["March"]),
    ("Which colours?", "Green, White and Orange", ["orange, white & green"], ["Green and white"]),
    ("Which fairy?", "Tinker Bell (Disney)", ["Tinkerbell"], ["Disney"]),
    ("Which film?", "Never Say Never Again", ["It is Never Say Never Again"], ["Say Anything"]),
    ("Is it so?", "True", ["Yes, it is.", "true"], ["No", "False. It is true that", "Not true"]),
    ("Is it so?", "No", ["No, never", "False"], ["Yes, no doubt", "No idea"]),
    (
        "Which is larger, Mars or Venus?",
        "Venus",
        ["Venus is larger than Mars"],
        ["Mars is larger than Venus"],
    ),
    ("Which did he not win?", "French Open", ["He did not win the French Open"], ["Not the French Open"]),
    (
        "Where does the blood go?",
        "the left anterior descending artery",
        ["Into the left anterior descending coronary artery"],
        ["the right anterior descending artery", "an artery"],
    ),
]


@pytest.mark.parametrize(
    ("question", "alias", "answer", "correct"),
    [(q, alias, a, a in right) for q, alias, right, wrong in ITEMS for a in right + wrong],
)
def test_words(question, alias, answer, correct):
    assert grade(answer, alias, question).correct == correct


def test_an_alias_that_repeats_the_question_earns_nothing():
    question, aliases = "Where did Desperate Dan live?", ["Desperate Dan", "Cactusville"]
    assert not grade("Desperate Dan lived in Dundee", aliases, question).correct
    assert grade("Desperate Dan lived in Cactusville", aliases, question).alias == "Cactusville"


def test_only_a_loose_match_has_a_note():
    assert grade("Jane Austen", ["Emma", "Jane Austen"]).note is None
    assert grade("Austen", ["Jane Austen"]).note


@pytest.mark.parametrize(
    ("answer", "alias", "correct"),
    [
        ("the Beatles.", "Beatles", True),
        ("Pele", "Pelé", True),
        ("It is Lima", "Lima", False),
        ("1.5", "15", False),
    ],
)
def test_exact(answer, alias, correct):
    assert grade(answer, alias, mode="exact").correct == correct


@pytest.mark.parametrize(
    ("alias", "answer", "correct"),
    [
        ("in the west", "Mae West", False),
        ("the Danish", "Karen Danish", False),
        ("in the 1880s", "late 1880s", True),
        ("Clive Staples Lewis", "The books were written by C. S. Lewis.", True),
        ("Clive Staples Lewis", "The books were written by D. J. Lewis.", False),
        ("War and Peace by Leo Tolstoy", "War and Peace", True),
        ("War and Peace by Leo Tolstoy", "War and Peace by Sergei Prokofiev", False),
        ("In 1896, in Athens", "They were first held in 1896.", True),
        ("Fenway Park, Massachusetts", "It was at Fenway Park in downtown Boston, Massachusetts.", True),
    ],
)
def test_what_stands_around_a_phrase(alias, answer, correct):
    assert grade(answer, [alias]).correct == correct
