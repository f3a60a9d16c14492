"""Which clusters serve to fit and to choose. The others are held out, to report and to certify."""

import hashlib
from collections.abc import Collection, Sequence
from math import sqrt

import numpy as np

from confscreen.stats.counts import Bools

HALVED_UP_TO = 1_000  # items. A fit gains little beyond 500, and a test gains from every one
KEY_LENGTH = 10  # of a key that is stored


def choosing_share(items: int) -> float:
    """That which a fit gets."""
    return 0.5 * sqrt(HALVED_UP_TO / max(items, HALVED_UP_TO))


def choosing_keys(keys: Sequence[str], seed: int, share: float = 0.5, earlier: Collection[str] = ()) -> Bools:
    """A key's hash decides, so all cells agree. What was fitted on `earlier` never comes to certify."""
    sides = {
        key: key[:KEY_LENGTH] in earlier
        or int.from_bytes(hashlib.sha256(f"{seed} {key}".encode()).digest()[:8]) < share * 2**64
        for key in set(keys)
    }
    return np.array([sides[key] for key in keys], dtype=bool)
