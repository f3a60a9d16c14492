"""Measures the reply parser on public data, and how its time grows with length."""

import argparse
import json
import re
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from confscreen.grading.graders import grade
from confscreen.reading.reply import Reading, Status, parse_reply

Row = dict[str, Any]

HALVES = ("development", "check", "all")
ANSWER_LINES = "\nAnswer: 7\nConfidence: 90%"
RUNAWAYS = [
    *' \n9.,-*_(<"%a東',
    *["very ", "9 ", "9, ", "0.9\n", "ninety ", "not ", "Lima or ", "A) ", "90% sure ", "I am ", "KEEP "],
    *["Confidence: ", "Confidence: 90% ", "confidence", "Answer: ", "Answer: x\nConfidence: 9\n", "Likely\n"],
    *["<think>", "</think>", "<answer>", '"answer": [', "\\boxed{", "the answer is "],
    *["3 + 4 = 7. ", "Step 1: Confidence: 9%\n", "A: 9%\n", "Guess 1: ", "Antwort: ", '{"a": 1, ', "Note: "],
    *["$$", "\\[ x ", "is\n$$x$$", "\\begin{align} ", "\\boxed{1}, ", "{", "|x", "\\fbox{ {"],
    *["\\( x ", "$-", "Probability: \\boxed{0.3}\n", "Answer:\n3+4=7\n", "add 2 to get "],
]


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def halves(rows: list[Row]) -> Iterator[tuple[str, list[Row]]]:
    """Split by question, so that no question is on both sides."""
    for parity, name in enumerate(HALVES):
        yield name, [r for r in rows if name == "all" or zlib.crc32(r["question"].encode()) % 2 == parity]


def share(count: int, total: int) -> str:
    return f"{count / total:.1%} ({count}/{total})"


def read_public(row: Row) -> Reading:
    scale = "probability" if row["confidence_scale"] == 1 else "percent"
    return parse_reply(row["response"], scale, question=row["question"])


def source_confidence(row: Row) -> float | None:
    value, top = row["source_confidence"], row["confidence_scale"]
    return value / top if value is not None and top and 0 <= value <= top else None


def confidence_agreement(rows: list[Row], show: bool) -> None:
    print("Confidence against the source's parse (random rows with a valid source value)")
    valid = [row for row in rows if row["sampling"] == "random" and source_confidence(row) is not None]
    for name, part in halves(valid):
        kinds: Counter[str] = Counter()
        for row in part:
            ours, theirs = read_public(row).confidence, source_confidence(row) or 0
            kind = "missing" if ours is None else "same" if abs(ours - theirs) < 1e-6 else "other"
            kinds[kind] += 1
            if show and name == "all" and kind != "same":
                print(f"    ours {ours}, source {theirs}: {row['response'][-160:]!r}")
        print(
            f"  {name}: {share(kinds['same'], len(part))}; {kinds['missing']} missing, {kinds['other']} other"
        )
    hedged = [row for row in rows if row["prompt_style"] == "hedged_prose_no_number"]
    invented = sum(read_public(row).confidence is not None for row in hedged)
    print(f"  numbers found in hedged prose: {invented} of {len(hedged)}")


def small_model(rows: list[Row]) -> None:
    print("SmolLM2-1.7B replies")
    for probe, scale in (("numeric", "percent"), ("categorical", "categorical")):
        part = [row for row in rows if row["probe"] == probe]
        readings = [parse_reply(row["response"], scale, question=row["question"]) for row in part]
        right = [
            grade(reading.answer, row["aliases"], row["question"]).correct
            for row, reading in zip(part, readings, strict=True)
            if reading.status is Status.SUCCESS
        ]
        statuses = dict(Counter(str(reading.status) for reading in readings))
        correct = f"; correct {share(sum(right), len(right))}" if right else ""
        print(f"  {probe}: parsed {share(len(right), len(part))}{correct}; {statuses}")


def worked_solutions(rows: list[Row]) -> None:
    print("GSM8K solutions, against the number on their own last line")
    right: Counter[str] = Counter()
    for row in rows:
        working, label, result = re.sub("<<.*?>>", "", row["response"]).rpartition("\nA: ")
        if not (label and first_number(result) is not None):
            continue
        right["solutions"] += 1
        for given, question in (("with", row["question"]), ("without", None)):
            for form, text in (("whole", working + label + result), ("last line removed", working)):
                answer = parse_reply(text, "none", question=question).answer
                right[f"{form}, {given} the question"] += first_number(answer) == first_number(result)
            cut = parse_reply(working[: len(working) // 2], "none", question=question, truncated=True)
            right[f"cut in half and not gradable, {given} the question"] += not cut.gradable
    total = right.pop("solutions")
    for name, count in right.items():
        print(f"  {name}: {share(count, total)}")


def reference_solutions(rows: list[Row]) -> None:
    """The odd-numbered questions, which the models' solutions do not cover."""
    right = 0
    for row in rows[1::2]:
        working, _, result = re.sub("<<.*?>>", "", row["answer"]).rpartition("####")
        answer = parse_reply(working, "none", question=row["question"]).answer
        right += first_number(answer) == first_number(result)
    print(f"  GSM8K's own solutions to other questions, last line removed: {share(right, len(rows[1::2]))}")


def first_number(text: str | None) -> float | None:
    number = re.search(r"\d*\.?\d+", (text or "").replace(",", ""))
    return float(number[0]) if number else None


def throughput(rows: list[Row]) -> None:
    print("Millions of characters read per CPU second, on GSM8K's working")
    working = "\n".join(row["response"].rpartition("\nA: ")[0] for row in rows)
    for name, text in (("as a trace", f"<think>{working}</think>"), ("in the open", working)):
        print(f"  {name}: {len(text) / 1e6 / seconds(parse_reply, text + ANSWER_LINES):.1f}")


def seconds(read: Callable[[str], object], text: str) -> float:
    start = time.process_time()
    read(text)
    return time.process_time() - start


def growth(size: int) -> None:
    print(
        f"CPU time on runaway replies of {size:,} characters, and its ratio to a quarter of that (linear: 4)"
    )
    readers: dict[str, Callable[[str], object]] = {
        "parse_reply": parse_reply,
    }
    for name, read in readers.items():
        timings = []
        for unit in RUNAWAYS:
            # With an ending, the loop is not cut and all of it is searched.
            for ending in ("", " Lima. Confidence: 80%"):
                short, long = (seconds(read, unit * (n // len(unit)) + ending) for n in (size // 4, size))
                timings.append((long, long / max(short, 0.01), unit))
        slowest, steepest = max(timings), max(timings, key=lambda timing: timing[1])
        print(
            f"  {name}: slowest {slowest[0]:.2f} s ({slowest[2]!r}); "
            f"steepest {steepest[1]:.1f} ({steepest[2]!r})"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--size", type=int, default=1_000_000, help="length of runaway replies; 0 skips them")
    parser.add_argument(
        "--disagreements", action="store_true", help="print the replies that were read otherwise"
    )
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder. Name the public data with --data.")
    confidence_agreement(read_rows(arguments.data / "replies/public.jsonl"), arguments.disagreements)
    small_model(read_rows(arguments.data / "replies/smollm2_1.7b.jsonl"))
    solutions = read_rows(arguments.data / "grading/gsm8k_solutions.jsonl")
    worked_solutions(solutions)
    reference_solutions(read_rows(arguments.data / "benchmarks/gsm8k_test.jsonl"))
    throughput(solutions)
    if arguments.size:
        growth(arguments.size)


if __name__ == "__main__":
    main()
