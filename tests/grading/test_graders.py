"""The way in to the graders. The answers here and in cases/ are model-written and model-labelled."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from confscreen.errors import UserError
from confscreen.grading.graders import grade

CASES = [
    json.loads(line)
    for path in sorted((Path(__file__).parent / "cases").glob("*.jsonl"))
    for line in path.read_text("utf-8").splitlines()
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["answer"])
def test_cases(case):
    assert grade(case["answer"], case["aliases"], case["question"]).correct == case["correct"]


def test_bad_arguments_are_named():
    with pytest.raises(UserError, match="words, exact, choice"):
        grade("Lima", "Lima", mode="fuzzy")
    with pytest.raises(UserError, match="no alias"):
        grade("Lima", [" "])
    with pytest.raises(UserError, match="none of the options"):
        grade("A", "Paris", options=["Lima", "Quito"])


def test_a_very_long_answer_is_graded_by_its_ends():
    verdict = grade("word " * 5000 + "Lima", "Lima")
    assert verdict.correct and "very long" in verdict.note


def test_the_final_answer_is_found_before_a_long_text_is_cut():
    text = "<think>" + "It may be 5. " * 400 + "</think>" + "We go on. " * 400 + "So \\boxed{7}, not 5."
    assert grade(text, "7").correct and not grade(text, "5").correct


PIECES = [
    "not ",
    "a ",
    "The ",
    "or ",
    "1",
    "May ",
    ",",
    ".",
    " ",
    "-",
    "hundred ",
    "V",
    "(",
    ")",
    "Ann ",
    "é",
    "٣",
    "%",
]


TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join)


@given(TEXTS.filter(str.strip), TEXTS, TEXTS, st.sampled_from(["auto", "words", "exact"]))
def test_an_alias_is_right_and_a_verdict_names_its_alias(alias, answer, question, mode):
    assert grade(alias, [alias], question, mode=mode).correct
    verdict = grade(answer, [alias], question, mode=mode)
    assert verdict.alias == (alias if verdict.correct else None)


def test_an_explicit_mode_is_kept():
    assert grade("15 - 6 = 9", "6", mode="words").correct
    assert not grade("1/2", "0.5", mode="exact").correct
    assert grade("12", "12 Angry Men", mode="number").correct
    assert grade("2^5", "32", mode="math").correct
    with pytest.raises(UserError, match="'Lima' is no number"):
        grade("9", "Lima", mode="number")


def test_the_table_of_graders_is_light_to_import():
    code = "import sys, confscreen.grading.graders as g; g.check_grading('auto'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "sympy", "dateutil", "text_to_num", "rapidfuzz"} & set(loaded.split())
