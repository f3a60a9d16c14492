"""The estimators behind the paper's secondary analyses. What the data cannot give is NaN."""

from math import nan

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr

from confscreen.core.json_and_csv import Row

Floats = NDArray[np.float64]
FOLDS = 5
PENALTIES = np.logspace(-3, 3, 50)
MIN_RIDGE_TRIALS = 20


def spearman(x: ArrayLike, y: ArrayLike) -> Row:
    ranks = _complete_ranks(x, y)
    if ranks.shape[1] < 3 or not np.ptp(ranks, axis=1).all():
        return {"n": ranks.shape[1], "rho": nan, "p": nan}
    return _correlation(ranks, freedom=ranks.shape[1] - 2)


def partial_spearman(x: ArrayLike, y: ArrayLike, given: ArrayLike) -> Row:
    """Pearson's r of the ranks of x and y, after the ranks of `given` are regressed out of both."""
    ranks = _complete_ranks(x, y, given)
    n = ranks.shape[1]
    if n < 5 or not np.ptp(ranks, axis=1).all():
        return {"n": n, "rho": nan, "p": nan}
    design = np.column_stack([np.ones(n), ranks[2]])
    residuals = ranks[:2].T - design @ np.linalg.lstsq(design, ranks[:2].T)[0]
    if residuals.std(axis=0).min() < 1e-9:
        return {"n": n, "rho": nan, "p": nan}
    return _correlation(residuals.T, freedom=n - 3)


def _correlation(pair: Floats, freedom: int) -> Row:
    rho = float(np.corrcoef(pair[0], pair[1])[0, 1])
    t = rho * np.sqrt(freedom / (1 - rho**2)) if abs(rho) < 1 else np.inf
    return {"n": pair.shape[1], "rho": rho, "p": float(2 * stdtr(freedom, -abs(t)))}


def _complete_ranks(*columns: ArrayLike) -> Floats:
    return np.asarray(pd.DataFrame(np.array(columns, dtype=np.float64).T).dropna().rank()).T


def skewness(values: Floats) -> float:
    return float(((values - values.mean()) ** 3).mean() / values.std() ** 3) if np.ptp(values) else nan


def ridge_r2(x: Floats, y: Floats) -> float:
    """Mean R² over five consecutive folds, the penalty chosen by five folds within each training set.

    A fold in which y is constant has no R² and is left out. (scikit-learn would score it 1 or 0, and a 1
    would say that log-probability predicts a confidence that never varies.)
    """
    if len(y) < MIN_RIDGE_TRIALS:
        return nan
    scores = []
    for train, test in _folds(len(y)):
        inner = _mean_defined(
            [_r2(x[train], y[train], fit, held, PENALTIES) for fit, held in _folds(len(train))]
        )
        penalty = PENALTIES[[0 if inner is None else int(np.argmax(inner))]]
        scores.append(_r2(x, y, train, test, penalty))
    mean = _mean_defined(scores)
    return nan if mean is None else float(mean[0])


def _folds(n: int) -> list[tuple[NDArray, NDArray]]:
    return [(np.delete(np.arange(n), test), test) for test in np.array_split(np.arange(n), FOLDS)]


def _r2(x: Floats, y: Floats, train: NDArray, test: NDArray, penalties: Floats) -> Floats | None:
    """One score per penalty. With one predictor, ridge regression has a closed form."""
    if not np.ptp(y[test]):
        return None
    x_mean, y_mean = x[train].mean(), y[train].mean()
    centred = x[train] - x_mean
    slopes = centred @ (y[train] - y_mean) / (centred @ centred + penalties)
    errors = y[test] - y_mean - np.outer(slopes, x[test] - x_mean)
    return np.asarray(1 - (errors**2).mean(axis=1) / y[test].var())


def _mean_defined(scores: list[Floats | None]) -> Floats | None:
    defined = [score for score in scores if score is not None]
    return np.asarray(np.mean(defined, axis=0)) if defined else None
