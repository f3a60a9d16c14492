"""Giving every signal of a study its thresholds. All outputs and the policies take them from here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from confscreen.analysis.as_deployed import basis_of, deployed_labels
from confscreen.analysis.choosing.best_signal import chosen_rows, rival_sets, system_name
from confscreen.analysis.look_record import STUDY_RECORD, UNRECORDED, Fit, Look, LookRecord, Numbers
from confscreen.analysis.observations import wording_of
from confscreen.analysis.results import SignalResult, load_cells, signal_key
from confscreen.analysis.review import review_to_certify, sheets_of
from confscreen.analysis.weak_groups import least_sureness
from confscreen.certify.promise import NO_TESTED_LABELS, PEOPLE, Menu, differing_sentence, owed_sentence
from confscreen.certify.split import KEY_LENGTH
from confscreen.certify.thresholds import certify, is_a_look
from confscreen.config.settings import Settings
from confscreen.core.cells import Cell
from confscreen.core.clusters import question_keys, split_keys
from confscreen.core.replies import digest
from confscreen.core.steps import Whole
from confscreen.core.trials import CHOOSING, COPIES, Trials
from confscreen.errors import UserError
from confscreen.ingest.review_sheets import read_sheets
from confscreen.stats.counts import Bools
from confscreen.stats.terms import Verdict


def load_study(folders: Iterable[str], settings: Settings) -> list[SignalResult]:
    """What the workflow's rules wrote, with the thresholds of this look."""
    return with_thresholds(load_cells(folders), settings, LookRecord(STUDY_RECORD), set_name)


def with_thresholds(
    results: Sequence[SignalResult],
    settings: Settings,
    record: LookRecord | None = None,
    set_of: Callable[[Cell], str] = lambda _: "results",
) -> list[SignalResult]:
    """All rows certify a signal, unless some of them fitted it or chose it among its rivals."""

    def name_of(cell: Cell) -> str:
        return ", ".join([set_of(cell), *cell.group.values()])

    sets = rival_sets(results)
    rivals_of = {id(result.all_trials): rivals for rivals in sets for result in rivals}
    picks = (chosen_rows(rivals, settings) for rivals in sets if len(rivals) > 1)
    chosen = {signal_key(best): rows for best, rows in picks}

    def with_choosing(result: SignalResult) -> SignalResult:
        choosing: Bools | None = chosen.get(signal_key(result)) if chosen else None
        result = replace(result, chosen=choosing is not None)
        if choosing is None and result.signal.held_out:
            choosing = result.all_trials.numbers(CHOOSING) == 1
        return replace(result, choosing=choosing)

    results = _with_reviews(list(map(with_choosing, results)), settings)
    looks = _looks(results, settings, record, name_of) if record else {}

    def certified(result: SignalResult) -> SignalResult:
        trials, signal, choosing = result.all_trials, result.signal, result.choosing
        if result.review and choosing is None and len(rivals_of.get(id(trials), ())) > 1:
            raise UserError(
                f"The sheets were drawn for {system_name(result)}, which is no longer the best signal. "
                "Give the results that they were drawn from, with the same options."
            )
        basis = basis_of(trials, *looks.get(name_of(result.cell), UNRECORDED).of(result.cell.step))
        if result.review:
            look, *_ = looks.get(f"{name_of(result.cell)}, reviewed", UNRECORDED).of(None)
            basis = replace(basis, labels=PEOPLE, look=look)
        stopped = result.screen.verdict is Verdict.STOP
        menu = certify(
            result.rows,
            choosing,
            risk=settings.risk,
            delta=settings.delta,
            basis=basis,
            stopped=stopped,
            wording=wording_of(signal),
        )
        if (review := result.review) and (review.owed or review.is_pilot or not review.sampled.any()):
            reason = owed_sentence(review.owed) if review.owed else NO_TESTED_LABELS
            menu = replace(menu, asked=replace(menu.asked, reason=reason), reason=reason, more_items=None)
        elif result.review:
            menu = _with_differences(menu, result)
        return replace(result, menu=menu if menu.offers or not stopped else None)

    return list(map(certified, results))


