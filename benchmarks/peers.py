"""Replies a second against other ways to run the same model on the same items.

Each contender runs in a process of its own, one after another, on the numeric prompt. Times include loading.
"""

import argparse
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress
from functools import partial
from pathlib import Path

from inference import MODEL, THREADS, apart, batched, conversation, through_store

from confscreen.config.models import Model
from confscreen.inference.llama.gguf_card import gguf_card
from confscreen.inference.server.backend import card as server_card
from confscreen.inference.weights.fetch import fetch_gguf
from confscreen.ingest.items.loading import load_items


def open_llama(path, **options):
    from llama_cpp import Llama

    return Llama(str(path), n_ctx=4096, n_threads=THREADS, n_threads_batch=THREADS, verbose=False, **options)


def llama_loop(path, items, logprobs):
    llama, asking = open_llama(path, logits_all=bool(logprobs)), conversation(MODEL, gguf_card(path))
    ask = partial(llama, max_tokens=MODEL.max_tokens, temperature=0, logprobs=logprobs)
    choices = [ask(asking.first(item).prompt)["choices"][0] for item in items]
    return {"replies": [(choice["text"], choice["finish_reason"]) for choice in choices]}


def transformers_batch(path, items, dtype):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    torch.set_num_threads(THREADS)
    tokenizer = AutoTokenizer.from_pretrained(MODEL.hub, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(MODEL.hub, dtype=dtype)
    asking = conversation(MODEL, gguf_card(path))
    prompts = tokenizer([asking.first(item).prompt for item in items], padding=True, return_tensors="pt")
    written = model.generate(**prompts, max_new_tokens=MODEL.max_tokens, do_sample=False)
    return {"replies": tokenizer.batch_decode(written[:, prompts.input_ids.shape[1] :])}


def served(path, items, program):
    from confscreen.inference.server.client import ServerEngine

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -t {THREADS} -np 128 -c 16384 --kv-unified --cache-ram 0"
    with subprocess.Popen([program, "-m", path, *options.split()], stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.2)
            model = Model(
                url=f"http://127.0.0.1:{port}/v1", model="m", max_tokens=64, concurrency=128, timeout=3600
            )
            return through_store(model, server_card(model), items, lambda: ServerEngine(model))
        finally:
            server.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--items", type=int, default=128)
    parser.add_argument("--loop-every", type=int, default=1, help="the loops answer only every nth item")
    parser.add_argument("--transformers", metavar="DTYPE", help="needs torch and transformers installed")
    parser.add_argument("--transformers-every", type=int, default=1)
    parser.add_argument("--server", help="a llama-server program")
    options = parser.parse_args()
    path, items = fetch_gguf(MODEL), load_items(options.data / "triviaqa/paper_524.jsonl", n=options.items)
    rivals = {
        "the paper's loop": (llama_loop, items[:: options.loop_every], 5),
        "plain Llama()": (llama_loop, items[:: options.loop_every], None),
    }
    if options.transformers:
        rivals["Transformers"] = (
            transformers_batch,
            items[:: options.transformers_every],
            options.transformers,
        )
    if options.server:
        rivals["llama-server"] = served, items, options.server
    ours = len(items) / apart(batched, path, items)["seconds"]
    print(f"confscreen: {ours:.2f} replies/s", flush=True)
    for name, (contender, asked, argument) in rivals.items():
        rate = len(asked) / apart(contender, path, asked, argument)["seconds"]
        print(
            f"{name}, {len(asked)} items: {rate:.2f} replies/s; confscreen is {ours / rate:.1f}×", flush=True
        )


if __name__ == "__main__":
    main()
