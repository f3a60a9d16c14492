"""How far batched and one-at-a-time decoding each are from nearly exact arithmetic on the same weights.

Both are made to follow the exact run's replies, so that every next-token distribution can be compared.
"""

import argparse
import ctypes
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
from inference import MODEL, THREADS, conversation
from scipy.special import log_softmax

from confscreen.core.replies import Reply
from confscreen.inference.llama import engine as llama_engine
from confscreen.inference.llama import jobs
from confscreen.inference.llama.context import CacheLayout
from confscreen.inference.llama.gguf_card import gguf_card
from confscreen.inference.llama.library import last_error, llama_cpp, start_backend
from confscreen.inference.weights.fetch import fetch_gguf
from confscreen.ingest.items.loading import load_items

STEPS = 24


@contextmanager
def expanded(path):
    """The quantised weights as 16-bit floats. llama.cpp then stops rounding activations to 8 bits."""
    start_backend()
    params = llama_cpp.llama_model_quantize_default_params()
    params.ftype, params.allow_requantize, params.pure = llama_cpp.LLAMA_FTYPE_MOSTLY_F16, True, True
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "expanded.gguf")
        if llama_cpp.llama_model_quantize(bytes(path), bytes(target), ctypes.byref(params)):
            raise SystemExit(last_error())
        yield target


def distributions(path, requests, leader=None, **options):
    """Each request's log-probabilities by step, along the greedy reply of `leader` or else its own."""
    steps = {request: [] for request in requests}

    def follow(request, sequence, vocabulary):
        for step in range(STEPS):
            steps[request].append(log_softmax((yield sequence)))
            token = int((leader or steps)[request][step].argmax())
            if vocabulary.ends_reply(token):
                break
            sequence = [*sequence, token]
        return Reply("", "stop")

    engine = llama_engine.LlamaEngine(path, threads=THREADS, **options)
    with patch.object(jobs, "decoder_for", follow), closing(engine):
        list(engine.generate(requests))
    return steps


def distance(leader, follower):
    exact, rounded = (np.concatenate(list(steps.values())) for steps in (leader, follower))
    divergence = (np.exp(exact) * (exact - rounded)).sum(axis=1).mean()
    same = (exact.argmax(axis=1) == rounded.argmax(axis=1)).mean()
    return f"mean KL {divergence:.4f}; same best token at {same:.1%} of {len(exact)} steps"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--items", type=int, default=48)
    options = parser.parse_args()
    path, items = fetch_gguf(MODEL), load_items(options.data / "triviaqa/paper_524.jsonl", n=options.items)
    requests = list(map(conversation(MODEL, gguf_card(path)).first, items))
    with expanded(path) as exact_path:
        leader = distributions(exact_path, requests, layout=CacheLayout(flash_attention=False))
    for name, batch in (("batched", None), ("one at a time", 1)):
        print(f"{name}: {distance(leader, distributions(path, requests, leader, batch=batch))}")


if __name__ == "__main__":
    main()
