"""What a signal's replies cost."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import nan

import numpy as np

from confscreen.analysis.results import SignalResult
from confscreen.config.models import Price


def with_prices(
    results: Sequence[SignalResult], prices: Mapping[str, Mapping[str, float]]
) -> list[SignalResult]:
    """`prices` are those of the study's own models, by name."""
    known = {model: Price(**price) for model, price in prices.items()}
    return [
        result if result.cell.origin else replace(result, price=known.get(result.cell.model))
        for result in results
    ]


def token_cost(result: SignalResult) -> float:
    """Mean tokens per item that the signal needs."""
    return _mean(result, ["prompt_tokens", "reply_tokens"], "followup_tokens")


def money_cost(result: SignalResult) -> float:
    """Of an item. NaN without a price, or without counts."""
    if not result.price:
        return nan
    written = _mean(result, ["reply_tokens"], "followup_reply_tokens")
    return result.price.of(token_cost(result) - written, written)


def _mean(result: SignalResult, first: list[str], later: str) -> float:
    columns = [*first, later] if result.signal.follow_ups else first
    totals = np.sum([result.trials.numbers(column) for column in columns], axis=0)
    known = totals[~np.isnan(totals)]
    return float(known.mean()) if known.size else nan
