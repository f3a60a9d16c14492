"""Trials with a known AUROC2, for the simulations of error rates."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice, product

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from confscreen.stats.counts import Counts
from confscreen.stats.screen.verdict import rule_on
from confscreen.stats.terms import Evidence, Kind, Verdict

# Each stepped signal's values, and the share of wrong answers that lies below each step up.
STEPS: dict[str, tuple[list[float], list[float]]] = {
    "binary": ([0, 1], [0.4]),
    "tied": ([0.2, 0.4, 0.6, 0.8, 0.9, 1], [0.1, 0.25, 0.45, 0.7, 0.9]),
}
SHAPES = (*STEPS, "continuous")


@cache
def shift_for(shape: str, auroc: float) -> float:
    """How far right answers' latent normal must lie above wrong answers' to give this AUROC2 after ties."""
    if shape == "continuous":
        return float(np.sqrt(2) * ndtri(auroc))
    edges = ndtri([0, *STEPS[shape][1], 1])
    beaten = (ndtr(edges[1:]) + ndtr(edges[:-1])) / 2
    return float(brentq(lambda shift: np.diff(ndtr(edges - shift)) @ beaten - auroc, -1, 5))


def draw_signal(shape: str, auroc: float, correct: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    latent = rng.normal(size=len(correct))
    if auroc == 1:  # right answers get the upper half of the scale, and wrong ones the lower
        value: np.ndarray = (ndtr(latent) + correct) / 2
        if shape == "binary":
            return correct.astype(float)
        return np.ceil(value * 10) / 10 - 0.05 if shape == "tied" else value
    value = ndtr(latent + shift_for(shape, auroc) * correct)
    if shape == "continuous":
        return value
    return np.asarray(np.take(STEPS[shape][0], np.digitize(value, STEPS[shape][1])), dtype=float)


def kind_of(shape: str) -> Kind:
    return Kind.BINARY if shape == "binary" else Kind.PROBABILITY


# Where the commonest value lies on the scale, and its share of the trials.
SKEWS = {
    "even": (0, 0),
    "60% top": (1, 0.6),
    "90% top": (1, 0.9),
    "99% top": (1, 0.99),
    "60% bottom": (0, 0.6),
    "90% bottom": (0, 0.9),
    "80% middle": (0.5, 0.8),
    "92% middle": (0.5, 0.92),
}
# The fewest and most samples an item, and what ties an item's confidences together.
REPEATS = {
    "1": (1, 1, None),
    "3 correlated": (3, 3, 0.5),
    "10 correlated": (10, 10, 0.8),
    "10 by answer": (10, 10, None),
    "1–10 correlated": (1, 10, 0.8),
    "1–10 by answer": (1, 10, None),
}


@dataclass(frozen=True)
class Design:
    """One kind of run. Confidence is a latent normal cut into levels, shifted upwards for right answers."""

    accuracy: float
    levels: int
    skew: str
    trials: int
    samples: str
    auroc: float

    def __str__(self) -> str:
        return f"{self.accuracy:.0%} right, {self.levels} levels ({self.skew}), {self.trials:,} trials"

    @cached_property
    def latent(self) -> tuple[float, np.ndarray] | None:
        """The shift and the edges that give this AUROC2 after ties. None if no shift can."""
        position, share = SKEWS[self.skew]
        shares = np.full(self.levels, (1 - share) / (self.levels - bool(share)))
        if share:
            shares[round(position * (self.levels - 1))] = share
        grid = np.linspace(-6, 12, 1_000)

        def edges(shift: float) -> np.ndarray:
            below = self.accuracy * ndtr(grid - shift) + (1 - self.accuracy) * ndtr(grid)
            return np.interp(np.cumsum(shares)[:-1], below, grid)

        def excess(shift: float) -> float:
            ends = np.r_[-np.inf, edges(shift), np.inf]
            return float(np.diff(ndtr(ends - shift)) @ (ndtr(ends[1:]) + ndtr(ends[:-1])) / 2 - self.auroc)

        if excess(6) < 0:
            return None
        shift = brentq(excess, -1, 6)
        return shift, edges(shift)

    def draw(self, rng: np.random.Generator) -> Counts:
        fewest, most, correlation = REPEATS[self.samples]
        item = np.repeat(np.arange(self.trials), rng.integers(fewest, most + 1, self.trials))[: self.trials]

        def correlated(share: float) -> np.ndarray:
            shared = rng.normal(size=item[-1] + 1)[item]
            return np.sqrt(share) * shared + np.sqrt(1 - share) * rng.normal(size=self.trials)

        correct = correlated(0.8) < ndtri(self.accuracy)
        if correlation is None:  # one right answer and five wrong ones, each with a confidence of its own
            answer = np.where(correct, 0, rng.integers(1, 6, self.trials))
            noise = rng.normal(size=(item[-1] + 1, 6))[item, answer]
        else:
            noise = correlated(correlation)
        shift, edges = self.latent
        return Counts.of(correct, np.searchsorted(edges, noise + shift * correct) / (self.levels - 1), item)

    def passes(self, runs: int, rng: np.random.Generator) -> np.ndarray:
        """For each run that the target speaks of: whether it gets `interpret`, and `informative`."""
        kind, outcomes = Kind.BINARY if self.levels == 2 else Kind.PROBABILITY, []
        for counts in (self.draw(rng) for _ in range(runs)):
            if self.auroc == 0.5 or (
                min(counts.items_by_class) >= 50 and counts.total.max() < 0.95 * counts.n
            ):
                ruling = rule_on(counts, kind, rough_p=True)
                outcomes.append(
                    [ruling.verdict == Verdict.INTERPRET, ruling.evidence == Evidence.INFORMATIVE]
                )
        return np.array(outcomes, dtype=bool).reshape(-1, 2)


def designs(auroc: float, samples: str, count: int, rng: np.random.Generator) -> list[Design]:
    """A random choice among the combinations that can be. A real signal needs 50 trials in each class."""
    every = product((0.05, 0.3, 0.7, 0.9, 0.97), (2, 3, 10, 100), SKEWS, (100, 300, 1_000, 5_000))
    possible = [
        Design(accuracy, levels, skew, trials, samples, auroc)
        for accuracy, levels, skew, trials in every
        if not (levels == 2 and "middle" in skew)
        and (auroc == 0.5 or (min(accuracy, 1 - accuracy) * trials >= 50 and SKEWS[skew][1] < 0.95))
    ]
    shuffled = (possible[index] for index in rng.permutation(len(possible)))
    return list(islice((design for design in shuffled if design.latent), count))
