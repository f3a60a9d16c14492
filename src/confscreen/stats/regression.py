"""Fitting a combination: a ridge regression on hidden states, then a logistic one on all inputs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray

from confscreen.stats.counts import Bools, Floats, Ints
from confscreen.stats.fitted_curves import Combination, Curve, StateProbe, Term, logistic

KNOTS = 33
FOLDS = 5
PENALTIES = (1.0, 4.0, 16.0, 64.0, 256.0)
CLASS_PENALTIES = (0.25, 1.0, 4.0)
MOST_CLASSES = 200  # that get a weight of their own
LEAST_GAIN = 2  # in cross-validated log-likelihood, for the classes to enter
RIDGE_PENALTIES = tuple(np.logspace(-1.5, 2.5, 9).tolist())  # per dimension of the states
INTERCEPT_PENALTY = 0.1  # keeps it finite where all answers are right, or all wrong


@dataclass(frozen=True)
class Ridge:
    weights: Floats
    offset: float
    left_out: Floats  # each row's score from a fit without that row, and without its document
    penalty: float


@dataclass(frozen=True, order=True)
class _Tried:
    loss: float
    design: Floats = field(compare=False)
    penalties: Floats = field(compare=False)
    log_odds: Floats = field(compare=False)  # cross-validated


@dataclass(frozen=True)
class _Ranks:
    """An input's values as normal scores, so that no scale, skew or outlier matters."""

    knots: Floats
    scores: Floats

    @classmethod
    def of(cls, values: Floats) -> Self:
        known = np.sort(values[np.isfinite(values)])
        if not known.size:
            return cls(np.zeros(1), np.zeros(1))
        # Closer together at the ends, where thresholds lie.
        shares = (1 - np.cos(np.linspace(0, np.pi, KNOTS))) / 2
        knots = np.unique(np.quantile(known, shares, method="nearest"))
        ranks = np.searchsorted(known, knots, "left") + np.searchsorted(known, knots, "right")
        return cls(knots, np.array([NormalDist().inv_cdf(rank / (2 * known.size)) for rank in ranks]))

    def design(self, values: Floats) -> list[Floats]:
        missing = np.isnan(values)
        return [np.where(missing, 0, np.interp(values, self.knots, self.scores)), missing.astype(np.float64)]

    def term(self, slope: float, if_missing: float) -> Term:
        return Term(tuple(self.knots.tolist()), tuple((slope * self.scores).tolist()), if_missing)


def fit_combination(
    correct: Bools,
    inputs: Mapping[str, Floats],
    item: Ints,
    states: NDArray[np.floating] | None = None,
    classes: Sequence[str] = (),
    document: Ints | None = None,
) -> tuple[Combination, Floats]:
    """The fit, and each trial's cross-validated probability. `item` numbers the items from 0, in any order.

    An item weighs the same however many trials it has, and is never on both sides of a cross-validation.
    `classes` has each trial's predicted class. They are an input only where cross-validation favours that.
    Items with one number in `document` are different trials, but cross-validation keeps them together too.
    """
    _, firsts, sizes = np.unique(item, return_index=True, return_counts=True)
    document = item if document is None else document
    ridge = None if states is None else fit_ridge(states[firsts], correct[firsts], document[firsts])
    columns = [*inputs.values(), *([ridge.left_out[item]] if ridge else [])]
    ranks = [_Ranks.of(values) for values in columns]
    design, weight = _design(ranks, columns), 1 / sizes[item]
    width, names = design.shape[1], _commonest(classes)

    def tried(design: Floats, penalties: Floats) -> _Tried:
        log_odds = _cross_validated(design, correct, weight, document % FOLDS, penalties)
        return _Tried(_loss(log_odds, correct, weight), design, penalties, log_odds)

    best = min(tried(design, np.r_[INTERCEPT_PENALTY, np.full(width - 1, p)]) for p in PENALTIES)
    if names:
        wider = np.column_stack([design, np.array(classes)[:, None] == np.array(names)])
        by_class = min(tried(wider, np.r_[best.penalties, np.full(len(names), p)]) for p in CLASS_PENALTIES)
        best = by_class if by_class.loss < best.loss - LEAST_GAIN else best
    coefficients = fit_logistic(best.design, correct, weight, best.penalties)
    intercept, terms = _terms(ranks, coefficients[:width])
    probe = StateProbe(tuple(ridge.weights.tolist()), ridge.offset, terms.pop()) if ridge else None
    offsets = dict(zip(names, coefficients[width:].tolist(), strict=False)) or None
    combination = Combination(
        intercept, dict(zip(inputs, terms, strict=True)), probe, len(np.unique(document)), offsets
    )
    return combination, logistic(best.log_odds)


