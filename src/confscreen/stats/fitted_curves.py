"""A probability of being right from several inputs, as plain data. `stats/regression.py` fits it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from confscreen.stats.counts import Floats


@dataclass(frozen=True)
class Term:
    """What one input adds to the log-odds: straight between the knots, and level beyond them."""

    knots: tuple[float, ...]
    log_odds: tuple[float, ...]  # at each knot
    if_missing: float

    def of(self, values: Floats) -> Floats:
        # Exactly 0 is what a fit gives where it never saw the input missing, and then nothing is known.
        return np.where(
            np.isnan(values), self.if_missing or np.nan, np.interp(values, self.knots, self.log_odds)
        )


@dataclass(frozen=True)
class Curve:
    """The probability of being right at each value of one signal."""

    intercept: float
    term: Term

    def probability(self, value: float) -> float:
        return float(logistic(self.intercept + self.term.of(np.array([value], dtype=np.float64)))[0])


@dataclass(frozen=True)
class StateProbe:
    """A weighted sum of hidden states, and what it adds to the log-odds."""

    weights: tuple[float, ...]
    offset: float
    term: Term


@dataclass(frozen=True)
class Combination:
    intercept: float
    terms: dict[str, Term]  # by the input's column
    probe: StateProbe | None
    items: int  # that it was fitted on
    classes: dict[str, float] | None = None  # what each adds to the log-odds, where the class is an input

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.terms)

    def probabilities(
        self,
        inputs: Mapping[str, Floats],
        states: NDArray[np.floating] | None,
        classes: Sequence[str | None] = (),
    ) -> Floats:
        """A missing input is NaN, and so is the result if the fit never saw it missing.

        `states` has a row for each trial, and is needed where there is a probe. So are `classes`, where
        they are an input. One that the fit has not met adds nothing, and None gives NaN.
        """
        parts = [term.of(inputs[column]) for column, term in self.terms.items()]
        if self.probe:
            assert states is not None
            parts.append(self.probe.term.of(states @ np.array(self.probe.weights) + self.probe.offset))
        if self.classes is not None:
            parts.append(np.array([np.nan if own is None else self.classes.get(own, 0) for own in classes]))
        return logistic(self.intercept + np.sum(parts, axis=0))


def logistic(log_odds: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))
