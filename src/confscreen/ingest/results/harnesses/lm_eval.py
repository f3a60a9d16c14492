"""Per-sample logs of lm-evaluation-harness, as `--log_samples` writes them."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

import numpy as np

from confscreen.config.items_and_imports import Roles
from confscreen.core.units import PROBABILITY, SCORE
from confscreen.errors import UnclearError, UserError
from confscreen.ingest.results.harnesses.companion_files import LM_EVAL_SAMPLES, companion_files
from confscreen.ingest.results.records import Records
from confscreen.reading.reply import parse_reply
from confscreen.tables.file_bytes import Source
from confscreen.tables.table import Table, as_text, listed

NOT_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"}
USUAL_METRICS = ("acc", "exact_match", "acc_norm", "em", "math_verify", "prompt_level_strict_acc")


def is_lm_eval_log(table: Table) -> bool:
    return {"doc_id", "resps", "filtered_resps"} <= table.columns.keys()


def lm_eval_records(source: Source, log: Table, given: Roles) -> Records:
    metric = _metric(log, given.verdict)
    name = LM_EVAL_SAMPLES.fullmatch(source.stem)
    columns = {c: log.columns[c] for c in ("doc_id", metric, "doc", "target", "filter") if c in log.columns}
    columns["task"] = [name and name["task"]] * len(log)
    columns["question"] = [_question(doc) for doc in log.columns.get("doc", [None] * len(log))]
    computed = {}
    if _is_generation(log):
        columns["answer"] = [as_text(_first(filtered)) for filtered in log.values("filtered_resps")]
        columns["reply"] = list(map(_scored_reply, log.values("resps"), columns["answer"]))
    else:
        columns |= _choices(log, metric)
        # Scaled by length or by the prior, the likelihoods no longer claim to be probabilities.
        units = SCORE if metric in ("acc_norm", "acc_bytes", "acc_mutual_info") else PROBABILITY
        computed["log-likelihoods"] = units, "the top choice's share of the likelihood"
    table = replace(log, columns=columns).unnested()
    # Each filter scores every document again, so each is a cell of its own.
    filters = ["filter"] if "filter" in columns and len(set(log.texts("filter"))) > 1 else []
    if "filter" not in columns and (passes := _passes(log))[-1] > 1:
        table.columns["filter"], filters = passes, ["filter"]
    known = {
        **{"correct": metric, "confidence": tuple(computed), "by": tuple(filters), "item": ("doc_id",)},
        **{"reply": table.find("reply"), "answer": "answer", "gold": tuple(table.matches("target"))},
        **{"question": "question", "condition": "task" if name else None},
    }
    task, harness = name["task"] if name else None, "lm-evaluation-harness"
    return Records(table, known, True, (), _model_name(source), task, harness, computed=computed)


def _metric(log: Table, wanted: str | None) -> str:
    metrics = [c for c in log.columns if c not in NOT_METRICS and not c.endswith("_hash")]
    usual = [metric for metric in USUAL_METRICS if metric in metrics]
    if wanted:
        return log.named(wanted, "--correct")
    if usual or len(metrics) == 1:
        return (usual or metrics)[0]
    raise UnclearError(
        f"{log.name} has no usual score of right or wrong among its metrics ({listed(metrics) or 'none'}). "
        "Name one with --correct.",
        *({"correct": metric} for metric in metrics),
    )


def _first(nested: Any) -> Any:
    while isinstance(nested, list) and nested:
        nested = nested[0]
    return nested


def _scored_reply(responses: Any, answer: str | None) -> Any:
    """A task with `repeats` scores one answer, perhaps a majority's. This is the first reply to give it."""
    replies = responses[0] if responses and isinstance(responses[0], list) else responses
    if len(replies) > 1 and answer and answer not in map(as_text, replies):
        given = re.compile(rf"(?<!\w){re.escape(answer)}(?!\w)", re.IGNORECASE)
        return next((reply for reply in replies if given.search(parse_reply(reply).answer or "")), replies[0])
    return next((reply for reply in replies if as_text(reply) == answer), _first(responses))


def _is_generation(log: Table) -> bool:
    """A generation request has settings where a likelihood request has a continuation, or nothing."""
    return isinstance(_requests(log.values("arguments")[0])[0][-1], dict)


def _requests(arguments: Any) -> list[list[Any]]:
    """Early versions wrote lists, and later ones objects with numbered keys."""
    requests = arguments.values() if isinstance(arguments, dict) else arguments
    return [list(request.values()) if isinstance(request, dict) else request for request in requests]


def _question(doc: Any) -> str | None:
    keys = ("question", "problem", "query", "input", "goal", "sentence")
    return next((doc[k] for k in keys if isinstance(doc, dict) and isinstance(doc.get(k), str)), None)


def _passes(log: Table) -> list[int]:
    """Older logs do not name the filter, and list all documents once for each."""
    seen: dict[str | None, int] = {}
    passes = []
    for doc_id in log.texts("doc_id"):
        seen[doc_id] = seen.get(doc_id, 0) + 1
        passes.append(seen[doc_id])
    return passes


def _choices(log: Table, metric: str) -> dict[str, list[Any]]:
    """The pick that `metric` scored, its share of the likelihood, and the gold choice."""
    shares, answers, gold = [], [], []
    rows = zip(*map(log.values, ("arguments", "filtered_resps", metric, "target")), strict=True)
    for index, (arguments, responses, score, target) in enumerate(rows):
        if len(responses) < 2:
            raise UserError(
                f"{log.where(index)} scores the gold answer alone, so the log holds no confidence in the "
                "model's answer. Use a multiple-choice task, or one whose prompt asks for confidence."
            )
        requests = _requests(arguments)
        choices = [request[1].removeprefix(" ") for request in requests]
        likelihoods = np.array([float(_first(response)) for response in responses])
        half = len(requests) // 2
        if choices[:half] == choices[half:] and requests[0][0] and not requests[-1][0]:
            # For mutual information each choice is scored again without the question.
            prior = likelihoods[half:] if metric == "acc_mutual_info" else 0
            choices, likelihoods = choices[:half], likelihoods[:half] - prior
        if metric in ("acc_norm", "acc_bytes"):
            likelihoods /= [max(1, len(c.encode() if metric == "acc_bytes" else c)) for c in choices]
        pick = int(likelihoods.argmax())
        with np.errstate(invalid="ignore"):  # no finite likelihood leaves the share missing
            shares.append(float(1 / np.exp(likelihoods - likelihoods[pick]).sum()))
        answers.append(_label(pick))
        gold.append(_label(pick) if score == 1 else _gold_label(as_text(target) or "", choices, pick))
    return {"log-likelihoods": shares, "answer": answers, "target": gold}


def _gold_label(target: str, choices: list[str], wrong_pick: int) -> str | None:
    if len(choices) == 2:
        return _label(1 - wrong_pick)
    if target.isdecimal() and int(target) < len(choices):
        return _label(int(target))
    return _label(choices.index(target)) if target in choices else None


def _label(choice: int) -> str:
    return ascii_uppercase[choice] if choice < len(ascii_uppercase) else str(choice + 1)


def _model_name(source: Source) -> str | None:
    for results in companion_files(source.path) if source.path else ():
        with suppress(OSError, ValueError, KeyError, TypeError):
            return as_text(json.loads(results.read_bytes())["model_name"])
    return None
