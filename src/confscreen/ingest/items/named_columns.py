"""An items file's question and gold answer, where they stand under other names than the usual ones."""

from collections.abc import Collection
from dataclasses import replace

from confscreen.errors import UserError
from confscreen.ingest.gold_columns import ALIAS_NAMES, GOLD_NAMES, QUESTION_NAMES, gold_columns
from confscreen.tables.table import Table, listed

SINGLE_GOLD = (*GOLD_NAMES, "answer")
# These count only where a file has none of the usual names.
TEXT_NAMES = ("text", "sentence", "message", "utterance")
LABEL_NAMES = ("label", "category", "class", "intent")


def with_usual_names(table: Table, question: str | None, answer: str | None, kept: Collection[str]) -> Table:
    """What is named is obeyed, and whatever else goes by a usual name then has no part in that role.

    `kept` has the placeholders of the prompts. Their columns are not guessed to be anything else.
    """
    asked = table.named(question, "`question`") if question else None
    gold = table.named(answer, "`answer`") if answer else None
    if asked and asked == gold:
        raise UserError(f"{table.name}: {asked} cannot be both `question` and `answer`. Name two columns.")
    if not (asked or table.matches(*QUESTION_NAMES)):
        asked = _only(table, TEXT_NAMES, "question", [gold, *table.matches(*kept)])
    usual_gold = gold_columns(table, SINGLE_GOLD) if not gold else table.matches(*SINGLE_GOLD, *ALIAS_NAMES)
    if not (gold or usual_gold):
        gold = _only(table, LABEL_NAMES, "answer", [asked, *table.matches(*kept)])
    names: dict[str, str] = {}
    if gold:
        names |= {rival: table.free_name(f"other_{rival}") for rival in usual_gold}
        names[gold] = "aliases" if gold in table.matches(*ALIAS_NAMES) else "answer"
    if asked:
        rivals = set(table.matches("question")) - {gold}
        names |= {rival: table.free_name(f"other_{rival}") for rival in rivals} | {asked: "question"}
    return replace(table, columns={names.get(name, name): cells for name, cells in table.columns.items()})


def _only(table: Table, names: tuple[str, ...], key: str, taken: list[str | None]) -> str | None:
    found = [column for column in table.matches(*names) if column not in taken]
    if len(found) > 1:
        raise UserError(
            f"{table.name}: the {key} may be in {listed(found)}. Name one as `{key}` under `items`."
        )
    return next(iter(found), None)
