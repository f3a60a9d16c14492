"""The questions of a study: reading them from a user's file, and sampling them."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from string import ascii_uppercase

from confscreen.errors import UserError
from confscreen.study.files import write_text
from confscreen.study.gold import (
    ALIAS_NAMES,
    GOLD_NAMES,
    OPTION_NAMES,
    QUESTION_NAMES,
    read_gold,
    read_options,
    right_options,
)
from confscreen.study.table import Table, listed
from confscreen.study.tables import read_table

ID_NAMES = ("id", "item_id", "question_id", "qid", "uid")
TRIVIAQA_COLUMNS = {"question_id", "question", "answer.value", "answer.aliases"}
TRIVIAQA_REPOSITORY = "mandarjoshi/trivia_qa"
TRIVIAQA_FILE = "rc.nocontext/validation-00000-of-00001.parquet"
TRIVIAQA_REVISION = "0f7faf33a3908546c6fd5b73a660e0f8ff173c2f"


@dataclass(frozen=True)
class Item:
    """A question and its accepted answers. With options, the aliases are the right option's text."""

    id: str
    question: str
    aliases: tuple[str, ...]
    options: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """The question as it is put, with its options on lettered lines."""
        options = (
            f"{letter}) {option}" for letter, option in zip(ascii_uppercase, self.options, strict=False)
        )
        return "\n".join([self.question, *options])


def load_items(path: Path | str, *, n: int | None = None, seed: int = 42, draw: str = "nested") -> list[Item]:
    """All the items of a file in its order, or a seeded sample of `n`.

    The `nested` draw takes distinct questions, and a larger `n` begins with the items of a smaller one.
    The `paper` draw takes rows as arXiv:2604.22215 did, repeats included, and adds the row to each id.
    """
    if draw not in ("nested", "paper"):
        raise UserError(f"There is no draw {draw!r}. Use nested or paper.")
    if n is not None and n < 1:
        raise UserError(f"n is {n}. Ask for at least one item, or leave n out to take them all.")
    table = read_table(path, (*ID_NAMES, *QUESTION_NAMES, *ALIAS_NAMES, *GOLD_NAMES, *OPTION_NAMES))
    items = _items(table)
    if draw == "paper":
        return _paper_draw(table.name, items, n, seed)
    # TriviaQA lists a question once for each source of evidence.
    items = _distinct(items) if table.columns.keys() >= TRIVIAQA_COLUMNS else _with_unique_ids(table, items)
    return items if n is None else _nested_draw(table.name, items, n, seed)


def triviaqa_path() -> Path:
    """TriviaQA's validation split at a pinned revision, downloaded once into the Hub's cache."""
    from huggingface_hub import hf_hub_download

    try:
        path = hf_hub_download(
            TRIVIAQA_REPOSITORY, TRIVIAQA_FILE, repo_type="dataset", revision=TRIVIAQA_REVISION
        )
    except Exception as error:  # the Hub's client lets through the errors of whichever HTTP library it uses
        raise UserError(
            f"TriviaQA could not be downloaded from the Hugging Face Hub ({type(error).__name__}). Check the "
            f"connection, or fetch {TRIVIAQA_FILE} of {TRIVIAQA_REPOSITORY} and give it as the items' path."
        ) from error
    return Path(path)


def write_items(items: Iterable[Item], path: Path) -> None:
    write_text(path, "".join(json.dumps(asdict(item)) + "\n" for item in items))


def read_items(path: Path) -> list[Item]:
    """Read back what `write_items` wrote."""
    with path.open(encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    return [Item(r["id"], r["question"], tuple(r["aliases"]), tuple(r["options"])) for r in records]


def _items(table: Table) -> list[Item]:
    if not table:
        raise UserError(f"{table.name} has no items. Give it rows with id, question and aliases.")
    question_column = table.find(*QUESTION_NAMES)
    gold = read_gold(table, (*GOLD_NAMES, "answer"))
    if question_column is None or gold is None:
        absent = "question" if question_column is None else "aliases"
        raise UserError(
            f"{table.name} has no {absent} column, only {listed(table.columns)}. "
            "Name the columns id, question and aliases."
        )
    options = read_options(table)
    id_column = table.find(*ID_NAMES)
    rows = zip(
        table.texts(id_column),
        table.texts(question_column),
        right_options(table, gold, options),
        options,
        strict=True,
    )
    items = []
    for index, (given_id, question, aliases, choices) in enumerate(rows):
        if not question or not aliases:
            absent = "accepted answer" if question else "question"
            raise UserError(f"{table.where(index)} has no {absent}. Fill it in, or remove the row.")
        if len(choices) == 1 or len(choices) > len(ascii_uppercase):
            raise UserError(
                f"{table.where(index)} needs 2 to 26 options, not {len(choices)}. Separate them with |."
            )
        item = Item(given_id or "", question, aliases, choices)
        items.append(item if given_id else replace(item, id=f"q-{_digest(_wording(item))[:12]}"))
    return items


def _with_unique_ids(table: Table, items: list[Item]) -> list[Item]:
    """A row that repeats another is dropped; any other reuse of an id is a mistake."""
    first: dict[str, int] = {}
    for index, item in enumerate(items):
        earlier = first.setdefault(item.id, index)
        if items[earlier] != item:
            same_question = _wording(items[earlier]) == _wording(item)
            raise UserError(
                f"{table.where(index)} repeats the {'question' if same_question else f'id {item.id!r}'} "
                f"of row {table.rows[earlier]}. Merge the two rows, or give each its own id."
            )
    return [items[index] for index in first.values()]


def _distinct(items: list[Item]) -> list[Item]:
    """One item for each id and each question. The smallest id stays, so that row order plays no part."""
    by_id = {item.id: item for item in sorted(items, key=lambda item: (item.question, item.aliases))}
    kept = {_wording(item): item for _, item in sorted(by_id.items(), reverse=True)}
    ids = {item.id for item in kept.values()}
    return [by_id[item_id] for item_id in dict.fromkeys(item.id for item in items) if item_id in ids]


def _nested_draw(name: str, items: list[Item], n: int, seed: int) -> list[Item]:
    pool = items if n == len(items) else _distinct(items)  # asking for the whole file is no sample
    if n > len(pool):
        raise UserError(
            f"{name} has {len(pool):,} distinct questions, but n is {n:,}. Lower n, or leave it out."
        )
    return sorted(pool, key=lambda item: (_digest(f"{seed}\n{_wording(item)}"), item.id))[:n]


def _paper_draw(name: str, items: list[Item], n: int | None, seed: int) -> list[Item]:
    import numpy as np

    if n is not None and n > len(items):
        raise UserError(f"{name} has {len(items):,} rows, but n is {n:,}. Lower n, or leave it out.")
    rows = sorted(np.random.default_rng(seed).choice(len(items), n or len(items), replace=False).tolist())
    return [replace(items[row], id=f"{items[row].id}@{row}") for row in rows]


def _wording(item: Item) -> str:
    """What makes two items the same question."""
    return " ".join(" | ".join((item.question, *item.options)).casefold().split())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
