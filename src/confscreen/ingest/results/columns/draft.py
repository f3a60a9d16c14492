"""A description of a table while it is being settled, starting from what the user named."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from confscreen.config.items_and_imports import NONE, Roles
from confscreen.errors import UnclearError, UserError
from confscreen.ingest.gold_columns import ALIAS_NAMES, GOLD_NAMES
from confscreen.ingest.results.columns.names import CORRECT_NAMES, JUDGES, OTHERS, Names
from confscreen.ingest.results.records import Records
from confscreen.ingest.results.values.confidence import split_scale
from confscreen.tables.json_paths import fields_of, with_field
from confscreen.tables.table import Table, listed, name_key, name_words

VERDICTS = ("correct", "wrong")
SIGNALS = ("confidence", "uncertainty", "probabilities", "logprobs")
COLUMN_ROLES = (
    *(*VERDICTS, "abstained", "reply", "finish", "answer", "gold", "options", *SIGNALS, "tokens"),
    *("item", "question", "context", "cluster", "model_column", "condition", "by"),
)


@dataclass(frozen=True)
class Draft:
    table: Table
    roles: Roles  # with the table's own names of columns
    fixed: frozenset[str]  # the roles that the user or the file's format has settled
    hidden: tuple[str, ...] = ()  # columns that the format knows to have no role

    def but(self, **changes: Any) -> "Draft":
        """Roles that are fixed stay as they are."""
        return replace(
            self, roles=self.roles.but(**{k: v for k, v in changes.items() if k not in self.fixed})
        )

    def free(self) -> list[str]:
        """The columns that have no role, and are not empty."""
        taken = {*self.hidden, self.table.part, self.table.key}
        for role in COLUMN_ROLES:
            taken.update(split_scale(self.table, name)[0] for name in several(getattr(self.roles, role)))
        return [c for c in self.table.columns if c not in taken and self.table.first(c) is not None]

    def called(self, *tiers: Names, fits: Callable[[str], bool] = bool, judged: bool = False) -> list[str]:
        """Free columns by the first list of names that any has, or failing that, such fields of objects."""
        free, strangers = self.free(), OTHERS if judged else OTHERS | JUDGES | {"human"}
        own = [c for c in free if "." in c and not strangers & set(name_words(c.rpartition(".")[0]))]
        for names in tiers:
            keys = set(map(name_key, names))
            whole = [column for column in self.table.matches(*names) if column in free]
            for columns in (whole, [c for c in own if name_key(c.rpartition(".")[2]) in keys]):
                if fitting := list(filter(fits, columns)):
                    return fitting
        return []

    def with_one(self, role: str, columns: list[str]) -> "Draft":
        """Several are a question, unless they are answers beside a verdict, which change no figure."""
        if role in self.fixed or not columns:
            return self
        readings = [{role: (c, *self.roles.gold) if role == "gold" else c} for c in columns]
        judged = (
            self.roles.correct
            or self.roles.wrong
            or ("correct" not in self.fixed and self.called(CORRECT_NAMES[0]))
        )
        differ = columns[1:] and len({tuple(self.table.texts(column)) for column in columns}) > 1
        if differ and not (judged and role in ("answer", "gold")):
            doubt = (
                f"{self.table.name} has several columns that differ, and may be --{role}: {listed(columns)}."
            )
            raise UnclearError(doubt, *readings, unless_alike=True)
        return self.but(**readings[0])

    def is_single(self, column: str) -> bool:
        return not isinstance(self.table.first(column), list | dict)

    def distinct(self, column: str) -> set[str]:
        return set(filter(None, self.table.texts(column)))


def several(given: str | Names | None) -> Names:
    return (given,) if isinstance(given, str) else given or ()


def first_draft(records: Records, given: Roles) -> Draft:
    """Naming a role switches off the search for it, and for any that could take its place."""
    table, named = records.table, given.said()
    for role in (role for role in COLUMN_ROLES if role in named):
        columns: list[str] = []
        for name in several(named[role]):
            if name.casefold() != NONE or table.matches(name):
                table, found = _columns_meant(table, name, role)
                columns += found
        is_one = isinstance(named[role], str)
        named[role] = next(iter(columns), None) if is_one else tuple(dict.fromkeys(columns))
    if sum(bool(named.get(role)) for role in (*VERDICTS, "grading")) > 1 or (
        given.verdicts and (given.grading or given.wrong)
    ):
        raise UserError(
            "--correct, --wrong and --grading each say which answers are right. Give one; --verdicts goes with --correct."
        )
    fixed = set(named) - {"by"}
    says_answers = any(named.get(role) for role in ("answer", "reply", "probabilities"))
    if fixed & {*VERDICTS, "grading"} or (named.get("gold") and says_answers):
        fixed |= set(VERDICTS)
        if says_answers and not any(map(named.get, VERDICTS)):
            fixed.add("answer")
    if any(map(named.get, SIGNALS)):
        fixed |= {*SIGNALS, "apart"}
    known = {role: value for role, value in records.known.items() if role not in fixed}
    by = tuple(dict.fromkeys((*known.get("by", ()), *named.get("by", ()))))
    roles = Roles().but(**known | named | {"by": by})
    return Draft(table, roles, frozenset(fixed | known.keys() - {"by"}), records.hidden)


def _columns_meant(table: Table, given: str, role: str) -> tuple[Table, list[str]]:
    name, scale = split_scale(table, given) if role in SIGNALS else (given, "")
    fields = [] if name in table.columns else fields_of(table, name)
    if role == "gold":  # as in TriviaQA's answer.value and answer.aliases
        fields = [c for c in fields if c in table.matches(*GOLD_NAMES, *ALIAS_NAMES)]
    if fields and role in ("gold", "options", "probabilities"):
        return table, fields
    table, column = with_field(table, name, "--" + role.replace("_", "-"))
    return table, [f"{column}={scale}" if scale else column]
