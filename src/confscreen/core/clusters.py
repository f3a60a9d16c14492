"""Which of a cell's trials belong together, and on which side of the split each one is."""

from collections.abc import Sequence

import numpy as np

from confscreen.certify.rows import Clusters, find_clusters
from confscreen.certify.split import choosing_keys
from confscreen.core.items import plain_wording, wording_hash
from confscreen.core.trials import CHOOSING, PASSAGE, Trials
from confscreen.stats.counts import Bools, number_items


def clusters_of(trials: Trials) -> Clusters:
    repeats, keys = trials.table["cluster"], trials.table[PASSAGE]
    item = None if repeats.null_count == len(repeats) else number_items(repeats.to_pylist())
    return Clusters(item) if keys.null_count == len(keys) else find_clusters(item, keys.to_pylist())


def choosing_rows(trials: Trials, seed: int) -> Bools:
    """Trials that have been fitted keep the sides that they were fitted with."""
    if trials.table[CHOOSING].null_count == 0:
        return np.asarray(trials.numbers(CHOOSING) == 1)
    return choosing_keys(split_keys(trials), seed)


def split_keys(trials: Trials) -> list[str]:
    """One for each trial, shared by all that must be on one side."""
    passage = clusters_of(trials).passage
    if passage is None:
        return question_keys(trials)
    keys = zip(trials.table[PASSAGE].to_pylist(), question_keys(trials), strict=True)
    return _least_of([own or question for own, question in keys], passage.tolist())


def question_keys(trials: Trials) -> list[str]:
    """One for each trial, shared by the copies of a question and by the trials of an item."""
    wordings, questions, clusters, ids = (
        trials.table[name].to_pylist() for name in ("wording", "question", "cluster", "item_id")
    )
    keys = [
        wording or wording_hash(plain_wording(question or "") or cluster or own)
        for wording, question, cluster, own in zip(wordings, questions, clusters, ids, strict=True)
    ]
    return _least_of(keys, clusters)  # a file may word one item in several ways


def _least_of(keys: list[str], groups: Sequence[object]) -> list[str]:
    least: dict[object, str] = {}
    for group, key in zip(groups, keys, strict=True):
        if group is not None:
            least[group] = min(key, least.get(group, key))
    return [least.get(group, key) for group, key in zip(groups, keys, strict=True)]