def _with_reviews(results: Sequence[SignalResult], settings: Settings) -> list[SignalResult]:
    sheets, reviewed = read_sheets(settings.reviewed), []
    alone, used = len({id(result.all_trials) for result in results}) == 1, set()
    for result in results:
        own = [s for s in sheets_of(result.cell, sheets, alone=alone) if s.system[2] == result.signal.name]
        own = [sheet for sheet in own if sheet.ticket.among != "answered"]
        used |= {sheet.name for sheet in own}
        review = (
            review_to_certify(result.all_trials, result.rows.sureness, result.choosing, own) if own else None
        )
        reviewed.append(replace(result, review=review) if own else result)
    for sheet in (sheet for sheet in sheets if sheet.name not in used):
        if sheet.ticket.among == "answered":
            raise UserError(f"{sheet.name} was drawn to check a policy. Give it to `confscreen check`.")
        raise UserError(
            f"{sheet.name} is for {' / '.join(sheet.system)}, which these results lack. "
            "Give the results that it was drawn from, with the same options."
        )
    return reviewed


def _with_differences(menu: Menu, result: SignalResult) -> Menu:
    """How often people's labels and the others differ, among the answers that have both."""
    rows, others = result.rows, deployed_labels(result.all_trials)
    if menu.asked.threshold is None or result.cell.first_labels:
        return menu
    both = (rows.sureness >= least_sureness(result.signal, menu.asked)) & ~np.isnan(rows.correct + others)
    if not both.any():
        return menu
    share = float(np.mean(rows.correct[both] != others[both]))
    reason = f"{menu.reason} {differing_sentence(share)}"
    asked = replace(menu.asked, labels_differ=share, reason=reason)
    return replace(
        menu, asked=asked, reason=reason, offers=tuple(asked if o is menu.asked else o for o in menu.offers)
    )


def _looks(
    results: Sequence[SignalResult], settings: Settings, record: LookRecord, name_of: Callable[[Cell], str]
) -> dict[str, Numbers]:
    looks: dict[str, Look] = {}
    sources: dict[str, str] = {}
    sizes, keys = set(), set()
    for trials in {id(result.all_trials): result.all_trials for result in results}.values():
        cell, whole = trials.cell, whole_of(trials)
        if is_a_look(whole.rows, settings.risk, settings.delta) and not cell.first_labels:
            look = looks.setdefault(name_of(cell), Look(0, []))
            look.size = max(look.size, whole.rows)
            look.marks.append(whole.mark)
            if cell.origin:
                look.cell_sizes[f"{cell.model}/{cell.condition}/{cell.signals[0].name}"] = whole.rows
            if cell.step:
                look.steps, look.questions = len(cell.step.sizes), cell.step.sizes[-1]
        if not cell.origin:  # a study names its sets only while it has several
            source = f"{cell.benchmark}, {cell.condition.partition(', ')[2]}"
            sources |= {name_of(cell) + part: source + part for part in ("", ", reviewed")}
        if trials.table[CHOOSING].null_count == 0:
            sizes.add(whole.trials)
            keys |= {key[:KEY_LENGTH] for key in compress(split_keys(trials), trials.numbers(CHOOSING) == 1)}
    for result in results:
        if result.review and (sampled := result.rows.sampled) is not None and sampled.any():
            ids = compress(result.all_trials.table["item_id"].to_pylist(), sampled)
            look = looks.setdefault(f"{name_of(result.cell)}, reviewed", Look(0, []))
            look.size = max(look.size, int(sampled.sum()))
            look.marks.append(digest(sorted(ids))[:16])
    return record.enter(looks, Fit(settings.seed, sorted(sizes), " ".join(sorted(keys))), sources)


def whole_of(trials: Trials) -> Whole:
    """What the record knows a cell's rows by. One that stopped early goes by all that it was to be asked."""
    cell, rows = trials.cell, np.nan_to_num(trials.numbers(COPIES), nan=1)
    if cell.step:
        return cell.step.whole
    size = round(rows[cell.was_asked | ~np.isnan(deployed_labels(trials))].sum())
    # A file's ids may be mere row numbers, so its values tell whether these are the same rows.
    values = [] if cell.was_asked else np.sort(trials.numbers(cell.signals[0].column)).tolist()
    return Whole(len(trials.table), size, digest([sorted(question_keys(trials)), values])[:16])


def set_name(cell: Cell) -> str:
    """An imported file's name in the config opens its cells' conditions."""
    return f"import {cell.condition.partition(', ')[0]}" if cell.origin else "items"
