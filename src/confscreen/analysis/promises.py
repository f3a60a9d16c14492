"""Giving every signal of a study its thresholds. All outputs and the policies take them from here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from confscreen.analysis.as_deployed import basis_of, deployed_labels, deployed_rows
from confscreen.analysis.choosing.best_signal import chosen_rows, rival_sets
from confscreen.analysis.look_record import STUDY_RECORD, LookRecord
from confscreen.analysis.observations import wording_of
from confscreen.analysis.results import SignalResult, load_cells, signal_key
from confscreen.certify.thresholds import certify, is_a_look
from confscreen.config.settings import Settings
from confscreen.core.cells import Cell
from confscreen.core.clusters import split_keys
from confscreen.core.trials import CHOOSING, COPIES, Trials
from confscreen.stats.counts import Bools
from confscreen.stats.terms import Verdict


def load_study(folders: Iterable[str], settings: Settings) -> list[SignalResult]:
    """What the workflow's rules wrote, with the thresholds of this look."""
    return with_thresholds(load_cells(folders), settings, LookRecord(STUDY_RECORD), _set_name)


def with_thresholds(
    results: Sequence[SignalResult],
    settings: Settings,
    record: LookRecord | None = None,
    set_of: Callable[[Cell], str] = lambda _: "results",
) -> list[SignalResult]:
    """All rows certify a signal, unless some of them fitted it or chose it among its rivals."""
    sets: dict[str, dict[int, Trials]] = {}
    for result in results:
        sets.setdefault(set_of(result.cell), {})[id(result.all_trials)] = result.all_trials
    looks = {name: _look(name, list(cells.values()), settings, record) for name, cells in sets.items()}
    picks = (chosen_rows(rivals, settings) for rivals in rival_sets(results) if len(rivals) > 1)
    chosen = {signal_key(best): rows for best, rows in picks}

    def certified(result: SignalResult) -> SignalResult:
        trials, signal = result.all_trials, result.signal
        choosing: Bools | None = chosen.get(signal_key(result)) if chosen else None
        if choosing is None and signal.held_out:
            choosing = trials.numbers(CHOOSING) == 1
        stopped = result.screen.verdict is Verdict.STOP
        menu = certify(
            deployed_rows(trials, signal),
            choosing,
            risk=settings.risk,
            delta=settings.delta,
            basis=basis_of(trials, looks[set_of(result.cell)]),
            stopped=stopped,
            wording=wording_of(signal),
        )
        return replace(result, menu=menu if menu.offers or not stopped else None, choosing=choosing)

    return list(map(certified, results))


def _look(name: str, cells: list[Trials], settings: Settings, record: LookRecord | None) -> int:
    """Its size is the rows that could certify, which another model or prompt on them does not change."""
    if record is None:
        return 1
    sizes: dict[tuple[str, ...], float] = {}
    for trials in cells:
        group, rows = tuple(trials.cell.group.values()), np.nan_to_num(trials.numbers(COPIES), nan=1)
        labelled = trials.cell.was_asked | ~np.isnan(deployed_labels(trials))
        sizes[group] = max(sizes.get(group, 0), rows[labelled].sum())
    if not is_a_look(max(sizes.values()), settings.risk, settings.delta):
        return 1
    fitted = (trials for trials in cells if trials.table[CHOOSING].null_count == 0)
    keys = {key for trials in fitted for key in compress(split_keys(trials), trials.numbers(CHOOSING) == 1)}
    return record.enter(name, round(sum(sizes.values())), settings.seed, keys)


def _set_name(cell: Cell) -> str:
    """An imported file's name in the config opens its cells' conditions."""
    return f"import {cell.condition.partition(', ')[0]}" if cell.origin else cell.group.get("items", "items")