def fit_curve(correct: Bools, values: Floats, item: Ints) -> Curve:
    ranks = [_Ranks.of(values)]
    weight = 1 / np.bincount(item)[item]
    intercept, (term,) = _terms(ranks, fit_logistic(_design(ranks, [values]), correct, weight, PENALTIES[0]))
    return Curve(intercept, term)


def fit_logistic(
    design: Floats,
    outcome: Bools | Floats,
    weight: Floats,
    penalty: float | Floats,
    start: Floats | None = None,
) -> Floats:
    """Coefficients with a squared penalty, by Newton's method. The first column is the intercept's.

    `outcome` may be shares. `penalty` is one for all slopes, or one for each coefficient.
    `start` only saves steps.
    """
    penalties = (
        np.r_[INTERCEPT_PENALTY, np.full(design.shape[1] - 1, penalty)] if np.ndim(penalty) == 0 else penalty
    )
    coefficients = np.zeros(design.shape[1]) if start is None else start.copy()
    for _ in range(100):
        p = logistic(design @ coefficients)
        gradient = design.T @ (weight * (outcome - p)) - penalties * coefficients
        step = np.linalg.solve((design.T * (weight * p * (1 - p))) @ design + np.diag(penalties), gradient)
        longest = np.abs(step).max()
        coefficients += step / max(1, longest)  # a long step can overshoot
        if longest < 1e-6:
            break
    return coefficients


def fit_ridge(states: NDArray[np.floating], correct: Bools, document: Ints | None = None) -> Ridge | None:
    """With the penalty of least leave-one-out error. None if the states predict no better than the mean."""
    n, centre = len(states), states.mean(axis=0, dtype=np.float64)
    spread = states.std(axis=0, dtype=np.float64)
    spread[spread <= 1e-6 * np.abs(centre)] = np.inf  # a constant gets no weight
    x, y = states - centre, correct - correct.mean()
    x /= spread
    basis, variances = _principal_axes(x)
    along, document = basis.T @ y, np.arange(n) if document is None else document
    # Without its own row, the mean is lower for a right answer. That must not pass for a score.
    others_mean = -np.bincount(document, y)[document] / (n - np.bincount(document)[document])
    blocks = _blocks(document)
    best, least = None, float(np.mean((y - others_mean) ** 2))
    for penalty in np.array(RIDGE_PENALTIES) * x.shape[1]:
        kept = variances / (variances + penalty)
        errors = y - basis @ (kept * along)
        for rows in blocks:  # from the residuals to the errors of a fit without the document
            leverage = 1 / n + (basis[rows] * kept) @ basis[rows].mT
            errors[rows] = np.linalg.solve(np.eye(rows.shape[1]) - leverage, errors[rows][..., None])[..., 0]
        if (error := float(np.mean(errors**2))) < least:
            best, least = (float(penalty), errors), error
    if best is None:
        return None
    penalty, errors = best
    weights = x.T @ (basis @ (along / (variances + penalty))) / spread
    return Ridge(weights, float(-centre @ weights), y - errors - others_mean, penalty)


def _blocks(document: Ints) -> list[Ints]:
    """For each size of document, a matrix with the rows of one document in each line."""
    order = np.argsort(document, kind="stable")
    sizes = np.bincount(document)[document[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]


def _principal_axes(x: Floats) -> tuple[Floats, Floats]:
    """Left singular vectors and squared singular values, from the smaller of the two Gram matrices."""
    wide = x.shape[0] <= x.shape[1]
    variances, axes = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    real = variances > 1e-10 * variances[-1]
    variances, axes = variances[real], axes[:, real]
    if not wide:
        axes = x @ axes
        axes /= np.sqrt(variances)
    return axes, variances


def _commonest(classes: Sequence[str]) -> list[str]:
    counts = Counter(classes)
    return sorted(counts, key=lambda name: (-counts[name], name))[:MOST_CLASSES]


def _design(ranks: list[_Ranks], columns: list[Floats]) -> Floats:
    parts = [part for own, values in zip(ranks, columns, strict=True) for part in own.design(values)]
    return np.column_stack([np.ones(len(columns[0])), *parts])


def _terms(ranks: list[_Ranks], coefficients: Floats) -> tuple[float, list[Term]]:
    pairs = coefficients[1:].reshape(-1, 2).tolist()
    return float(coefficients[0]), [own.term(*pair) for own, pair in zip(ranks, pairs, strict=True)]


def _cross_validated(design: Floats, correct: Bools, weight: Floats, fold: Ints, penalty: Floats) -> Floats:
    log_odds, fit = np.empty(len(correct)), None
    for out in (fold == number for number in range(FOLDS)):
        fit = fit_logistic(design[~out], correct[~out], weight[~out], penalty, start=fit)
        log_odds[out] = design[out] @ fit
    return log_odds


def _loss(log_odds: Floats, correct: Bools, weight: Floats) -> float:
    return float(weight @ np.logaddexp(0, np.where(correct, -log_odds, log_odds)))
