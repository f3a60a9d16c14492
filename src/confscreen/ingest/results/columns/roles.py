"""Which column of a results table holds what."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from confscreen.config.items_and_imports import Import
from confscreen.core.units import Units
from confscreen.errors import UserError
from confscreen.ingest.gold_columns import GOLD_NAMES, QUESTION_NAMES, gold_columns, option_columns
from confscreen.ingest.results.columns.names import (
    ANSWER_NAMES,
    CONDITION_NAMES,
    CONFIDENCE_NAMES,
    DECLINED_NAMES,
    ITEM_NAMES,
    MODEL_NAMES,
    NOT_ATTEMPTED_NAMES,
    REPLY_NAMES,
    is_logprob,
    is_uncertainty,
    rates_something_else,
)
from confscreen.ingest.results.columns.policy_decisions import holds_decisions, policy_columns
from confscreen.tables.cell_numbers import Place, Spelling, read_entries
from confscreen.tables.table import Table, as_text, listed, name_key


@dataclass(frozen=True)
class Measure:
    """A column of confidence or uncertainty."""

    column: str
    is_likelihood: bool = False  # the probability of the answer's tokens, and nothing that the model said
    units: Units | None = None  # known only where a log's reader worked the values out
    description: str | None = None
    lower_is_surer: bool = False
    scale: str | None = None  # where the user gave this column one of its own


@dataclass(frozen=True)
class ColumnRoles:
    table: Table
    correct: str | None
    measures: tuple[Measure, ...]
    verdicts: tuple[str, ...] = ()  # the labels of `correct`, where they are not the usual ones
    item: str | None = None
    reply: str | None = None
    answer: str | None = None
    gold: tuple[str, ...] = ()  # the names under which a single gold answer is looked for
    model: str | None = None
    condition: str | None = None
    by: tuple[str, ...] = ()
    model_name: str | None = None  # where the file gives one outside its rows
    benchmark: str | None = None
    harness: str | None = None
    headings: Mapping[tuple[str, str], str] = field(default_factory=dict)  # by a wide file's part and column

    def unused(self) -> list[str]:
        """The columns that have no role."""
        table = self.table
        used = {self.correct, self.item, self.reply, self.answer, self.model, self.condition}
        used |= {*self.by, *(measure.column for measure in self.measures), *option_columns(table)}
        used |= {*gold_columns(table, self.gold), table.find(*QUESTION_NAMES), *self.abstention_flags()}
        used.update(policy_columns(table))
        return [column for column in table.columns if column not in used]

    def abstention_flags(self) -> list[str]:
        """The columns that may be true where the model gave no answer."""
        taken = {self.correct, *self.by, *(measure.column for measure in self.measures)}
        taken.update(policy_columns(self.table))
        return [c for c in self.table.matches(*NOT_ATTEMPTED_NAMES, *DECLINED_NAMES) if c not in taken]


def assign_roles(table: Table, options: Import, correct: str | None) -> ColumnRoles:
    """The other columns' roles, once it is settled which holds the verdicts."""
    model, condition = (_if_filled(table, table.find(*names)) for names in (MODEL_NAMES, CONDITION_NAMES))
    by = [table.named(name, "--by") for name in options.by]
    model_name = next((v for k in MODEL_NAMES if isinstance(v := table.context.get(k), str)), None)
    if table.part and not (model or model_name or options.model):
        model = table.part
    elif table.part and not _follows_from(table, table.part, [model, condition, *by]):
        by.insert(0, table.part)
    reply = table.named(options.reply, "--reply") if options.reply else table.find(*REPLY_NAMES)
    gold: tuple[str, ...] = (table.named(options.gold, "--gold"),) if options.gold else GOLD_NAMES
    answer = table.find(*ANSWER_NAMES)
    answer = _if_filled(table, answer) if reply else answer
    if holds_decisions(table):
        answer = answer or table.find("answer")
        gold = gold if options.gold or table.matches(*GOLD_NAMES) else ("label",)
    # A column called "answer" is the gold one when something else holds what the model said.
    elif options.gold or table.matches(*GOLD_NAMES) or not (answer or (reply and not correct)):
        answer = answer or (table.find("answer") if correct or not reply else None)
    else:
        gold = ("answer", "label")
    measures = named_measures(table, options) or _found_measures(table, options, has_replies=bool(reply))
    measured = [measure.column for measure in measures]
    if correct in measured:
        raise UserError(
            f"{table.name}: {correct} cannot be both --correct and --confidence. Name two columns."
        )
    for named in table.matches(options.model) if options.model and not model else ():
        if named not in (correct, reply, answer, *measured, *by):
            raise UserError(
                f"{table.name}: --model gives one name to all rows, but {named} is a column. "
                f"Give --by {named} to screen its values apart."
            )
    return ColumnRoles(
        table,
        correct,
        measures,
        item=table.named(options.item, "--item") if options.item else _item_column(table),
        reply=reply,
        answer=answer,
        gold=gold,
        model=model,
        condition=condition,
        by=tuple(c for c in dict.fromkeys(by) if c not in (model, condition)),
        model_name=model_name,
    )


