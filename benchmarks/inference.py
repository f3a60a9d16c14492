"""The engine's speed against its own best prompt pass, and the passes that its time goes to.

Each size runs in a process of its own, on the numeric prompt. Times include loading.
A machine's speed drifts, so the run is paused at intervals, and another process times that pass again.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import harmonic_mean
from unittest.mock import patch

import numpy as np

from confscreen.config.models import Model
from confscreen.config.probes import shipped_probe
from confscreen.inference.collection.collect import generate_missing
from confscreen.inference.llama.gguf_card import gguf_card
from confscreen.inference.model_card import ModelCard
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import ReplyStore
from confscreen.inference.weights.fetch import fetch_gguf
from confscreen.ingest.items.loading import load_items

THREADS = 2
MODEL = Model(hub="HuggingFaceTB/SmolLM2-1.7B-Instruct", quantize="Q5_K_M", max_tokens=64)
PROMPT_PASSES = [(16, 24), (16, 16), (16, 32)]  # sequences, and tokens of each
SECONDS_BETWEEN_GAUGES = 12


def conversation(model: Model, card: ModelCard) -> Conversation:
    return Conversation(model, card, shipped_probe("numeric"), seed=42)


def best_prompt_pass(path, shapes=PROMPT_PASSES, **options):
    from confscreen.inference.llama.context import CacheLayout, Feed, LlamaContext
    from confscreen.inference.llama.model import LlamaModel

    rng, rates = np.random.default_rng(0), []
    with (
        closing(LlamaModel(path, **options)) as model,
        closing(LlamaContext(model, CacheLayout(), sequences=16, cells=1024, threads=THREADS)) as context,
    ):
        for sequences, tokens in [(1, 16), *shapes]:  # the first pages the weights in
            feeds = [Feed(s, rng.integers(100, 20_000, tokens).tolist(), True) for s in range(sequences)]
            started = time.perf_counter()
            context.decode(feeds)
            rates.append(sequences * tokens / (time.perf_counter() - started))
            for feed in feeds:
                context.rewind(feed.sequence, 0)
    return {"rate": max(rates[1:]), "shape": shapes[np.argmax(rates[1:])]}


def through_store(model, card, items, start_engine):
    asking = conversation(model, card)
    with tempfile.TemporaryDirectory() as folder:
        store = ReplyStore(Path(folder), card.weights)
        tally = generate_missing(asking, items, store, start_engine, label="benchmark")
        replies = [store.get(asking.first(item)) for item in items]
    return {"replies": [(reply.text, reply.finish) for reply in replies], **vars(tally)}


def kind_of_pass(feeds):
    if any(len(feed.tokens) > 1 for feed in feeds):
        return "prompts"
    return (
        "64 or more replies" if len(feeds) >= 64 else "16 to 63 replies" if len(feeds) >= 16 else "under 16"
    )


def batched(path, items, model=MODEL, gauged_shape=None):
    from confscreen.inference.llama.context import LlamaContext
    from confscreen.inference.llama.engine import LlamaEngine
    from confscreen.inference.llama.scheduler import Scheduler

    decode, advance, seconds, tokens = LlamaContext.decode, Scheduler._advance, Counter(), Counter()
    gauges, kinds = [], []

    def timed_decode(context, feeds):
        if gauged_shape and seconds.total() >= SECONDS_BETWEEN_GAUGES * len(gauges):
            gauges.append(timed(apart, best_prompt_pass, path, [gauged_shape]))
        started = time.perf_counter()
        logits = decode(context, feeds)
        kinds.append(kind_of_pass(feeds))
        seconds[kinds[-1]] += time.perf_counter() - started
        tokens[kinds[-1]] += sum(len(feed.tokens) for feed in feeds)
        return logits

    def counted_advance(scheduler, job, outputs, cached):
        read, chosen = len(job.wanted), 0
        try:
            advance(scheduler, job, outputs, cached)
            chosen = 1  # the next pass reads that one
        finally:
            tokens[kinds[-1]] += len(job.wanted) - read - chosen  # the guesses that were right

    with (
        patch.object(LlamaContext, "decode", timed_decode),
        patch.object(Scheduler, "_advance", counted_advance),
    ):
        result = through_store(model, gguf_card(path), items, lambda: LlamaEngine(path, threads=THREADS))
    return result | {"pass_seconds": seconds, "pass_tokens": tokens, "gauges": gauges}


def timed(contender, *arguments):
    started = time.perf_counter()
    result = contender(*arguments) | {"seconds": time.perf_counter() - started}
    return result | {"peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


def apart(contender, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(timed, contender, *arguments).result()


def show(run):
    """Only tokens that were decoded count, so what prompts share counts once. No wrong guess counts."""
    count, seconds = len(run["replies"]), run["seconds"] - sum(gauge["seconds"] for gauge in run["gauges"])
    rates = [gauge["rate"] for gauge in run["gauges"]]
    ceiling = harmonic_mean(rates)
    rate = run["pass_tokens"].total() / seconds
    print(
        f"{count} items: {count / seconds:.2f} replies/s, {rate:.1f} tokens/s, "
        f"{rate / ceiling:.0%} of the best prompt pass ({ceiling:.1f}, from {min(rates):.0f} to "
        f"{max(rates):.0f} in {len(rates)} timings), peak {run['peak_mb']:.0f} MB"
    )
    for kind, spent in run["pass_seconds"].items():
        speed = run["pass_tokens"][kind] / spent / ceiling
        print(f"  passes of {kind}: {spent / seconds:.0%} of the time, at {speed:.0%} of the best")
    print(f"  loading, Python and the store: {1 - run['pass_seconds'].total() / seconds:.0%}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--items", type=int, nargs="+", default=[128, 512])
    parser.add_argument("--hub", default=MODEL.hub)
    parser.add_argument("--no-thinking", dest="thinking", action="store_false", default=None)
    options = parser.parse_args()
    model = MODEL.model_copy(update={"hub": options.hub, "thinking": options.thinking})
    path = fetch_gguf(model)
    gguf_card(path)  # hashes the file once, outside the times
    shape = apart(best_prompt_pass, path, PROMPT_PASSES * 2)["shape"]
    for count in options.items:
        items = load_items(options.data / "triviaqa/paper_524.jsonl", n=count)
        show(apart(batched, path, items, model, shape))


if __name__ == "__main__":
    main()
