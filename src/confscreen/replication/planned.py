"""The planned analyses of arXiv:2604.22215, A1 to A8. The paper has no A5."""

from math import isnan, nan

import scipy  # scipy.stats takes half a second, and so loads on first use

from confscreen.analysis.results import SignalResult
from confscreen.core.json_and_csv import Row
from confscreen.replication.estimators import skewness
from confscreen.replication.hypotheses import RESCUED
from confscreen.replication.study_frames import Study, Unsupported
from confscreen.stats.terms import Kind, Tier


def distributions(study: Study) -> list[Row]:
    rows = []
    for result in study.stated:
        values = result.pairs[1]
        row = _cell(result) | {
            "n_total": len(result.trials.table),
            "n": values.size,
            "parse_rate": result.parse_rate,
        }
        if values.size and result.signal.kind is not Kind.SCORE:
            row |= {
                "mean": float(values.mean()),
                "sd": float(values.std(ddof=1)) if values.size > 1 else nan,
                "skewness": skewness(values),
                "ceiling_rate": result.ceiling_rate(study.rules.ceiling),
                "below_50": float((values < 0.5).mean()),
                "below_20": float((values < 0.2).mean()),
            }
        rows.append(row | {"excluded": study.excluded(result)})
    return rows


def screens(study: Study) -> list[Row]:
    return [
        _cell(r)
        | {name: getattr(r.screen, name) for name in ("a", "b", "c", "d", "TRIN")}
        | {name: getattr(r.screen, name).value for name in ("L", "Fp", "RBS", "r")}
        | {"tier": r.screen.tier, "reason": r.screen.tier_reason, "excluded": study.excluded(r)}
        for r in study.stated
    ]


def aurocs(study: Study) -> list[Row]:
    return [
        _cell(r)
        | {
            "n": r.screen.n,
            "auroc2": r.screen.auroc2.value,
            "low": r.screen.auroc2.low,
            "high": r.screen.auroc2.high,
        }
        for r in study.stated
    ]


def transitions(study: Study) -> list[Row]:
    """McNemar's exact test is of Invalid against any other tier, over the models that are not excluded."""
    rules = study.rules
    numeric = {cell.model: cell for cell in study.figures if cell.condition == rules.numeric}
    pairs = [
        (numeric[c.model], c)
        for c in study.figures
        if c.condition == rules.categorical and c.model in numeric
    ]
    if not pairs:
        raise Unsupported(f"needs a model under both {rules.numeric} and {rules.categorical}")
    rows: list[Row] = [
        {
            "model": first.model,
            "numeric_tier": first.tier,
            "categorical_tier": second.tier,
            "rescued": first.tier is Tier.INVALID and second.tier in RESCUED,
            "excluded": any(c.excluded(rules) for c in (first, second)),
        }
        for first, second in pairs
    ]
    kept = [
        (r["numeric_tier"] is Tier.INVALID, r["categorical_tier"] is Tier.INVALID)
        for r in rows
        if not r["excluded"]
    ]
    left, entered = kept.count((True, False)), kept.count((False, True))
    p = float(scipy.stats.binomtest(left, left + entered).pvalue) if left + entered else 1.0 if kept else nan
    return [row | {"mcnemar_p": p} for row in rows]


def logprob_fits(study: Study) -> list[Row]:
    if all(isnan(cell.r2) for cell in study.figures):
        raise Unsupported(
            "needs a cell with token log-probabilities and 20 parsed trials whose confidence varies"
        )
    return [
        {"model": c.model, "condition": c.condition, "r2": c.r2, "excluded": c.excluded(study.rules)}
        for c in study.figures
    ]


def worst_cases(study: Study) -> list[Row]:
    return [
        _cell(r)
        | {
            "parse_rate": r.parse_rate,
            "tier": r.screen.tier,
            "unusable_share": 1 - r.parse_rate * (r.screen.tier is Tier.VALID),
        }
        for r in study.stated
    ]


def ceiling_with_failures(study: Study) -> list[Row]:
    cells = [cell for cell in study.figures if cell.condition == study.rules.numeric]
    if not cells:
        raise Unsupported(f"needs the {study.rules.numeric} condition")
    return [
        {
            "model": cell.model,
            "failures": cell.n_total - cell.n_parsed,
            "ceiling_rate": cell.ceiling_rate,
            "with_failures": cell.ceiling_rate_with_failures,
            "excluded": cell.excluded(study.rules),
        }
        for cell in cells
    ]


def _cell(result: SignalResult) -> Row:
    return {"model": result.cell.model, "condition": result.cell.condition}
