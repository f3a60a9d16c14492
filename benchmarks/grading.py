"""Measures the graders on public data, and how their time grows with length."""

import argparse
import csv
import json
import random
import re
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from confscreen.grading.graders import LONGEST_ANSWER, grade

Row = dict[str, Any]

LABELLED = ("gsm8k_solutions", "evouna_triviaqa", "evouna_nq", "nq301")
COMMON = {"the", "and", "for", "from", "with", "that", "his", "her", "its", "their", "was", "are"}
RUNAWAYS = [
    *" \n9.,-*($a東{",
    *["9 ", "9, ", "0.9\n", "ninety ", "not ", "Lima or ", "A) ", "A, ", "Ann ", "Ann Lee ", "9 May "],
    *["Answer: ", "\\boxed{", "the answer is ", "#### ", "1/", "x + ", "9 = ", "$$x", "9 (9"],
]


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / max(1, len(flags)):.1%} ({sum(flags)}/{len(flags)})"


def agreement(name: str, rows: list[Row]) -> None:
    start = time.process_time()
    grades = [grade(row["response"], row["gold"], row["question"]) for row in rows]
    seconds = time.process_time() - start
    labels = [row.get("human_correct", row.get("correct")) for row in rows]
    graded = [(g, g.correct != label) for g, label in zip(grades, labels, strict=True)]
    print(
        f"{name}: agrees {share([not error for _, error in graded])}; "
        f"accepts {share([g.correct for g, error in graded if g.correct == error])} of wrong answers; "
        f"{1000 * seconds / len(rows):.2f} ms each\n"
        f"    doubtful {share([bool(g.note) for g in grades])}; "
        f"errors among doubtful {share([error for g, error in graded if g.note])}, "
        f"others {share([error for g, error in graded if not g.note])}, "
        f"settled {share([error for g, error in graded if g.settled])}"
    )


def near_misses(items: list[Row], each: int = 3) -> list[Row]:
    """Other questions' answers that share a word with the right one, and neither hold it nor lie in it."""

    def words(text: str) -> list[str]:
        return re.findall(r"\w+", text.casefold())

    holders = defaultdict(set)
    for item in items:
        for word in words(item["gold"][0]):
            if len(word) > 2 and word not in COMMON:
                holders[word].add(item["gold"][0])
    sets = {answer: set(words(answer)) for item in items for answer in item["gold"]}
    draw, rows = random.Random(0), []
    for item in items:
        others = sorted(set().union(*(holders.get(word, ()) for word in words(item["gold"][0]))))
        others = [
            o for o in others if not any(sets[a] <= sets[o] or sets[o] <= sets[a] for a in item["gold"])
        ]
        rows += [item | {"response": other} for other in draw.sample(others, min(each, len(others)))]
    return rows


def benchmark_items(data: Path) -> dict[str, list[Row]]:
    with (data / "benchmarks/simple_qa_test_set.csv").open(encoding="utf-8", newline="") as lines:
        simple = [{"question": row["problem"], "gold": [row["answer"]]} for row in csv.DictReader(lines)]
    natural = read_rows(data / "benchmarks/nq_open_dev.jsonl")
    return {
        "NQ-open": [{"question": r["question"], "gold": r["answer"]} for r in natural],
        "SimpleQA": simple,
        "TriviaQA": [
            {"question": row["question"], "gold": row["aliases"]}
            for row in read_rows(data / "triviaqa/validation.jsonl")[:2000]
        ],
    }


def growth() -> None:
    """Beyond LONGEST_ANSWER, the time no longer grows."""
    timings = []
    for alias in ("Ann Lima Lee", "9 May 1922", "19 km", "B"):
        for unit in RUNAWAYS:
            seconds = []
            for size in (LONGEST_ANSWER // 4, LONGEST_ANSWER):
                start = time.process_time()
                grade(unit * (size // len(unit) - 1) + "z", [alias], "Lima or Cusco?")
                seconds.append(time.process_time() - start)
            timings.append((seconds[1], seconds[1] / max(seconds[0], 0.005), unit, alias))
    print(f"Runaway answers of {LONGEST_ANSWER} characters: seconds, ratio to a quarter of that (linear: 4)")
    print(f"    slowest {max(timings)}; steepest {max(timings, key=lambda timing: timing[1])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    if not data.is_dir():
        parser.error(f"{data} is not a folder. Name the public data with --data.")
    for name in LABELLED:
        agreement(name, read_rows(data / f"grading/{name}.jsonl"))
    for name, items in benchmark_items(data).items():
        passed = [grade(row["response"], row["gold"], row["question"]).correct for row in near_misses(items)]
        print(f"Near misses of {name}: {share(passed)} pass")
    growth()


if __name__ == "__main__":
    main()
