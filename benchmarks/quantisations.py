"""Each quantisation's speed with and without llama.cpp's repacking, and its distance from the first."""

import argparse
from functools import partial
from pathlib import Path

from inference import MODEL, PROMPT_PASSES, apart, best_prompt_pass, conversation
from rounding import distance, distributions

from confscreen.inference.llama.gguf_card import gguf_card
from confscreen.inference.weights.fetch import fetch_gguf
from confscreen.ingest.items.loading import load_items


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["F16", "Q8_0", "Q5_K_M", "Q4_K_M"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--items", type=int, default=16)
    options = parser.parse_args()
    items, leader = load_items(options.data / "triviaqa/paper_524.jsonl", n=options.items), None
    for name in options.names:
        path = fetch_gguf(MODEL.model_copy(update={"quantize": name}))
        on, off = (
            apart(partial(best_prompt_pass, repack=repack), path, PROMPT_PASSES[:1])["rate"]
            for repack in (True, False)
        )
        steps = distributions(path, list(map(conversation(MODEL, gguf_card(path)).first, items)), leader)
        leader = leader or steps
        print(
            f"{name}: {on:.0f} tokens/s with repacking, {off:.0f} without; {distance(leader, steps)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
