"""The signals from one reply: their held-out AUROC2, what keeping states costs, and verdicts on noise.

python benchmarks/combined.py signals triviaqa mmlu-pro --hub HuggingFaceTB/SmolLM2-1.7B-Instruct -n 1600 300
python benchmarks/combined.py cost
python benchmarks/combined.py shuffled --runs 2000

`signals` takes benchmarks' names or item files, and carries each one's fit to the others. Its replies stay
in `--store`, so a second run generates nothing.
"""

import argparse
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from confscreen.analysis.cell_statistics import observe, quick_verdict
from confscreen.analysis.fitted_signals import fit_cell
from confscreen.config.items_and_imports import Items
from confscreen.config.models import Model
from confscreen.config.probes import ProbeNeeds, shipped_probe
from confscreen.config.settings import Settings
from confscreen.core.cells import Cell, Signal
from confscreen.core.clusters import choosing_rows
from confscreen.core.hidden_states import StateTrail, state_bytes, state_rows
from confscreen.core.replies import read_replies
from confscreen.core.trials import Trials
from confscreen.core.units import SCORE
from confscreen.inference.collection.collect import export, generate_missing
from confscreen.inference.llama import backend
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import ReplyStore
from confscreen.ingest.items.loading import study_items
from confscreen.ingest.replies.to_trials import Asked, read_cell
from confscreen.signals.combined import COMBINED, STATES
from confscreen.stats.counts import Counts
from confscreen.stats.metrics.auroc import auroc2
from confscreen.stats.metrics.calibration import calibration

SEED = 42


def set_up(options, name):
    source = Items(
        n=dict(zip(options.items, options.n, strict=False)).get(name),
        **{"path" if Path(name).is_file() else "hub": name},
    )
    items = study_items(source, SEED, ProbeNeeds({}, None))
    probe = shipped_probe("multiple_choice" if all(item.options for item in items) else "short_answer")
    model = Model(hub=options.hub, quantize=options.quantize, thinking=options.thinking)
    card = backend.card(model, fetch=True)
    start = partial(backend.start, model, card, options.threads)
    return source, items, Conversation(model, card, probe, SEED), start


def ask(options, name):
    source, items, conversation, start = set_up(options, name)
    store = ReplyStore(options.store, conversation.card.weights)
    tally = generate_missing(conversation, items, store, start, label=name)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "replies.jsonl")
        account = export(conversation, items, store, [tally], path)
        asked = Asked(account.probe, account.contents, source.grader)
        return read_cell(Cell(options.hub, name, ()), asked, items, read_replies(path))


def held_out(trials, sureness, seed=SEED):
    rows = ~choosing_rows(trials, seed) & ~np.isnan(trials.numbers("correct")) & ~np.isnan(sureness)
    return trials.numbers("correct")[rows] == 1, sureness[rows]


def ece(correct, values):
    return calibration(Counts.of(correct, values), n_resamples=100, rng=np.random.default_rng(SEED)).ece.value


def show(name, trials, sureness, *, is_probability=False):
    correct, values = held_out(trials, sureness)
    area = auroc2(correct, values, n_resamples=2000, rng=SEED)
    line = f"  {name:26} n {len(values)}  AUROC2 {area.value:.3f} [{area.low:.3f}, {area.high:.3f}]"
    print(line + f"  ECE {ece(correct, values):.3f}" if is_probability else line)


def show_other_splits(trials):
    splits = [held_out(trials, fit_cell(trials, seed)[0].numbers(COMBINED), seed) for seed in range(10)]
    areas = [auroc2(*split, n_resamples=100, rng=SEED).value for split in splits]
    for name, values in (("AUROC2", areas), ("ECE", [ece(*split) for split in splits])):
        print(
            f"  Ten other splits: {name} {np.mean(values):.3f}, from {min(values):.3f} to {max(values):.3f}"
        )


