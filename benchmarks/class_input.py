"""The predicted class as an input, for a file with one confidence: how often it is used, and what it gains.

In the simulated population, a third of 12 classes are wrong more often than their confidence says.
"""

import argparse

import numpy as np
from scipy.special import expit

from confscreen.analysis.as_deployed import deployed_rows
from confscreen.analysis.fitted_signals import fit_cell
from confscreen.certify.thresholds import certify
from confscreen.core.cells import Cell, Origin
from confscreen.core.trials import CHOOSING, CLASS, Trials
from confscreen.core.units import SCORE
from confscreen.signals.stated import VERBAL

RISK = 0.1
CELL = Cell("m", "c", (VERBAL.signal(SCORE),), origin=Origin("file", "correct"))


def draw(rng: np.random.Generator, n: int, gap: float) -> tuple[np.ndarray, list[str], np.ndarray]:
    """Confidences, classes, and each answer's true chance of being right."""
    sure, predicted = rng.normal(size=n), rng.integers(12, size=n)
    return sure, list(map(str, predicted)), expit(1.5 + gap / 3 + sure - gap * (predicted < 4))


def run(rng: np.random.Generator, n: int, gap: float, population: tuple) -> list[float]:
    sure, classes, chance = draw(rng, n, gap)
    ids = [f"{rng.random()}" for _ in range(n)]
    columns = {"item_id": ids, "correct": rng.random(n) < chance, "confidence": sure, CLASS: classes}
    trials, fit = fit_cell(Trials.from_columns(CELL, columns), 42)
    outcomes = []
    for signal in (trials.cell.signals[0], trials.cell.signals[-1]):
        values, choosing = population[0], None
        if signal.held_out and fit.combination:
            values = fit.combination.probabilities({"confidence": values}, None, population[1])
            choosing = trials.numbers(CHOOSING) == 1
        threshold = certify(deployed_rows(trials, signal), choosing, risk=RISK).asked.threshold
        answered = population[2][values >= (np.inf if threshold is None else threshold)]
        outcomes += [len(answered) / len(values), bool(len(answered)) and 1 - answered.mean() > RISK]
    return [fit.combination is not None, *outcomes]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--runs", type=int, default=300)
runs = parser.parse_args().runs
print("gap  rows  used  coverage alone  false  coverage as offered  false")
for gap in (0, 1, 1.5, 3):
    rng = np.random.default_rng(0)
    population = draw(rng, 40_000, gap)
    for n in (800, 3000):
        means = np.mean([run(rng, n, gap, population) for _ in range(runs)], axis=0)
        print(f"{gap:3}  {n:4}  " + "  ".join(f"{mean:.3f}" for mean in means), flush=True)
