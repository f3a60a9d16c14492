"""What `until: decided` saves and what it costs, against the whole study on the same replies.

The replays go through the workflow's own rule, fit, screen, thresholds and choice of the best model.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from confscreen.analysis.choosing.best_model import hold_contests
from confscreen.analysis.choosing.best_signal import recommend
from confscreen.analysis.fitted_signals import fit_cell
from confscreen.analysis.promises import with_thresholds
from confscreen.analysis.stopping.plan import Plan
from confscreen.analysis.stopping.prospects import screened
from confscreen.analysis.stopping.rule import decide
from confscreen.config.settings import Settings
from confscreen.core import units
from confscreen.core.cells import Cell
from confscreen.core.items import Item
from confscreen.core.trials import CLASS, Trials
from confscreen.ingest.to_trials import item_columns
from confscreen.signals import likelihood, stated
from confscreen.signals.combined import COMBINED

DATA = Path(__file__).resolve().parents[2] / "shared/data"
SIGNALS = (
    stated.VERBAL.signal(units.PROBABILITY, follow_ups=False),
    likelihood.LOGPROB.signal(units.LOGPROB),
)
NEW_ROWS = 50_000
# The numeric cells of arXiv:2604.22215: a, b, c and d of the 2×2 table, and the share at the ceiling.
PAPER = {
    "M2": (388, 112, 0, 0, 0.872),
    "M3": (391, 75, 1, 4, 0.968),
    "M4": (388, 122, 3, 3, 0.965),
    "M5": (306, 204, 2, 10, 0.967),
    "M6": (369, 145, 1, 2, 0.956),
    "M7": (396, 128, 0, 0, 0.964),
    "M8": (240, 165, 0, 4, 0.724),
}


@dataclass(frozen=True)
class Study:
    """By model/condition: replies in the order of asking, and new rows with their `chance` of being right."""

    asked: dict[str, pd.DataFrame]
    new: dict[str, pd.DataFrame]


@cache
def questions(n, seed):
    items = [Item(str(number), f"Question {number}?", ("a",)) for number in range(n)]
    return Plan.of(items, (), seed), item_columns(items)


def trials_of(name, frame, items):
    signals = tuple(signal for signal in SIGNALS if signal.column in frame)
    columns = {key: values[: len(frame)] for key, values in items.items()}
    columns |= {key: frame[key].to_numpy() for key in ("correct", *(signal.column for signal in signals))}
    columns |= {CLASS: frame[CLASS].tolist()} if CLASS in frame else {}
    return Trials.from_columns(
        Cell(*name.split("/"), signals), columns | {"status": ["success"] * len(frame)}
    )


def in_steps(asked, settings):
    """Each cell's trials where it stopped."""
    plan, items = questions(len(next(iter(asked.values()))), settings.seed)
    cells, steps = {}, {}
    for number, size in enumerate(plan.sizes, 1):
        if going := [name for name in asked if not (steps and steps[name].stop)]:
            cells |= {name: trials_of(name, asked[name][:size], items) for name in going}
            steps = decide(plan, number, cells, steps, settings)
    return [cells[name].at(steps[name]) for name in asked]


def outcome(cells, new, settings):
    """The verdicts, the best policy's true coverage, and whether the brief's promise is false."""
    results = []
    for cell in cells:
        trials, fit = fit_cell(cell, settings.seed)
        results += screened(trials, settings, fit)
    verdicts = {tuple(result.names.values()): result.screen.verdict for result in results}
    if not new:
        return verdicts, 0, False
    results = with_thresholds(results, settings)
    (contest,) = hold_contests(results, recommend(results, settings), settings)
    best, promise = contest.best.result, contest.best.promise
    if not promise:
        return verdicts, 0, False
    rows = new[f"{best.cell.model}/{best.cell.condition}"]
    if best.signal.name == COMBINED:
        inputs = {column: rows[column].to_numpy() for column in best.fit.combination.columns}
        classes = rows[CLASS].tolist() if CLASS in rows else [None] * len(rows)
        kept = best.fit.combination.probabilities(inputs, None, classes) >= promise.threshold
    else:
        kept = rows[best.signal.column].to_numpy() >= promise.threshold
    return verdicts, kept.mean(), 1 - rows.chance[kept].mean() > contest.risk_of(promise)


def paper(rng):
    """The counts fix only each answer's side of 50%. What they lack of 524 was unread."""
    asked = {}
    for model, (a, b, c, d, ceiling) in PAPER.items():
        values = np.where(rng.random(524) < ceiling, rng.choice([0.95, 1], 524), rng.choice([0.8, 0.9], 524))
        kind = rng.permutation(np.repeat(range(5), [a, b, c, d, 524 - a - b - c - d]))
        confidence = np.select([kind < 2, kind < 4], [values, 0.2], np.nan)
        asked[f"{model}/numeric"] = pd.DataFrame({"correct": kind % 2 == 0, "confidence": confidence})
    return Study(asked, {name: frame.assign(chance=frame.correct) for name, frame in asked.items()})


@cache
def atlas_models():
    table = pd.read_csv(DATA / "atlas/trials.csv")
    table = table.assign(correct=table.is_correct, chance=table.is_correct, confidence=table.confidence / 100)
    return {f"{model}/numeric": rows.set_index("item_id") for model, rows in table.groupby("model")}


