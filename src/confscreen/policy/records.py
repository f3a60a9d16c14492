"""A policy whose signals were worked out from a file's replies, tokens or probabilities does so again."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from confscreen.config.items_and_imports import NONE, Roles
from confscreen.core.cells import Cell
from confscreen.errors import UserError
from confscreen.ingest.results.columns.draft import first_draft
from confscreen.ingest.results.groups import Group
from confscreen.ingest.results.records import Records
from confscreen.ingest.results.values.confidence import split_scale
from confscreen.ingest.results.values.outputs import Outputs
from confscreen.ingest.results.values.stored_replies import choices_in
from confscreen.tables.table import Table, listed

SOURCES = ("confidence", "logprobs", "tokens", "probabilities")
HELPS = ("reply", "answer", "finish", "question", "options")  # to read those


def output_roles(cell: Cell) -> Roles | None:
    """The part of a file's description that gave the cell's signals. None if all are columns."""
    origin = cell.origin
    if not origin or all(signal.file_column or signal.held_out for signal in cell.signals):
        return None
    kept = (*SOURCES[1:], *HELPS, "answer_label", "confidence_label")
    roles = Roles.model_validate({r: v for r, v in origin.options.items() if r in kept and v != NONE})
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
    return list(dict.fromkeys(split_scale(Table("", {}, []), name)[0] for name in names if name))


def as_held(roles: Roles, table: Table) -> Roles | None:
    """Without the columns that the table can do without, and lacks. None if it lacks a needed one."""

    def has(**role: Any) -> bool:
        with suppress(UserError):
            return bool(first_draft(Records(table), Roles().but(**role)))
        return False

    lacking = {role: None if role in HELPS[:2] or role == "question" else () for role in HELPS}
    lacking = {role: none for role, none in lacking.items() if not has(**{role: getattr(roles, role)})}
    return roles.but(**lacking) if all(has(answer=name) for name in needed(roles)) else None


def as_record(roles: Roles, given: Any) -> Any:
    """A completion, or a list, stands for the record that holds only that."""
    given = given.model_dump() if hasattr(given, "model_dump") else given
    given = given.tolist() if isinstance(given, np.ndarray) and given.ndim else given
    is_whole = (
        isinstance(given, Mapping) and bool(choices_in(dict(given))) and not as_held(roles, _row(given))
    )
    if is_whole or isinstance(given, list):
        return dict.fromkeys([*needed(roles)[: None if is_whole else 1]], given)
    return given


def record_values(roles: Roles, record: Mapping[str, Any]) -> dict[str, float]:
    """By the trials' column. Empty where the record does not hold the model's output."""
    if not (held := as_held(roles, table := _row(record))):
        return {}
    draft = first_draft(Records(table), held)
    read = Outputs(draft.table, draft.roles, None).of(Group({}, np.arange(1)))
    values = {own.signal.column: own.values for own in (read.stated, *read.derived) if own} | read.features
    return {column: float(own[0]) for column, own in values.items()}


def lacks(roles: Roles) -> UserError:
    return UserError(
        f"This policy works its signal out from {listed(needed(roles))}. Give a dict with those."
    )


def _row(record: Mapping[str, Any]) -> Table:
    cells = {
        str(key): [cell.model_dump() if hasattr(cell, "model_dump") else cell] for key, cell in record.items()
    }
    return Table("The record", cells, [1]).unnested()
