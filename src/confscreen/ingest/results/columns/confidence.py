"""A results table's columns of confidence and uncertainty, as signals."""

import shlex
from dataclasses import dataclass, replace

import numpy as np

from confscreen.config.items_and_imports import Import
from confscreen.core.cells import Signal
from confscreen.core.units import LOGPROB as LOGPROB_UNITS
from confscreen.core.units import SCORE, Floats
from confscreen.errors import UserError
from confscreen.ingest.results.columns.names import is_stated
from confscreen.ingest.results.columns.roles import ColumnRoles, Measure
from confscreen.ingest.results.groups import Group
from confscreen.signals.combined import COMBINED
from confscreen.signals.likelihood import LOGPROB
from confscreen.signals.registry import taken_columns
from confscreen.signals.stated import VERBAL
from confscreen.tables.cell_numbers import Place
from confscreen.tables.correctness_and_confidence import check_group_scale, read_confidence


@dataclass(frozen=True)
class Measured:
    """One signal's values: of the whole file where it is a column, of one group where replies gave it."""

    column: str
    signal: Signal
    values: Floats


def read_measures(roles: ColumnRoles, groups: list[Group], options: Import) -> list[Measured]:
    measured = [_read(roles, measure, groups, options) for measure in roles.measures]
    measured = [replace(own, signal=replace(own.signal, file_column=own.column)) for own in measured]
    several = len(options.confidence) > 1
    taken = taken_columns()
    for index, source in enumerate(measured):
        if several or source.signal.lower_is_surer:  # it shares a cell, so goes by its column's name
            column = source.column
            while column in taken:
                column = f"file_{column}"
            taken.add(column)
            stated = source.signal.stated and is_stated(source.column)
            name = column if source.column == COMBINED else source.column
            signal = replace(source.signal, name=name, column=column, stated=stated)
            measured[index] = replace(source, signal=replace(signal, meaning="a column of the results file"))
    return measured


def signal_sets(sources: list[Measured], *, named: bool) -> list[list[Measured]]:
    """The signals of each cell. Those that the user named share one.

    Columns of confidence that were merely found may be from different prompts, so each has its own.
    """
    sets = [[source] for source in sources if not source.signal.lower_is_surer]
    if named or not sets:
        return [sources]
    sets[0] += [source for source in sources if source.signal.lower_is_surer]
    return sets


def _read(roles: ColumnRoles, measure: Measure, groups: list[Group], options: Import) -> Measured:
    table, column = roles.table, measure.column
    if measure.units:
        signal = LOGPROB.signal(measure.units, format=measure.description)
        return Measured(column, signal, np.array(table.values(column), dtype=np.float64))
    scale = measure.scale or _scale(roles, measure, options)
    place = Place(column, table.where, own_scale=len(options.confidence) > 1 or measure.lower_is_surer)
    confidence = read_confidence(table.values(column), scale, place=place, missing=options.missing)
    if len(roles.measures) == 1 and np.isnan(confidence.values).all():
        raise UserError(
            f"{table.name} holds no confidence: {column} is empty. Name a column with --confidence."
        )
    if measure.lower_is_surer:
        signal = Signal(column, column, SCORE, lower_is_surer=True, format="a score on which lower is surer")
        return Measured(column, signal, confidence.stated)
    if roles.answer and not (options.confidence or is_stated(column)):
        _check_not_of_one_class(roles, column, confidence.values)
    if scale is None and len(groups) > 1:
        for group in groups:
            check_group_scale(confidence, group.rows, str(group), place)
    definition = LOGPROB if measure.is_likelihood or confidence.units == LOGPROB_UNITS else VERBAL
    return Measured(
        column, definition.signal(confidence.units, format=confidence.description), confidence.values
    )


def _check_not_of_one_class(roles: ColumnRoles, column: str, values: Floats) -> None:
    """A classifier's probability of "yes" is low where it is sure of "no"."""
    answers = np.array(roles.table.texts(roles.answer), dtype=object)
    low, high = answers[values < 0.5], answers[values > 0.5]
    if min(len(low), len(high)) >= 5 and len(set(low)) == len(set(high)) == 1 and low[0] != high[0]:
        raise UserError(
            f"{roles.table.name}: {column} seems to be the probability of {high[0]!r:.40}, whichever "
            "answer was given. Add a column `confidence` with that of the given answer, or else give "
            f"--confidence {shlex.quote(column)}."
        )


def _scale(roles: ColumnRoles, measure: Measure, options: Import) -> str | None:
    """Beside other confidence, --scale does not speak of log-probabilities or of uncertainty."""
    if not (measure.is_likelihood or measure.lower_is_surer):
        return options.scale
    rivals = [other for other in roles.measures if measure.lower_is_surer or not other.lower_is_surer]
    alone = len(rivals) == 1 and (options.confidence or options.uncertainty or not roles.reply)
    return (alone and options.scale) or (SCORE if measure.lower_is_surer else LOGPROB_UNITS).name
