"""The maximum-likelihood fit of meta-d′ (Maniscalco and Lau 2012), for many tables at once.

A table is indexed [response, right or wrong, rating], with ratings rising. Given a response, the evidence
for it is a normal variable cut off at the decision criterion, and rating criteria lie beyond that.
"""

import numpy as np
from scipy.special import log_ndtr, ndtri

from confscreen.stats.counts import Floats

_MAX_STEPS = 200
_TOLERANCE = 1e-7  # log-likelihood still to gain


def fit(tables: Floats, bias: Floats, start: Floats | None = None) -> Floats:
    """For each table: meta-d′, then each response's rating criteria. NaN where the fit does not settle.

    `bias` is the type 1 criterion over d′, for each table and response, signed so that a positive one
    makes that response rarer. Fisher scoring runs on all tables together, since a general optimiser
    called once per resample would take a hundred times as long.
    """
    # Where each evidence distribution is cut off, in its own z units, per unit of meta-d′.
    lean = bias[:, :, None, None] + np.array([[-0.5], [0.5]])
    params = _chance_fit(tables) if start is None else np.tile(start, (len(tables), 1))
    stride = np.ones(len(tables))
    open_fits = np.arange(len(tables))
    with np.errstate(all="ignore"):  # a step too far gives NaN, and is then shortened
        for _ in range(_MAX_STEPS):
            likelihood, step, gain = _scoring_step(params[open_fits], tables[open_fits], lean[open_fits])
            moving = ~(gain < _TOLERANCE)
            open_fits, likelihood, step = open_fits[moving], likelihood[moving], step[moving]
            if not len(open_fits):
                break
            trial = params[open_fits] + stride[open_fits, None] * step
            better = _likelihood(tables[open_fits], _tails(trial, lean[open_fits])[2]) > likelihood
            params[open_fits[better]] = trial[better]
            stride[open_fits] = np.minimum(stride[open_fits] * np.where(better, 2, 0.25), 1)
    params[open_fits] = np.nan
    return params


def _chance_fit(tables: Floats) -> Floats:
    """The best fit with meta-d′ at 0, where the criteria have a closed form."""
    ratings = tables.sum(axis=2)
    above = 1 - np.cumsum(ratings, axis=-1)[..., :-1] / ratings.sum(axis=-1, keepdims=True)
    return np.column_stack([np.zeros(len(tables)), -ndtri(above / 2).reshape(len(tables), -1)])


def _tails(params: Floats, lean: Floats) -> tuple[Floats, Floats, Floats]:
    """At each rating's lower criterion: z, the log of the area above, and that area given the response."""
    criteria = params[:, 1:].reshape(*lean.shape[:2], 1, -1)
    z = params[:, 0, None, None, None] * lean + np.insert(criteria, 0, 0, axis=-1)
    log_tail = log_ndtr(-z)
    return z, log_tail, np.exp(log_tail - log_tail[..., :1])


def _per_rating(at_least: Floats) -> Floats:
    chance = at_least.copy()
    chance[:, :, :, :-1] -= at_least[:, :, :, 1:]
    return chance


def _likelihood(tables: Floats, at_least: Floats) -> Floats:
    return np.asarray((tables * np.log(_per_rating(at_least))).sum(axis=(1, 2, 3)))


def _scoring_step(params: Floats, tables: Floats, lean: Floats) -> tuple[Floats, Floats, Floats]:
    """The log-likelihood, the step towards its maximum, and about how much that step gains."""
    n_tables, n_responses, _, n_ratings = tables.shape
    z, log_tail, at_least = _tails(params, lean)
    hazard = np.exp(-z * z / 2 - log_tail) / np.sqrt(2 * np.pi)
    slopes = np.zeros((*tables.shape, params.shape[1]))
    slopes[..., 0] = lean * at_least * (hazard[..., :1] - hazard)
    for index, (response, below) in enumerate(np.ndindex(n_responses, n_ratings - 1), start=1):
        slopes[:, response, :, below + 1, index] = -(at_least * hazard)[:, response, :, below + 1]
    jacobian = _per_rating(slopes).reshape(n_tables, -1, params.shape[1])
    chance = _per_rating(at_least)
    score = (tables / chance).reshape(n_tables, 1, -1) @ jacobian
    weight = (tables.sum(axis=-1, keepdims=True) / chance).reshape(n_tables, -1, 1)
    information = jacobian.mT @ (weight * jacobian) + 1e-6 * np.eye(params.shape[1])
    step = np.linalg.solve(information, score.mT)
    return _likelihood(tables, at_least), step[..., 0], (score @ step)[:, 0, 0] / 2
