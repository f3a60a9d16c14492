"""Lining up signals item by item."""

from collections.abc import Hashable, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from confscreen.analysis.results import SignalResult
from confscreen.stats.auroc import auroc2_difference
from confscreen.study.records import Row
from confscreen.study.settings import Settings
from confscreen.study.trials import SIGNAL_COLUMNS

Floats = NDArray[np.float64]
MAX_PAIRS = 120
PAIRED_RESAMPLES = 2_000


def item_family(result: SignalResult) -> Hashable:
    """Signals of one family may be paired by item id.

    Imported ids often restart in each group, so only cells of the same group are paired.
    Row numbers pair only with the same rows of the same file.
    """
    cell, ids = result.cell, result.trials.table["item_id"]
    first = ids[0].as_py() if len(ids) else ""
    rows = (cell.source.partition(": correctness")[0], first) if first.startswith("row ") else None
    return tuple(cell.group.items()), rows


def align(results: Sequence[SignalResult]) -> tuple[list[str], list[tuple[Floats, Floats]]]:
    """The ids of all items, and each signal's correctness and values over them, with NaN for missing.

    An id that stands for different questions in two cells is two items.
    """
    with_questions = not any(result.trials.table["question"].null_count for result in results)
    keys = [_item_keys(result, with_questions) for result in results]
    positions = {key: index for index, key in enumerate(sorted(set().union(*keys)))}
    aligned = []
    for result, own in zip(results, keys, strict=True):
        columns = np.full((2, len(positions)), np.nan)
        rows = [positions[key] for key in own]
        columns[:, rows] = (
            result.trials.numbers("correct"),
            result.trials.numbers(SIGNAL_COLUMNS[result.signal.name]),
        )
        aligned.append((columns[0], columns[1]))
    return list(positions), aligned


def _item_keys(result: SignalResult, with_questions: bool) -> list[str]:
    ids: list[str] = result.trials.table["item_id"].to_pylist()
    if not with_questions:
        return ids
    return [
        f"{item} {question}"
        for item, question in zip(ids, result.trials.table["question"].to_pylist(), strict=True)
    ]


def compare(first: SignalResult, second: SignalResult, settings: Settings) -> Row | None:
    """AUROC2 of the first minus that of the second, on the items usable in both. None if there are none."""
    if item_family(first) != item_family(second):
        return None
    _, ((correct_a, value_a), (correct_b, value_b)) = align([first, second])
    both = ~np.isnan([correct_a, value_a, correct_b, value_b]).any(axis=0)
    if not both.any():
        return None
    difference = auroc2_difference(
        correct_a[both] == 1,
        value_a[both],
        correct_b[both] == 1,
        value_b[both],
        n_resamples=min(settings.resamples, PAIRED_RESAMPLES),
        rng=settings.seed,
    )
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
    """Every two signals that differ in just one of model, condition and signal.

    Past MAX_PAIRS, each signal is compared only with the first such partner listed.
    """
    pairs = [
        (b, a)
        for a, b in combinations(results, 2)
        if sum(a.names[part] != b.names[part] for part in a.names) == 1 and item_family(a) == item_family(b)
    ]
    if len(pairs) > MAX_PAIRS:
        pairs = list({id(later): (later, earlier) for later, earlier in reversed(pairs)}.values())[::-1]
    return [row for pair in pairs if (row := compare(*pair, settings))]