def named_measures(table: Table, options: Import, *prefixes: str) -> tuple[Measure, ...]:
    """Those of --confidence and --uncertainty. A log's fields may be named without their `prefixes`."""
    measures: dict[str, Measure] = {}
    for names, lower in ((options.confidence, False), (options.uncertainty, True)):
        for given in names:
            name, _, scale = (given, "", "") if given in table.columns else given.partition("=")
            column = named_field(table, name, "--uncertainty" if lower else "--confidence", *prefixes)
            measure = Measure(column, is_logprob(column) and not lower, None, None, lower, scale or None)
            if measures.setdefault(column, measure) != measure:
                raise UserError(f"{table.name}: {column} is given twice, in different ways. Give it once.")
    return tuple(measures.values())


def named_field(table: Table, name: str, option: str, *prefixes: str) -> str:
    found = table.find(name, *(prefix + name for prefix in prefixes)) if prefixes else None
    return found or table.named(name, option)


def present(table: Table, names: tuple[str, ...]) -> list[str]:
    """Columns with these names, or failing that, fields with them inside nested objects."""
    keys = set(map(name_key, names))
    found = [c for c in table.columns if name_key(c) in keys]
    return found or [c for c in table.columns if "." in c and name_key(c.rpartition(".")[2]) in keys]


def filled(table: Table, columns: list[str]) -> list[str]:
    return [column for column in columns if any(map(as_text, table.values(column)))]


def _if_filled(table: Table, column: str | None) -> str | None:
    return column if column and filled(table, [column]) else None


def _follows_from(table: Table, column: str, others: list[str | None]) -> bool:
    keys = list(zip(*map(table.texts, others), strict=True))
    return len(set(zip(keys, table.texts(column), strict=True))) == len(set(keys))


def _item_column(table: Table) -> str | None:
    """Of several ids, one may number the rows, and another each item's few samples."""
    first = table.find(*ITEM_NAMES)
    rivals = [c for c in table.matches(*ITEM_NAMES) if c == first or name_key(c) != "docid"]
    counts = {column: len(set(table.texts(column))) for column in rivals} if len(rivals) > 1 else {}
    repeating = [column for column, count in counts.items() if count < len(table) <= count**2]
    return max(repeating, key=lambda column: counts[column], default=first)


def _found_measures(table: Table, options: Import, *, has_replies: bool) -> tuple[Measure, ...]:
    confidence = _confidence_columns(table, has_replies=has_replies, guess=not options.reply)
    uncertainty = [c for c in table.columns if is_uncertainty(c) and _holds_numbers(table, c, options)]
    return (
        *(Measure(column, is_logprob(column)) for column in confidence),
        *(Measure(column, lower_is_surer=True) for column in uncertainty),
    )


def _confidence_columns(table: Table, *, has_replies: bool, guess: bool) -> list[str]:
    others = set(filter(rates_something_else, table.columns)) if has_replies else set()
    for names in CONFIDENCE_NAMES:
        found = [c for c in present(table, names) if c not in others and not _holds_lists(table, c)]
        if found:
            return filled(table, found) or ([] if has_replies else found[:1])
    if not guess:
        return []
    unrelated = r"interval|scale|threshold|prompt|reason|explanation|method|format|type"
    found = [
        c
        for c in table.columns
        if c not in others and "confidence" in name_key(c) and not re.search(unrelated, name_key(c))
    ]
    if len(found) > 1:
        raise UserError(
            f"{table.name} may have confidence in {listed(found)}. Name one or more with --confidence."
        )
    return found


def _holds_lists(table: Table, column: str) -> bool:
    return isinstance(next((cell for cell in table.values(column) if cell is not None), None), list)


def _holds_numbers(table: Table, column: str, options: Import) -> bool:
    cells = read_entries(table.values(column), {}, Place(column), options.missing)
    return bool(cells.of(Spelling.NUMBER, Spelling.PERCENT).sum() > cells.of(Spelling.UNKNOWN).sum())
