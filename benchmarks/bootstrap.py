"""The AUROC2 bootstrap against a loop over scikit-learn's roc_auc_score. Fails below 200×."""

import argparse
import sys
from functools import partial
from time import perf_counter
from timeit import repeat

import numpy as np
from scipy.special import ndtr
from sklearn.metrics import roc_auc_score

from confscreen.stats.metrics.auroc import auroc2

TARGET = 200


def loop_interval(correct: np.ndarray, confidence: np.ndarray, n_resamples: int) -> np.ndarray:
    rng = np.random.default_rng(42)
    draws = (rng.integers(len(correct), size=len(correct)) for _ in range(n_resamples))
    return np.quantile([roc_auc_score(correct[rows], confidence[rows]) for rows in draws], [0.025, 0.975])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=524)
    parser.add_argument("--resamples", type=int, default=10_000)
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    correct = rng.random(args.trials) < 0.7
    distinct = ndtr(rng.normal(size=args.trials) + correct)
    print(
        "| Signal | Loop, s | confscreen, s | Ratio | Loop's interval | confscreen's |\n" + "|---" * 6 + "|"
    )
    ratios = []
    for name, confidence in {"steps of 0.1": distinct.round(1), "all distinct": distinct}.items():
        start = perf_counter()
        low, high = loop_interval(correct, confidence, args.resamples)
        loop = perf_counter() - start
        call = partial(auroc2, correct, confidence, n_resamples=args.resamples)
        ours, result = float(np.median(repeat(call, number=1, repeat=9))), call()
        ratios.append(loop / ours)
        print(
            f"| {name} | {loop:.1f} | {ours:.3f} | {loop / ours:.0f}× "
            f"| {low:.3f} to {high:.3f} | {result.low:.3f} to {result.high:.3f} |"
        )
    if min(ratios) < TARGET:
        sys.exit(f"Below the target of {TARGET}×.")


if __name__ == "__main__":
    main()
