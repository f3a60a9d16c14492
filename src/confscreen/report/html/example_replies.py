"""The example replies that the report shows for a cell."""

import numpy as np

from confscreen.core.json_and_csv import Row
from confscreen.core.trials import Trials

MAX_EXAMPLES = 120
MAX_CHARACTERS = 700
SHOWN = [
    "item_id",
    "question",
    "aliases",
    "reply",
    "rating_reply",
    "answer",
    "status",
    "correct",
    "confidence",
    "note",
]


def examples(trials: Trials) -> list[Row]:
    """Wrong, right and unread trials in equal parts as far as they go, each in the items' order."""
    table = trials.table
    if table["reply"].null_count == len(table):
        return []
    unread = np.array(table["status"].to_pylist()) != "success"
    kind = np.where(unread, 2, trials.numbers("correct") == 1)
    turn = np.zeros(len(table), dtype=int)
    for each in range(3):
        turn[kind == each] = np.arange((kind == each).sum())
    chosen = np.sort(np.argsort(turn, kind="stable")[:MAX_EXAMPLES])
    shown = table.select(SHOWN)
    return [
        {name: _shortened(value) if isinstance(value, str) else value for name, value in row.items()}
        for at in chosen  # `take` would import pandas
        for row in shown.slice(at, 1).to_pylist()
    ]


def _shortened(text: str) -> str:
    """The end of a reply holds its answer and confidence, so the middle goes."""
    half = MAX_CHARACTERS // 2
    return text if len(text) <= MAX_CHARACTERS else f"{text[:half]} […] {text[-half:]}"
