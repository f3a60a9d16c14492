"""Seeded simulations of how often the verdict and the recommendation are wrong.

Prints Markdown tables, and fails if a rate misses its target.
"""

import argparse
import sys
from collections.abc import Iterator

import numpy as np
from simulated_signals import REPEATS, SHAPES, Design, designs, draw_signal, kind_of

from confscreen.analysis.choosing.signal_ranking import Candidate, choose_signal
from confscreen.stats.counts import Counts
from confscreen.stats.screen.rules import cut_and_judge
from confscreen.stats.screen.verdict import rule_on
from confscreen.stats.terms import Protocol, Tier, Verdict

N_ITEMS = 524
ACCURACY = 0.7
NOISE_TARGET, POWER_TARGET = 0.035, 0.98


Row = tuple[list[object], bool]  # cells, and whether the target is met


def verdict_rates(runs: int, rng: np.random.Generator) -> Iterator[Row]:
    truths = {"noise": (0.5, 0, NOISE_TARGET), "AUROC2 .65": (0.65, 0.98, 1), "perfect": (1, 1, 1)}
    for truth, (auroc, least, most) in truths.items():
        for shape in SHAPES:
            outcomes = []
            for _ in range(runs):
                correct = rng.random(N_ITEMS) < ACCURACY
                confidence = draw_signal(shape, auroc, correct, rng)
                counts = Counts.of(correct, confidence)
                result = rule_on(counts, kind_of(shape), rough_p=True)
                valid = [cut_and_judge(counts, kind_of(shape), p, None).tier == Tier.VALID for p in Protocol]
                outcomes.append([*(result.verdict == verdict for verdict in Verdict), *valid])
            rates = np.mean(outcomes, axis=0)
            yield [truth, shape, *rates], least <= rates[0] <= most


def noise_rate(samples: str, runs: int, rng: np.random.Generator) -> Row:
    """The highest of many rates is too high by chance, so the two highest are measured again on new runs."""
    rates = {d: d.passes(runs // 10, rng)[:, 0].mean() for d in designs(0.5, samples, 40, rng)}
    # A rare low value is easily absent from the few right items, so this kind is always measured.
    hard = Design(0.3, 10, "90% top", 1_000, samples, 0.5)
    again = {d: d.passes(runs, rng)[:, 0].mean() for d in [*sorted(rates, key=rates.get)[-2:], hard]}
    worst = max(again, key=again.get)
    allowed = NOISE_TARGET + 2 * np.sqrt(NOISE_TARGET * (1 - NOISE_TARGET) / runs)
    return [samples, np.mean([*rates.values()]), again[worst], worst], again[worst] <= allowed


def noise_rates(runs: int, rng: np.random.Generator) -> Iterator[Row]:
    return (
        noise_rate(samples, runs, own) for samples, own in zip(REPEATS, rng.spawn(len(REPEATS)), strict=True)
    )


def power_rates(runs: int, rng: np.random.Generator) -> Iterator[Row]:
    for samples in REPEATS:
        outcomes = {d: d.passes(runs // 40, rng) for d in designs(0.8, samples, 50, rng)}
        rates = {d: passed.mean(axis=0) for d, passed in outcomes.items() if len(passed)}
        short = {d: d.passes(runs // 4, rng).mean(axis=0) for d, rate in rates.items() if rate[0] < 1}
        rates |= short
        worst = min(rates, key=lambda design: rates[design][0])
        evidence = min(rate[1] for rate in rates.values())
        missed = [design for design, rate in rates.items() if rate[0] < POWER_TARGET]
        yield [samples, len(rates), evidence, len(missed), rates[worst][0], worst], evidence >= POWER_TARGET


def recommendation_rates(runs: int, rng: np.random.Generator) -> Iterator[Row]:
    runs = max(1, runs // 10)  # each run screens every signal twice
    for n_items, n_noise, n_real in [(N_ITEMS, 5, 0), (N_ITEMS, 25, 0), (2_000, 25, 0), (N_ITEMS, 4, 1)]:
        made = []
        for _ in range(runs):
            correct, candidates = rng.random(n_items) < ACCURACY, {}
            for index, auroc in enumerate([0.5] * n_noise + [0.7] * n_real):
                shape = SHAPES[index % len(SHAPES)]
                confidence, kind = draw_signal(shape, auroc, correct, rng), kind_of(shape)
                candidates[str(index)] = Candidate(correct.astype(float), confidence, kind)
            made.append(choose_signal(candidates, np.arange(n_items) % 2 == 0, n_resamples=2).recommended)
        noise = sum(name is not None and int(name) < n_noise for name in made) / runs
        real = np.mean([name == str(n_noise) for name in made]) if n_real else "–"
        yield [n_items, n_noise, n_real, noise, real], noise <= 0.05


TABLES = {
    "verdict": (
        verdict_rates,
        ["Truth", "Signal", *Verdict, "Valid, portable", "Valid, saturation"],
    ),
    "noise": (noise_rates, ["Samples an item", "Mean", "Worst", "Worst kind"]),
    "power": (
        power_rates,
        ["Samples an item", "Kinds", "Least informative", "Kinds under 98%", "Least interpret", "Worst kind"],
    ),
    "recommendation": (
        recommendation_rates,
        ["Items", "Noise signals", "Signals with AUROC2 .70", "Noise recommended", "Real one recommended"],
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TABLES)
    parser.add_argument("--runs", type=int, default=2_000, help="for each row; a tenth for recommendation")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    missed = 0
    for name in [args.only] if args.only else TABLES:
        simulate, header = TABLES[name]
        print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
        for cells, met in simulate(args.runs, np.random.default_rng(args.seed)):
            text = [f"{cell:.1%}" if isinstance(cell, float) else str(cell) for cell in cells]
            print(f"| {' | '.join(text)} |{'' if met else ' missed'}", flush=True)
            missed += not met
    if missed:
        sys.exit(f"{missed} rows missed their target.")


if __name__ == "__main__":
    main()
