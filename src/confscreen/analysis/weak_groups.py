"""The groups of items in which a promise about all of them clearly fails."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from confscreen.analysis.observations import wording_of
from confscreen.analysis.results import SignalResult
from confscreen.certify.promise import Abstention
from confscreen.certify.recheck import chance_of_so_many_errors
from confscreen.certify.rows import Rows
from confscreen.core.cells import Signal
from confscreen.core.trials import CLASS, Trials
from confscreen.ingest.results.columns.names import DOMAIN_NAMES
from confscreen.ingest.results.groups import MAX_GROUPS, Group, groups_by
from confscreen.tables.table import Table, name_key


@dataclass(frozen=True)
class WeakGroup:
    column: str
    value: str
    answered: int  # rows
    error: float  # among those


def failing_groups(result: SignalResult, rule: Abstention | None) -> tuple[WeakGroup, ...]:
    """The worst first. By exact tests and Bonferroni, a sound group is named in at most `delta` of runs.

    The predicted classes are a family of tests of their own, so that many of them hide no other group.
    The items that chose the threshold count too. They favour it, and so add no false alarms.
    """
    if rule is None or rule.threshold is None:
        return ()
    families = [family for family in (_domains(result.all_trials), _classes(result.all_trials)) if family]
    if not families:
        return ()
    rows, limit = result.rows, least_sureness(result.signal, rule)
    rows = replace(rows, sureness=np.where(rows.sureness >= limit, 1, np.nan), floor=-np.inf)
    failing = [group for family in families for group in _failing(rows, family, rule)]
    return tuple(sorted(failing, key=lambda group: -group.error))


def _failing(rows: Rows, divided: dict[str, list[Group]], rule: Abstention) -> list[WeakGroup]:
    tested = []
    for name, groups in divided.items():
        for group in groups:
            if (seen := rows.part(group.rows).at(1)).tested.any():
                error = float((seen.wrong - seen.blank)[0] / seen.tested[0])
                weak = WeakGroup(name, group.values[name], round(seen.tested[0]), error)
                tested.append((chance_of_so_many_errors(seen[0], rule.risk), weak))
    return [group for chance, group in tested if chance <= rule.delta / len(tested)]


def least_sureness(signal: Signal, rule: Abstention) -> float:
    """The threshold, from the signal's own units and direction to those of the statistics."""
    assert rule.threshold is not None
    return wording_of(signal).turned(signal.units.to_unit(rule.threshold))


def _domains(trials: Trials) -> dict[str, list[Group]]:
    keys, found = set(map(name_key, DOMAIN_NAMES)), {}
    for field in trials.table.schema:
        if name_key(field.name) in keys and field.type == pa.string():
            values = trials.table[field.name].to_pylist()
            if len(set(values)) <= MAX_GROUPS:
                found[field.name] = groups_by(
                    Table("", {field.name: values}, range(len(values))), [field.name]
                )
    return {name: groups for name, groups in found.items() if len(groups) > 1}


def _classes(trials: Trials) -> dict[str, list[Group]]:
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(trials.table[CLASS].to_pylist()):
        if name is not None:
            rows.setdefault(name, []).append(row)
    return {CLASS: [Group({CLASS: name}, np.array(own)) for name, own in rows.items()]} if rows else {}
