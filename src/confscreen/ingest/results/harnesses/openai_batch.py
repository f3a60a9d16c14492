"""Output files of OpenAI's Batch API, to whose lines the user has added gold answers or verdicts."""

from dataclasses import replace
from statistics import fmean
from typing import Any

from confscreen.config.items_and_imports import Import
from confscreen.errors import UserError
from confscreen.ingest.gold_columns import gold_columns
from confscreen.ingest.results.columns.names import ITEM_NAMES
from confscreen.ingest.results.columns.roles import ColumnRoles
from confscreen.ingest.results.columns.verdicts import find_roles
from confscreen.tables.table import Table

FAILED = "(failed requests)"
Record = dict[str, Any]


def is_batch_output(table: Table) -> bool:
    """Also where a script has saved the API's responses themselves."""
    responses = table.values("response") if "response" in table.columns else []
    return any(
        isinstance(r, dict) and isinstance(_body(r).get("choices") or _body(r).get("output"), list)
        for r in responses
    )


def _body(response: Record | None) -> Record:
    body = (response or {}).get("body", response)
    return body if isinstance(body, dict) else {}


def batch_roles(log: Table, options: Import) -> ColumnRoles:
    """A request that failed is a trial with no answer, and one with several choices is a trial for each."""
    bodies = list(map(_body, log.values("response")))
    replies = [_replies(body) or [{}] for body in bodies]
    owners = [row for row, own in enumerate(replies) for _ in own]
    # `id` is the request's, and differs between runs.
    dropped = ("response", "error", "id" if "custom_id" in log.columns else None)
    added = {c: cells for c, cells in log.columns.items() if c not in dropped}
    table = replace(log, columns=added).take(owners)
    for name in ("reply", "finish_reason", "mean_logprob"):
        if any(cells := [reply.get(name) for own in replies for reply in own]):
            table.columns.setdefault(name, cells)
    models = {body.get("model") for body in bodies} - {None}
    if models and not options.model:
        unknown = next(iter(models)) if len(models) == 1 else FAILED
        table.columns.setdefault("model", [bodies[row].get("model") or unknown for row in owners])
    if not table.matches(*ITEM_NAMES):
        table.columns["item_id"] = table.columns.get("custom_id") or [f"row {row + 1}" for row in owners]
    roles = find_roles(table.unnested(), options)
    if not (roles.correct or gold_columns(roles.table, roles.gold)):
        raise UserError(
            f"{log.name} holds an API's responses, and does not say what the right answers are. "
            'Add a field "gold" or "correct" to each line.'
        )
    if roles.correct and len(owners) > len(log):
        raise UserError(
            f"{log.name} has several replies to a request, and one {roles.correct} for them all. "
            "Write a line for each reply, or have them graded with --grading."
        )
    return replace(roles, harness="OpenAI responses")


def _replies(body: Record) -> list[Record]:
    if "output" in body:  # the Responses API, whose other items are reasoning and tool calls
        parts = [part for item in body["output"] if item.get("type") == "message" for part in item["content"]]
        parts = [part for part in parts if part.get("type") == "output_text"]
        tokens = [token["logprob"] for part in parts for token in part.get("logprobs") or ()]
        reason = (body.get("incomplete_details") or {}).get("reason")
        return [_reply("\n".join(part["text"] for part in parts), reason, tokens)]
    replies = []
    for choice in body.get("choices") or ():
        logprobs = choice.get("logprobs") or {}
        tokens = logprobs.get("token_logprobs") or [
            token["logprob"] for token in logprobs.get("content") or ()
        ]
        text = choice.get("text") or (choice.get("message") or {}).get("content")
        replies.append(_reply(text, choice.get("finish_reason"), tokens))
    return replies


def _reply(text: str | None, reason: str | None, logprobs: list[float | None]) -> Record:
    known = [value for value in logprobs if value is not None and value > -9999]  # the API's placeholder
    whole = known and len(known) == len(logprobs)
    return {"reply": text, "finish_reason": reason, "mean_logprob": fmean(known) if whole else None}
