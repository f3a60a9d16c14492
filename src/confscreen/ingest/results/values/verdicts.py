"""A results table's own verdicts, and its marks of abstention."""

import re
from dataclasses import replace
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from confscreen.config.items_and_imports import Roles
from confscreen.errors import UnclearError, UserError
from confscreen.ingest.results.columns.names import has_word
from confscreen.tables.cell_numbers import Entries, Place, read_entries
from confscreen.tables.correctness_and_confidence import CORRECTNESS_WORDS, read_flags, read_verdicts
from confscreen.tables.table import Table

LETTERS = (("A", "B", "C"), ("C", "I"))  # of SimpleQA's judge, and of Inspect


def read_right(table: Table, roles: Roles) -> Entries:
    """1 for right and 0 for wrong, from the column `correct` or `wrong`."""
    column = roles.verdict or ""
    place, labels = Place(column, table.where), verdict_labels(table, roles)
    cells = read_verdicts(table.values(column), place=place, missing=roles.missing, labels=labels)
    return replace(cells, numbers=1 - cells.numbers) if roles.wrong else cells


def verdict_fault(table: Table, roles: Roles, column: str) -> UnclearError | None:
    """None where every cell says right, wrong, not attempted or nothing."""
    try:
        read_verdicts(table.values(column), place=Place(column, table.where), missing=roles.missing)
    except UnclearError as fault:
        return fault
    return None


def label_orders(labels: set[str]) -> list[str]:
    """Each --verdicts that these labels may have. Fractions are scores, and no labels."""
    if len(labels) not in (2, 3) or any(re.search(r",|\d\.\d|.{31}", label) for label in labels):
        return []
    orders: list[tuple[str, ...]] = [known for known in LETTERS if labels <= set(known)]
    orders = orders or list(permutations(sorted(labels)))
    plain = [o for o in orders if list(read_entries(o[:2], CORRECTNESS_WORDS, Place("")).numbers) == [1, 0]]
    return list(map(",".join, plain or orders))


def verdict_labels(table: Table, roles: Roles) -> tuple[str, ...]:
    """Those for right, wrong and not attempted, where they are not the usual ones."""
    if roles.verdicts is None:
        is_grade = roles.correct and has_word(roles.correct, "grade judg verdict score result")
        found = {text.upper() for text in set(table.texts(roles.correct)) if text} if is_grade else set()
        return next((known for known in LETTERS if len(found) > 1 and found <= set(known)), ())
    labels = tuple(label.strip() for label in roles.verdicts.split(","))
    if len(labels) not in (2, 3) or len(set(filter(None, map(str.casefold, labels)))) < len(labels):
        raise UserError(
            f"--verdicts {roles.verdicts} should list the labels for right, wrong and, if there is one, "
            "not attempted, as in A,B,C."
        )
    return labels


def read_marks(table: Table, *columns: str) -> NDArray[np.bool_]:
    """The rows in which any of these columns is true."""
    marks = [read_flags(table.values(column), Place(column)) for column in columns]
    return np.asarray(np.any([np.zeros(len(table), dtype=bool), *marks], axis=0))
