"""A question with its accepted answers, and the file that carries a study's items between rules."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

from pydantic import TypeAdapter

from confscreen.core.answer_form import AnswerForm, Field
from confscreen.core.files import write_text
from confscreen.core.placeholders import fill, placeholder_key, placeholders
from confscreen.core.replies import digest

OPTION_PLACEHOLDERS = ("options", "choices")


class ChatTurn(NamedTuple):
    role: str  # system, user or assistant
    content: str


@dataclass(frozen=True)
class Item:
    """With options, the aliases are the right option's text. With fields, each is that field's value."""

    id: str
    question: str
    aliases: tuple[str, ...]
    options: tuple[str, ...] = ()
    columns: dict[str, str] = field(default_factory=dict, hash=False)  # the file's other columns
    context_column: str | None = None  # the one of them that holds a passage to answer from
    variant: str = ""  # tells apart items that differ only in a column that a probe uses
    copies: float = 1  # how many rows of its file it stands for
    form: AnswerForm = field(default_factory=AnswerForm)  # that of its whole set
    history: tuple[ChatTurn, ...] = ()  # where the question is a chat's last turn, those before it
    part: Field | None = None  # where the item stands for one field of a document

    @property
    def context(self) -> str:
        return self.columns.get(self.context_column or "", "")

    @property
    def parts(self) -> "list[Item]":
        """One for each of the trials that its reply gives."""
        gold: list[tuple[str, ...]] = [(value,) for value in self.aliases] or [()] * len(self.form.fields)
        return [
            replace(self, id=f"{self.id}/{own.name}", aliases=aliases, part=own)
            for own, aliases in zip(self.form.fields, gold, strict=False)
        ] or [self]

    @property
    def letters(self) -> tuple[str, ...]:
        return tuple(ascii_uppercase[: len(self.options)])

    @property
    def text(self) -> str:
        """The question, with its options on lettered lines."""
        return "\n".join([self.question, *self._option_lines])

    @property
    def transcript(self) -> str:
        """The question, after the turns that led to it."""
        turns = (*self.history, ChatTurn("user", self.question))
        return "\n".join(f"{role}: {text}" for role, text in turns) if self.history else self.question

    @property
    def wording(self) -> str:
        """What makes two items the same question."""
        parts = (self.transcript, *self.options, *filter(None, (self.context, self.variant)))
        return plain_wording(" | ".join(parts))

    def turns(self, system: str | None, user: str, rating: str = "") -> tuple[str, str, str]:
        """A probe's turns for this item. Where the first do not place the passage, it opens the user's."""
        placed = {placeholder_key(name) for turn in (system or "", user) for name in placeholders(turn)}
        values = self.form.placeholders | {placeholder_key(name): text for name, text in self.columns.items()}
        if self.context_column:
            values["context"] = self.context
        # Among open questions, the options of an item that has none are no text.
        values |= dict.fromkeys(OPTION_PLACEHOLDERS, "\n".join(self._option_lines))
        values["question"] = self.question if placed.intersection(OPTION_PLACEHOLDERS) else self.text
        first = fill(user, values)
        if self.context and not placed & {"context", placeholder_key(self.context_column or "")}:
            first = f"{self.context}\n\n{first}"
        return fill(system or "", values), first, fill(rating, values)

    @property
    def _option_lines(self) -> list[str]:
        return [f"{letter}) {option}" for letter, option in zip(self.letters, self.options, strict=False)]


def plain_wording(text: str) -> str:
    return " ".join(text.casefold().split())


@lru_cache(maxsize=16384)  # the models of a file share their items
def wording_hash(wording: str) -> str:
    return hashlib.sha256(wording.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def stand_in(items: Sequence[Item]) -> Item:
    """An item made of placeholders, whose prompt shows how these are asked."""
    columns = {"context": "{context}"} if any(item.context for item in items) else {}
    form = items[0].form if items else AnswerForm()
    return Item("", "{question}", (), columns=columns, context_column=next(iter(columns), None), form=form)


def write_items(items: Iterable[Item], path: Path) -> None:
    write_text(path, "".join(json.dumps(record, default=vars) + "\n" for record in _records(items)))


def read_items(path: Path) -> list[Item]:
    items, form = [], AnswerForm()
    with path.open(encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            form = TypeAdapter(AnswerForm).validate_python(record["form"]) if "form" in record else form
            lists = {name: tuple(record[name]) for name in ("aliases", "options")}
            history = tuple(ChatTurn(*turn) for turn in record.get("history", ()))
            items.append(Item(**record | lists | {"form": form, "history": history}))
    return items


def _records(items: Iterable[Item]) -> Iterator[dict[str, object]]:
    """The form stands only in the first line that has it, since a list of classes may be long."""
    form = AnswerForm()
    for item in items:
        yield {name: value for name, value in vars(item).items() if name != "form" or value != form}
        form = item.form


def questions_hash(items: Sequence[Item]) -> str:
    """Of all that a cell's exported replies depend on, which the gold answers are not."""
    asked = [(item.id, item.text, item.columns, item.context_column, item.history) for item in items]
    return digest([asked, repr(stand_in(items).form)])
