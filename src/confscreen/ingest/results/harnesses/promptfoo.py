"""What `promptfoo eval --output` writes, as JSON or JSON Lines."""

from dataclasses import replace
from typing import Any

from confscreen.config.items_and_imports import Roles
from confscreen.errors import UserError
from confscreen.ingest.gold_columns import GOLD_NAMES, QUESTION_NAMES
from confscreen.ingest.results.records import Records
from confscreen.tables.table import Table, as_text, name_key

PROVIDER_ERROR = 2  # a `failureReason`; 1 is an assertion that failed
Record = dict[str, Any]


def is_promptfoo_log(table: Table) -> bool:
    return {"provider", "success"} <= table.columns.keys() and bool(
        table.columns.keys() & {"vars", "testCase"}
    )


def promptfoo_records(log: Table, given: Roles) -> Records:
    results = zip(*map(log.values, log.columns), strict=True)
    rows = [_row(dict(zip(log.columns, cells, strict=True))) for cells in results]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    table = replace(log, columns=columns).unnested()
    gold = table.find(*(f"vars.{name}" for name in (*GOLD_NAMES, "answer")))
    correct = "success" if any(verdict is not None for verdict in columns["success"]) else None
    if not (correct or gold or given.gold or given.verdict):
        raise UserError(
            f"{log.name} is promptfoo's output for tests with no assertions, so every one has passed. "
            "Add an assertion, or name the variable that holds the right answer with --gold."
        )
    labels = list(zip(table.texts("provider"), table.texts("prompt label"), strict=True))
    has_settings = len(set(zip(labels, table.texts("promptIdx"), strict=True))) > len(set(labels))
    known = {
        **{"correct": correct, "confidence": tuple(table.matches("namedScores.confidence"))},
        **{"reply": "output", "finish": ("finishReason",), "gold": (gold,) if gold else ()},
        **{"item": ("testIdx",), "question": "question", "model_column": "provider"},
        "condition": "prompt label" if len(set(columns["prompt label"])) > 1 else None,
        "by": ("promptIdx",) if has_settings else (),
    }
    return Records(table, known, True, remark="promptfoo")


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
        "output": as_text(response.get("output")),
        "finishReason": response.get("finishReason"),
        "success": None if failed or unchecked else result["success"],
        "vars": variables,
        "namedScores": result.get("namedScores"),
        "metadata": (result.get("testCase") or {}).get("metadata"),
    }
