"""Everything that runs a model, timed through the command line, start-up and loading included.

python benchmarks/probes.py each                 # each probe, the judge and `ask`, at two sizes
python benchmarks/probes.py ratings --other DIR  # the five rating probes, here and in another checkout
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

from confscreen.config.probes import shipped_probe, shipped_probe_names

RATINGS = [name for name in shipped_probe_names() if shipped_probe(name).rating]
TURN_SECONDS = 3
FILES = {"multiple_choice": "benchmarks/mmlu_pro_1000.jsonl"}


def start(*arguments, checkout=None):
    environment = os.environ | ({"PYTHONPATH": str(checkout.resolve() / "src")} if checkout else {})
    command = [sys.executable, "-m", "confscreen", *map(str, arguments)]
    return psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def seconds(*arguments):
    started = time.perf_counter()
    if start(*arguments).wait():
        sys.exit(f"confscreen {arguments[0]} failed.")
    return time.perf_counter() - started


def signal_all(process, number):
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            member.send_signal(number)


def in_turns(processes):
    """Each one's seconds. Only one runs at a time, so all meet the same drift of the machine's speed."""
    spent = dict.fromkeys(processes, 0.0)
    for process in processes:
        signal_all(process, signal.SIGSTOP)
    while running := [process for process in processes if process.returncode is None]:
        for process in running:
            started = time.perf_counter()
            signal_all(process, signal.SIGCONT)
            try:
                if process.wait(TURN_SECONDS):
                    sys.exit("A run failed.")
            except psutil.TimeoutExpired:
                signal_all(process, signal.SIGSTOP)
            spent[process] += time.perf_counter() - started
    return list(spent.values())


def write_study(folder, options, n, conditions, **more):
    path = options.data.resolve() / FILES.get(conditions[0], "triviaqa/validation.jsonl")
    model = {"hub": options.hub, "quantize": options.quantize, "max_tokens": 32}
    config = {"items": {"path": str(path), "n": n}, "models": {"m": model}, "conditions": conditions}
    Path(folder, "config.yaml").write_text(yaml.safe_dump(config | more))
    return model


def asking(options, n, conditions):
    with tempfile.TemporaryDirectory() as folder:
        write_study(folder, options, n, conditions)
        return seconds("run", folder, "--until", "collect_replies")


def after_answers(options, n):
    """Judging a finished study's answers, and putting its questions to its policy."""
    with tempfile.TemporaryDirectory() as folder:
        model = write_study(folder, options, n, ["short_answer"])
        seconds("run", folder, "results/policies")
        ask = seconds("ask", f"{folder}/results/policies/m.json", "--items", f"{folder}/results/items.jsonl")
        write_study(folder, options, n, ["short_answer"], judge="j", judges={"j": model})
        return {"ask": ask, "judge": seconds("run", folder, "--until", "judge_answers")}


def each(options):
    def row(name, small, large):
        print(f"| {name} | {small:.1f} | {large:.1f} | {large / small:.1f} |", flush=True)

    sizes = (options.n, 10 * options.n)
    print("| | Seconds, {} items | {} items | Ratio |\n|---|---|---|---|".format(*sizes))
    for name in shipped_probe_names():
        row(f"`{name}`", *(asking(options, n, [name]) for n in sizes))
    small, large = (after_answers(options, n) for n in sizes)
    for name in small:
        row(name, small[name], large[name])


def ratings(options):
    with tempfile.TemporaryDirectory() as here, tempfile.TemporaryDirectory() as there:
        runs, checkouts = [], [None, options.other] if options.other else [None]
        for folder, checkout in zip((here, there), checkouts, strict=False):
            write_study(folder, options, options.n, RATINGS)
            runs.append(start("run", folder, "--until", "collect_replies", checkout=checkout))
        own, *others = in_turns(runs)
    print(f"{len(RATINGS)} rating probes on {options.n} items, answers included: {own:.0f} s")
    for other in others:
        print(f"The other checkout takes {other:.0f} s. This one takes {own / other:.2f} of that.")


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (each, ratings)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("-n", type=int, default=32, help="items")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--hub", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--quantize", default="Q8_0")
    parser.add_argument("--other", type=Path)
    arguments = parser.parse_args()
    tasks[arguments.task](arguments)
