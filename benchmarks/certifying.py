"""Seeded simulations of the whole path of fit, choose and certify, beside MAPIE, and of `confscreen check`.

MAPIE is no dependency of confscreen: pip install --no-deps --target DIR mapie==1.6.0, and set PYTHONPATH=DIR.
"""

import argparse
import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from confscreen.analysis.choosing.signal_ranking import Candidate, choose_signal
from confscreen.certify.recheck import Standing, recheck
from confscreen.certify.rows import Rows
from confscreen.certify.split import choosing_share
from confscreen.certify.thresholds import certify
from confscreen.stats.regression import fit_combination
from confscreen.stats.terms import Kind, Verdict

DELTA = 0.05
POPULATION = 20_000


@dataclass(frozen=True)
class World:
    name: str
    items: int
    risk: float
    base: float  # log-odds of being right
    slope: float
    fooled: float = 0  # the share of the surest answers that are right half of the time

    def draw(self, n, rng):
        """Three noisy signals of what decides correctness, and each item's chance of being right."""
        known = rng.normal(size=n)
        signals = {
            name: expit(self.base + self.slope * (known + noise * rng.normal(size=n)) / (1 + noise**2))
            for name, noise in (("a", 0.5), ("b", 0.7), ("c", 1.5))
        }
        chance = expit(self.base + self.slope * known)
        if self.fooled:
            chance[known > np.quantile(known, 1 - self.fooled)] = 0.5
        return signals, chance


WORLDS = [
    World("hard", 1_600, 0.3, -0.9, 2.2),
    World("hard, weak signals", 1_600, 0.3, -0.7, 1.4),
    World("easy", 1_600, 0.1, 1.2, 2),
    World("easy", 500, 0.1, 1.2, 2),
    World("wrong at the very top", 1_600, 0.2, 1.2, 2, fooled=0.05),
    World("10.1% wrong throughout", 1_600, 0.1, 2.1861, 0),
]


def mapies_threshold(method, world, values, correct, choosing):
    from mapie.risk_control import BinaryClassificationController

    # Its default grid, less the thresholds that answer nothing, which spoil its ordering.
    grid = np.linspace(0, 0.99, 100)
    grid = grid[grid <= min(values[choosing].max(), values[~choosing].max())]
    controller = BinaryClassificationController(
        lambda x: np.column_stack([1 - x, x]),
        "precision",
        1 - world.risk,
        1 - DELTA,
        list_predict_params=grid,
        fwer_method=method,
    )
    if method == "split_fixed_sequence":
        levels = np.logspace(-25, 0, 200)  # its default has 1,000, at five times the cost
        controller.learn_fixed_sequence_order(values[choosing], correct[choosing], levels, binary=True)
    with warnings.catch_warnings(action="ignore"):
        controller.calibrate(values[~choosing], correct[~choosing])
    return min(controller.valid_predict_params, default=None)


def one_run(world, population, rng, *, with_mapie):
    signals, chance = world.draw(world.items, rng)
    correct, choosing = (
        rng.random(world.items) < chance,
        rng.random(world.items) < choosing_share(world.items),
    )
    inputs = {name: values[choosing] for name, values in signals.items()}
    fit, cross_validated = fit_combination(correct[choosing], inputs, np.arange(choosing.sum()), None)
    signals["combined"] = fit.probabilities(signals, None)
    signals["combined"][choosing] = cross_validated
    rivals = {name: Candidate(correct * 1.0, values, Kind.SCORE) for name, values in signals.items()}
    best = choose_signal(rivals, choosing, n_resamples=2).signals[0]
    # Certifying after a stop too can only add to the runs in which a promise fails.
    menu = certify(Rows(signals[best.name], correct * 1.0), choosing, risk=world.risk, delta=DELTA)
    everyone, chances = population
    values = fit.probabilities(everyone, None) if best.name == "combined" else everyone[best.name]

    def coverage(threshold):
        return 0 if threshold is None else np.mean(values >= threshold)

    def fails(offer):
        return offer.threshold is not None and 1 - chances[values >= offer.threshold].mean() > offer.risk

    theirs = [
        coverage(mapies_threshold(method, world, signals[best.name], correct * 1, choosing))
        if with_mapie
        else np.nan
        for method in ("bonferroni_holm", "split_fixed_sequence")
    ]
    ours = coverage(menu.asked.threshold) * (best.held_out_verdict is not Verdict.STOP)
    return fails(menu.asked), any(map(fails, menu.offers)), ours, *theirs, ours - theirs[1]


def certifying(runs):
    print("| Task | Items | Risk | Exceeded | Any row exceeded | Coverage | Holm | Split sequence | Lead |")
    for world in WORLDS:
        rng = np.random.default_rng(0)
        population = world.draw(POPULATION, rng)
        results = np.array([one_run(world, population, rng, with_mapie=run % 5 == 0) for run in range(runs)])
        compared = results[::5, 2:]  # MAPIE takes most of the time
        *shares, lead = *results[:, :2].mean(axis=0), *compared.mean(axis=0)
        cells = [world.name, f"{world.items:,}", f"{world.risk:.0%}", *(f"{share:.1%}" for share in shares)]
        error = compared[:, -1].std() / np.sqrt(len(compared))
        print("|", " | ".join(cells), f"| {100 * lead:.1f} ± {100 * error:.1f} |", flush=True)


def checking(runs, rng):
    print("| True error | Trials | Coverage | Holds | Broken | Too few |")
    for error, n, coverage in [
        (0.07, 1_000, 0.5),
        (0.1, 100, 0.5),
        (0.1, 1_000, 0.5),
        (0.12, 1_000, 0.5),
        (0.17, 1_000, 1),
        (0.17, 1_000, 0.5),
        (0.17, 1_000, 0.25),
    ]:
        found = [
            recheck(
                Rows(rng.random(n), (rng.random(n) >= error) * 1.0), 1 - coverage, risk=0.1, delta=DELTA
            ).standing
            for _ in range(runs)
        ]
        shares = " | ".join(f"{found.count(standing) / runs:.1%}" for standing in Standing)
        print(f"| {error:.0%} | {n:,} | {coverage:.0%} | {shares} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["certifying", "checking"])
    parser.add_argument("--runs", type=int, default=300, help="for each row; 5 times as many for checking")
    options = parser.parse_args()
    if options.only != "checking":
        certifying(options.runs)
    if options.only != "certifying":
        checking(5 * options.runs, np.random.default_rng(0))
