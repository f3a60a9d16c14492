"""Speed of cache and attention settings, and whether any makes a reply independent of its batch."""

import argparse
import os
import time
from contextlib import closing
from pathlib import Path

from inference import MODEL, THREADS, apart, conversation

from confscreen.inference.llama.gguf_card import gguf_card
from confscreen.inference.weights.fetch import fetch_gguf
from confscreen.ingest.items.loading import load_items

# Name: batch, flash attention, unified cache, one matrix kernel for every batch size.
SETTINGS = {
    "default": (128, True, True, False),
    "batch 16": (16, True, True, False),
    "no flash attention": (128, False, True, False),
    "one kernel": (128, True, True, True),
    "one kernel, split cache": (16, True, False, True),
}
ASKED_AGAIN = 4


def run(path, items, batch, flash, unified, one_kernel):
    if one_kernel:
        os.environ["GGML_CPU_TILED_MM_FORCE"] = "1"
    from confscreen.inference.llama.context import CacheLayout
    from confscreen.inference.llama.engine import LlamaEngine

    requests = list(map(conversation(MODEL, gguf_card(path)).first, items))
    with closing(
        LlamaEngine(path, threads=THREADS, batch=batch, layout=CacheLayout(flash, unified))
    ) as engine:
        started = time.perf_counter()
        replies = dict(engine.generate(requests))
        rate = len(items) / (time.perf_counter() - started)
        same = sum(
            replies[r].logprobs == again.logprobs for r, again in engine.generate(requests[:ASKED_AGAIN])
        )
    return {"rate": rate, "same": same}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--items", type=int, default=64)
    options = parser.parse_args()
    items, default = load_items(options.data / "triviaqa/paper_524.jsonl", n=options.items), None
    for name, setting in SETTINGS.items():
        result = apart(run, fetch_gguf(MODEL), items, *setting)
        default = default or result["rate"]
        same = f"{result['same']} of {ASKED_AGAIN} replies have the same log-probabilities in another batch"
        print(f"{name}: {result['rate'] / default:.2f} of the default's speed; {same}", flush=True)


if __name__ == "__main__":
    main()
