"""The time to a verdict with `until: decided`, against the paper's loop through all of its 524 items.

The study runs as a user's does, from an empty folder to its report. The loop answers a sample of the items,
half before the study and half after it, and its time is scaled up, less that of loading the model.
"""

import argparse
import csv
import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import yaml
from inference import MODEL, THREADS, apart
from peers import llama_loop

from confscreen.inference.llama.gguf_card import gguf_card
from confscreen.inference.weights.fetch import fetch_gguf
from confscreen.ingest.items.loading import load_items


def spent(work, *arguments):
    """Seconds on the clock, and those of the CPU in the processes that `work` starts."""

    def now():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([time.perf_counter(), usage.ru_utime + usage.ru_stime])

    started = now()
    work(*arguments)
    return now() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder for the study")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--loop-every", type=int, default=8, help="the loop answers only every nth item")
    options = parser.parse_args()
    file, path = (options.data / "triviaqa/paper_524.jsonl").resolve(), fetch_gguf(MODEL)
    gguf_card(path)  # hashes the file once, outside the times
    config = {
        "items": {"path": str(file)},
        "models": {"m": MODEL.model_dump(include={"hub", "quantize", "max_tokens"})},
        "conditions": ["numeric"],
        "protocol": "saturation",
        "until": "decided",
    }
    options.folder.mkdir()
    (options.folder / "config.yaml").write_text(yaml.safe_dump(config))
    items = load_items(file)
    sample = items[:: options.loop_every]

    loading = min((spent(apart, llama_loop, path, [], 5) for _ in range(2)), key=sum)
    before = spent(apart, llama_loop, path, sample[::2], 5) - loading
    run = [sys.executable, "-m", "confscreen", "run", options.folder, "--cores", str(THREADS)]
    study = spent(subprocess.check_call, run)
    after = spent(apart, llama_loop, path, sample[1::2], 5) - loading

    account = json.loads((options.folder / "results/cells/m/numeric/collect.json").read_text())
    each, replies = (before + after) / len(sample), account["generated"]
    with (options.folder / "results/summary.csv").open() as summary:
        print(", ".join(f"{row['signal']}: {row['verdict']}" for row in csv.DictReader(summary)))
    print(f"The loop: {before[0]:.0f} s and {after[0]:.0f} s for the halves of {len(sample)} items")
    print(f"The study: {study[0]:.0f} s for {replies} replies, {account['seconds']:.0f} s of it generating")
    for name, count in (("all its items", len(items)), ("as many replies", replies)):
        clock, cpu = (loading + count * each) / study
        print(f"Against the loop through {name}: {clock:.1f}× by the clock, {cpu:.1f}× in CPU time")
    print(f"Generating alone, for as many replies: {replies * each[0] / account['seconds']:.1f}×")


if __name__ == "__main__":
    main()
