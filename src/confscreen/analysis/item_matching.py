"""Which cells were given the same items, and lining their signals up item by item."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import chain

import numpy as np

from confscreen.analysis.choosing.signal_ranking import Candidate
from confscreen.analysis.observations import ranked_kind, wording_of
from confscreen.analysis.results import SignalResult
from confscreen.core.clusters import choosing_rows, question_keys
from confscreen.core.trials import Trials
from confscreen.reading.result import Status
from confscreen.stats.counts import Bools, Ints


def item_families(results: Sequence[SignalResult]) -> list[int]:
    """A number for each signal. Those with the same number were measured on the same items, or mostly so."""
    # A large cell's held-out items are under half of those of one that stopped early.
    cells = [result.all_trials if result.cell.step else result.trials for result in results]
    if len(set(map(id, cells))) == 1:
        return [0] * len(cells)
    # Looking founders up by item keeps this linear, however many families there are.
    founders: defaultdict[Hashable, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    families: dict[int, int] = {}
    for index, (result, trials) in enumerate(zip(results, cells, strict=True)):
        if id(trials) in families:
            continue
        space, worded = _id_space(result), _has_questions(trials)
        keys = {by_question: _keys(trials, by_question) for by_question in {False, worded}}
        shared: Counter[int] = Counter()
        for founder_worded in (False, True):
            by_question = worded and founder_worded
            holders = founders[space, founder_worded, by_question]
            shared.update(chain.from_iterable(filter(None, map(holders.get, keys[by_question]))))
        alike = (f for f, count in shared.items() if 2 * count > min(len(trials.table), len(cells[f].table)))
        families[id(trials)] = min(alike, default=index)
        if families[id(trials)] == index:
            for by_question, own in keys.items():
                for key in own:
                    founders[space, worded, by_question][key].append(index)
    return [families[id(trials)] for trials in cells]


def _id_space(result: SignalResult) -> Hashable:
    """Imported ids often restart in each group, and bare counters mean nothing outside their own file."""
    cell, table = result.cell, result.trials.table
    sample = table["item_id"].slice(0, 20).to_pylist()
    counters = table["question"].null_count and all(i.removeprefix("row ").isdigit() for i in sample)
    return tuple(cell.group.items()), cell.origin.file if cell.origin and counters else None


def shared_items(results: Sequence[SignalResult]) -> tuple[list[str], list[Ints]]:
    """The ids of all items, and for each signal the position among them of every trial's item.

    An id that stands for different questions in two cells is two items.
    """
    by_question = all(_has_questions(result.trials) for result in results)
    keys = [_keys(result.trials, by_question) for result in results]
    ids = sorted(set().union(*keys))
    positions = {key: index for index, key in enumerate(ids)}
    rows = [np.array([positions[key] for key in own], dtype=np.int64) for own in keys]
    _, firsts, item_of_id = np.unique(
        _linked(results, rows, len(ids)), return_index=True, return_inverse=True
    )
    return [ids[first] for first in firsts.tolist()], [item_of_id[own] for own in rows]


def align(results: Sequence[SignalResult], n_items: int, owners: Sequence[Ints]) -> list[Candidate]:
    """Each signal's trials in the order of `shared_items`. An item that it lacks is one NaN trial.

    An item that a cell was never asked, since it stopped early, is not held against it.
    """
    aligned = []
    for result, own in zip(results, owners, strict=True):
        signal, lacking = result.signal, np.flatnonzero(np.bincount(own, minlength=n_items) == 0)
        lacking = lacking[:0] if result.cell.step else lacking
        item = np.concatenate([own, lacking])
        order = np.argsort(item)
        declined = result.trials.has_status(Status.NOT_ATTEMPTED)  # even rightly: no policy passes it on
        answered = np.where(declined, np.nan, result.trials.sureness(signal))
        correct, sureness = (
            np.concatenate([values, np.full(len(lacking), np.nan)])[order]
            for values in (result.trials.numbers("correct"), answered)
        )
        aligned.append(
            Candidate(
                correct,
                sureness,
                ranked_kind(signal),
                item=item[order],
                declined=np.append(declined, np.zeros(len(lacking), dtype=bool))[order],
                wording=wording_of(signal),
                n_items=n_items,
            )
        )
    return aligned


def choosing_items(results: Sequence[SignalResult], owners: Sequence[Ints], n_items: int, seed: int) -> Bools:
    """Cells agree unless they name or cluster an item differently. What any was fitted on is not held out."""
    choosing, placed = np.zeros(n_items, dtype=bool), np.zeros(n_items, dtype=bool)
    cells = {id(result.trials): (result.trials, own) for result, own in zip(results, owners, strict=True)}
    for trials, own in cells.values():
        sides = choosing_rows(trials, seed)
        items, firsts = np.unique(own[order := np.argsort(question_keys(trials))], return_index=True)
        choosing[items] |= sides[order[firsts]] & ~placed[items]
        placed[items] = True
        if any(signal.held_out for signal in trials.cell.signals):
            choosing[own[sides]] = True
    return choosing


def _linked(results: Sequence[SignalResult], rows: list[Ints], n_ids: int) -> Ints:
    """A number for each id, shared by those that any of the cells takes for one item."""
    links = []
    for result, own in zip(results, rows, strict=True):
        if result.trials.table["cluster"].null_count == len(own):
            continue
        firsts: dict[str, int] = {}
        for cluster, position in zip(result.trials.table["cluster"].to_pylist(), own.tolist(), strict=True):
            if cluster is not None:
                links.append((firsts.setdefault(cluster, position), position))
    if not links:
        return np.arange(n_ids)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(links)), tuple(np.array(links).T)), shape=(n_ids, n_ids))
    return np.asarray(connected_components(graph, directed=False)[1])


def _has_questions(trials: Trials) -> bool:
    return not trials.table["question"].null_count


def _keys(trials: Trials, by_question: bool) -> list[str]:
    """What each trial is known by in other cells. A row's number says nothing where there is a question."""
    ids: list[str] = trials.table["item_id"].to_pylist()
    if not by_question:
        return ids
    seen: Counter[str] = Counter()
    keys = []
    for name, question in zip(ids, trials.table["question"].to_pylist(), strict=True):
        if is_row_number(name):
            seen[question] += 1
            name = f"#{seen[question]}"
        keys.append(f"{name} {question}")
    return keys


def is_row_number(item_id: str) -> bool:
    """Whether this is the id that a row gets when its file gives it none."""
    return item_id.startswith("row ") and item_id[4:].isdigit()
