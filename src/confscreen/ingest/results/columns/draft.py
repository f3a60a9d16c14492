"""A description of a table while it is being settled, starting from what the user named."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from confscreen.config.items_and_imports import NONE, Roles
from confscreen.core.units import Floats
from confscreen.errors import UnclearError, UserError
from confscreen.ingest.gold_columns import ALIAS_NAMES, GOLD_NAMES
from confscreen.ingest.results.columns.names import CORRECT_NAMES, JUDGES, OTHERS, Names
from confscreen.ingest.results.groups import group_labels
from confscreen.ingest.results.records import Records
from confscreen.ingest.results.values.confidence import split_scale
from confscreen.ingest.results.values.raw_replies import sampled_grades
from confscreen.ingest.results.values.verdicts import read_right, verdict_fault
from confscreen.tables.cell_numbers import Place, read_entries
from confscreen.tables.json_paths import fields_of, with_field
from confscreen.tables.table import Table, listed, name_key, name_words

GLANCE = 200  # rows that show what kind of column one is
VERDICTS, SIGNALS = ("correct", "wrong"), ("confidence", "uncertainty", "probabilities", "logprobs")


@dataclass(frozen=True)
class Draft:
    table: Table
    roles: Roles  # with the table's own names of columns
    fixed: frozenset[str]  # the roles that the user or the file's format has settled
    hidden: Names = ()  # columns that are empty, or that the format knows to have no role
    _distinct: dict[str, set[str]] = field(default_factory=dict)

    def but(self, **changes: Any) -> "Draft":
        """Roles that are fixed stay as they are."""
        return replace(self, roles=self.roles.but(**{k: changes[k] for k in changes.keys() - self.fixed}))

    def doubt(self, doubt: str, *readings: dict[str, Any], unless_alike: bool = False) -> UnclearError:
        return UnclearError(f"{self.table.name}: {doubt}.", *readings, unless_alike=unless_alike)

    def free(self) -> list[str]:
        """The columns that have no role, and are not empty."""
        table = self.table
        taken = {split_scale(table, name)[0] for names in self.roles.columns().values() for name in names}
        taken.update((table.part or "", table.key or ""))
        return [column for column in table.columns if column not in taken and column not in self.hidden]

    def varied(self) -> list[str]:
        """Those of them that hold single values, and not one throughout."""
        single = (c for c in self.free() if not isinstance(self.table.first(c), list | dict))
        return [column for column in single if len(self.distinct(column)) > 1]

    def called(self, *tiers: Names, fits: Callable[[str], object] = bool, judged: bool = False) -> list[str]:
        """Free columns by the first list of names that any has, or failing that, such fields of objects."""
        free, strangers = self.free(), OTHERS if judged else OTHERS | JUDGES | {"human"}
        own = [c for c in free if "." in c and not strangers & set(name_words(c.rpartition(".")[0]))]
        for names in tiers:
            fields = [c for c in own if name_key(c.rpartition(".")[2]) in map(name_key, names)]
            for columns in ([column for column in self.table.matches(*names) if column in free], fields):
                if fitting := list(filter(fits, columns)):
                    return fitting
        return []

    def with_one(self, role: str, columns: list[str]) -> "Draft":
        """Several are a question, unless they are answers beside a verdict, which change no figure."""
        readings = [{role: (c, *self.roles.gold) if role == "gold" else c} for c in columns]
        is_judged = self.roles.verdict or ("correct" not in self.fixed and self.called(CORRECT_NAMES[0]))
        matters = columns[1:] and role not in self.fixed and not (is_judged and role in ("answer", "gold"))
        if matters and len({tuple(self.table.texts(column)) for column in columns}) > 1:
            raise self.doubt(
                f"{listed(columns)} differ, and each may be --{role}", *readings, unless_alike=True
            )
        return self.but(**readings[0]) if readings else self

    def distinct(self, column: str) -> set[str]:
        if column not in self._distinct:
            self._distinct[column] = set(filter(None, self.table.texts(column)))
        return self._distinct[column]

    def count(self, *columns: str | None) -> int:
        """How many different rows these columns have."""
        return len(set(zip(*(group_labels(self.table, c) for c in columns if c), strict=True))) or 1

    def numbers(self, column: str, rows: int | None = None) -> Floats:
        return read_entries(self.table.values(column)[:rows], {}, Place(column), self.roles.missing).numbers

    def rightness(self) -> Floats:
        """1 or 0 by the file's verdict, or else for the rows that the rules sample. NaN for the rest."""
        if self.roles.verdict:
            return read_right(self.table, self.roles).numbers
        grades = sampled_grades(self.table, self.roles)
        return np.array([grades.get(row) for row in range(len(self.table))], dtype=np.float64)

    def fault(self, column: str) -> UnclearError | None:
        return verdict_fault(self.table, self.roles, column)


def first_draft(records: Records, given: Roles) -> Draft:
    """Naming a role switches off the search for it, and for any that could take its place."""
    table, named = records.table, given.said()
    for role, names in given.columns().items():
        columns: list[str] = []
        for name in (name for name in names if name.casefold() != NONE or table.matches(name)):
            table, found = _columns_meant(table, name, role)
            columns += found
        named[role] = (
            next(iter(columns), None) if isinstance(named[role], str) else tuple(dict.fromkeys(columns))
        )
    ways = [role for role in (*VERDICTS, "grading") if named.get(role)]
    if ways[1:] or (given.verdicts and ways and ways != ["correct"]):
        raise UserError("Give one of --correct (with any --verdicts), --wrong and --grading, and no other.")
    fixed = set(named) - {"by"}
    says_answers = any(map(named.get, ("answer", "reply", "probabilities")))
    if fixed & {*VERDICTS, "grading"} or (named.get("gold") and says_answers):
        fixed.update(VERDICTS, ["answer"] if says_answers and not any(map(named.get, VERDICTS)) else [])
    fixed.update((*SIGNALS, "apart") if any(map(named.get, SIGNALS)) else ())
    known = {role: value for role, value in records.known.items() if role not in fixed}
    by = tuple(dict.fromkeys((*known.pop("by", ()), *named.pop("by", ()))))
    hidden = (*records.hidden, *(column for column in table.columns if table.first(column) is None))
    return Draft(table, Roles().but(**known, **named, by=by), frozenset((*fixed, *known)), hidden)


def _columns_meant(table: Table, given: str, role: str) -> tuple[Table, list[str]]:
    name, scale = split_scale(table, given) if role in SIGNALS else (given, "")
    fields = [] if name in table.columns else fields_of(table, name)
    if role == "gold":  # as in TriviaQA's answer.value and answer.aliases
        fields = [column for column in fields if column in table.matches(*GOLD_NAMES, *ALIAS_NAMES)]
    if fields and role in ("gold", "options", "probabilities"):
        return table, fields
    table, column = with_field(table, name, "--" + role.replace("_", "-"))
    return table, [f"{column}={scale}" if scale else column]
