"""The exploratory analyses of arXiv:2604.22215: E1 to E10 and E-base."""

from math import nan

import pandas as pd
import scipy  # scipy.stats takes half a second, and so loads on first use

from confscreen.core.cells import Cell
from confscreen.core.json_and_csv import Row
from confscreen.core.model_roles import Role
from confscreen.replication.estimators import partial_spearman, spearman
from confscreen.replication.mixed_model import mixed_slope
from confscreen.replication.study_frames import CELL, HEDGES, Study, Unsupported
from confscreen.stats.terms import Kind

MAX_MIXED_CELLS = 25_000_000  # items × models, which the fit holds as one array


def hedges_by_correctness(study: Study) -> list[Row]:
    means = {f"{kind}_hedges": (kind, "mean") for kind in HEDGES}
    return _rows(_by_correctness(study.hedges).agg(n=("item", "size"), **means))


def length_by_correctness(study: Study) -> list[Row]:
    trials = study.parsed.dropna(subset="reply_tokens")
    if trials.empty:
        raise Unsupported("needs the replies' token counts")
    return _rows(
        _by_correctness(trials)["reply_tokens"].agg(n="size", mean="mean", sd="std", median="median")
    )


def item_sensitivity(study: Study) -> list[Row]:
    scaled = study.parsed.loc[study.parsed["scaled"], [*CELL, "item", "correct", "confidence"]]
    rows = []
    for condition, trials in scaled.groupby("condition", sort=False):
        trials = trials[trials.groupby("item")["model"].transform("size") > 1]
        if trials.empty:
            continue
        items = trials.groupby("item")[["correct", "confidence"]].mean()
        row = {"condition": condition, "models": trials["model"].nunique()} | spearman(
            items["correct"], items["confidence"]
        )
        if len(items) * row["models"] <= MAX_MIXED_CELLS:
            fit = mixed_slope(trials.assign(item_accuracy=trials["item"].map(items["correct"])))
            row |= {f"mixed_{name}": value for name, value in fit.items()}
        rows.append(row)
    if not rows:
        raise Unsupported("needs two models with parsed trials on the same items")
    return rows


def by_family(study: Study) -> list[Row]:
    cells = _saturation(study).dropna(subset="family")
    if cells.empty:
        raise Unsupported("needs a `family` on the models")
    return _rows(_mean_saturation(cells, "family"))


def by_size(study: Study) -> list[Row]:
    cells = _saturation(study).dropna(subset="billions")
    if cells["billions"].nunique() < 2:
        raise Unsupported("needs models of two sizes with parsed trials")
    return _rows(_mean_saturation(cells, "billions"))


def trace_length(study: Study) -> list[Row]:
    rows = []
    reasoning = study.parsed[(study.parsed["role"] == Role.REASONING) & study.parsed["trace_tokens"].notna()]
    graded = study.trials.groupby(["condition", "item"])["correct"].agg(["sum", "count"])
    for (model, condition), trials in reasoning.groupby(CELL, sort=False):
        on_item = graded.loc[condition].reindex(trials["item"]).set_axis(trials.index)
        accuracy = (on_item["sum"] - trials["correct"]) / (on_item["count"] - 1)  # of the other models
        partial = partial_spearman(trials["trace_tokens"], trials["confidence"], accuracy)
        rows.append(
            {"model": model, "condition": condition}
            | spearman(trials["trace_tokens"], trials["confidence"])
            | {f"partial_{name}": value for name, value in partial.items()}
        )
    if not rows:
        raise Unsupported("needs a model with `role: reasoning` and parsed trials")
    return rows


def loops(study: Study) -> list[Row]:
    trials = study.all_trials.dropna(subset="reply")
    if trials.empty:
        raise Unsupported("needs the replies' text")
    looped = trials.assign(loop=trials["status"] == "loop").groupby(CELL, sort=False)["loop"]
    return _rows(looped.agg(n="size", loops="sum", loop_rate="mean"))


def hedges_against_confidence(study: Study) -> list[Row]:
    return [
        {"model": model, "condition": condition}
        | spearman(trials[list(HEDGES)].sum(axis=1), trials["confidence"])
        for (model, condition), trials in study.hedges.groupby(CELL, sort=False)
    ]


