"""CPU time and peak memory of everything that needs no model, at a usual size and at ten times that."""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import confscreen

rng = np.random.default_rng(2718)
DATA = Path("data")  # a link in each case's own folder


def simulated(items, models=1, digits=2):
    """Models of rising skill, whose confidence is a noisy view of it."""
    ease = rng.normal(size=items) + np.linspace(0.5, 2, models)[:, None]
    columns = {
        "model": np.repeat([f"m{n}" for n in range(models)], items),
        "item_id": np.tile(np.arange(items), models),
        "correct": (ease + rng.logistic(size=ease.shape) > 0).ravel(),
        "confidence": (1 / (1 + np.exp(rng.normal(0, 0.5, ease.shape) - ease))).round(digits).ravel(),
    }
    return pd.DataFrame(columns)


def atlas(models):
    trials = pd.read_csv(DATA / "atlas/trials.csv")
    return pd.concat(trials.assign(model=trials.model + f" #{copy}") for copy in range(models // 33))


def saved(frame):
    frame.to_csv(name := f"{rng.integers(10**9)}.csv", index=False)
    return name


def drawn(file, n):
    rows = (DATA / file).read_bytes().splitlines()
    return [json.loads(rows[at]) for at in rng.choice(len(rows), n, replace=False)]


def command(*words):
    line = [sys.executable, "-m", "confscreen", *words]
    return partial(subprocess.run, line, capture_output=True, check=True)


def screening(frame, *options):
    return command("screen", saved(frame), *options)


def policy():
    if not Path("out").exists():
        screening(simulated(2000), "--risk", "0.4", "--out", "out")()
    return "out/policies/m0.json"


def function(name, rows, signals=1):
    columns = [simulated(rows, digits=9)[["correct", "confidence"]].items() for _ in range(signals)]
    return partial(getattr(confscreen, name), *(values for own in columns for _name, values in own))


def each(call, arguments):
    return lambda: [call(*own) for own in arguments]


def deciding(n):
    return each(confscreen.Policy.load(policy()).decide, rng.random((n, 1)).tolist())


def grading(file, n):
    return each(confscreen.grade, [(row["response"], row["gold"], row["question"]) for row in drawn(file, n)])


def reading(n):
    return each(confscreen.parse_reply, [(row["response"],) for row in drawn("replies/public.jsonl", n)])


def long_replies(form, characters):
    texts = ["\n\n".join(row["response"] for row in drawn(SUMS, characters // 150)) for _ in range(10)]
    return each(confscreen.parse_reply, [(form.format(text[:characters]),) for text in texts])


def fitting(items, width=2048):
    from confscreen.analysis.fitted_signals import fit_cell
    from confscreen.core.cells import Cell
    from confscreen.core.trials import Trials
    from confscreen.core.units import PROBABILITY
    from confscreen.signals.combined import STATES
    from confscreen.signals.stated import VERBAL

    columns, direction = dict(simulated(items).drop(columns="model")), rng.normal(size=width) / 20
    states = (np.float32(rng.normal(size=width) + right * direction) for right in columns["correct"])
    columns[STATES] = [(state.view(np.uint32) >> 16).astype("<u2").tobytes() for state in states]
    columns["item_id"] = list(map(str, range(items)))
    return partial(fit_cell, Trials.from_columns(Cell("m", "c", (VERBAL.signal(PROBABILITY),)), columns), 42)


def questions(n, distinct=5000):
    rows = drawn("triviaqa/validation.jsonl", min(n, distinct))
    return [
        {"question": f"{at}. {rows[at % distinct]['question']}", "aliases": rows[at % distinct]["aliases"]}
        for at in range(n)
    ]


def study(items, models=1):
    """The store holds all the replies already, so no server is asked."""
    from confscreen.config.study import validate_config
    from confscreen.core.replies import Reply
    from confscreen.inference.prompts.conversation import Conversation
    from confscreen.inference.reply_store import STORE_FOLDER, ReplyStore
    from confscreen.inference.server.backend import card
    from confscreen.ingest.items.loading import load_items

    (folder := Path(f"{items}-{models}").resolve()).mkdir()
    pd.DataFrame(questions(items)).to_json(folder / "items.json", orient="records")
    servers = {f"m{n}": {"url": "http://127.0.0.1:1", "model": f"m{n}"} for n in range(models)}
    given = {"items": {"path": str(folder / "items.json")}, "models": servers, "conditions": ["numeric"]}
    (folder / "config.yaml").write_text(json.dumps(given))
    config = validate_config(given)
    for model in config.models.values():
        store = ReplyStore(folder / STORE_FOLDER, card(model).weights)
        conversation = Conversation(model, card(model), config.probe("numeric"), config.seed)
        for item, row in zip(load_items(config.items.path), simulated(items).itertuples(), strict=False):
            text = f"{item.aliases[0] if row.correct else 'Xyzzy'}\nConfidence: {row.confidence:.0%}"
            tokens = re.findall(r"\s*\S+", text)
            logprobs = (-rng.exponential(1.1 - row.confidence, len(tokens))).tolist()
            tops = [[pair] * 5 for pair in zip(tokens, logprobs, strict=True)]
            reply = Reply(text, "stop", 50, len(tokens), tokens, logprobs, tops, engine={"name": "none"})
            store.add(conversation.first(item), reply)
    return command("run", folder, "--cores", "1")


SUMS, ENDING = "grading/gsm8k_solutions.jsonl", "\nAnswer: 18\nConfidence: 90%"
ROUTE = ("--cheap", "m0", "--strong", "m1")
# The usual size, its unit, and what prepares the timed call for a size.
CASES = {
    "start-up": (1, "call of `--version`", lambda n: each(command("--version"), [()] * n)),
    "screen-rows": (100_000, "rows", lambda n: screening(simulated(n, digits=9))),
    "screen-models": (10, "models of 500 items", lambda n: screening(simulated(500, n))),
    "out-rows": (10_000, "rows", lambda n: screening(simulated(n, digits=9), "--out", str(n))),
    "out-models": (33, "models of the atlas", lambda n: screening(atlas(n), "--out", str(n))),
    "route": (5_000, "items", lambda n: command("route", saved(simulated(n, 2)), *ROUTE)),
    "check": (10_000, "rows", lambda n: command("check", policy(), saved(simulated(n)))),
    "combined-wide": (1_600, "items, states 2,048 wide", fitting),
    "combined-narrow": (1_600, "items, states 512 wide", partial(fitting, width=512)),
    "screen()": (10_000, "rows", partial(function, "screen")),
    "auroc2()": (10_000, "rows", partial(function, "auroc2")),
    "auroc2_difference()": (10_000, "rows", partial(function, "auroc2_difference", signals=2)),
    "stage_b()": (10_000, "rows", partial(function, "stage_b")),
    "abstention()": (10_000, "rows", partial(function, "abstention")),
    "screen_table()": (10_000, "rows", lambda n: partial(confscreen.screen_table, simulated(n))),
    "route()": (5_000, "items", lambda n: partial(confscreen.route, simulated(n, 2), "m0", "m1")),
    "decide()": (1_000, "values", deciding),
    "grade-words": (300, "answers", partial(grading, "grading/evouna_nq.jsonl")),
    "grade-sums": (100, "worked solutions", partial(grading, SUMS)),
    "read-replies": (300, "replies", reading),
    "read-traces": (15_000, "characters, 10 replies", partial(long_replies, "<think>{}</think>" + ENDING)),
    "read-untagged": (15_000, "characters, 10 replies", partial(long_replies, "{}" + ENDING)),
    "workflow-items": (200, "items", study),
    "workflow-models": (1, "model of 200 items", partial(study, 200)),
}


def usage():
    return [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]


def seconds(call):
    before = sum(own.ru_utime + own.ru_stime for own in usage())
    call()
    return sum(own.ru_utime + own.ru_stime for own in usage()) - before


def measure(name, data):
    """Rows of the table. It runs in a process of its own, so that the peak memory is the case's."""
    usual, unit, prepare = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        DATA.symlink_to(data)
        calls = [prepare(usual), prepare(10 * usual)]
        if name.startswith(("combined", "grade", "read")) or name.endswith("()"):
            prepare(usual)()  # so that no import counts towards the smaller size
        times = {name: list(map(seconds, calls))}
        if name.startswith("workflow"):
            times[f"{name}, idle"] = list(map(seconds, calls))
    peak = max(own.ru_maxrss for own in usage()) // 1024
    return [
        f"| `{label}` | {usual:,} {unit} | {small:.3g} | {large:.3g} | {large / small:.1f} | {peak:,} |"
        for label, (small, large) in times.items()
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Cases: {', '.join(CASES)}")
    parser.add_argument("cases", nargs="*", help="the names of cases, or their beginnings (default: all)")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    names = [name for name in CASES if name.startswith(tuple(options.cases or [""]))]
    if not names:
        parser.error(f"the cases are {', '.join(CASES)}")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # a waiting thread would count as work
    print("| Case | Usual size | Seconds | At ten times the size | Ratio | Peak MB |\n" + "|---" * 6 + "|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for rows in pool.map(partial(measure, data=options.data.resolve()), names):
            print(*rows, sep="\n", flush=True)


if __name__ == "__main__":
    main()
