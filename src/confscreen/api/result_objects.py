"""What the Python functions return: the statistics' own results, with a short repr, a table and a plot."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any, Literal, Self

from confscreen.analysis.observations import Observations
from confscreen.api.notebook_display import as_html, for_notebook
from confscreen.certify.promise import Abstention
from confscreen.errors import UserError
from confscreen.report.text.numbers import estimate, number, percent
from confscreen.stats.metrics.stage_b import StageB
from confscreen.stats.screen.stage_a import ScreenResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Shown:
    @classmethod
    def of(cls, result: Any) -> Self:
        return cls(**{part.name: getattr(result, part.name) for part in fields(result)})

    def _figures(self) -> dict[str, str]:
        raise NotImplementedError

    def _sentences(self) -> list[str | None]:
        raise NotImplementedError

    def _line(self, name: str, *keys: str) -> str:
        figures = self._figures()
        return f"{name}({', '.join(f'{key}={figures[key]}' for key in keys)})"

    def _repr_html_(self) -> str:
        return as_html(
            "", [("attribute", "value [95% interval]"), *self._figures().items()], self._sentences()
        )


class ShownScreen(_Shown, ScreenResult):
    """The screen of one signal. A number that is undefined is NaN.

    verdict: "interpret", "caution" or "stop"; `reason` says why, and `next_step` what to do
    tier: the published rules' "Valid", "Indeterminate", "Invalid" or "Insufficient"
    evidence: whether confidence ranks right answers above wrong ones; `evidence_p` is the test's p
    auroc2, L, Fp, RBS, r: estimates, each with `value`, `low` and `high`
    accuracy, n, n_items, missing: of the usable trials, their items, and the trials left out
    cut: the line between high and low confidence, on 0–1; `a` to `d` count the trials on each side
    """

    __slots__ = ("_observed",)  # so that `vars` and `dataclasses.asdict` give the results alone

    def with_trials(self, observed: Observations) -> Self:
        self._observed = observed
        return self

    def __repr__(self) -> str:
        return self._line("ScreenResult", "verdict", "tier", "evidence", "auroc2", "n", "missing")

    def _figures(self) -> dict[str, str]:
        return (
            {name: str(getattr(self, name)) for name in ("verdict", "tier", "evidence", "n", "missing")}
            | {"accuracy": percent(self.accuracy)}
            | {name: estimate(getattr(self, name)) for name in ("auroc2", "L", "Fp", "RBS", "r")}
            | {"TRIN": number(self.TRIN)}
        )

    def _sentences(self) -> list[str | None]:
        return [self.reason, self.next_step]

    def plot(self) -> "Figure":
        """The confidence of right answers beside that of wrong ones."""
        from confscreen.report.figures.panel_plots import histograms

        correct, sureness, _ = self._observed.trials
        shown = [("", correct, sureness, self._observed.signal.kind)]
        return for_notebook(lambda: histograms(shown) if self.n else None, "No trial is usable.")


class ShownStageB(_Shown, StageB):
    """The usual metrics. A part that is None has its reason in `calibration_withheld` and so on.

    calibration: the estimates `ece`, `brier` and `overconfidence`, and the `bins`
    risk_coverage: the estimate `aurc`, and the curve as `coverage` and `risk`
    meta_d: the estimates `d_prime`, `meta_d` and `m_ratio`
    """

    def __repr__(self) -> str:
        return self._line("StageB", "calibration.ece", "risk_coverage.aurc", "meta_d.m_ratio")

    def _figures(self) -> dict[str, str]:
        parts = {
            "calibration": ("ece", "brier", "overconfidence"),
            "risk_coverage": ("aurc",),
            "meta_d": ("d_prime", "meta_d", "m_ratio"),
        }
        return {
            f"{part}.{name}": estimate(getattr(found, name)) if (found := getattr(self, part)) else "withheld"
            for part, names in parts.items()
            for name in names
        }

    def _sentences(self) -> list[str | None]:
        return list(
            dict.fromkeys((self.calibration_withheld, self.risk_coverage_withheld, self.meta_d_withheld))
        )

    def plot(self, kind: Literal["risk_coverage", "reliability"] = "risk_coverage") -> "Figure":
        """The error rate against the share answered, or accuracy against confidence."""
        from confscreen.report.figures.panel_plots import reliability_diagrams, risk_curves

        if kind == "risk_coverage":
            curves = [("", self.risk_coverage)] if self.risk_coverage else []
            return for_notebook(lambda: risk_curves(curves) if curves else None, self.risk_coverage_withheld)
        if kind == "reliability":
            bins = [("", self.calibration)] if self.calibration else []
            return for_notebook(
                lambda: reliability_diagrams(bins) if bins else None, self.calibration_withheld
            )
        raise UserError(f"There is no plot '{kind}'. Choose risk_coverage or reliability.")


class ShownAbstention(_Shown, Abstention):
    """Answer from `threshold` up: with probability 1 − `delta`, at most `risk` of those answers are wrong.

    threshold: in the units of your confidence; None if there is none, and `reason` then says why
    coverage, n_answered, n: the share and number of items that it answers, out of all
    error, error_high: the error rate seen among those, and its upper bound
    """

    def __repr__(self) -> str:
        return self._line("Abstention", "threshold", "coverage", "error", "risk", "delta")

    def _figures(self) -> dict[str, str]:
        shares = ("coverage", "error", "error_high", "risk", "delta")
        return (
            {"threshold": str(self.threshold)}
            | {name: percent(getattr(self, name)) for name in shares}
            | {"n_answered": str(self.n_answered), "n": str(self.n)}
        )

    def _sentences(self) -> list[str | None]:
        return [self.reason]
