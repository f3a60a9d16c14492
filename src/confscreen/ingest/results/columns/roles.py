"""The roles of a table's columns: those that are named, then those with plain names, and else a question."""

from math import sqrt

from confscreen.config.items_and_imports import NONE, Roles
from confscreen.ingest.gold_columns import QUESTION_NAMES, gold_columns, option_columns
from confscreen.ingest.results.columns import names
from confscreen.ingest.results.columns.draft import Draft, first_draft
from confscreen.ingest.results.columns.items import with_items
from confscreen.ingest.results.columns.signals import (
    ask_whose_probability,
    with_plain_signals,
    with_stated_signal,
)
from confscreen.ingest.results.columns.verdicts import ask_about_abstentions, with_verdict
from confscreen.ingest.results.records import Records
from confscreen.ingest.results.values.raw_replies import says_cut
from confscreen.ingest.results.values.stored_replies import holds_completions
from confscreen.ingest.results.values.verdicts import read_marks
from confscreen.tables.table import name_key

MOST_PROMPTS = 10  # a column called `prompt` with so few values names prompts, not questions


def settle_roles(records: Records, given: Roles) -> Draft:
    draft = first_draft(records, given)
    if not records.is_log:
        draft = with_items(with_verdict(with_plain_signals(_with_texts(_with_groups(draft)))))
        ask_about_abstentions(draft)
        ask_whose_probability(draft)
        _ask_about_lists(draft)
    return with_stated_signal(draft, given)


def _with_groups(draft: Draft) -> Draft:
    """--model takes the place of a nested field, but never pools the values of a column."""
    table, name = draft.table, draft.roles.model
    models, conditions = (
        [*(c for c in table.matches(*own) if c not in draft.hidden), None]
        for own in (names.MODEL_NAMES, names.CONDITION_NAMES)
    )
    is_named = name or any(isinstance(table.context.get(key), str) for key in names.MODEL_NAMES)
    model = models[0] or (None if is_named else [*draft.called(names.MODEL_NAMES), table.part][0])
    draft = draft.but(model_column=model, condition=conditions[0])
    if name and not model and (columns := [c for c in table.matches(name) if c in draft.varied()]):
        doubt = f"--model gives one name to all rows, but {columns[0]} is a column"
        raise draft.doubt(doubt, {"model": None, "model_column": columns[0]}, {"by": (columns[0],)})
    is_open = not model and "model_column" not in draft.fixed
    for column in filter(names.may_name_models, draft.free() if is_open else ()):
        if 1 < len(draft.distinct(column)) <= sqrt(len(table)):
            doubt = f"{column} may name several models"
            raise draft.doubt(doubt, {"model_column": column}, {"model_column": NONE})
    own = (draft.roles.model_column, draft.roles.condition)
    by = [column for column in draft.roles.by if column not in own]
    if table.part and draft.count(*own, *by, table.part) > draft.count(*own, *by):
        by.insert(0, table.part)
    return draft.but(by=tuple(by))


def _ask_about_lists(draft: Draft) -> None:
    """Lists of the right and of the wrong answers are no two models."""
    part, verdict = draft.table.part, draft.roles.verdict
    if not (part and verdict) or draft.roles.model_column != part or "model_column" in draft.fixed:
        return
    if draft.count(verdict) > 1 and draft.count(part, verdict) == draft.count(part) < sqrt(len(draft.table)):
        whole = ".".join(filter(None, (draft.table.path, "*[]")))
        doubt = f"each list has one value of {verdict}, so they may be parts of one run"
        raise draft.doubt(doubt, {"records": whole}, {"model_column": part})


def _with_texts(draft: Draft) -> Draft:
    """The question, the answers and the reply, and what is said of those."""
    table = draft.table

    def is_question(column: str) -> bool:
        key = name_key(column)
        is_setting = key == "prompt" and len(draft.distinct(column)) <= min(
            MOST_PROMPTS, sqrt(len(table) - 1)
        )
        return not is_setting and ("." not in column or key.endswith("question"))

    questions = draft.called(*((name,) for name in QUESTION_NAMES), fits=is_question)
    draft = draft.but(
        question=next(iter(questions), None), context=tuple(table.matches(*names.CONTEXT_NAMES))
    )
    draft = draft.with_one("answer", draft.called(*names.ANSWER_NAMES))
    draft = draft.but(gold=tuple(column for column in gold_columns(table, ()) if column in draft.free()))
    draft = draft.with_one("gold", draft.called(*names.SINGLE_GOLD_NAMES))
    stored = [column for column in draft.free() if holds_completions(table, column)]
    replies = draft.called(*names.REPLY_NAMES, fits=lambda c: "." not in c or isinstance(table.first(c), str))
    draft = draft.with_one("reply", replies or stored)
    flags = [column for column in table.matches(*names.ABSTAINED_NAMES) if column in draft.free()]
    return draft.but(
        options=tuple(c for c in option_columns(table) if c in draft.free() and c not in stored),
        finish=tuple(c for c in draft.free() if draft.roles.reply and says_cut(table, c, named=False).any()),
        abstained=tuple(column for column in flags if read_marks(table, column).any()),
    )
