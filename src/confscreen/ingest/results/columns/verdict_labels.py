"""A column's cells as the few labels that a verdict would have."""

import re

import numpy as np

from confscreen.config.items_and_imports import Import
from confscreen.core.units import label_key
from confscreen.ingest.results.columns.names import is_score
from confscreen.tables.cell_numbers import Place, Spelling, read_entries
from confscreen.tables.correctness_and_confidence import CORRECTNESS_WORDS
from confscreen.tables.table import Table

MOST_LABELS = 5
RIGHT, WRONG = "1", "0"
STATED = re.compile(
    r"(?<![^\W_])(?:(?P<denied>not |isn.t |in)?correct(?:ness)?(?:\W{1,5}(?P<value>yes|no|true|false|0|1))?"
    r"|(?P<skipped>not.attempted))(?![^\W_])",
    re.IGNORECASE,
)


def few_labels(table: Table, column: str, options: Import) -> list[str | None] | None:
    """Each row's label, with one spelling for right and one for wrong. None for a column of many values."""
    texts = table.texts(column)
    words: dict[str, str] = {}
    seen: dict[str, None] = {}
    for text in filter(None, dict.fromkeys(texts)):
        words[text] = _without_reasons(text)
        seen[words[text]] = None
        if len(seen) > 10 * MOST_LABELS:
            return None
    distinct = list(seen)
    cells = read_entries(distinct, CORRECTNESS_WORDS, Place(column), options.missing)
    skipped = cells.of(Spelling.MISSING, Spelling.NOT_ATTEMPTED)
    spellings: dict[str, str] = {}
    labels = {
        word: f"{number:g}" if number == number else spellings.setdefault(label_key(word), word)
        for word, number, skip in zip(distinct, cells.numbers, skipped, strict=True)
        if not skip
    }
    if not 0 < len(set(labels.values())) <= MOST_LABELS:
        return None
    return [labels.get(words[text]) if text else None for text in texts]


def implied_labels(table: Table, column: str, options: Import) -> list[str | None] | None:
    """Two labels for a column that spells none: a mark beside empty cells, or the halves of a score."""
    texts = table.texts(column)
    distinct = set(texts)
    if len(distinct) == 2 and None in distinct:
        return ["marked" if text else "empty" for text in texts]
    if len(distinct) <= MOST_LABELS or not is_score(column):
        return None
    scores = read_entries(texts, {}, Place(column), options.missing).numbers
    if not np.isfinite(scores).any():
        return None
    middle = (np.nanmin(scores) + np.nanmax(scores)) / 2
    return [None if np.isnan(score) else "high" if score > middle else "low" for score in scores]


def _without_reasons(text: str) -> str:
    """A judge may give its reasons before or after its verdict."""
    if label_key(text) in CORRECTNESS_WORDS:
        return text
    stated = list(STATED.finditer(text))
    if fields := [match["value"] for match in stated if match["value"] and not match["denied"]]:
        return str(fields[-1])  # as in "correct: no"
    first: str = re.split(r"[.,:;]?\s", text, maxsplit=1)[0]
    if label_key(first) in CORRECTNESS_WORDS:
        return first
    if stated:
        return stated[-1]["skipped"] or ("incorrect" if stated[-1]["denied"] else "correct")
    return text if re.fullmatch(r"[^\W\d]+ [^\W\d]+", text) else first  # "not equivalent" is one label
