"""Which of an items file's columns has which role. Each is given the usual name for it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from confscreen.config.items_and_imports import NONE
from confscreen.errors import UnclearError
from confscreen.ingest.gold_columns import (
    ALIAS_NAMES,
    GOLD_NAMES,
    QUESTION_NAMES,
    gold_columns,
    option_columns,
    read_options,
)
from confscreen.tables.json_paths import fields_of, path_to, with_field
from confscreen.tables.table import Table, listed

ID_NAMES = ("id", "item_id", "question_id", "qid", "uid")
SINGLE_GOLD = (*GOLD_NAMES, "answer")
# These count only where a file has none of the usual names.
TEXT_NAMES = ("text", "sentence", "message", "utterance", "messages", "conversation", "conversations", "chat")
LABEL_NAMES = ("label", "category", "class", "intent", "ideal")


def question_column(table: Table, kept: Collection[str]) -> str | None:
    """By its name. `kept` names the columns that have another use, such as the prompts' placeholders."""
    usual = table.find(*QUESTION_NAMES)
    if not usual:
        return _only(table, TEXT_NAMES, "question", kept)
    if not table.matches("question", "question_text"):
        _only(table, ("instruction", *QUESTION_NAMES), "question", kept)
    return usual


def answer_columns(table: Table, kept: Collection[str]) -> list[str]:
    """By their names. Columns of aliases add to the gold answer."""
    usual = gold_columns(table, SINGLE_GOLD)
    if not usual:
        return list(filter(None, [_only(table, LABEL_NAMES, "answer", kept)]))
    if not table.matches(*ALIAS_NAMES):
        # A target may also be what a text is about.
        is_target = table.matches(*GOLD_NAMES) == table.matches("target") != []
        _only(table, ("answer", "label", "target") if is_target else GOLD_NAMES, "answer", kept)
    return usual


def with_question(table: Table, named: str | None, kept: Collection[str]) -> Table:
    if named:
        table, column = _named(table, named, "question")
        return _renamed(table, column, "question", table.matches("question"))
    found = question_column(table, kept)
    return table if table.matches(*QUESTION_NAMES) else _renamed(table, found, "question", [])


def with_answer(table: Table, named: str | None, kept: Collection[str]) -> Table:
    """What is named is obeyed, and no column with a usual name then adds to it."""
    usual = [*table.matches(*SINGLE_GOLD), *gold_columns(table, SINGLE_GOLD)]
    plural = table.matches(*ALIAS_NAMES)
    if named:
        table, column = _named(table, named, "answer")
    found = [column] if named else answer_columns(table, kept)
    for column in found:
        if isinstance(cell := table.first(column), list) and isinstance(cell[0], dict):
            paths = ({"answer": f"{column}[].{path_to([key])}"} for key in cell[0])
            raise UnclearError(f"{table.name}: each entry of {column} has several fields.", *paths)
    if not found or (usual and not named):
        return table
    return _renamed(table, found[0], "aliases" if found[0] in plural else "answer", usual)


def with_id(table: Table, named: str | None) -> Table:
    if not named:
        return table
    table, column = (table, None) if named == NONE else _named(table, named, "id")
    ids = {"id": table.values(column)} if column and column not in table.matches(*ID_NAMES) else {}
    return _renamed(table, None, "id", [c for c in table.matches(*ID_NAMES) if c != column]).having(ids)


def with_options(table: Table, named: Sequence[str]) -> Table:
    if not named:
        return table
    columns = []
    for name in () if NONE in named else named:
        table, column = with_field(table, name, "`options`")
        columns += fields_of(table, column) or [column]
    cells = table.values(columns[0]) if len(columns) == 1 else list(map(list, read_options(table, columns)))
    table = replace(table, columns={c: own for c, own in table.columns.items() if c not in columns})
    while usual := option_columns(table):
        table = _renamed(table, None, "options", usual)
    return table.having({"options": cells}) if columns else table


def _named(table: Table, name: str, key: str) -> tuple[Table, str]:
    if name not in table.columns and (fields := fields_of(table, name)):
        raise UnclearError(f"{table.name}: {name} has several fields.", *({key: field} for field in fields))
    return with_field(table, name, f"`{key}`")


def _renamed(table: Table, column: str | None, name: str, rivals: list[str]) -> Table:
    names = {rival: table.free_name(f"other_{rival}") for rival in rivals} | {column: name}
    return replace(table, columns={names.get(own, own): cells for own, cells in table.columns.items()})


def _only(table: Table, names: tuple[str, ...], key: str, kept: Collection[str]) -> str | None:
    found = [column for column in table.matches(*names) if column not in table.matches(*kept)]
    if len(found) > 1:
        doubt = f"{table.name}: the {key} may be in {listed(found)}."
        raise UnclearError(doubt, *({key: column} for column in found), unless_alike=True)
    return next(iter(found), None)
