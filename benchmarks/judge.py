"""Agreement with people's verdicts, by rules alone and with a judge.

    python benchmarks/judge.py FILE [--part tuning|held-out] [--hub REPOSITORY] [--store DIR]

FILE has item, question, gold, response and human_correct on each line. The judge's prompt was written with
the items whose number leaves 2 when divided by 4 in view; all others are held out.
"""

import argparse
import json
import os
from pathlib import Path

import numpy as np

from confscreen.config.models import Model
from confscreen.core.cells import Cell, Judge
from confscreen.core.items import Item
from confscreen.grading.judge import Hearing, read_judgement
from confscreen.inference.collection.collect import generate_missing
from confscreen.inference.engines import backend_for
from confscreen.inference.reply_store import ReplyStore
from confscreen.ingest.replies.judgements import cases_in, with_judgements
from confscreen.ingest.to_trials import Answers, assemble, grade_reading, item_columns
from confscreen.pipeline.collect_job import start_engine
from confscreen.reading.reply import parse_reply

parser = argparse.ArgumentParser()
parser.add_argument("file", type=Path)
parser.add_argument("--part", choices=["tuning", "held-out"], default="held-out")
parser.add_argument("--hub", default="HuggingFaceTB/SmolLM3-3B")
parser.add_argument("--store", type=Path, default=Path("replies"))
parser.add_argument("--threads", type=int, default=os.cpu_count())
options = parser.parse_args()

rows = [json.loads(line) for line in options.file.read_text(encoding="utf-8").splitlines()]
rows = [row for row in rows if (row["item"] % 4 == 2) == (options.part == "tuning")]
items = [Item(str(number), row["question"], tuple(row["gold"])) for number, row in enumerate(rows)]
readings = [parse_reply(row["response"], "none", question=row["question"]) for row in rows]
grades = [grade_reading(item, reading, "auto") for item, reading in zip(items, readings, strict=True)]
ruled = assemble(Cell("systems", "all", ()), item_columns(items), None, Answers(readings, grades))

model = Model(hub=options.hub, quantize="Q5_K_M", thinking=False)
card = backend_for(model).card(model, fetch=True)
hearing, store, cases = Hearing(model, card), ReplyStore(options.store, card.weights), cases_in(ruled)
generate_missing(
    hearing, list(cases.values()), store, lambda: start_engine(model, card, options.threads), label="judging"
)
judgements = {row: read_judgement(store.get(hearing.first(case))) for row, case in cases.items()}
judged = with_judgements(ruled, judgements, Judge("judge", model.source, is_own=False))

truth = np.array([row["human_correct"] for row in rows])
print(
    f"{len(rows)} answers to {len({row['item'] for row in rows})} questions; {len(cases)} went to the judge"
)
for name, trials in (("rules", ruled), ("judge", judged)):
    correct, doubtful = trials.numbers("correct") == 1, trials.numbers("doubtful") == 1
    errors = correct != truth
    print(
        f"{name}: agreement {1 - errors.mean():.1%}, {(errors & truth).sum()} right answers rejected, "
        f"{(errors & ~truth).sum()} wrong ones accepted; "
        f"{doubtful.sum()} grades are doubtful, and hold {(errors & doubtful).sum()} of the errors"
    )
