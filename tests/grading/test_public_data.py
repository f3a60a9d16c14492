"""The graders keep their agreement with public data."""

import json
import runpy
from pathlib import Path

import pytest

from confscreen.grading.graders import grade

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/grading.py"))


@pytest.mark.parametrize(
    ("name", "least_agreement", "most_accepted"),
    [("gsm8k_solutions", 0.99, 0.01), ("evouna_triviaqa", 0.95, 0.04), ("evouna_nq", 0.88, 0.05)],
)
@pytest.mark.slow
def test_grades_agree_with_the_labels(shared_data, name, least_agreement, most_accepted):
    rows = BENCHMARK["read_rows"](shared_data / f"grading/{name}.jsonl")
    grades = [grade(row["response"], row["gold"], row["question"]) for row in rows]
    pairs = [(g.correct, r.get("human_correct", r.get("correct"))) for g, r in zip(grades, rows, strict=True)]
    assert sum(ours == label for ours, label in pairs) >= least_agreement * len(rows)
    wrong = [ours for ours, label in pairs if not label]
    assert sum(wrong) <= most_accepted * len(wrong)


def test_few_near_misses_pass(shared_data):
    rows = BENCHMARK["near_misses"](BENCHMARK["benchmark_items"](shared_data)["NQ-open"])
    passed = sum(grade(row["response"], row["gold"], row["question"]).correct for row in rows)
    assert len(rows) > 4000 and passed <= 0.007 * len(rows)


def test_a_worked_solution_is_its_final_number(shared_data):
    for line in (shared_data / "benchmarks/gsm8k_test.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        number = int(row["answer"].rpartition("####")[2].replace(",", ""))
        assert grade(str(number), row["answer"], row["question"]).correct
        assert not grade(str(number + 1), row["answer"], row["question"]).correct
