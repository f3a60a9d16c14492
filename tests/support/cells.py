"""Simulated cells."""

import numpy as np

from confscreen.analysis.choosing.best_signal import recommend
from confscreen.analysis.promises import with_thresholds
from confscreen.analysis.results import analyse_cell
from confscreen.certify.split import choosing_keys
from confscreen.config.settings import Settings
from confscreen.core import units
from confscreen.core.cells import Cell
from confscreen.core.items import wording_hash
from confscreen.core.trials import Trials
from confscreen.signals import likelihood, stated

QUICK = Settings(resamples=200, splits=20)
VERBAL, LOGPROB = (
    stated.VERBAL.signal(units.PROBABILITY, follow_ups=True),
    likelihood.LOGPROB.signal(units.LOGPROB),
)


def cell(
    model, correct, confidence, condition="numeric", signals=(VERBAL,), about=None, settings=QUICK, **columns
):
    """The results of one cell. `correct` may hold None."""
    correct = [None if value is None else bool(value) for value in correct]
    read = [np.nan if value is None else value for value in confidence]
    statuses = [
        "no_answer" if c is None else "no_confidence" if np.isnan(v) else "success"
        for c, v in zip(correct, read, strict=True)
    ]
    ids = [f"q{index:04d}" for index in range(len(correct))]
    columns = {"item_id": ids, "correct": correct, "confidence": read, "status": statuses} | columns
    return analysed([Trials.from_columns(Cell(model, condition, signals, **about or {}), columns)], settings)


def analysed(cells, settings=QUICK, **options):
    """With thresholds."""
    return with_thresholds(
        [r for trials in cells for r in analyse_cell(trials, settings, **options)], settings
    )


def advised(results):
    return recommend(with_thresholds(results, QUICK), QUICK)


def is_choosing(wording, seed):
    return bool(choosing_keys([wording_hash(wording)], seed)[0])


def informative(rng, n=300, strength=1.5):
    correct = rng.random(n) < 0.6
    return correct, np.round(1 / (1 + np.exp(-(strength * correct + rng.normal(size=n) - 0.5))), 2)
