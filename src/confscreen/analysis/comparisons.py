"""Paired differences in AUROC2 between models, conditions and signals."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from math import comb

import numpy as np

from confscreen.analysis.item_matching import align, item_families, shared_items
from confscreen.analysis.results import SignalResult
from confscreen.config.section import suggest
from confscreen.config.settings import Settings
from confscreen.core.json_and_csv import Row
from confscreen.errors import UserError
from confscreen.stats.terms import Verdict

MAX_PAIRS = 120
PAIRED_RESAMPLES = 2_000


def compare(first: SignalResult, second: SignalResult, settings: Settings) -> Row | None:
    """AUROC2 of the first minus that of the second, on the items usable in both. None if there are none."""
    ids, owners = shared_items([first, second])
    a, b = align([first, second], len(ids), owners)
    both = a.usable_items & b.usable_items
    if not both.any():
        return None
    difference = a.minus(b, both, n_resamples=min(settings.resamples, PAIRED_RESAMPLES), rng=settings.seed)
    return (
        first.names
        | {f"other_{part}": name for part, name in second.names.items()}
        | {
            "n": int(both.sum()),
            "difference": difference.value,
            "low": difference.low,
            "high": difference.high,
        }
    )


def compare_all(results: Sequence[SignalResult], settings: Settings) -> list[Row]:
    """Rivals, which differ in just one of model, condition and signal, each against a baseline.

    That is the one which the user named, or else the best. Where none is named and there are at most
    MAX_PAIRS pairs in all, every rival is compared with every better one.
    """
    check_baseline(results, settings)
    rivals: defaultdict[tuple[str, int, tuple[str, ...]], list[SignalResult]] = defaultdict(list)
    for result, family in zip(results, item_families(results), strict=True):
        for part in result.names:
            rivals[part, family, tuple(name for key, name in result.names.items() if key != part)].append(
                result
            )
    few = settings.baseline is None and sum(comb(len(group), 2) for group in rivals.values()) <= MAX_PAIRS
    pairs: list[tuple[SignalResult, SignalResult]] = []
    for (part, *_), group in rivals.items():
        ranked = sorted(
            group, key=lambda result: (result.names[part] != settings.baseline, _standing(result))
        )
        pairs += combinations(ranked, 2) if few else [(ranked[0], other) for other in ranked[1:]]
    return [row for baseline, other in pairs if (row := compare(other, baseline, settings))]


def _standing(result: SignalResult) -> tuple[int, float, list[str]]:
    """Lowest for the best: by verdict, then by AUROC2. Names settle ties, so that the rows' order cannot."""
    area = float(np.nan_to_num(result.screen.auroc2.value))
    return list(Verdict).index(result.screen.verdict), -area, list(result.names.values())


def check_baseline(results: Sequence[SignalResult], settings: Settings) -> None:
    names = dict.fromkeys(name for result in results for name in result.names.values())
    if settings.baseline is not None and settings.baseline not in names:
        raise UserError(
            f"The baseline '{settings.baseline}' is no model, condition or signal here. "
            + suggest(settings.baseline, names)
        )
