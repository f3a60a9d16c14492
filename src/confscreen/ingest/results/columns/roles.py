"""The roles of a table's columns: those that are named, then those with plain names, and else a question."""

from confscreen.config.items_and_imports import Roles
from confscreen.errors import UserError
from confscreen.ingest.gold_columns import QUESTION_NAMES, gold_columns, option_columns
from confscreen.ingest.results.columns import names
from confscreen.ingest.results.columns.draft import Draft, first_draft
from confscreen.ingest.results.columns.items import with_items
from confscreen.ingest.results.columns.signals import with_plain_signals, with_stated_signal
from confscreen.ingest.results.columns.verdicts import with_abstentions, with_verdict
from confscreen.ingest.results.records import Records
from confscreen.ingest.results.values.raw_replies import says_cut
from confscreen.ingest.results.values.stored_replies import holds_completions
from confscreen.tables.table import name_key

MOST_PROMPTS = 10  # a column called `prompt` with so few values names prompts, not questions


def settle_roles(records: Records, given: Roles) -> Draft:
    draft = first_draft(records, given)
    if not records.is_log:
        draft = with_verdict(with_plain_signals(_with_texts(_with_groups(draft))))
        draft = with_items(with_abstentions(draft))
    return with_stated_signal(draft, given)


def _with_groups(draft: Draft) -> Draft:
    table, name = draft.table, draft.roles.model
    # --model names the model in place of a nested field, but never pools the values of a column.
    models = table.matches(*names.MODEL_NAMES) if name else draft.called(names.MODEL_NAMES)
    models = [column for column in models if table.first(column) is not None]
    draft = draft.but(model_column=next(iter(models), None))
    draft = draft.but(
        condition=next((c for c in table.matches(*names.CONDITION_NAMES) if draft.distinct(c)), None)
    )
    roles = draft.roles
    for column in table.matches(name) if name and not roles.model_column else ():
        if column in draft.free():
            raise UserError(
                f"{table.name}: --model gives one name to all rows, but {column} is a column. "
                f"Give --model-column {column}, or --by {column}, to screen its values apart."
            )
    by = [column for column in roles.by if column not in (roles.model_column, roles.condition)]
    has_name = name or any(isinstance(table.context.get(key), str) for key in names.MODEL_NAMES)
    if table.part and not (roles.model_column or has_name or "model_column" in draft.fixed):
        return draft.but(model_column=table.part, by=tuple(c for c in by if c != table.part))
    keys = (
        list(zip(*map(table.texts, (roles.model_column, roles.condition, *by)), strict=True))
        if table.part
        else []
    )
    if table.part and len(set(zip(keys, table.texts(table.part), strict=True))) > len(set(keys)):
        by.insert(0, table.part)
    return draft.but(by=tuple(by))


def _with_texts(draft: Draft) -> Draft:
    """The question, the reply, and the answers that have a plain name."""
    table = draft.table

    def is_question(column: str) -> bool:
        count = len(draft.distinct(column))
        is_setting = name_key(column) == "prompt" and count <= MOST_PROMPTS and count**2 < len(table)
        return count > 1 and not is_setting and ("." not in column or name_key(column).endswith("question"))

    questions = draft.called(*((name,) for name in QUESTION_NAMES), fits=is_question)
    draft = draft.but(
        question=next(iter(questions), None), context=tuple(table.matches(*names.CONTEXT_NAMES))
    )
    draft = draft.with_one("answer", draft.called(*names.ANSWER_NAMES))
    draft = draft.with_one("gold", draft.called(*names.SINGLE_GOLD_NAMES))
    aliases = [column for column in gold_columns(table, ()) if column in draft.free()]
    draft = draft.but(gold=(*draft.roles.gold, *aliases))
    stored = [column for column in draft.free() if holds_completions(table, column)]
    replies = draft.called(*names.REPLY_NAMES, fits=lambda c: "." not in c or isinstance(table.first(c), str))
    draft = draft.with_one("reply", replies or stored)
    free = [column for column in draft.free() if column not in stored]
    ends = [column for column in free if draft.roles.reply and says_cut(table, column, named=False).any()]
    return draft.but(options=tuple(c for c in option_columns(table) if c not in stored), finish=tuple(ends))
