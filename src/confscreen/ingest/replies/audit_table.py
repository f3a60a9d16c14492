"""The failed and doubtful trials of a cell, laid out so that a row can be copied into the overrides file."""

from pathlib import Path

from confscreen.core.files import write_text
from confscreen.core.json_and_csv import Row, csv_text
from confscreen.core.trials import Trials
from confscreen.ingest.replies.overrides import KEYS, READINGS, reply_id
from confscreen.reading.result import Status

COLUMNS = (
    *(
        *KEYS,
        "reply_id",
        "status",
        "note",
        "decided_by",
        "overridden",
        "question",
        "aliases",
        "reply",
        "rating_reply",
    ),
    *(f"read_{name}" for name in READINGS),
    *READINGS,
)


def write_audit(trials: Trials, path: Path) -> None:
    write_text(path, csv_text(audit_rows(trials), COLUMNS))


def audit_rows(trials: Trials) -> list[Row]:
    flags = trials.table.select(["status", "note", "cut_off", "overridden"]).to_pydict()
    doubtful = [
        status != Status.SUCCESS or any(marks) for status, *marks in zip(*flags.values(), strict=True)
    ]
    return [
        {name: trial.get(name) for name in COLUMNS if name not in READINGS}
        | {f"read_{name}": trial[name] for name in READINGS}
        | {
            "model": trials.cell.model,
            "condition": trials.cell.condition,
            "reply_id": reply_id(trial["reply"] or "", trial["rating_reply"]),
            "aliases": " | ".join(trial["aliases"] or ()),
        }
        for trial in trials.table.filter(doubtful).to_pylist()
    ]
