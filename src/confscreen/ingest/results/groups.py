"""Splitting a results table into cells."""

from collections import Counter
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from confscreen.config.items_and_imports import Roles
from confscreen.errors import UserError
from confscreen.tables.table import Table, listed

MAX_GROUPS = 5_000
BLANK = "(blank)"


@dataclass(frozen=True)
class Group:
    values: dict[str, str]  # by column
    rows: NDArray[np.intp]

    def __str__(self) -> str:
        return listed(self.values.values()) or "the file"


def split_groups(table: Table, roles: Roles) -> list[Group]:
    model = roles.model_column
    if model and BLANK in (models := group_labels(table, model)):
        where = table.where(models.index(BLANK))
        raise UserError(f"{where}: {model} is empty. Name the model in every row, or remove the row.")
    return groups_by(table, [column for column in (model, roles.condition, *roles.by) if column])


def groups_by(table: Table, names: list[str]) -> list[Group]:
    """In the order of their first rows."""
    columns = {name: group_labels(table, name) for name in names}
    if not columns:
        return [Group({}, np.arange(len(table)))]
    keys: dict[tuple[str, ...], int] = {}
    codes = np.fromiter(
        (keys.setdefault(key, len(keys)) for key in zip(*columns.values(), strict=True)), np.intp
    )
    if len(keys) > MAX_GROUPS:
        raise UserError(
            f"{table.name} falls into {len(keys):,} groups by {listed(columns)}, over the limit of "
            f"{MAX_GROUPS:,}. Group by columns with fewer values."
        )
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return [
        Group(dict(zip(columns, key, strict=True)), rows) for key, rows in zip(keys, members, strict=True)
    ]


def group_label(column: str, value: str) -> str:
    """The value alone where it speaks for itself."""
    plain = value.casefold() not in ("true", "false", "yes", "no", BLANK) and any(map(str.isalpha, value))
    return value if plain else f"{column} {value}"


def group_labels(table: Table, column: str) -> list[str]:
    """Labels that differ only in case, spacing or a closing period are one, under the commonest spelling."""
    texts = table.texts(column)
    spellings: dict[str, str] = {}
    label: dict[str | None, str] = {None: BLANK}
    for text, _ in Counter(texts).most_common():
        if text:
            spaced = " ".join(text.split())
            label[text] = spellings.setdefault(normalize("NFKC", spaced).casefold().removesuffix("."), spaced)
    return [label[text] for text in texts]
