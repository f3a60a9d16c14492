"""Replies that are held to Banking77's classes, beside free replies to the same prompt."""

import argparse
import time
from collections import defaultdict
from pathlib import Path

from confscreen.config.items_and_imports import Items
from confscreen.config.models import Model
from confscreen.config.probes import ProbeNeeds, shipped_probe
from confscreen.inference.engines import backend_for
from confscreen.inference.prompts.conversation import Conversation
from confscreen.ingest.items.loading import study_items
from confscreen.ingest.replies.read_by_probe import read_first

MODEL = Model(hub="HuggingFaceTB/SmolLM2-1.7B-Instruct", quantize="Q5_K_M")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, default=Path("../shared/data"))
parser.add_argument("--items", type=int, default=400)
parser.add_argument("--lots", type=int, default=2, help="the two kinds take turns, a lot at a time")
parser.add_argument("--threads", type=int, default=2)
options = parser.parse_args()

held = shipped_probe("classify")
probes = {"held": held, "free": held.model_copy(update={"constrain": False, "max_tokens": 32})}
source = Items(path=str(options.data / "tasks/banking77_test.csv"), n=options.items)
items = study_items(source, 42, ProbeNeeds.of(probes))
card = backend_for(MODEL).card(MODEL, fetch=True)
engine = backend_for(MODEL).start(MODEL, card, options.threads)

totals = {name: defaultdict(float) for name in probes}
for lot in range(options.lots):
    for name in sorted(probes, reverse=bool(lot % 2)):
        talk, total = Conversation(MODEL, card, probes[name], 42), totals[name]
        asked = {item.id: item for item in items[lot :: options.lots]}
        wall, cpu = time.perf_counter(), time.process_time()
        replies = list(engine.generate([talk.first(item) for item in asked.values()]))
        total["wall seconds"] += time.perf_counter() - wall
        total["CPU seconds"] += time.process_time() - cpu
        for request, reply in replies:
            item = asked[request.item_id]
            answer = read_first(reply, probes[name], item, talk.role).answer
            total["% right"] += 100 * (answer in item.aliases) / len(items)
            total["% no class"] += 100 * (answer not in item.form.classes) / len(items)
for name, total in totals.items():
    print(name, ", ".join(f"{value:.1f} {measure}" for measure, value in total.items()))
for measure in ("wall seconds", "CPU seconds"):
    print(f"held / free, {measure}: {totals['held'][measure] / totals['free'][measure]:.2f}")
