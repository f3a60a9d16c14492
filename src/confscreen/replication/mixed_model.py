"""The mixed model of analysis E3.

A general fitter holds a row for each trial and a column for each model, which grows as the square of the
models. With two crossed factors, Henderson's equations need only sums by item and by model.
"""

from math import exp, log, nan, sqrt
from typing import Any

import numpy as np
import pandas as pd
import scipy  # scipy.optimize loads on first use
from scipy.special import ndtr

from confscreen.core.json_and_csv import Row
from confscreen.stats.counts import Floats
from confscreen.stats.intervals import Z95

LOG_RATIOS = (-20, 14)  # the range searched for the items' variance over the residual one
TINY = 1e-10


def mixed_slope(trials: pd.DataFrame) -> Row:
    """Confidence on item accuracy by REML, with random item intercepts and fixed model intercepts.

    The handful of models in a study is too few to estimate a variance from.
    """
    item, model = (pd.factorize(trials[name])[0] for name in ("item", "model"))
    values = trials[["item_accuracy", "confidence"]].to_numpy(dtype=np.float64)
    values = values - values.mean(axis=0)
    crossed = np.zeros((item.max() + 1, model.max() + 1))
    np.add.at(crossed, (item, model), 1)
    per_item, per_model = crossed.sum(axis=1), crossed.sum(axis=0)
    sums: list[Any] = [
        np.column_stack([np.bincount(factor, column) for column in values.T]) for factor in (item, model)
    ]
    total, freedom = values.T @ values, len(trials) - len(per_model) - 1

    def fit(log_ratio: float) -> tuple[Floats, float]:
        explained, log_det = _absorb(crossed, [per_item + exp(-log_ratio), per_model], sums)
        return total - explained, log_det + len(per_item) * log_ratio

    def deviance(log_ratio: float) -> float:
        ((xx, xy), (_, yy)), log_det = fit(log_ratio)
        return freedom * log(max(yy - xy**2 / xx, TINY)) + log(xx) + log_det

    within_models = np.diag(total) - (sums[1] ** 2).T @ (1 / per_model)
    if freedom < 1 or within_models.min() < TINY * len(trials):
        return {"n": len(trials), "slope": nan, "low": nan, "high": nan, "p": nan}
    best = scipy.optimize.minimize_scalar(deviance, bounds=LOG_RATIOS, options={"xatol": 1e-4})
    (xx, xy), (_, yy) = fit(best.x)[0]
    slope, error = xy / xx, sqrt(max(yy - xy**2 / xx, TINY) / freedom / xx)
    return {
        "n": len(trials),
        "slope": slope,
        "low": slope - Z95 * error,
        "high": slope + Z95 * error,
        "p": 2 * ndtr(-abs(slope) / error),
    }


def _absorb(crossed: Floats, diagonals: list[Floats], sums: list[Floats]) -> tuple[Floats, float]:
    """The sums of products that both sets of intercepts explain, and their equations' log-determinant.

    The factor with more levels is eliminated first, which leaves a system the size of the other.
    """
    if crossed.shape[0] < crossed.shape[1]:
        return _absorb(crossed.T, diagonals[::-1], sums[::-1])
    scaled = crossed / diagonals[0][:, None]
    system, left = np.diag(diagonals[1]) - crossed.T @ scaled, sums[1] - scaled.T @ sums[0]
    explained = sums[0].T @ (sums[0] / diagonals[0][:, None]) + left.T @ np.linalg.solve(system, left)
    return explained, float(np.log(diagonals[0]).sum() + np.linalg.slogdet(system)[1])
