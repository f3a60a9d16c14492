"""A results table's columns of confidence and uncertainty, as signals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from confscreen.config.items_and_imports import Roles
from confscreen.core.cells import Signal
from confscreen.core.units import LOGPROB as LOGPROB_UNITS
from confscreen.core.units import SCORE, Floats
from confscreen.errors import UserError
from confscreen.ingest.results.columns.names import has_word, is_logprob
from confscreen.ingest.results.groups import Group
from confscreen.ingest.results.records import Records
from confscreen.signals.combined import COMBINED
from confscreen.signals.likelihood import LOGPROB
from confscreen.signals.registry import taken_columns
from confscreen.signals.stated import VERBAL
from confscreen.tables.cell_numbers import Place
from confscreen.tables.correctness_and_confidence import check_group_scale, read_confidence
from confscreen.tables.table import Table


@dataclass(frozen=True)
class Measured:
    """One signal's values: of the whole file where it is a column, of one group where replies gave it."""

    column: str
    signal: Signal
    values: Floats

    def of(self, group: Group) -> "Measured":
        return replace(self, values=self.values[group.rows])


@dataclass(frozen=True)
class Measure:
    """A column of confidence or uncertainty."""

    column: str
    scale: str  # empty unless the user gave this column one of its own
    lower_is_surer: bool


def split_scale(table: Table, given: str) -> tuple[str, str]:
    """`COL=SCALE`, unless that is a column's name."""
    name, _, scale = given.rpartition("=")
    return (given, "") if given in table.columns or not name or "]" in scale else (name, scale)


def measures_of(table: Table, roles: Roles) -> list[Measure]:
    measures = [Measure(*split_scale(table, given), False) for given in roles.confidence]
    measures += [Measure(*split_scale(table, given), True) for given in roles.uncertainty]
    columns = [*(measure.column for measure in measures), roles.verdict]
    if twice := next((column for column in columns if columns.count(column) > 1), None):
        raise UserError(f"{table.name}: {twice} is given twice, in different ways. Give it one role.")
    return measures


def read_measures(records: Records, roles: Roles, groups: Sequence[Group]) -> list[Measured]:
    """Of all but the replies."""
    measures = measures_of(records.table, roles)
    measured, taken = [], taken_columns()
    for measure in (measure for measure in measures if measure.column != roles.reply):
        signal, values = _read(records, roles, measure, measures, groups)
        signal = replace(signal, file_column=measure.column, missing=roles.missing)
        beside_tokens = (
            roles.logprobs
            and signal.column == LOGPROB.column
            and not (roles.apart and measure is not measures[0])
        )
        if (roles.confidence[1:] and not roles.apart) or measure.lower_is_surer or beside_tokens:
            column = measure.column  # it shares a cell, so goes by its column's name
            while column in taken or (roles.logprobs and column == LOGPROB.name):
                column = f"file_{column}"
            taken.add(column)
            name = (
                column
                if measure.column == COMBINED or (roles.logprobs and column != measure.column)
                else measure.column
            )
            stated = signal.stated and has_word(measure.column, "conf certain verbal stated")
            signal = replace(
                signal, name=name, column=column, stated=stated, meaning="a column of the results file"
            )
        measured.append(Measured(measure.column, signal, values))
    return measured


def _read(
    records: Records, roles: Roles, measure: Measure, measures: list[Measure], groups: Sequence[Group]
) -> tuple[Signal, Floats]:
    table, column = records.table, measure.column
    if column in records.computed:
        units, description = records.computed[column]
        return LOGPROB.signal(units, format=description), np.array(table.values(column), dtype=np.float64)
    scale = measure.scale or _scale(roles, measure, measures)
    own_scale = measure.lower_is_surer or bool(roles.confidence[1:] and not roles.apart)
    place = Place(column, table.where, own_scale)
    confidence = read_confidence(table.values(column), scale, place=place, missing=roles.missing)
    if measure.lower_is_surer:
        signal = Signal(column, column, SCORE, lower_is_surer=True, format="a score on which lower is surer")
        return replace(signal, file_scale=None if scale == SCORE.name else scale), confidence.stated
    if scale is None and len(groups) > 1:
        for group in groups:
            check_group_scale(confidence, group.rows, str(group), place)
    definition = LOGPROB if is_logprob(column) or confidence.units == LOGPROB_UNITS else VERBAL
    return definition.signal(confidence.units, format=confidence.description), confidence.values


def _scale(roles: Roles, measure: Measure, measures: list[Measure]) -> str | None:
    """Beside other confidence, --scale does not speak of log-probabilities or of uncertainty."""
    if not (is_logprob(measure.column) or measure.lower_is_surer):
        return roles.scale
    rivals = [other for other in measures if measure.lower_is_surer or not other.lower_is_surer]
    return (len(rivals) == 1 and roles.scale) or (SCORE if measure.lower_is_surer else LOGPROB_UNITS).name
