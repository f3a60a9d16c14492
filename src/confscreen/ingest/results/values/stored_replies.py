"""Cells that hold what an API returned: whole completions, or lists of tokens' log-probabilities."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from confscreen.config.items_and_imports import Roles
from confscreen.core.replies import Finish, Reply
from confscreen.errors import UserError
from confscreen.inference.server.responses import read_completion
from confscreen.tables.cell_numbers import Place, Spelling, read_entries
from confscreen.tables.json_paths import structured
from confscreen.tables.table import Table

Record = dict[str, Any]
FAILED = "(failed requests)"
MALFORMED = (AttributeError, LookupError, TypeError, ValueError)
UNSPELT = "x"  # stands for a token whose text the file does not give


def number_list(cell: Any) -> list[float] | None:
    """With NaN for a missing entry. Whole numbers in quotes may be tokens, so make no such list."""
    if not isinstance(cell := structured(cell), list) or not all(map(np.isscalar, filter(None, cell))):
        return None
    if set(map(type, cell)) <= {int, float}:
        return list(map(float, cell)) or None
    entries = read_entries(cell, {}, Place(""))
    has_fraction = np.nan_to_num(entries.numbers % 1).any()
    return entries.numbers.tolist() if has_fraction and not entries.of(Spelling.UNKNOWN).any() else None


def holds_completions(table: Table, column: str) -> bool:
    """In an API's own form. A list of options may have a `text` too."""
    return any(
        choice.keys() & {"message", "finish_reason"} or column.endswith("body.choices")
        for choice in choices_in(table.first(column))
    )


def holds_tokens(table: Table, column: str) -> bool:
    with suppress(*MALFORMED):
        replies = (token_reply(cell, None) for cell in islice(filter(None, table.values(column)), 200))
        return any(reply and reply.logprobs and not reply.all_placeholders for reply in replies)
    return False


def choices_in(cell: Any) -> list[Record]:
    """As chat completions have them. Empty for a cell that is no completion."""
    if isinstance(cell, str):
        cell = structured(cell) if "choices" in cell or "finish_reason" in cell else None
    if isinstance(cell, dict):
        if isinstance(cell.get("message"), dict):
            return [cell]
        found = choices_in(cell.get("body") or cell.get("choices") or cell.get("output"))
        is_cut = "max_output_tokens" in str(cell.get("incomplete_details"))
        return [choice | {"finish_reason": "length"} for choice in found] if is_cut else found
    entries = _objects(cell)
    if any(entry.get("type") in ("message", "reasoning") for entry in entries):  # the Responses API
        parts = [p for e in entries if e.get("type") == "message" for p in _objects(e.get("content"))]
        tokens = [token for part in parts for token in _objects(part.get("logprobs"))]
        return [{"message": {"content": "\n".join(_texts(parts, "output_text"))}, "logprobs": tokens}]
    if texts := _texts(entries, "text"):  # the parts of one message
        return [{"message": {"content": "".join(texts)}}]
    if said := [entry for entry in entries if entry.get("role") == "assistant"]:  # a conversation
        return [{"message": said[-1]}]
    return [entry for entry in entries if isinstance(entry.get("message"), dict) or _texts([entry], None)]


def _objects(cell: Any) -> list[Record]:
    return [entry for entry in cell if isinstance(entry, dict)] if isinstance(cell, list) else []


def _texts(parts: list[Record], kind: str | None) -> list[str]:
    return [part["text"] for part in parts if part.get("type") == kind and isinstance(part.get("text"), str)]


def as_reply(choice: Record) -> Reply:
    """By the code that reads a server's answer in a study."""
    logprobs, reason = choice.get("logprobs") or choice.get("tokens"), choice.get("finish_reason")
    if isinstance(logprobs, list):
        logprobs = {"content": [{"token": own.get("text", UNSPELT)} | own for own in _objects(logprobs)]}
    whole = {
        "message": choice.get("message") or {"content": choice.get("text")},
        "finish_reason": reason if isinstance(reason, str) else Finish.STOP,
        "logprobs": logprobs,
    }
    return read_completion({"choices": [whole]}, (), False, {})


def token_reply(cell: Any, texts: Any) -> Reply | None:
    """With no text, unless the cell is a whole completion. `texts` may be the cell of the tokens."""
    cell, texts = structured(cell), structured(texts)
    if values := number_list(cell):
        is_spelt = isinstance(texts, list) and list(map(type, texts)) == [str] * len(values)
        return Reply("", Finish.STOP, tokens=texts if is_spelt else [], logprobs=values)
    if isinstance(cell, list) and all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in cell):
        cell = [{"token": token, "logprob": value} for token, value in cell]
    are_tokens = any("logprob" in first and "tokens" not in first for first in _objects(cell)[:1])
    if are_tokens or (isinstance(cell, dict) and cell.keys() & {"content", "token_logprobs"}):
        reply = as_reply({"logprobs": cell})
        return replace(reply, tokens=[]) if set(reply.tokens) == {UNSPELT} else reply
    return as_reply(choices[0]) if (choices := choices_in(cell)) else None


def one_row_a_choice(table: Table, roles: Roles) -> Table:
    """A request with several choices is a trial for each, and one that failed is a trial with no answer."""
    column = roles.reply
    if not column or not any(map(choices_in, islice(filter(None, table.values(column)), 20))):
        if column and isinstance(cell := table.first(column), list) and isinstance(cell[0], dict):
            raise UserError(
                f"{table.name}: {column} holds lists of objects. "
                f"Give --reply the path to the text, such as '{column}[0].{next(iter(cell[0]), 'text')}'."
            )
        return table
    choices: list[list[Any]] = [
        choices_in(cell) or [cell if isinstance(cell, str) else None] for cell in table.values(column)
    ]
    owners = [row for row, own in enumerate(choices) for _ in own]
    if len(owners) > len(table) and (verdict := roles.verdict or roles.answer):
        raise UserError(
            f"{table.name} has several replies to a request, and one {verdict} for them all. "
            "Write a line for each reply, or have them graded with --reply and --gold."
        )
    cells = [choice for own in choices for choice in own]
    also = [roles.logprobs] if roles.logprobs and len(owners) > len(table) else []  # each has its own tokens
    table = table.take(owners).having(dict.fromkeys([column, *also], cells))
    if roles.model_column:  # a failed request names no model
        models = table.texts(roles.model_column)
        unknown = next(iter(known)) if len(known := set(models) - {None}) == 1 else FAILED
        pairs = zip(models, cells, strict=True)
        table = table.having(
            {roles.model_column: [model or (None if choice else unknown) for model, choice in pairs]}
        )
    return table
