"""Logs of Inspect AI, as .eval archives or as JSON."""

import io
import json
import sys
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from confscreen.config.items_and_imports import Roles
from confscreen.errors import UnclearError, UserError
from confscreen.ingest.results.columns.names import CONFIDENCE_NAMES, CORRECT_NAMES, is_uncertainty
from confscreen.ingest.results.records import Records
from confscreen.tables.file_bytes import ZIP_START, Source
from confscreen.tables.table import Table, as_text, listed, name_key

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:  # newer logs are compressed with Zstandard
    from backports.zstd import ZstdError, zipfile

HEADERS = ("header.json", "_journal/start.json")  # a run that never finished has only the second
GRADES = {"C": True, "I": False, "N": False}  # Inspect counts a refusal (N) as wrong
ATTACHMENT = "attachment://"

Record = dict[str, Any]


def archive_records(source: Source, given: Roles) -> Records | None:
    """None unless the file is a .eval archive."""
    if not source.data.startswith(ZIP_START):
        return None
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            members = {member.filename: member for member in archive.infolist()}  # a retried sample's last
            header = next((name for name in HEADERS if name in members), None)
            if header is None:
                return None
            names = [name for name in members if name.startswith("samples/") and name.endswith(".json")]
            samples = (json.loads(archive.read(members[name])) for name in names)
            return _records(source.name, json.loads(archive.read(header))["eval"], samples, given)
    except (zipfile.BadZipFile, zlib.error, ZstdError, NotImplementedError, json.JSONDecodeError):
        raise UserError(f"{source.name} is a damaged or unfinished archive. Copy or save it again.") from None


def is_inspect_log(table: Table) -> bool:
    run = table.context.get("eval")
    return isinstance(run, dict) and {"task", "model"} <= run.keys()


def inspect_records(log: Table, given: Roles) -> Records:
    def samples() -> Iterator[Record]:
        if "epoch" in log.columns:  # a log without samples may hold other lists
            for cells in zip(*log.columns.values(), strict=True):
                yield dict(zip(log.columns, cells, strict=True))

    return _records(log.name, log.context["eval"], samples(), given)


def _records(name: str, run: Record, samples: Iterable[Record], given: Roles) -> Records:
    rows = sorted(map(_row, samples), key=lambda row: (row["epoch"], len(str(row["id"])), str(row["id"])))
    if not rows:
        raise UserError(f"{name} is an Inspect log without samples. Run the task with samples logged.")
    columns = {key: [row[key] for row in rows] for key in rows[0]} | {"task": [run["task"]] * len(rows)}
    table = Table(name, columns, range(1, len(rows) + 1)).unnested()
    scores = [column for column in table.columns if column.startswith("scores.") and not _is_measure(column)]
    scorers = dict.fromkeys(scorer for row in rows for scorer in row["scores"])
    if given.correct and given.correct in scorers:  # a scorer's name stands for its verdict
        own = [column for column in scores if f"{column}.".startswith(f"scores.{given.correct}.")]
        table = table.having({given.correct: table.values(_score_column(table, own))})
    is_judged = not (given.verdict or given.grading or (given.gold and (given.answer or given.reply)))
    measures = _scorers_measures(table)
    known = {
        "correct": _score_column(table, scores) if is_judged else None,
        "confidence": tuple(c for c in measures if _field_among(c, CONFIDENCE_NAMES[0])),
        "uncertainty": tuple(c for c in measures if not _field_among(c, CONFIDENCE_NAMES[0])),
        "logprobs": "logprobs" if table.first("logprobs") else None,
        "answer": None if given.grading else "answer",
        **{"reply": "reply", "finish": ("stop_reason",), "gold": ("target",), "options": ("choices",)},
        **{"item": ("id",), "question": "question", "condition": "task"},
    }
    return Records(table, known, True, model_name=run["model"], benchmark=run["task"], remark="Inspect AI")


def _field_among(column: str, names: Iterable[str]) -> bool:
    return name_key(column.rpartition(".")[2]) in map(name_key, names)


def _is_measure(column: str) -> bool:
    return _field_among(column, CONFIDENCE_NAMES[0]) or is_uncertainty(column.rpartition(".")[2])


def _scorers_measures(table: Table) -> list[str]:
    """What the scorers recorded in a score or its metadata, once if they recorded it twice."""
    columns = [c for c in table.columns if c.startswith(("scores.", "score_metadata.")) and _is_measure(c)]
    distinct = {tuple(table.texts(c)): c for c in reversed(columns) if table.first(c) is not None}
    return list(reversed(distinct.values()))


def _score_column(table: Table, scores: list[str]) -> str:
    if not scores:
        raise UserError(f"{table.name} has not been scored. Run `inspect score` on it first.")
    # Of a score with several fields, the one named like a verdict is the verdict.
    for names in CORRECT_NAMES:
        chosen = {c.rpartition(".")[0]: c for c in scores if c.count(".") > 1 and _field_among(c, names)}
        scores = [c for c in scores if chosen.get(c.rpartition(".")[0], c) == c or _field_among(c, names)]
    if any(table.values(other) != table.values(scores[0]) for other in scores[1:]):
        rivals = listed(score.removeprefix("scores.") for score in scores)
        raise UnclearError(
            f"{table.name} has several scores that differ ({rivals}).",
            *({"correct": score} for score in scores),
        )
    return scores[0]


def _row(sample: Record) -> Record:
    """The little that is needed of a sample, whose transcript may be large."""
    attachments = sample.get("attachments") or {}

    def text(content: Any) -> str:
        if isinstance(content, list):  # reasoning and images are parts of other types
            return "\n".join(text(part["text"]) for part in content if part.get("type") == "text")
        content = content or ""
        return str(attachments.get(content.removeprefix(ATTACHMENT), content))

    output = sample.get("output") or {}
    choice = (output.get("choices") or [{}])[0]
    tokens = (choice.get("logprobs") or {}).get("content")
    question = sample["input"]
    if isinstance(question, list):
        question = next((m["content"] for m in reversed(question) if m["role"] == "user"), "")
    scores = sample.get("scores") or {}
    return {
        "id": sample["id"],
        "epoch": sample["epoch"],
        "question": text(question),
        "choices": sample.get("choices"),
        "target": sample.get("target"),
        "reply": text(output.get("completion") or choice.get("message", {}).get("content")),
        "stop_reason": choice.get("stop_reason"),
        "answer": next((as_text(score.get("answer")) for score in scores.values()), None),
        "logprobs": tokens,
        "scores": {scorer: _grade(score.get("value")) for scorer, score in scores.items()},
        "score_metadata": {scorer: _plain_fields(score.get("metadata")) for scorer, score in scores.items()},
        "metadata": sample.get("metadata"),
    }


def _plain_fields(metadata: Record | None) -> Record:
    """Without a judge's transcript, which may be large."""
    return {key: value for key, value in (metadata or {}).items() if not isinstance(value, list | dict)}


def _grade(value: Any) -> Any:
    if isinstance(value, dict):
        parts = {key: _grade(part) for key, part in value.items()}
        # SimpleQA's scorer gives a 0 or a 1 for each of its three outcomes.
        return parts | {"correct": "not attempted"} if parts.get("not_attempted") == 1 else parts
    return GRADES.get(value, value) if isinstance(value, str) else value
