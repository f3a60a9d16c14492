"""The Python interface. It takes lists, arrays and pandas columns as people have them.

`correct` may hold booleans, 1/0, or words such as "yes" and "False". `confidence` may be on any scale that
`confscreen screen` reads; `scale` settles one that is ambiguous. A trial that lacks either is left out.
"""

from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confscreen.analysis.signals import unit_cut
from confscreen.errors import UserError
from confscreen.stats import abstention as _abstention
from confscreen.stats import auroc as _auroc
from confscreen.stats import screen as _screen
from confscreen.stats import stage_b as _stage_b
from confscreen.stats.counts import Seed
from confscreen.stats.terms import Estimate, Kind, Protocol, Verdict
from confscreen.study.strict import suggest
from confscreen.study.values import Confidence, read_confidence, read_correctness


@dataclass(frozen=True)
class _Trials:
    graded: NDArray[np.float64]
    confidence: Confidence

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(self.graded) & ~np.isnan(self.confidence.values))

    def pairs(self, rows: NDArray[np.bool_] | None = None) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
        rows = self.usable if rows is None else rows
        return self.graded[rows] == 1, self.confidence.values[rows]


def screen(
    correct: Any,
    confidence: Any,
    protocol: str = "portable",
    *,
    cut: float | None = None,
    scale: str | None = None,
    n_resamples: int = 10_000,
    rng: Seed = 42,
) -> _screen.ScreenResult:
    """Stage A: the indices, both tiers, the evidence and the verdict. `.missing` counts the trials left out.

    `cut` replaces the protocol's own line between high and low confidence.
    """
    return _screened(_read(correct, confidence, scale), protocol, cut, n_resamples, rng)


def auroc2(
    correct: Any, confidence: Any, n_resamples: int = 10_000, *, scale: str | None = None, rng: Seed = 42
) -> _auroc.Auroc:
    """The chance that a right answer gets more confidence than a wrong one, with its 95% interval."""
    trials = _read(correct, confidence, scale, ranks_only=True)
    return _auroc.auroc2(*trials.pairs(), n_resamples=_counted(n_resamples), rng=rng)


def auroc2_difference(
    correct_a: Any,
    confidence_a: Any,
    correct_b: Any,
    confidence_b: Any,
    *,
    n_resamples: int = 10_000,
    rng: Seed = 42,
) -> Estimate:
    """AUROC2 of a minus that of b, for the same items in the same order, with a paired 95% interval."""
    a, b = (
        _read(correct_a, confidence_a, None, ranks_only=True),
        _read(correct_b, confidence_b, None, ranks_only=True),
    )
    if len(a.graded) != len(b.graded):
        raise UserError(
            f"a has {len(a.graded):,} trials and b has {len(b.graded):,}. Give both the same items."
        )
    both = a.usable & b.usable
    return _auroc.auroc2_difference(
        *a.pairs(both), *b.pairs(both), n_resamples=_counted(n_resamples), rng=rng
    )


def stage_b(
    correct: Any,
    confidence: Any,
    protocol: str = "portable",
    *,
    cut: float | None = None,
    scale: str | None = None,
    show_withheld: bool = False,
    rng: Seed = 42,
) -> _stage_b.StageB:
    """Calibration, risk–coverage and meta-d′. After a `stop` each part is None, with the reason beside it."""
    trials = _read(correct, confidence, scale)
    screened = _screened(trials, protocol, cut, 10_000, rng)
    if screened.verdict is Verdict.STOP and not show_withheld:
        why = f"The verdict is stop. {screened.reason}"
        return _stage_b.StageB(None, why, None, why, None, why)
    return _stage_b.stage_b(*trials.pairs(), kind=trials.confidence.kind, rng=rng)


def abstention(
    correct: Any,
    confidence: Any,
    risk: float = 0.1,
    delta: float = 0.05,
    *,
    protocol: str = "portable",
    cut: float | None = None,
    scale: str | None = None,
) -> _abstention.Abstention:
    """The lowest threshold that keeps the error rate within `risk`, with probability 1 − `delta`.

    `.threshold` is in the units of `confidence`. It is None if there is none, or if the verdict is `stop`.
    """
    if not (0 < risk < 1 and 0 < delta < 1):
        raise UserError(
            f"risk is {risk} and delta is {delta}. Give each as a share between 0 and 1, such as 0.05."
        )
    trials = _read(correct, confidence, scale, ranks_only=True)
    screened = _screened(trials, protocol, cut, 10_000, 42)
    if screened.verdict is Verdict.STOP:
        why = f"No threshold is offered, because the verdict is stop. {screened.reason}"
        return _abstention.Abstention(None, 0.0, risk, delta, screened.n, 0, nan, nan, why)
    return _abstention.abstention(
        trials.pairs()[0], trials.confidence.stated[trials.usable], risk=risk, delta=delta
    )


def _read(correct: Any, confidence: Any, scale: str | None, *, ranks_only: bool = False) -> _Trials:
    trials = _Trials(read_correctness(correct), read_confidence(confidence, scale, lenient=ranks_only))
    if len(trials.graded) != len(trials.confidence.values):
        raise UserError(
            f"correct has {len(trials.graded):,} values and confidence "
            f"has {len(trials.confidence.values):,}. "
            "Give one of each per trial."
        )
    return trials


def _screened(
    trials: _Trials, protocol: str, cut: float | None, n_resamples: int, rng: Seed
) -> _screen.ScreenResult:
    if protocol not in list(Protocol):
        raise UserError(f"There is no protocol '{protocol}'. {suggest(str(protocol), Protocol)}")
    kind = trials.confidence.kind
    return _screen.screen(
        *trials.pairs(),
        kind=kind,
        protocol=Protocol(protocol),
        cut=None if cut is None or kind is Kind.BINARY else unit_cut(cut, trials.confidence.units),
        missing=int(np.count_nonzero(~trials.usable)),
        n_resamples=_counted(n_resamples),
        rng=rng,
    )


def _counted(n_resamples: int) -> int:
    if n_resamples < 1:
        raise UserError(f"n_resamples is {n_resamples}. Ask for at least one.")
    return int(n_resamples)
