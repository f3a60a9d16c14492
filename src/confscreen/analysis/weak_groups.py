"""The groups of items in which a promise about all of them clearly fails."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from confscreen.analysis.observations import Observations, wording_of
from confscreen.analysis.results import SignalResult
from confscreen.certify.abstention import Abstention
from confscreen.certify.answering import Answerable, binomial_cdf
from confscreen.core.trials import Trials
from confscreen.ingest.results.columns.names import DOMAIN_NAMES
from confscreen.ingest.results.groups import MAX_GROUPS, Group, groups_by
from confscreen.tables.table import Table, name_key


@dataclass(frozen=True)
class WeakGroup:
    column: str
    value: str
    answered: int  # items
    error: float  # among those


def failing_groups(result: SignalResult, rule: Abstention | None) -> tuple[WeakGroup, ...]:
    """The worst first. By exact tests and Bonferroni, a sound group is named in at most `delta` of runs.

    The items that chose the threshold count too. They favour it, and so add no false alarms.
    """
    trials = result.trials
    if rule is None or rule.threshold is None or not (divided := _domains(trials)):
        return ()
    observed, wording = Observations.of(trials, result.signal), wording_of(result.signal)
    item = np.arange(len(observed.graded)) if observed.item is None else observed.item
    # The threshold is in the signal's own units and direction.
    sign = -1 if rule.lower_is_surer else 1
    sureness = sign * wording.as_stated(sign * observed.sureness)
    tested = []
    for name, groups in divided.items():
        for group in groups:
            own = np.unique(item[group.rows], return_inverse=True)[1]
            answerable = Answerable.of(observed.graded[group.rows], sureness[group.rows], own)
            seen = answerable.at(np.array([sign * rule.threshold]))
            answered, wrong = float(seen.items[0]), float(seen.wrong[0])
            if answered:
                # Fractions of repeated items are rounded in the threshold's favour.
                n = int(np.ceil(answered))
                chance = float(binomial_cdf(n - int(wrong), n, 1 - rule.risk))
                tested.append((chance, WeakGroup(name, group.values[name], n, wrong / answered)))
    weak = [group for chance, group in tested if chance <= rule.delta / len(tested)]
    return tuple(sorted(weak, key=lambda group: -group.error))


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
