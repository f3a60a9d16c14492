"""Drawing the sheet of rows that people should label, from a results file, a study or a log of decisions."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from confscreen.analysis.choosing.best_signal import rival_sets
from confscreen.analysis.results import SignalResult
from confscreen.analysis.review import draw_to_certify, draw_to_check, sheets_of
from confscreen.api.loading import analyse_all, import_of, load_to_review
from confscreen.config.settings import Settings
from confscreen.core.json_and_csv import Row
from confscreen.core.trials import FIELD, Trials
from confscreen.errors import UserError
from confscreen.ingest.results.columns.policy_decisions import CONTEXT, VALUE, holds_decisions
from confscreen.ingest.review_sheets import read_sheets
from confscreen.policy.checking.new_trials import trials_and_values
from confscreen.policy.deciding import Policy
from confscreen.tables.correctness_and_confidence import read_correctness
from confscreen.tables.formats import read_table
from confscreen.tables.table import Table, listed

# Columns of a policy's decisions that people need beside the question, and their names on a sheet.
SHOWN = {FIELD: "field", "options": "options", CONTEXT: CONTEXT}


def sheet_of_file(path: str, options: Mapping[str, Any], n: int, settings: Settings) -> list[Row]:
    """A policy's decisions give a sheet that checks it, unless a signal is named to certify anew."""
    decisions = _decisions_in(path)
    if decisions and not (options.get("confidence") or options.get("uncertainty")):
        answered = read_correctness(decisions.values(str(decisions.find("abstain")))) == 0
        if not answered.any():
            raise UserError(
                f"The policy answered no row of {path}, so there is nothing to check. "
                f"To certify a new one on these rows, give --confidence {VALUE}."
            )
        (trials, *_) = load_to_review(path, {"confidence": f"{VALUE}=score", "unlabelled": "all"})
        if len(answered) != len(trials.table):
            raise UserError(f"{path} holds the decisions of several models. Name one policy with --policy.")
        sheets = read_sheets(settings.reviewed)
        rows = draw_to_check(trials, trials.cell.signals[0], answered, sheets, n, settings.seed)
        return _as_asked(rows, trials, decisions)
    cells = load_to_review(path, options)
    results = analyse_all(cells, settings.model_copy(update={"resamples": 100}))
    return _as_asked(sheet_of_results(results, options.get("model"), n, settings), cells[0], decisions)


def sheet_of_policy(
    policy: Policy, path: str, options: Mapping[str, Any], n: int, settings: Settings
) -> list[Row]:
    trials, values = trials_and_values(policy, import_of(path, options))
    answered, sheets = policy.answers(values), read_sheets(settings.reviewed)
    rows = draw_to_check(trials, trials.cell.signals[0], answered, sheets, n, settings.seed)
    return _as_asked(rows, trials, _decisions_in(path))


def sheet_of_results(
    results: Sequence[SignalResult], model: str | None, n: int, settings: Settings
) -> list[Row]:
    """For the signal that a model's policy would use. The results must have their thresholds."""
    bests = [next((r for r in rivals if r.chosen), rivals[0]) for rivals in rival_sets(results)]
    names = [(best.cell.model, f"{best.cell.model} / {best.cell.condition}") for best in bests]
    picked = [best for best, own in zip(bests, names, strict=True) if len(bests) == 1 or model in own]
    if len(picked) != 1:
        choices = listed(own[len(picked) > 1 or len(dict(names)) < len(names)] for own in names)
        raise UserError(
            f"A sheet is for one model and one set of items. Give --model with one of: {choices}."
        )
    (best,) = picked
    if best.chosen and (best.cell.first_labels or not best.screen.n):
        raise UserError("There are several signals, and no labels to choose by. Name one with --confidence.")
    alone = len({id(result.all_trials) for result in results}) == 1
    sheets = sheets_of(best.cell, read_sheets(settings.reviewed), alone=alone)
    return draw_to_certify(best.all_trials, best.signal, best.choosing, sheets, n, settings)


def _as_asked(rows: list[Row], trials: Trials, decisions: Table | None) -> list[Row]:
    """With the field, options and passage, without which an answer such as "B" cannot be labelled."""
    if not decisions or len(decisions) != len(trials.table):
        return rows
    places = {name: place for place, name in enumerate(trials.table["item_id"].to_pylist())}
    held = {name: decisions.texts(decisions.find(column)) for column, name in SHOWN.items()}
    shown = {name: texts for name, texts in held.items() if any(texts)}
    return [
        {"id": row["id"], "question": row["question"]}
        | {name: texts[places[row["id"]]] for name, texts in shown.items()}
        | row
        for row in rows
    ]


def _decisions_in(path: str) -> Table | None:
    """None unless the file is a policy's decisions."""
    with suppress(UserError):  # the reader of results says what is wrong
        table = read_table(path).unnested() if path != "-" else None
        if table and holds_decisions(table) and table.find("abstain"):
            return table
    return None
