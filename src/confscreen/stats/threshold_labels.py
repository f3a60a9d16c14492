"""Cuts and thresholds as the user would write them."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context

import numpy as np

from confscreen.stats.counts import Floats


@dataclass(frozen=True)
class Wording:
    """The statistics take higher for surer, and most scales as 0–1. This is the way back."""

    as_stated: Callable[[Floats], Floats] = np.asarray
    lower_is_surer: bool = False  # the values were negated
    unit: str = "item"  # what the independent things are called

    def turned(self, sureness: float) -> float:
        """In the signal's own direction."""
        return 0 - sureness if self.lower_is_surer else sureness

    def stated(self, sureness: float) -> float:
        """In the signal's own direction and units."""
        return float(self.as_stated(np.array([self.turned(sureness)]))[0])

    def label(self, cut: float, values: Floats) -> str:
        """A short decimal that selects the same `values` as `cut`; plain rounding could drop a tied value."""
        below = self.turned(self.stated(values[values < cut].max())) if (values < cut).any() else -np.inf
        cut = self.turned(self.stated(cut))
        for digits in range(4, 16):
            short = float(Context(digits, ROUND_FLOOR).create_decimal(repr(cut)))
            if short > below:
                return f"{self.turned(short):.15g}"
        return repr(self.turned(cut))

    def sides(self, cut: float, values: Floats) -> tuple[str, str]:
        """The values that count as high confidence, and those that count as low."""
        label = self.label(cut, values)
        if self.lower_is_surer:
            return f"{label} or less", f"over {label}"
        return f"{label} or more", f"under {label}"


AS_GIVEN = Wording()
