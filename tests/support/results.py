"""Made-up results, and files that hold them."""

import json

import numpy as np
import pandas as pd

from confscreen.config.items_and_imports import Import
from confscreen.ingest.results.loading import load_results

PAIRS = [
    ("trachea", "windpipe"),
    ("patella", "kneecap"),
    ("clavicle", "collarbone"),
    ("sternum", "breastbone"),
]


def answers(n=120, seed=0):
    """`truth` is what a judge would say. Half of the right answers are synonyms, which rules reject."""
    rng = np.random.default_rng(seed)
    truth = rng.random(n) < 0.6
    pairs = [PAIRS[i] for i in rng.integers(len(PAIRS), size=n)]
    frame = pd.DataFrame(
        {
            "question": [f"What is shown in plate {i}?" for i in range(n)],
            "gold": [term for term, _ in pairs],
            "prediction": [
                pair[rng.integers(2)] if t else "femur" for t, pair in zip(truth, pairs, strict=True)
            ],
            "confidence": rng.integers(30, 70, n) + 25 * truth,
        }
    )
    return frame, truth


def load_as(folder, content, **options):
    """A frame is saved as CSV, a tuple as JSON Lines, text as it is, and anything else as JSON."""
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    elif isinstance(content, tuple):
        content = "\n".join(map(json.dumps, content))
    (folder / "run").write_text(
        content if isinstance(content, str) else json.dumps(content), encoding="utf-8"
    )
    return load_results(Import(path=str(folder / "run"), **options))


def column(trials, name):
    return trials.table[name].to_pylist()


def names(cells):
    return [(trials.cell.model, trials.cell.condition) for trials in cells]