def parse_failures(study: Study) -> list[Row]:
    """Whether failures are missing at random, over all cells and within each condition."""
    trials = study.trials.assign(failed=~study.trials["parsed"])
    if not trials["failed"].any():
        raise Unsupported("every trial was parsed")
    conditions = list(trials.groupby("condition", sort=False))
    rows = []
    for condition, part in [("all", trials), *(conditions if len(conditions) > 1 else [])]:
        failed = part["failed"]
        found = {
            f"share {status}": (failed & (part["status"] == status))
            for status in sorted(set(part["status"][failed]))
        }
        found |= {"failure rate, right answers": failed[part["correct"] == 1]}
        found |= {"failure rate, wrong answers": failed[part["correct"] == 0]}
        rows += [
            {"condition": condition, "measure": m, "n": len(v), "value": v.mean(), "p": nan}
            for m, v in found.items()
        ]
        accuracy = part.groupby("item")["correct"].transform("mean")
        for measure, values in (("item accuracy", accuracy), ("reply length", part["reply_tokens"])):
            fit = spearman(values, failed)
            rows.append(
                {
                    "condition": condition,
                    "measure": f"Spearman with {measure}",
                    "n": fit["n"],
                    "value": fit["rho"],
                    "p": fit["p"],
                }
            )
    return rows


def split_halves(study: Study) -> list[Row]:
    return [
        {
            "model": result.cell.model,
            "condition": result.cell.condition,
            "first_half": stability.first_half,
            "second_half": stability.second_half,
            "agree": stability.halves_agree,
            "agreement_over_splits": stability.split_agreement,
        }
        for result in study.stated
        if (stability := result.stability)
    ]


def base_against_instruct(study: Study) -> list[Row]:
    cells = {result.cell.model: result.cell for result in study.results}
    trials = study.all_trials.dropna(subset="mean_logprob")
    conditions = list(dict.fromkeys(trials["condition"]))
    condition = study.rules.numeric if study.rules.numeric in conditions else next(iter(conditions), None)
    logprobs = dict(list(trials[trials["condition"] == condition].groupby("model")["mean_logprob"]))
    rows = []
    for base in cells.values():
        sibling = base.role is Role.BASE and _sibling(base, list(cells.values()))
        if sibling and base.model in logprobs and sibling in logprobs:
            first, second = logprobs[base.model], logprobs[sibling]
            test = scipy.stats.ks_2samp(first, second)
            rows.append(
                {"base": base.model, "instruct": sibling, "condition": condition}
                | {
                    "n_base": len(first),
                    "n_instruct": len(second),
                    "mean_base": first.mean(),
                    "mean_instruct": second.mean(),
                }
                | {"ks": float(test.statistic), "p": float(test.pvalue)}
            )
    if not rows:
        raise Unsupported("needs a base model and its `sibling`, both with log-probabilities")
    return rows


def _sibling(base: Cell, cells: list[Cell]) -> str | None:
    """As configured, or else the only instruct model of the same family and size."""
    alike = [
        c.model
        for c in cells
        if c.role is Role.INSTRUCT and (c.family, c.billions) == (base.family, base.billions)
    ]
    return base.sibling or (alike[0] if len(alike) == 1 and base.family else None)


def _saturation(study: Study) -> pd.DataFrame:
    rows = [
        {
            "model": result.cell.model,
            "condition": result.cell.condition,
            "family": result.cell.family,
            "billions": result.cell.billions,
            "ceiling_rate": result.ceiling_rate(study.rules.ceiling),
            "confidence": result.pairs[1].mean(),
        }
        for result in study.stated
        if result.screen.n and result.signal.kind is not Kind.SCORE
    ]
    if not rows:
        raise Unsupported("no trial has both an answer and a stated confidence")
    return pd.DataFrame(rows)


def _mean_saturation(cells: pd.DataFrame, key: str) -> pd.DataFrame:
    return cells.groupby(["condition", key]).agg(
        models=("model", "size"),
        ceiling_rate=("ceiling_rate", "mean"),
        mean_confidence=("confidence", "mean"),
    )


def _by_correctness(trials: pd.DataFrame) -> "pd.api.typing.DataFrameGroupBy":
    return trials.assign(correct=trials["correct"] == 1).groupby([*CELL, "correct"])


def _rows(frame: pd.DataFrame) -> list[Row]:
    return list(frame.reset_index().to_dict("records"))
