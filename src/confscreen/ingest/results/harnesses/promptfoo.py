"""What `promptfoo eval --output` writes, as JSON or JSON Lines."""

from dataclasses import replace
from typing import Any

from confscreen.config.items_and_imports import Import
from confscreen.errors import UserError
from confscreen.ingest.gold_columns import GOLD_NAMES, QUESTION_NAMES
from confscreen.ingest.results.columns.roles import ColumnRoles, Measure, named_field, named_measures
from confscreen.tables.table import Table, as_text, name_key

PROVIDER_ERROR = 2  # a `failureReason`; 1 is an assertion that failed
FIELDS = ("vars.", "namedScores.", "metadata.")
Record = dict[str, Any]


def is_promptfoo_log(table: Table) -> bool:
    return {"provider", "success"} <= table.columns.keys() and bool(
        table.columns.keys() & {"vars", "testCase"}
    )


def promptfoo_roles(log: Table, options: Import) -> ColumnRoles:
    results = zip(*map(log.values, log.columns), strict=True)
    rows = [_row(dict(zip(log.columns, cells, strict=True))) for cells in results]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    table = replace(log, columns=columns).unnested()
    gold = table.find(*(f"vars.{name}" for name in (*GOLD_NAMES, "answer")))
    gold = named_field(table, options.gold, "--gold", *FIELDS) if options.gold else gold
    correct = "success" if any(verdict is not None for verdict in columns["success"]) else None
    if not (correct or gold or options.correct):
        raise UserError(
            f"{log.name} is promptfoo's output for tests with no assertions, so every one has passed. "
            "Add an assertion, or name the variable that holds the right answer with --gold."
        )
    by = [named_field(table, name, "--by", *FIELDS) for name in options.by]
    stated = table.find("namedScores.confidence")
    return ColumnRoles(
        table,
        named_field(table, options.correct, "--correct", *FIELDS) if options.correct else correct,
        named_measures(table, options, *FIELDS) or ((Measure(stated),) if stated else ()),
        item=named_field(table, options.item, "--item", *FIELDS) if options.item else "testIdx",
        reply="output",
        gold=(gold,) if gold else (),
        model="provider",
        condition="prompt label" if len(set(columns["prompt label"])) > 1 else None,
        by=tuple(dict.fromkeys(by)),
        harness="promptfoo",
    )


def _row(result: Record) -> Record:
    response, provider = result.get("response") or {}, result["provider"]
    variables = result.get("vars") or (result.get("testCase") or {}).get("vars") or {}
    asked = [value for name, value in variables.items() if name_key(name) in map(name_key, QUESTION_NAMES)]
    # promptfoo fails a test whose request failed, and passes one that has nothing to check.
    failed = result.get("failureReason") == PROVIDER_ERROR or response.get("error") or not response
    unchecked = (result.get("gradingResult") or {}).get("reason") == "No assertions"
    return {
        "provider": provider.get("label") or provider["id"] if isinstance(provider, dict) else provider,
        "prompt label": (result.get("prompt") or {}).get("label"),
        "promptIdx": result.get("promptIdx"),  # tells apart two settings of one provider
        "testIdx": result.get("testIdx"),
        "question": as_text(asked[0] if asked else variables or None),
        "output": response.get("output"),
        "finishReason": response.get("finishReason"),
        "success": None if failed or unchecked else result["success"],
        "vars": variables,
        "namedScores": result.get("namedScores"),
        "metadata": (result.get("testCase") or {}).get("metadata"),
    }
