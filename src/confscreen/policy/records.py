"""A policy whose signals were worked out from a file's replies, tokens or probabilities does so again."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from confscreen.config.items_and_imports import NONE, Roles
from confscreen.core.answer_form import AnswerForm
from confscreen.core.cells import Cell
from confscreen.core.scales import Scale
from confscreen.core.units import Floats
from confscreen.errors import UserError
from confscreen.ingest.answer_forms import in_form
from confscreen.ingest.results.columns.draft import first_draft
from confscreen.ingest.results.groups import Group
from confscreen.ingest.results.records import Records
from confscreen.ingest.results.values.outputs import GroupOutputs, Outputs
from confscreen.ingest.results.values.raw_replies import read_row, row_replies
from confscreen.ingest.results.values.stored_replies import choices_in
from confscreen.policy.file_format import PolicyFile, SavedSignal
from confscreen.tables.json_paths import with_field
from confscreen.tables.table import Table, listed

SOURCES = ("confidence", "logprobs", "tokens", "probabilities")
HELPS = ("reply", "answer", "finish", "question", "options")  # to read those


@dataclass(frozen=True)
class WorkedOut:
    """From one record."""

    inputs: dict[str, Floats]  # of the policy's signal, by the trials' column
    answer: str | None


def output_roles(cell: Cell) -> Roles | None:
    """The part of a file's description that gave the cell's signals. None if all are columns."""
    origin = cell.origin
    if not origin or all(signal.file_column or signal.held_out for signal in cell.signals):
        return None
    kept = (*SOURCES[1:], *HELPS, "answer_label", "confidence_label")
    roles = Roles.model_validate({r: v for r, v in origin.options.items() if r in kept and v != NONE})
    start = origin.scales.get("numbered_from")
    roles = roles.but(scale=origin.scales.get("scale"), numbered_from=start and int(start))
    if scale := origin.scales.get("reply"):
        roles = roles.but(confidence=(f"{roles.reply}={scale}",))
    if scale := origin.scales.get("probabilities"):
        first, *others = roles.probabilities
        roles = roles.but(probabilities=(f"{first.removesuffix(f'={scale}')}={scale}", *others))
    return roles if roles.columns().keys() & set(SOURCES) else None


def needed(roles: Roles) -> list[str]:
    """The columns without which the values would not be those that were certified."""
    names = [roles.logprobs, roles.tokens, *roles.probabilities]
    names += [roles.reply] if roles.confidence or roles.tokens else []
    names += [roles.answer] if roles.probabilities else []
    return list(
        dict.fromkeys(
            name.rpartition("=")[0] if name in roles.probabilities[:1] else name for name in names if name
        )
    )


def has_column(table: Table, name: str) -> bool:
    with suppress(UserError):
        return bool(with_field(table, name, ""))
    return False


def as_held(roles: Roles, table: Table) -> Roles | None:
    """Without the columns that the table lacks and can do without. None if it lacks a needed one."""
    if not all(has_column(table, name) for name in needed(roles)):
        return None
    lacking = {r for r in HELPS if not all(has_column(table, name) for name in roles.columns().get(r, ()))}
    return Roles.model_validate(roles.model_dump(exclude=lacking))


def signal_inputs(saved: PolicyFile) -> tuple[list[SavedSignal], list[str]]:
    """What the policy's signal needs: the file's own columns, and the trials' columns that are worked out."""
    fit = saved.fit
    given = [signal for signal in fit.inputs if signal.file_column] if fit else []
    columns = fit.combination.columns if fit and fit.combination else [saved.signal.column]
    return given, [column for column in columns if column not in {signal.column for signal in given}]


def worked_out(
    saved: PolicyFile, given: Any, read: Callable[[SavedSignal, Any], float], *, needs_answer: bool
) -> WorkedOut | None:
    """None where values are given in place of a record. `read` reads the value of a column.

    A completion, or a list, stands for a record that holds only that.
    """
    roles, given = saved.outputs, _plain(given)
    if roles is None or not isinstance(given, Mapping | list):
        return None
    if isinstance(given, list):
        given = {needed(roles)[0]: given}
    elif choices_in(dict(given)) and not as_held(roles, _row(given)):
        given = dict.fromkeys(needed(roles), given)
    table, (columns, derived) = _row(given), signal_inputs(saved)
    held, names = as_held(roles, table), [signal.file_column or "" for signal in columns]
    if not held and not (saved.fit and roles.logprobs):
        return None  # but for the tokens' statistics, values can be given by their names
    names += filter(None, [roles.answer or roles.reply] if needs_answer else [])
    if not (held and all(has_column(table, name) for name in names)):
        wanted = listed(dict.fromkeys((*needed(roles), *names)))
        raise UserError(f"This policy goes by {wanted}. Give a dict with each.")
    draft = first_draft(Records(table), held)
    seen = Outputs(draft.table, draft.roles, None).of(Group({}, np.arange(1)))
    values = {own.signal.column: own.values for own in (seen.stated, *seen.derived) if own} | seen.features
    inputs = {column: values[column] for column in derived}
    for signal, name in zip(columns, names, strict=False):
        having, column = with_field(table, name, "")
        inputs[signal.column] = np.array([read(signal, having.values(column)[0])])
    return WorkedOut(inputs, _answer(draft.table, draft.roles, seen, saved.form))


def _answer(table: Table, roles: Roles, seen: GroupOutputs, form: AnswerForm) -> str | None:
    if roles.answer or not roles.reply:
        return table.texts(roles.answer)[0]
    (row,) = row_replies(table, roles, None)
    reading = read_row(row, Scale(seen.scales.get("reply", Scale.PERCENT)))
    return in_form(reading, row.text, replace(row.item, form=form)).answer


def _plain(given: Any) -> Any:
    """A client's objects and NumPy's arrays, as JSON would hold them."""
    if hasattr(given, "model_dump"):
        return given.model_dump()
    return given.tolist() if isinstance(given, np.ndarray) else given


def _row(record: Mapping[str, Any]) -> Table:
    return Table("The record", {str(key): [_plain(cell)] for key, cell in record.items()}, [1]).unnested()
