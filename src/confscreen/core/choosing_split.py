"""Which items serve to fit and to choose. The others are held out, to report and to certify."""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from confscreen.core.items import plain_wording, wording_hash
from confscreen.core.trials import CHOOSING, Trials


def is_choosing(wording: str, seed: int) -> bool:
    """True of half of all items. Nothing else decides it, so new items move none, and all cells agree."""
    return bool(choosing_keys([wording_hash(wording)], seed)[0])


def choosing_rows(trials: Trials, seed: int) -> NDArray[np.bool_]:
    """Trials that have been fitted keep the sides that they were fitted with."""
    if trials.table[CHOOSING].null_count == 0:
        return np.asarray(trials.numbers(CHOOSING) == 1)
    return choosing_keys(question_keys(trials), seed)


def choosing_keys(keys: Iterable[str], seed: int) -> NDArray[np.bool_]:
    return np.array([hashlib.sha256(f"{seed} {key}".encode()).digest()[0] < 128 for key in keys], dtype=bool)


def question_keys(trials: Trials) -> list[str]:
    """One for each trial, shared by the copies of a question and by the trials of a cluster."""
    wordings, questions, clusters, ids = (
        trials.table[name].to_pylist() for name in ("wording", "question", "cluster", "item_id")
    )
    keys = [
        wording or wording_hash(plain_wording(question or "") or cluster or own)
        for wording, question, cluster, own in zip(wordings, questions, clusters, ids, strict=True)
    ]
    least: dict[str, str] = {}  # a file may word one item in several ways
    for cluster, key in zip(clusters, keys, strict=True):
        if cluster is not None:
            least[cluster] = min(key, least.get(cluster, key))
    return [least.get(cluster, key) for cluster, key in zip(clusters, keys, strict=True)]
