"""A finished study's held-out questions, put to its policy one at a time, beside a bare generation."""

import argparse
import time
from pathlib import Path

import numpy as np

from confscreen import Policy, grade
from confscreen.core.clusters import choosing_rows
from confscreen.core.items import read_items
from confscreen.core.trials_file import read_trials
from confscreen.inference.engines import backend_for
from confscreen.inference.prompts.conversation import Conversation

TIMED = 40  # questions that are also generated bare, in turn with the policy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("study", type=Path, help="a study folder with one set of items")
parser.add_argument("model")
parser.add_argument("--risk", type=float)
options = parser.parse_args()

results = options.study / "results"
policy = Policy.load(results / "policies" / f"{options.model}.json", risk=options.risk, threads=1)
asked = policy.prompting
trials = read_trials(results / "cells" / options.model / policy.saved.condition / "trials.parquet")
rows, items = np.flatnonzero(~choosing_rows(trials, asked.seed)), read_items(results / "items.jsonl")

model = asked.model.model_copy(update={"states": "none"})
card = backend_for(model).card(model, fetch=True)
bare, talk = backend_for(model).start(model, card, 1), Conversation(model, card, asked.probe, asked.seed)
policy.answer(items[:1])  # loads the model

decisions, seconds = [], np.zeros(2)
for count, row in enumerate(rows):
    item, start = items[row], time.process_time()
    decisions.append(policy.ask(item.question, options=item.options, **item.columns))
    middle = time.process_time()
    if count < TIMED:
        list(bare.generate([talk.first(item)]))
        seconds += middle - start, time.process_time() - middle

graded, values = trials.numbers("correct")[rows], trials.numbers(policy.saved.signal.column)[rows]
then, now = policy.answers(values) & ~np.isnan(graded), np.array([not d.abstain for d in decisions])
right = np.array(
    [
        grade(d.answer, item.aliases, item.question, mode=asked.grading, options=item.options or None).correct
        for d, item in zip(decisions, (items[row] for row in rows), strict=True)
    ]
)
print(policy)
for name, answered, correct in (("Study", then, graded == 1), ("One at a time", now, right)):
    wrong, n = (answered & ~correct).sum(), answered.sum()
    print(
        f"{name}: answers {n} of {len(rows)} ({answered.mean():.1%}), {wrong} wrong ({wrong / max(n, 1):.1%})"
    )
print(f"The decision differs on {(then != now).sum()} questions.")
print("CPU seconds a question: policy {:.3f}, bare {:.3f}".format(*seconds / min(TIMED, len(rows))))
