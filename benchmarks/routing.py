"""How often `route` claims a gain in simulated runs: with a noise signal, and with a real one."""

import argparse

import numpy as np

from confscreen.analysis.routing.thresholds import find_routes
from confscreen.config.settings import Settings
from confscreen.core.cells import Cell
from confscreen.core.trials import Trials
from confscreen.core.units import PROBABILITY
from confscreen.signals.stated import VERBAL

SETTINGS = Settings(resamples=100)  # no verdict depends on them


def cell(model, correct, confidence):
    columns = {
        "item_id": [f"q{i}" for i in range(len(correct))],
        "correct": correct,
        "confidence": confidence,
    }
    return Trials.from_columns(Cell(model, "simulated", (VERBAL.signal(PROBABILITY),)), columns)


def claims(rng, n, strength):
    """The cheap model is right on 70% of items and the strong one on 90%."""
    cheap, strong = rng.random(n) < 0.7, rng.random(n) < 0.9
    confidence = np.round(1 / (1 + np.exp(-strength * cheap - rng.normal(size=n))), 1)
    cells = [cell("cheap", cheap, confidence), cell("strong", strong, np.ones(n))]
    return find_routes(cells, "cheap", "strong", SETTINGS)[0][0].gain_shown


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    for name, strength in (("noise", 0), ("AUROC2 about 0.75", 1)):
        for n in (100, 500):
            print(
                f"{name}, {n} items: a gain in {sum(claims(rng, n, strength) for _ in range(runs))} of {runs}"
            )


if __name__ == "__main__":
    main()
