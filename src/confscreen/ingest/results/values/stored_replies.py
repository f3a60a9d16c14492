"""Cells that hold what an API returned: whole completions, or lists of tokens' log-probabilities."""

from dataclasses import replace
from itertools import islice
from typing import Any

from confscreen.config.items_and_imports import Roles
from confscreen.core.replies import Finish, Reply
from confscreen.errors import UserError
from confscreen.inference.server.responses import read_completion
from confscreen.tables.json_paths import structured
from confscreen.tables.table import Table

Record = dict[str, Any]
FAILED = "(failed requests)"
UNSPELT = "x"  # stands for a token whose text the file does not give


def number_list(cell: Any) -> list[float] | None:
    cell = structured(cell)
    is_list = isinstance(cell, list) and cell and all(type(entry) in (int, float) for entry in cell)
    return cell if is_list else None


def holds_completions(table: Table, column: str) -> bool:
    """In an API's own form. A list of options may have a `text` too."""
    return any(
        choice.keys() & {"message", "finish_reason"} or column.endswith("body.choices")
        for choice in choices_in(table.first(column))
    )


def holds_tokens(table: Table, column: str) -> bool:
    cells = islice(filter(None, table.values(column)), 200)
    return any(
        reply.logprobs and not reply.all_placeholders
        for cell in cells
        if (reply := token_reply(cell, None, strict=False))
    )


def choices_in(cell: Any) -> list[Record]:
    """As chat completions have them. Empty for a cell that is no completion."""
    if isinstance(cell, str):
        cell = structured(cell) if "choices" in cell or "finish_reason" in cell else None
    if isinstance(cell, dict):
        cell = cell.get("body") or cell
        if "message" in cell and isinstance(cell["message"], dict):
            return [cell]
        reason = (cell.get("incomplete_details") or {}).get("reason")
        found = choices_in(cell.get("choices") or cell.get("output") or None)
        return (
            [choice | {"finish_reason": "length"} for choice in found]
            if reason == "max_output_tokens"
            else found
        )
    entries = [entry for entry in cell if isinstance(entry, dict)] if isinstance(cell, list) else []
    if any(entry.get("type") in ("message", "reasoning") for entry in entries):  # the Responses API
        parts = [part for entry in entries if entry.get("type") == "message" for part in entry["content"]]
        parts = [part for part in parts if part.get("type") == "output_text"]
        tokens = [token for part in parts for token in part.get("logprobs") or ()]
        return [
            {
                "message": {"content": "\n".join(part["text"] for part in parts)},
                "logprobs": {"content": tokens},
            }
        ]
    if texts := [entry["text"] for entry in entries if entry.get("type") == "text"]:  # a message's parts
        return [{"message": {"content": "".join(texts)}}]
    if said := [entry for entry in entries if entry.get("role") == "assistant"]:  # a conversation
        return [{"message": said[-1]}]
    return [
        e
        for e in entries
        if isinstance(e.get("message"), dict) or (isinstance(e.get("text"), str) and "type" not in e)
    ]


def as_reply(choice: Record) -> Reply:
    """By the code that reads a server's answer in a study."""
    logprobs = choice.get("logprobs") or choice.get("tokens")
    if isinstance(logprobs, list):
        logprobs = {
            "content": [
                {"token": entry.get("text", UNSPELT)} | entry for entry in logprobs if isinstance(entry, dict)
            ]
        }
    whole = {
        "message": choice.get("message") or {"content": choice.get("text")},
        "finish_reason": choice["finish_reason"]
        if isinstance(choice.get("finish_reason"), str)
        else Finish.STOP,
        "logprobs": logprobs,
    }
    return read_completion({"choices": [whole]}, (), False, {})


def token_reply(cell: Any, texts: Any, *, strict: bool = True) -> Reply | None:
    """With no text, unless the cell is a whole completion. `texts` may be the cell of the tokens."""
    try:
        if isinstance(cell, str) and (choices := choices_in(cell)):
            return as_reply(choices[0])
        cell = structured(cell)
        if values := number_list(cell):
            texts = structured(texts)
            spelt = (
                isinstance(texts, list)
                and len(texts) == len(values)
                and all(isinstance(t, str) for t in texts)
            )
            return Reply("", Finish.STOP, tokens=texts if spelt else [], logprobs=list(map(float, values)))
        if isinstance(cell, list) and cell and all(isinstance(e, list) and len(e) == 2 for e in cell):
            cell = [dict(zip(("token", "logprob"), entry, strict=True)) for entry in cell]
        is_tokens = (
            isinstance(cell, list)
            and cell
            and isinstance(cell[0], dict)
            and "logprob" in cell[0]
            and "tokens" not in cell[0]
        )
        if is_tokens or (isinstance(cell, dict) and cell.keys() & {"content", "token_logprobs"}):
            reply = as_reply({"logprobs": cell})
            return replace(reply, tokens=[]) if set(reply.tokens) == {UNSPELT} else reply
        return as_reply(choices[0]) if (choices := choices_in(cell)) else None
    except (AttributeError, LookupError, TypeError, ValueError):
        if strict:
            raise
        return None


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
    table = table.take(owners).having({column: [choice for own in choices for choice in own]})
    if roles.model_column:  # a failed request names no model
        models = table.texts(roles.model_column)
        unknown = next(iter(known)) if len(known := set(models) - {None}) == 1 else FAILED
        cells = zip(models, table.values(column), strict=True)
        table = table.having(
            {roles.model_column: [model or (None if choice else unknown) for model, choice in cells]}
        )
    return table
