"""The coverage that 400 labels from `confscreen review` certify, and how often the promise is then false.

Each run writes a file of 4,000 rows, draws and fills its sheets, and tests the threshold on the population.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import ndtr

import confscreen
from confscreen.api.review import sheet_of_file
from confscreen.config.settings import Settings
from confscreen.ingest.review_sheets import write_sheet

POPULATIONS = [(0.35, 1.6), (0.6, 1.6), (0.8, 1.2), (0.85, 0.9), (0.7, 1.3)]  # accuracy and d′
JUST_OVER = [(0.899, 0.001)]
# The rounds, the share of the model's errors that the file's own labels pass, and the share filled in.
KINDS = {
    "no labels": ((40, 360), None, 1, POPULATIONS),
    "no labels, five equal rounds": ((80,) * 5, None, 1, POPULATIONS),
    "no labels, second sheet half filled": ((40, 360), None, 0.5, POPULATIONS),
    "sound labels by a machine": ((400,), 0, 1, POPULATIONS),
    "a machine that passes 60% of errors": ((400,), 0.6, 1, POPULATIONS),
    "no labels, just over the risk": ((40, 360), None, 1, JUST_OVER * 5),
    "that machine, just over the risk": ((400,), 0.6, 1, JUST_OVER * 5),
}


def one_run(accuracy, separation, rounds, passed, filled, rng):
    """The true coverage, and whether the promise is false."""
    correct = rng.random(4_000) < accuracy
    frame = pd.DataFrame({"id": range(4_000), "confidence": rng.normal(size=4_000) + separation * correct})
    if passed is not None:
        frame["correct"] = correct | (rng.random(4_000) < passed)
    with TemporaryDirectory() as folder:
        frame.to_csv(file := Path(folder, "results.csv"), index=False)
        sheets = []
        for n in rounds:
            rows = sheet_of_file(str(file), {"scale": "score"}, n, Settings(reviewed=sheets))
            for row in rows[: round(filled * n) if sheets else n]:
                row["correct"] = "yes" if correct[int(row["id"])] else "no"
            write_sheet(rows, sheet := Path(folder, f"{len(sheets)}.csv"))
            sheets.append(str(sheet))
        cut = confscreen.screen_table(
            file, scale="score", reviewed=sheets, resamples=100
        ).abstention_threshold[0]
    right, wrong = np.nan_to_num([accuracy * ndtr(separation - cut), (1 - accuracy) * ndtr(-cut)])
    return right + wrong, wrong > 0.1 * (right + wrong)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=KINDS, action="append")
    parser.add_argument("--runs", type=int, default=40, help="for each of five populations")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| The file has | Coverage | False |")
    for name in options.only or KINDS:
        *how, populations = KINDS[name]
        rng = np.random.default_rng(options.seed)
        seen = np.array([one_run(*own, *how, rng) for own in populations * options.runs])
        error = np.sqrt(seen[:, 0].reshape(-1, 5).var(axis=0).mean() / len(seen))
        print(f"| {name} | {seen[:, 0].mean():.3f} ± {error:.3f} | {seen[:, 1].mean():.1%} |", flush=True)
