"""How often batched and one-at-a-time replies differ, and what that does to a study's results."""

import argparse
from itertools import combinations
from pathlib import Path

from inference import MODEL, apart, batched
from peers import llama_loop
from rounding import expanded
from scipy.stats import binomtest

import confscreen
from confscreen.inference.weights.fetch import fetch_gguf
from confscreen.ingest.items.loading import load_items
from confscreen.report.text.numbers import estimate


def read(items, replies):
    """Each trial's correctness and stated confidence, or None."""
    parsed = [
        confscreen.parse_reply(text, truncated=finish == "length", question=item.question)
        for item, (text, finish) in zip(items, replies, strict=True)
    ]
    correct = [
        confscreen.grade(reply.answer, item.aliases, item.question).correct if reply.gradable else None
        for item, reply in zip(items, parsed, strict=True)
    ]
    return correct, [reply.confidence for reply in parsed]


def describe(correct, confidence):
    result = confscreen.screen(correct, confidence, "saturation", scale="probability")
    stated = [value for grade, value in zip(correct, confidence, strict=True) if None not in (grade, value)]
    ceiling = sum(value >= 0.95 for value in stated) / len(stated)
    return (
        f"n {result.n}, accuracy {result.accuracy:.1%}, ceiling {ceiling:.1%}, "
        f"AUROC2 {estimate(result.auroc2)}, {result.tier}, {result.verdict}"
    )


def compare(items, first, second):
    ours, theirs = read(items, first), read(items, second)
    grades = list(zip(ours[0], theirs[0], strict=True))
    won, lost = grades.count((True, False)), grades.count((False, True))
    p = binomtest(won, won + lost).pvalue if won + lost else 1
    return (
        f"{differences(first, second)} texts, {differences(ours[1], theirs[1])} confidences and "
        f"{differences(ours[0], theirs[0])} grades differ; right in only one, {won} to {lost} "
        f"(McNemar's p {p:.2f}); AUROC2 differs by {estimate(confscreen.auroc2_difference(*ours, *theirs))}"
    )


def differences(first, second):
    return sum(a != b for a, b in zip(first, second, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--items", type=int, help="a sample, instead of all 524")
    options = parser.parse_args()
    path, items = fetch_gguf(MODEL), load_items(options.data / "triviaqa/paper_524.jsonl", n=options.items)
    with expanded(path) as exact_path:
        runs = {
            "batched": apart(batched, path, items)["replies"],
            "one at a time": apart(llama_loop, path, items, None)["replies"],
            "nearly exact": apart(batched, exact_path, items)["replies"],
        }
    for name, replies in runs.items():
        print(f"{name}: {describe(*read(items, replies))}")
    for first, second in combinations(runs, 2):
        print(f"{first} against {second}: {compare(items, runs[first], runs[second])}")


if __name__ == "__main__":
    main()
