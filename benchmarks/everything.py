"""CPU time and peak memory of everything that needs no model, at a usual size and at ten times that."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

import everything_inputs as inputs
import numpy as np
import pandas as pd
from everything_inputs import DATA, atlas, drawn, rng, saved, simulated
from traffic import mock_study

import confscreen

MOCKS = ExitStack()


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


def study(*shape, **options):
    return command("run", inputs.stored_study(*shape, **options), "--cores", "1")


def planning(items):
    """A tenth of the replies are stored, and a judge is to come."""
    return command("plan", inputs.stored_study(items, share=0.1, judge="j", judges={"j": inputs.server("j")}))


def policy_of(frame):
    screening(frame, "--risk", "0.4", "--out", out := f"out{rng.integers(10**9)}")()
    return next(Path(out, "policies").glob("*.json"))


def deciding_by(rows, n):
    """From records like those of the file that made the policy."""
    records = (
        rows(n).drop(columns=["correct", "gold", "model", "item_id"], errors="ignore").to_dict("records")
    )
    return each(confscreen.Policy.load(policy_of(rows(2000))).decide, [(record,) for record in records])


def responding(n):
    policy = confscreen.Policy.load(policy_of(inputs.completed(2000)))
    return each(policy.decide_response, [(response, "Who?") for response in inputs.completed(n).response])


def serving(n):
    """The client's time counts too."""
    from fastapi.testclient import TestClient

    from confscreen.serve.app import make_app
    from confscreen.serve.front import Front

    client = TestClient(make_app(Front(confscreen.Policy.load(policy())), max_bytes=2**20))
    values = simulated(n).confidence.tolist()
    return lambda: [client.post("/decide", json={"value": v}).raise_for_status() for v in values]


@cache
def served_policy():
    folder, _url = MOCKS.enter_context(mock_study())
    return folder / "results/policies/m.json"


def asking(n):
    file = saved(pd.DataFrame({"question": [f"Question {number}?" for number in range(n)]}))
    return command("ask", served_policy(), "--items", file, "--out", f"{n}.jsonl")


def reviewing(n, *, certify=False):
    frame, sheet = simulated(n, digits=9), f"sheet{n}.csv"
    file = saved(frame.assign(answer=frame.item_id))
    drawing = command("review", file, "--n", "400", "--risk", "0.3", "--out", sheet)
    if not certify:
        return drawing
    drawing()
    pd.read_csv(sheet, dtype=str).assign(correct=rng.choice(["yes", "no"], 400, p=[0.85, 0.15])).to_csv(
        sheet, index=False
    )
    return command("screen", file, "--risk", "0.3", "--reviewed", sheet)


def certifying(n):
    frame = inputs.clustered(n)
    labels = {"cluster": frame.passage, "unlabelled": "random"}
    return partial(confscreen.abstention, frame.correct, frame.confidence, risk=0.3, **labels)


SUMS, ENDING = "grading/gsm8k_solutions.jsonl", "\nAnswer: 18\nConfidence: 90%"
CLUSTERED = ("--cluster", "passage", "--unlabelled", "random", "--risk", "0.3")
ROUTE = ("--cheap", "m0", "--strong", "m1")
# The usual size, its unit, and what prepares the timed call for a size.
CASES = {
    "start-up": (1, "call of `--version`", lambda n: each(command("--version"), [()] * n)),
    "screen-rows": (100_000, "rows", lambda n: screening(simulated(n, digits=9))),
    "screen-models": (10, "models of 500 items", lambda n: screening(simulated(500, n))),
    "out-rows": (10_000, "rows", lambda n: screening(simulated(n, digits=9), "--out", str(n))),
    "out-models": (33, "models of the atlas", lambda n: screening(atlas(n), "--out", str(n))),
    "screen-clusters": (100_000, "rows", lambda n: screening(inputs.clustered(n), *CLUSTERED)),
    "screen-classes": (10_000, "rows, 77 classes", lambda n: screening(inputs.classified(n))),
    "screen-options": (10_000, "rows", lambda n: screening(inputs.weighed(n), "--probabilities", "p")),
    "screen-fields": (2_000, "objects", lambda n: screening(inputs.extracted(n))),
    "screen-replies": (2_000, "replies", lambda n: screening(inputs.replied(n))),
    "screen-completions": (2_000, "completions", lambda n: screening(inputs.completed(n))),
    "screen-nested": (10_000, "records", lambda n: command("screen", inputs.nested(n))),
    "out-classes": (3_000, "rows", lambda n: screening(inputs.classified(n), "--out", str(n))),
    "review-draw": (10_000, "rows", reviewing),
    "review-certify": (10_000, "rows", partial(reviewing, certify=True)),
    "route": (5_000, "items", lambda n: command("route", saved(simulated(n, 2)), *ROUTE)),
    "check": (10_000, "rows", lambda n: command("check", policy(), saved(simulated(n)))),
    "check-classes": (
        10_000,
        "rows",
        lambda n: command("check", policy_of(inputs.classified(2000)), saved(inputs.classified(n))),
    ),
    "combined-wide": (1_600, "items, states 2,048 wide", fitting),
    "combined-narrow": (1_600, "items, states 512 wide", partial(fitting, width=512)),
    "screen()": (10_000, "rows", partial(function, "screen")),
    "auroc2()": (10_000, "rows", partial(function, "auroc2")),
    "auroc2_difference()": (10_000, "rows", partial(function, "auroc2_difference", signals=2)),
    "stage_b()": (10_000, "rows", partial(function, "stage_b")),
    "abstention()": (10_000, "rows", partial(function, "abstention")),
    "abstention-clusters()": (10_000, "rows", certifying),
    "screen_table()": (10_000, "rows", lambda n: partial(confscreen.screen_table, simulated(n))),
    "route()": (5_000, "items", lambda n: partial(confscreen.route, simulated(n, 2), "m0", "m1")),
    "decide()": (1_000, "values", deciding),
    "decide-classes()": (1_000, "records", partial(deciding_by, inputs.classified)),
    "decide-completions()": (300, "records", partial(deciding_by, inputs.completed)),
    "decide_response()": (300, "completions", responding),
    "serve-decide()": (300, "requests", serving),
    "ask-items": (1_000, "rows, on a mock", asking),
    "grade-words": (300, "answers", partial(grading, "grading/evouna_nq.jsonl")),
    "grade-sums": (100, "worked solutions", partial(grading, SUMS)),
    "read-replies": (300, "replies", reading),
    "read-traces": (15_000, "characters, 10 replies", partial(long_replies, "<think>{}</think>" + ENDING)),
    "read-untagged": (15_000, "characters, 10 replies", partial(long_replies, "{}" + ENDING)),
    "plan": (2_000, "items", planning),
    "workflow-items": (200, "items", study),
    "workflow-large": (2_000, "items", study),
    "workflow-classes": (300, "items", partial(study, condition="classify")),
    "workflow-fields": (200, "documents", partial(study, condition="extract")),
    "workflow-until": (600, "items, 3 models", lambda n: study(n, 3, until="decided")),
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
    with tempfile.TemporaryDirectory() as folder, MOCKS:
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
