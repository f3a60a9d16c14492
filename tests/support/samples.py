"""Trials for the tests of the statistics."""

import numpy as np
from hypothesis import strategies as st
from scipy.special import ndtr, ndtri


def from_table(a, b, c, d, high=1.0, low=0.0):
    return np.repeat([True, False, True, False], [a, b, c, d]), np.repeat([high, low], [a + b, c + d])


def simulate(n=524, auroc=0.75, accuracy=0.7, decimals=None, seed=0):
    """Confidence between 0 and 1 with this true AUROC2, before any rounding."""
    rng = np.random.default_rng(seed)
    correct = rng.random(n) < accuracy
    confidence = ndtr(rng.normal(size=n) + np.sqrt(2) * ndtri(auroc) * correct)
    return correct, confidence if decimals is None else confidence.round(decimals)


@st.composite
def small_samples(draw):
    """Any few trials: empty, constant, of one class, tied or distinct."""
    values = draw(st.sampled_from([st.just(0.9), st.sampled_from([0.0, 0.3, 0.5, 1.0]), st.floats(0, 1)]))
    rows = draw(st.lists(st.tuples(st.booleans(), values), min_size=draw(st.sampled_from([0, 0, 25]))))
    return np.array([row[0] for row in rows], dtype=bool), np.array([row[1] for row in rows], dtype=float)
