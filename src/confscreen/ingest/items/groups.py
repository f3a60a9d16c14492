"""Splitting an asked cell by columns of its items, as `screen --by` splits a results file."""

from collections.abc import Sequence
from dataclasses import replace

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


def group_trials(trials: Trials, group: Group) -> Trials:
    cell = trials.cell
    own = replace(cell, condition=f"{cell.condition}, {group_name(group)}", group=cell.group | group.values)
    each = len(cell.form.fields) or 1  # an item's trials
    return Trials(
        own, trials.table.take([each * row + n for row in group.rows.tolist() for n in range(each)])
    )
