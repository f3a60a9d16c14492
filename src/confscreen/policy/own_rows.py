"""Knowing again the rows that made a policy, which can tell nothing of whether it still holds."""

from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Iterable
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from confscreen.certify.split import KEY_LENGTH
from confscreen.core.clusters import question_keys
from confscreen.core.items import wording_hash
from confscreen.core.replies import digest
from confscreen.core.trials import COPIES, Trials
from confscreen.policy.file_format import OwnRows, PolicyFile
from confscreen.stats.counts import Bools, Floats

Marks = NDArray[np.uint32]
SAME_LABELS = 0.7  # Cohen's kappa from which rows with the same questions or ids are the same rows
FEWEST_VALUES = 5  # with fewer, two samples can be alike by chance


def mark_rows(trials: Trials, values: Floats, correct: Floats) -> OwnRows:
    copies = np.nan_to_num(trials.numbers(COPIES), nan=1).round().astype(int)

    def by_label(marks: Marks) -> tuple[str, str]:
        wrong, right = (_text(marks.repeat(copies * (correct == label))) for label in (0, 1))
        return wrong, right

    return OwnRows(
        questions=by_label(_marks(question_keys(trials))) if _has_questions(trials) else None,
        ids=by_label(_id_marks(trials)),
        content=_content(values, correct),
    )


def own_rows(saved: PolicyFile, trials: Trials, values: Floats, correct: Floats) -> Bools:
    """A question is left out as often as the policy met it, so further copies count as new traffic."""
    own = saved.rows
    if own is None:
        learnt = _marks(saved.fit.fitted_on.split() if saved.fit else ())
        return np.isin(_marks(question_keys(trials)), learnt)
    if own.content and own.content == _content(values, correct):
        return np.ones(len(correct), dtype=bool)
    by_question = own.questions and _has_questions(trials)
    marks = _marks(question_keys(trials)) if by_question else _id_marks(trials)
    wrong, right = map(_read, own.questions if own.questions and by_question else own.ids)
    agreeing = _among(marks, wrong, correct == 0) | _among(marks, right, correct == 1)
    differing = _among(marks, np.r_[wrong, right], ~np.isnan(correct), first=agreeing) & ~agreeing
    # Where ids start again, or questions were put to a model that has changed, the labels disagree.
    matched = agreeing | differing
    if not agreeing.any():
        return agreeing
    now, before = np.mean(correct[matched] == 0), np.mean((correct == 0)[matched] != differing[matched])
    by_chance = before * (1 - now) + now * (1 - before)
    return np.asarray(matched & (differing[matched].mean() <= (1 - SAME_LABELS) * by_chance))


def _among(marks: Marks, known: Marks, rows: Bools, first: Bools | None = None) -> Bools:
    """Those of `rows` that are matched, each to one of `known`. The `first` are served before the others."""
    left, found = Counter(known.tolist()), np.zeros(len(marks), dtype=bool)
    order = (
        np.flatnonzero(rows) if first is None else np.r_[np.flatnonzero(first), np.flatnonzero(rows & ~first)]
    )
    for row, mark in zip(order.tolist(), marks[order].tolist(), strict=True):
        left[mark] -= 1
        found[row] = left[mark] >= 0
    return found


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
