"""Everything that runs a model, timed through the command line, start-up and loading included.

python benchmarks/probes.py each                 # each probe, the judge and `ask`, at two sizes
python benchmarks/probes.py ratings --other DIR  # the five rating probes, here and in another checkout
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from confscreen.config.probes import shipped_probe, shipped_probe_names

RATINGS = [name for name in shipped_probe_names() if shipped_probe(name).rating]
FILES = {"multiple_choice": "benchmarks/mmlu_pro_1000.jsonl"}


def seconds(*arguments, checkout=None):
    environment = os.environ | ({"PYTHONPATH": str(checkout.resolve() / "src")} if checkout else {})
    started = time.perf_counter()
    command = [sys.executable, "-m", "confscreen", *map(str, arguments)]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


def write_study(folder, options, n, conditions, **more):
    path = options.data.resolve() / FILES.get(conditions[0], "triviaqa/validation.jsonl")
    model = {"hub": options.hub, "quantize": options.quantize, "max_tokens": 32}
    config = {"items": {"path": str(path), "n": n}, "models": {"m": model}, "conditions": conditions}
    Path(folder, "config.yaml").write_text(yaml.safe_dump(config | more))
    return model


def asking(options, n, conditions, checkout=None):
    with tempfile.TemporaryDirectory() as folder:
        write_study(folder, options, n, conditions)
        return seconds("run", folder, "--until", "collect_replies", checkout=checkout)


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
    own = asking(options, options.n, RATINGS)
    print(f"{len(RATINGS)} rating probes on {options.n} items, answers included: {own:.0f} s", flush=True)
    if options.other:
        other = asking(options, options.n, RATINGS, options.other)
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