def signals(options):
    cells = {name: ask(options, name) for name in options.items}
    for name, trials in cells.items():
        print(f"{name}: {np.nanmean(trials.numbers('correct')):.1%} right. On the held-out items:")
        for signal in trials.cell.signals:
            show(signal.name, trials, trials.sureness(signal))
        without = Trials(trials.cell, trials.table.drop_columns(STATES))
        for label, own in (("combined without states", without), (COMBINED, trials)):
            fitted, fit = fit_cell(own, SEED)
            if fit.combination:  # weighed options have nothing to combine but states
                show(label, trials, fitted.numbers(COMBINED), is_probability=True)
        show_other_splits(trials)
        for other, target in cells.items():
            if other != name:
                # A probe that weighs options has other signals than one that writes an answer.
                held, unknown = target.table.column_names, np.full(len(target.table), np.nan)
                inputs = {c: target.numbers(c) if c in held else unknown for c in fit.combination.columns}
                values = fit.combination.probabilities(inputs, state_rows(target.table[STATES].to_pylist()))
                show(f"carried to {Path(other).name}", target, values, is_probability=True)


def cost(options):
    """CPU time with states over that without. Two runs take turns reply by reply, to meet the same drift."""
    _, items, conversation, start = set_up(options, options.items[0])

    def ratio(engine, order):
        spent = dict.fromkeys(order, 0.0)
        runs = {
            keep: engine.generate([replace(conversation.first(item), keep_states=keep) for item in items])
            for keep in order
        }
        for _ in range(len(items) + 1):
            for keep, run in runs.items():
                started = time.process_time()
                next(run, None)
                spent[keep] += time.process_time() - started
        return round(spent[True] / spent[False], 3)

    with closing(start()) as engine:
        list(engine.generate([conversation.first(items[0])]))  # pages the weights in
        ratios = sorted(ratio(engine, (n % 2 == 0, n % 2 == 1)) for n in range(options.runs or 6))
    print(f"With states over without: median {median(ratios):.3f} of {ratios}")


def noise(rng, n):
    """A cell with a family of four, and states, whose labels have nothing to do with either."""
    names, shared = ["mean", "least", "first", "summed"], rng.normal(size=n)
    family = tuple(Signal(s, s, SCORE, variant_of=None if s == "mean" else "mean") for s in names)
    states = (rng.normal(size=(n, 32)) + shared[:, None]).astype(np.float32)
    columns = {name: shared + rng.normal(size=n) for name in names} | {
        "item_id": list(map(str, range(n))),
        "correct": rng.random(n) < rng.uniform(0.25, 0.75),
        STATES: [state_bytes(StateTrail.at_prompt_end(state).as_text()) for state in states],
    }
    return Trials.from_columns(Cell("m", "c", family), columns)


def shuffled(options):
    rng, runs = np.random.default_rng(SEED), options.runs or 2000
    verdicts = {COMBINED: [], "a picked variant": []}
    for _ in range(runs):
        for name, seen in observe(fit_cell(noise(rng, next(iter(options.n), 400)), SEED)[0]).items():
            if seen.signal.held_out:
                verdict = quick_verdict(seen, Settings()).verdict
                verdicts[name if name == COMBINED else "a picked variant"].append(verdict == "interpret")
    for name, found in verdicts.items():
        print(f"{name}: interpret in {sum(found)} of {len(found)} runs ({np.mean(found):.1%})")


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (signals, cost, shuffled)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("items", nargs="*", default=["resources/items.jsonl"])
    parser.add_argument("-n", type=int, nargs="+", default=[], help="items of each set, in their order")
    parser.add_argument("--hub", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--quantize", default="Q8_0")
    parser.add_argument("--no-thinking", dest="thinking", action="store_false", default=None)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--runs", type=int)
    parser.add_argument("--store", type=Path, default=Path("replies"))
    arguments = parser.parse_args()
    tasks[arguments.task](arguments)
