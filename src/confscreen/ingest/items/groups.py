"""Splitting an asked cell by columns of its items, as `screen --by` splits a results file."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from confscreen.core.items import Item
from confscreen.core.trials import Trials
from confscreen.ingest.results.groups import Group, group_label, groups_by
from confscreen.tables.table import Table


def item_groups(items: Sequence[Item], by: Sequence[str], source: str) -> list[Group]:
    names = dict.fromkeys(name for item in items for name in item.columns)
    columns = {name: [item.columns.get(name) for item in items] for name in names}
    table = Table(source, columns, range(1, len(items) + 1))
    return groups_by(table, [table.named(name, "`by`") for name in by])


def group_name(group: Group) -> str:
    return ", ".join(group_label(column, value) for column, value in group.values.items())


def trial_ids(items: Sequence[Item], group: Group) -> set[str]:
    return {part.id for row in group.rows.tolist() for part in items[row].parts}


def group_trials(trials: Trials, group: Group, ids: Collection[str]) -> Trials:
    """`ids` are those of the group's trials, of which a cell that stopped early has only some."""
    cell, name = trials.cell, group_name(group)
    own = replace(
        cell,
        condition=f"{cell.condition}, {name}",
        group=cell.group | group.values,
        step=cell.step and cell.step.groups[name],
    )
    rows = np.array([trial in ids for trial in trials.table["item_id"].to_pylist()], dtype=bool)
    return Trials(own, trials.table).part(rows)
