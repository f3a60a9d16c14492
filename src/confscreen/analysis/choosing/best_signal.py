"""Which of a model's systems to use. It is chosen on some items, and reported and certified on the others."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from confscreen.analysis.cell_statistics import signal_cut
from confscreen.analysis.choosing.signal_ranking import Candidate, Selection, choose_signal
from confscreen.analysis.comparisons import PAIRED_RESAMPLES
from confscreen.analysis.item_matching import align, item_families, shared_items
from confscreen.analysis.results import SignalResult, distinct_signals
from confscreen.certify.abstention import Abstention
from confscreen.certify.menu import Menu, certify_menu
from confscreen.config.settings import Settings
from confscreen.config.study import folder_name
from confscreen.core.cells import Cell
from confscreen.core.choosing_split import choosing_rows, question_keys
from confscreen.core.json_and_csv import Row
from confscreen.core.replies import digest
from confscreen.core.trials import Trials
from confscreen.stats.counts import Bools, Ints
from confscreen.stats.terms import Verdict


@dataclass(frozen=True)
class Recommendation:
    model: str
    group: dict[str, str]
    selection: Selection
    signals: dict[str, tuple[str, str]]  # each candidate's condition and signal
    tokens: dict[str, float]  # per item, prompts and replies together
    scale: str | None  # of the best system's signal, and so of its thresholds
    menu: Menu | None  # of the best system, from the held-out items; None if it gets `stop` on them
    policy: str  # the policy's file in results/policies

    @property
    def best(self) -> str:
        """The system that the policy holds. It is the recommended one, if any is."""
        return self.selection.signals[0].name

    @property
    def abstention(self) -> Abstention | None:
        """The recommended system's threshold at the asked risk."""
        return self.menu.asked if self.menu and self.selection.recommended else None

    def rows(self) -> list[Row]:
        return [
            {
                "model": self.model,
                "condition": self.signals[ranked.name][0],
                "signal": self.signals[ranked.name][1],
                "recommended": ranked.name == self.selection.recommended,
                "choice_risk": ranked.choice_risk,
                "held_out_risk": ranked.held_out_risk,
                "choice_auroc2": ranked.choice_auroc2,
                "held_out_auroc2": ranked.held_out_auroc2.value,
                "held_out_low": ranked.held_out_auroc2.low,
                "held_out_high": ranked.held_out_auroc2.high,
                "held_out_verdict": ranked.held_out_verdict,
                "difference": ranked.difference.value,
                "difference_low": ranked.difference.low,
                "difference_high": ranked.difference.high,
                "accuracy": ranked.accuracy,
                "usable_share": ranked.usable_share,
                "tokens_per_item": self.tokens[ranked.name],
                "excluded": ranked.excluded,
            }
            for ranked in self.selection.signals
        ]


def recommend(results: Sequence[SignalResult], settings: Settings) -> list[Recommendation]:
    """One for each model and set of items."""
    rivals = rival_sets(results)
    files = _policy_files([own[0].cell for own in rivals])
    return [_recommend(own, file, settings) for own, file in zip(rivals, files, strict=True)]


def rival_sets(results: Sequence[SignalResult]) -> list[list[SignalResult]]:
    """The systems that each recommendation chooses among, in the recommendations' order."""
    rivals: dict[Hashable, list[SignalResult]] = {}
    for result, family in zip(results, item_families(results), strict=True):
        rivals.setdefault((result.cell.model, family), []).append(result)
    return [distinct_signals(own) for own in rivals.values()]


def systems(results: Sequence[SignalResult], settings: Settings) -> tuple[dict[str, Candidate], Bools]:
    """Rivals by name and lined up by item, and which items are for choosing."""
    # Choosing needs a fitted signal's cross-validated values too, which its own statistics leave out.
    results = [replace(result, signal=replace(result.signal, held_out=False)) for result in results]
    ids, owners = shared_items(results)
    candidates = {
        system_name(result): replace(own, cut=signal_cut(result.signal, settings), cost=token_cost(result))
        for result, own in zip(results, align(results, len(ids), owners), strict=True)
    }
    cells = {id(result.trials): (result.trials, own) for result, own in zip(results, owners, strict=True)}
    return candidates, _choosing_items(list(cells.values()), len(ids), settings.seed)


def _choosing_items(cells: list[tuple[Trials, Ints]], n_items: int, seed: int) -> Bools:
    """Cells agree unless they name or cluster an item differently. What any was fitted on is not held out."""
    choosing, placed = np.zeros(n_items, dtype=bool), np.zeros(n_items, dtype=bool)
    for trials, owners in cells:
        sides = choosing_rows(trials, seed)
        items, firsts = np.unique(owners[order := np.argsort(question_keys(trials))], return_index=True)
        choosing[items] |= sides[order[firsts]] & ~placed[items]
        placed[items] = True
        if any(signal.held_out for signal in trials.cell.signals):
            choosing[owners[sides]] = True
    return choosing


def _recommend(results: list[SignalResult], file: str, settings: Settings) -> Recommendation:
    named = {system_name(result): result for result in results}
    candidates, in_choice = systems(results, settings)
    selection = choose_signal(
        candidates,
        in_choice,
        protocol=settings.protocol,
        n_resamples=min(settings.resamples, PAIRED_RESAMPLES),
        rng=settings.seed,
    )
    best, menu = selection.signals[0], None
    if best.held_out_verdict is not Verdict.STOP:
        winner = candidates[best.name]
        menu = certify_menu(
            winner.answerable(in_choice),
            winner.answerable(~in_choice),
            risk=settings.risk,
            delta=settings.delta,
            wording=winner.wording,
        )
    return Recommendation(
        model=results[0].cell.model,
        group=results[0].cell.group,
        selection=selection,
        signals={name: (result.cell.condition, result.signal.name) for name, result in named.items()},
        tokens={name: candidate.cost for name, candidate in candidates.items()},
        scale=named[best.name].signal.format,
        menu=menu,
        policy=file,
    )


def _policy_files(cells: list[Cell]) -> list[str]:
    """The model's name, with its group if it has several policies, and then its condition if need be."""
    models = Counter(cell.model for cell in cells)
    groups = Counter((cell.model, *cell.group.values()) for cell in cells)
    files: dict[str, str] = {}
    for cell in cells:
        parts = [cell.model, *(cell.group.values() if models[cell.model] > 1 else ())]
        if groups[cell.model, *cell.group.values()] > 1:
            parts.append(cell.condition)
        name = folder_name("+".join(parts))
        while name.lower() in files:  # some file systems ignore case
            name += "+" + digest([name, *parts])[:8]
        files[name.lower()] = f"{name}.json"
    return list(files.values())


def token_cost(result: SignalResult) -> float:
    """Mean tokens per item that the signal needs."""
    columns = ["prompt_tokens", "reply_tokens"]
    if result.signal.follow_ups:
        columns.append("followup_tokens")
    totals = np.sum([result.trials.numbers(column) for column in columns], axis=0)
    known = totals[~np.isnan(totals)]
    return float(known.mean()) if known.size else nan


def system_name(result: SignalResult) -> str:
    return f"{result.cell.condition} / {result.signal.name}"
