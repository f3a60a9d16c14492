"""Knowing again the rows that made a policy, which can tell nothing of whether it still holds."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from confscreen.certify.split import KEY_LENGTH
from confscreen.core.clusters import question_keys
from confscreen.core.items import wording_hash
from confscreen.core.replies import digest
from confscreen.core.trials import Trials
from confscreen.policy.file_format import OwnRows, PolicyFile
from confscreen.stats.counts import Bools, Floats

Marks = NDArray[np.uint32]
SAME_LABELS = 0.7  # Cohen's kappa from which rows with the same ids are the same rows
FEWEST_VALUES = 5  # with fewer, two samples can be alike by chance


def mark_rows(trials: Trials, values: Floats) -> OwnRows:
    """Where questions repeat, meeting one again is new traffic, so only the ids tell."""
    correct, keys = trials.numbers("correct"), question_keys(trials)
    labelled, by_question = ~np.isnan(correct), _has_questions(trials) and len(set(keys)) == len(keys)
    return OwnRows(
        questions=_text(_marks(keys)[labelled]) if by_question else "",
        right_ids=_text(_id_marks(trials)[correct == 1]),
        wrong_ids=_text(_id_marks(trials)[correct == 0]),
        content=_content(values, correct),
    )


def own_rows(saved: PolicyFile, trials: Trials, values: Floats) -> Bools:
    correct, own = trials.numbers("correct"), saved.rows or OwnRows()
    if own.content and own.content == _content(values, correct):
        return np.ones(len(correct), dtype=bool)
    known = np.r_[_read(own.questions), _marks(saved.fit.fitted_on.split() if saved.fit else ())]
    same = np.isin(_marks(question_keys(trials)), known)
    if own.questions and _has_questions(trials):
        return same
    # Ids often start again in a new file, and then their labels agree no more than by chance.
    ids = _id_marks(trials)
    right, wrong = np.isin(ids, _read(own.right_ids)), np.isin(ids, _read(own.wrong_ids))
    both = (right | wrong) & ~np.isnan(correct)
    return same | right | wrong if both.any() and _agree(wrong[both], correct[both] == 0) else same


def _agree(first: Bools, second: Bools) -> bool:
    by_chance = first.mean() * (1 - second.mean()) + second.mean() * (1 - first.mean())
    return bool(np.mean(first != second) <= (1 - SAME_LABELS) * by_chance)


def _content(values: Floats, correct: Floats) -> str:
    """The same for the same rows in any order."""
    usable = ~np.isnan(values) & ~np.isnan(correct)
    if len(np.unique(values[usable])) < FEWEST_VALUES:
        return ""
    return digest([np.sort(values[usable & (correct == label)]).tolist() for label in (0, 1)])[:16]


def _has_questions(trials: Trials) -> bool:
    return not (trials.table["question"].null_count and trials.table["wording"].null_count)


def _id_marks(trials: Trials) -> Marks:
    return _marks(map(wording_hash, trials.table["item_id"].to_pylist()))


def _marks(keys: Iterable[str]) -> Marks:
    return np.array([crc32(key[:KEY_LENGTH].encode()) for key in keys], dtype=np.uint32)


def _text(marks: Marks) -> str:
    return b64encode(np.sort(marks).astype("<u4").tobytes()).decode()


def _read(text: str) -> Marks:
    return np.frombuffer(b64decode(text), "<u4")
