"""An items file's question and gold answer, where they stand under other names than the usual ones."""

from collections.abc import Collection
from dataclasses import replace

from confscreen.errors import UserError
from confscreen.ingest.gold_columns import ALIAS_NAMES, GOLD_NAMES, QUESTION_NAMES, gold_columns
from confscreen.tables.table import Table, listed

SINGLE_GOLD = (*GOLD_NAMES, "answer")
# These count only where a file has none of the usual names.
TEXT_NAMES = ("text", "sentence", "message", "utterance", "messages", "conversation", "conversations", "chat")
LABEL_NAMES = ("label", "category", "class", "intent", "ideal")


def with_question(table: Table, named: str | None, kept: Collection[str]) -> Table:
    """`kept` names the columns that have another use, such as the placeholders of the prompts."""
    if named:
        return _renamed(table, table.named(named, "`question`"), "question", table.matches("question"))
    column = None if table.matches(*QUESTION_NAMES) else _only(table, TEXT_NAMES, "question", kept)
    return _renamed(table, column, "question", [])


def with_answer(table: Table, named: str | None, kept: Collection[str]) -> Table:
    """What is named is obeyed, and no column with a usual name then adds to it."""
    usual = [*table.matches(*SINGLE_GOLD), *gold_columns(table, SINGLE_GOLD)]
    if not named:
        return _renamed(table, None if usual else _only(table, LABEL_NAMES, "answer", kept), "answer", [])
    column = table.named(named, "`answer`")
    return _renamed(table, column, "aliases" if column in table.matches(*ALIAS_NAMES) else "answer", usual)


def _renamed(table: Table, column: str | None, name: str, rivals: list[str]) -> Table:
    names = {rival: table.free_name(f"other_{rival}") for rival in rivals} | {column: name}
    return replace(table, columns={names.get(own, own): cells for own, cells in table.columns.items()})


def _only(table: Table, names: tuple[str, ...], key: str, kept: Collection[str]) -> str | None:
    found = [column for column in table.matches(*names) if column not in table.matches(*kept)]
    if len(found) > 1:
        raise UserError(
            f"{table.name}: the {key} may be in {listed(found)}. Name one as `{key}` under `items`."
        )
    return next(iter(found), None)