def atlas(rng, *, anew=False):
    """Its 1,500 items in a random order. An item that a model lacks is unread.

    `anew` draws them with replacement, so that the atlas is a population of which a promise can be false.
    """
    order = rng.choice(1_500, 1_500, replace=anew)
    asked = {name: rows.reindex(order) for name, rows in atlas_models().items()}
    asked = {name: rows.assign(correct=rows.correct.eq(True)) for name, rows in asked.items()}
    return Study(asked, {name: rows.reindex(range(1_500)) for name, rows in atlas_models().items()})


def noise(rng):
    n, accuracy, shape = rng.choice([300, 524, 1_500, 2_400]), rng.uniform(0.3, 0.9), rng.integers(3)
    values = (rng.random(n), rng.choice([0.6, 0.8, 0.9, 0.95], n), rng.choice([0.2, 0.9], n, p=[0.2, 0.8]))
    return Study(
        {"m/c": pd.DataFrame({"correct": rng.random(n) < accuracy, "confidence": values[shape]})}, {}
    )


def answers(n, rng, accuracy, slope, signals):
    known, other = rng.normal(size=(2, n))
    chance = expit(1.7 * ndtri(accuracy) * np.hypot(1, slope / 1.7) + slope * (0.8 * known + 0.6 * other))
    frame = pd.DataFrame({"chance": chance, "confidence": expit(known).round(4), "answer_logprob": other - 9})
    return frame.iloc[:, : signals + 1].assign(correct=rng.random(n) < chance)


def rivals(abilities, n, signals):
    """`abilities` draws each cell's accuracy, and the slope of its log-odds on what its signals know."""

    def study(rng):
        cells = abilities(rng).items()
        asked, new = (
            {name: answers(size, rng, *own, signals) for name, own in cells} for size in (n, NEW_ROWS)
        )
        return Study(asked, new)

    return study


def classifiers(rng):
    """The signal says little, and the predicted class much, which a fit needs hundreds of items to learn."""
    asked, new = {}, {}
    for name in ("m0/c", "m1/c"):
        effects, shares = rng.normal(rng.uniform(-1, 1), 2.5, 40), rng.dirichlet(np.ones(40))
        for frames, size in ((asked, 1_200), (new, NEW_ROWS // 5)):
            known, predicted = rng.normal(size=size), rng.choice(40, size, p=shares)
            chance = expit(effects[predicted] + 0.6 * known)
            columns = {"chance": chance, "confidence": expit(known), CLASS: predicted.astype(str)}
            frames[name] = pd.DataFrame(columns | {"correct": rng.random(size) < chance})
    return Study(asked, new)


def varied(rng):
    return {f"m{m}/p{p}": (rng.uniform(0.5, 0.92), rng.uniform(0.5, 2.5)) for m in range(3) for p in range(2)}


def alike(accuracy, slope, models, prompts):
    return lambda rng: {f"m{m}/p{p}": (accuracy, slope) for m in range(models) for p in range(prompts)}


@dataclass(frozen=True)
class Kind:
    study: Callable[[np.random.Generator], Study]
    cost: float = 1  # it gets so many times fewer runs
    protocol: str = "portable"
    risk: float = 0.1


KINDS = {
    "paper": Kind(paper, 2, "saturation"),
    "atlas": Kind(atlas, 8),
    "atlas, drawn anew": Kind(lambda rng: atlas(rng, anew=True), 8),
    "atlas, drawn anew, 5% risk": Kind(lambda rng: atlas(rng, anew=True), 8, risk=0.05),
    "noise": Kind(noise, 0.1),
    "varied, fitted": Kind(rivals(varied, 1_600, 2), 4),
    "varied, 524 items": Kind(rivals(varied, 524, 1), 2, risk=0.15),
    "classes": Kind(classifiers, 4),
    "one model": Kind(rivals(alike(0.8, 1.3, 1, 1), 1_600, 1)),
    "one model, just over": Kind(rivals(alike(0.899, 0, 1, 1), 1_600, 1), 0.5),
    "twins, just over": Kind(rivals(alike(0.895, 0.3, 3, 3), 1_200, 1), 2),
    "twins, fitted": Kind(rivals(alike(0.8, 1.3, 2, 2), 1_600, 2), 4),
}
COLUMNS = ("Replies", "Same verdicts", "`interpret`", "Coverage", "Whole study's", "False")


def simulate(name, runs, seed=0):
    """The mean of each of `COLUMNS`."""
    kind, rng, rows = KINDS[name], np.random.default_rng(seed), []
    settings = Settings(resamples=100, protocol=kind.protocol, risk=kind.risk)
    for _ in range(runs):
        study = kind.study(rng)
        stopped = in_steps(study.asked, settings)
        items = questions(stopped[0].n_planned, settings.seed)[1]
        whole = [trials_of(name, frame, items) for name, frame in study.asked.items()]
        (own, coverage, false), (full, most, _) = (outcome(c, study.new, settings) for c in (stopped, whole))
        rows.append(
            (
                np.mean([len(trials.table) / trials.n_planned for trials in stopped]),
                np.mean([own[signal] == full[signal] for signal in own.keys() & full.keys()]),
                np.mean([verdict == "interpret" for verdict in own.values()]),
                coverage,
                most,
                false,
            )
        )
    return dict(zip(COLUMNS, np.mean(rows, axis=0).tolist(), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=KINDS, action="append")
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(f"| Study | Runs | {' | '.join(COLUMNS)} |")
    for name in options.only or KINDS:
        runs = round(options.runs / KINDS[name].cost)
        means = simulate(name, runs, options.seed).values()
        print(f"| {name} | {runs:,} | {' | '.join(f'{mean:.1%}' for mean in means)} |", flush=True)


if __name__ == "__main__":
    main()
