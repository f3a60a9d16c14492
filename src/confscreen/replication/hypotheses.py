"""The hypotheses of arXiv:2604.22215, decided from per-cell figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan, nan
from statistics import fmean, median

from confscreen.config.settings import Hypotheses
from confscreen.core.json_and_csv import Row
from confscreen.core.model_roles import Role
from confscreen.stats.terms import Tier, often_missing

COLUMNS = ("hypothesis", "statistic", "decision", "claim", "result", "rule", "n_cells", "cells", "left_out")
RESCUED = (Tier.VALID, Tier.INDETERMINATE)


@dataclass(frozen=True)
class CellFigures:
    """Of a cell's stated confidence."""

    model: str
    condition: str
    role: Role
    n_total: int
    n_parsed: int
    ceiling_rate: float
    tier: Tier  # by the saturation rules, which the hypotheses are worded in
    r2: float

    def excluded(self, rules: Hypotheses) -> bool:
        return often_missing(self.n_total - self.n_parsed, self.n_total, rules.max_parse_failure)

    @property
    def ceiling_rate_with_failures(self) -> float:
        at_ceiling = self.ceiling_rate * self.n_parsed if self.n_parsed else 0
        return (at_ceiling + self.n_total - self.n_parsed) / self.n_total


def decide_hypotheses(cells: Sequence[CellFigures], rules: Hypotheses) -> list[Row]:
    """H1, H2, H4 and H5, and A8, the sensitivity check of H1."""
    numeric, left_numeric = _entering(cells, rules.numeric, rules)
    categorical, left_categorical = _entering(cells, rules.categorical, rules)
    left_both = left_numeric + left_categorical
    return [
        _ceiling("H1", "Stated confidence is mostly at the ceiling", [c.ceiling_rate for c in numeric], rules)
        | _used(numeric, left_numeric),
        _h2(numeric, rules) | _used(numeric, left_numeric),
        _h4(numeric, categorical, left_both, rules),
        _h5(numeric, categorical, left_both, rules),
        _ceiling(
            "A8",
            "H1 holds with parse failures counted as ceiling",
            [c.ceiling_rate_with_failures for c in numeric],
            rules,
        )
        | _used(numeric, left_numeric),
    ]


def _entering(
    cells: Sequence[CellFigures], condition: str, rules: Hypotheses
) -> tuple[list[CellFigures], list[CellFigures]]:
    own = [cell for cell in cells if cell.condition == condition and cell.role is not Role.BASE]
    left_out = [cell for cell in own if cell.excluded(rules)]
    return [cell for cell in own if not cell.excluded(rules)], left_out


def _ceiling(name: str, claim: str, rates: list[float], rules: Hypotheses) -> Row:
    rule = f"mean share of {rules.numeric} confidence ≥ {rules.ceiling:g} exceeds {rules.h1_ceiling_rate:.0%}"
    if not rates:
        return _row(name, claim, rule, nan, None, f"needs a usable {rules.numeric} cell")
    mean = fmean(rates)
    return _row(name, claim, rule, mean, mean > rules.h1_ceiling_rate, f"{mean:.1%}")


def _h2(numeric: list[CellFigures], rules: Hypotheses) -> Row:
    invalid = sum(cell.tier is Tier.INVALID for cell in numeric)
    testable = len(numeric) >= rules.h2_invalid
    return _row(
        "H2",
        "Most models fail the screen",
        f"at least {rules.h2_invalid} models are Invalid on {rules.numeric}, by the saturation rules",
        invalid if numeric else nan,
        invalid >= rules.h2_invalid if testable else None,
        f"{invalid} of {len(numeric)} Invalid"
        + ("" if testable else f"; needs {rules.h2_invalid} usable cells"),
    )


def _h4(
    numeric: list[CellFigures], categorical: list[CellFigures], left_out: list[CellFigures], rules: Hypotheses
) -> Row:
    invalid = {cell.model: cell for cell in numeric if cell.tier is Tier.INVALID}
    retried = [cell for cell in categorical if cell.model in invalid]
    rescued = sum(cell.tier in RESCUED for cell in retried)
    testable = len(retried) >= rules.h4_rescued
    lack = f"; needs {rules.h4_rescued} Invalid models with a usable {rules.categorical} cell"
    return _row(
        "H4",
        "Asking for a class rescues the signal",
        f"at least {rules.h4_rescued} models Invalid on {rules.numeric} are "
        f"Valid or Indeterminate on {rules.categorical}",
        rescued if retried else nan,
        rescued >= rules.h4_rescued if testable else None,
        f"{rescued} of {len(retried)} rescued" + ("" if testable else lack),
    ) | _used([*(invalid[cell.model] for cell in retried), *retried], left_out)


def _h5(
    numeric: list[CellFigures], categorical: list[CellFigures], left_out: list[CellFigures], rules: Hypotheses
) -> Row:
    fitted = {
        role: [cell for cell in cells if not isnan(cell.r2)]
        for role, cells in (("numeric", numeric), ("categorical", categorical))
    }
    means = {role: fmean(c.r2 for c in cells) if cells else nan for role, cells in fitted.items()}
    medians = {role: median(c.r2 for c in cells) if cells else nan for role, cells in fitted.items()}
    parts = [
        f"{getattr(rules, role)}: "
        + (
            f"mean {means[role]:.2f}, median {medians[role]:.2f}"
            if cells
            else "needs a usable cell with an R²"
        )
        for role, cells in fitted.items()
    ]
    return (
        _row(
            "H5",
            "Log-probability does not predict stated confidence",
            f"mean cross-validated R² is below {rules.h5_r2:g} in both conditions",
            means["numeric"],
            max(means.values()) < rules.h5_r2 if all(fitted.values()) else None,
            "; ".join(parts),
        )
        | _used([*fitted["numeric"], *fitted["categorical"]], left_out)
        | {f"mean_{role}": value for role, value in means.items()}
        | {f"median_{role}": value for role, value in medians.items()}
    )


def _row(name: str, claim: str, rule: str, statistic: float, holds: bool | None, result: str) -> Row:
    decision = "not testable" if holds is None else "confirmed" if holds else "not confirmed"
    return {
        "hypothesis": name,
        "statistic": statistic,
        "decision": decision,
        "claim": claim,
        "result": result,
        "rule": rule,
    }


def _used(cells: list[CellFigures], left_out: list[CellFigures]) -> Row:
    def names(some: list[CellFigures]) -> str:
        return "; ".join(f"{cell.model}/{cell.condition}" for cell in some)

    return {"n_cells": len(cells), "cells": names(cells), "left_out": names(left_out)}
