"""The columns of an items file that reach the model: its passage, and those that probes name."""

import ast
import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from confscreen.config.section import suggest
from confscreen.core.placeholders import placeholder_key
from confscreen.errors import UnclearError, UserError
from confscreen.tables.json_paths import with_field
from confscreen.tables.table import Table, as_text, listed

PASSAGE_NAME = re.compile(r"(?:retrieved_?)?(?:context|passage|ctx)s?(?:_?text)?")
# These often hold only a title or a file's name, so they count where they hold prose.
PROSE_NAME = re.compile(r"(?:retrieved_?)?(?:paragraph|article|story|document|doc|chunk)s?(?:_?text)?")
PROSE_WORDS = 12
# A retriever's other fields, such as `has_answer`, are not for the model.
PASSAGE_FIELD = re.compile(
    r"title|(?:\w+_)?(?:text|contents?)|sentences|body|(?:context|passage|paragraph)s?"
)
TELLING_NAME = re.compile(
    r"(?:\w+_)?(?:solution|rationale|explanation|reasoning|working|label|target|truth|alias(?:es)?)s?"
    r"|(?:cot|solution|correct)(?:_\w+)?|answers?(?:_?(?:index|idx|key|letter|text|number|value))?"
)


def passages(table: Table, chosen: str | bool) -> tuple[str | None, list[str | None]]:
    """The name of the passage's column, and each row's passage. `chosen` is the set's `context`."""
    found = {}
    for name, columns in _families(table).items() if chosen else ():
        key = placeholder_key(name)
        if key == placeholder_key(chosen) if isinstance(chosen, str) else PASSAGE_NAME.fullmatch(key):
            found[name] = _joined(table, columns)
        elif chosen is True and PROSE_NAME.fullmatch(key):
            texts = _joined(table, columns)
            if any(len(text.split()) >= PROSE_WORDS for text in texts if text):
                found[name] = texts
    if isinstance(chosen, str) and not found:
        table, column = with_field(table, chosen, "`context`")
        found[column] = column_texts(table, column)
    # A column of numbers says which passage, or how long it is.
    found = {name: texts for name, texts in found.items() if any(t and not t.isdigit() for t in texts)}
    if len(set(map(tuple, found.values()))) > 1:
        readings = ({"context": name} for name in found)
        raise UnclearError(f"{table.name} has several columns of passages ({listed(found)}).", *readings)
    return next(iter(found.items())) if found else (None, [])


def column_texts(table: Table, column: str) -> list[str | None]:
    """A column as a prompt holds it. The entries of a list are paragraphs."""
    return [_prose(unprinted(cell)) for cell in table.values(column)]


def named_columns(table: Table, wanted: Mapping[str, str], own: Collection[str]) -> dict[str, str]:
    """The column for each placeholder in `wanted`, which gives its probe. The item fills those in `own`."""
    columns = {placeholder_key(column): column for column in table.columns}
    found = {}
    for name, probe in wanted.items():
        key = placeholder_key(name)
        if key in own:
            continue
        if key in columns:
            found[name] = columns[key]
        elif " " not in name:
            offered = dict.fromkeys([*own, *(c for c in columns if not TELLING_NAME.fullmatch(c))])
            raise UserError(
                f"The probe {probe} has the placeholder {{{name}}}, but {table.name} has no such column. "
                f"{suggest(key, offered)} To send the braces as text, write {{{{{name}}}}}."
            )
    return found


def gives_answer_away(column: str, texts: Sequence[str | None], gold: Sequence[Sequence[str]]) -> bool:
    """By its name, or because nearly every entry ends in the row's answer, as a worked solution does."""

    def ends_in(text: str, answer: str) -> bool:
        ending = placeholder_key(answer.rpartition("####")[2])
        return f"_{placeholder_key(text)}".endswith(f"_{ending}")

    ends = [
        any(ends_in(text, a) for a in answers) for text, answers in zip(texts, gold, strict=False) if text
    ]
    return bool(TELLING_NAME.fullmatch(placeholder_key(column))) or sum(ends) > 0.9 * len(ends)


def _families(table: Table) -> dict[str, list[str]]:
    """Columns that make one text: `context.title` with `context.text`, or `passage_1` with `passage_2`."""
    families: dict[str, list[str]] = {}
    for column in table.columns:
        parent, _, field = column.partition(".")
        if not field or PASSAGE_FIELD.fullmatch(placeholder_key(field)):
            families.setdefault(re.sub(r"[ _]?\d+$", "", parent), []).append(column)
    return families


def _joined(table: Table, columns: list[str]) -> list[str | None]:
    def whole(cells: tuple[Any, ...]) -> str | None:
        parts = list(map(unprinted, cells))
        if "." not in columns[0]:
            return _prose(parts)
        if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
            return _prose([list(entry) for entry in zip(*parts, strict=True)])  # parallel lists
        return _prose(parts, "\n")

    if len(columns) == 1:
        return column_texts(table, columns[0])
    return list(map(whole, zip(*map(table.values, columns), strict=True)))


def _prose(cell: Any, between: str = "\n\n") -> str | None:
    if isinstance(cell, dict):
        fields = [value for key, value in cell.items() if PASSAGE_FIELD.fullmatch(placeholder_key(str(key)))]
        return _prose(fields, "\n") if fields else as_text(cell)
    if isinstance(cell, list):
        return between.join(filter(None, (_prose(part, "\n") for part in cell))) or None
    return as_text(cell)


def unprinted(cell: Any) -> Any:
    """A list that was saved as text, as in a CSV file, is that list."""
    if isinstance(cell, str) and re.match(r"""\s*\[\s*[\[{"'\]]""", cell):
        for read in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return read(cell.strip())
    return cell
