"""Which of a model's systems to use. Any choice is made on some items, and reported on the others."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from confscreen.analysis.cell_statistics import signal_cut
from confscreen.analysis.choosing.signal_ranking import Candidate, Selection, choose_signal, rank_signals
from confscreen.analysis.comparisons import PAIRED_RESAMPLES
from confscreen.analysis.cost import token_cost
from confscreen.analysis.item_matching import align, choosing_items, item_families, shared_items
from confscreen.analysis.results import SignalResult, distinct_signals
from confscreen.certify.promise import Abstention, Menu
from confscreen.config.settings import Settings
from confscreen.config.study import folder_name
from confscreen.core.cells import Cell
from confscreen.core.clusters import choosing_rows
from confscreen.core.json_and_csv import Row
from confscreen.core.replies import digest
from confscreen.stats.counts import Bools, Ints


@dataclass(frozen=True)
class Recommendation:
    model: str
    group: dict[str, str]
    selection: Selection
    signals: dict[str, tuple[str, str]]  # each candidate's condition and signal
    tokens: dict[str, float]  # per item, prompts and replies together
    scale: str | None  # of the best system's signal, and so of its thresholds
    menu: Menu | None  # of the best system
    policy: str  # the policy's file in results/policies

    @property
    def best(self) -> str:
        """The system that the policy holds. It is the recommended one, if any is."""
        return self.selection.signals[0].name

    @property
    def abstention(self) -> Abstention | None:
        """The policy's threshold at the asked risk."""
        asked = self.menu and self.menu.asked
        return asked if asked and (self.selection.recommended or asked.threshold is not None) else None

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
        # Where a cell stopped depends on its labels, so only cells that raced each other may be rivals.
        rivals.setdefault((result.cell.model, family, result.cell.step is None), []).append(result)
    return [distinct_signals(own) for own in rivals.values()]


def systems(
    results: Sequence[SignalResult], settings: Settings
) -> tuple[dict[str, Candidate], Bools, list[Ints]]:
    """Rivals by name and lined up by item, which items are for choosing, and each trial's item."""
    has_choice = len(results) > 1 or results[0].signal.held_out
    # Choosing needs a fitted signal's cross-validated values too, which its own statistics leave out.
    results = [replace(result, signal=replace(result.signal, held_out=False)) for result in results]
    ids, owners = shared_items(results)
    first = min(result.cell.place for result in results)
    candidates = {
        system_name(result): replace(
            own,
            cut=signal_cut(result.signal, settings),
            cost=token_cost(result),
            behind=result.cell.place > first,
        )
        for result, own in zip(results, align(results, len(ids), owners), strict=True)
    }
    return candidates, choosing_items(results, owners, len(ids), settings.seed) & has_choice, owners


def chosen_rows(rivals: Sequence[SignalResult], settings: Settings) -> tuple[SignalResult, Bools]:
    """The best of them, and which of its trials had a part in that choice."""
    candidates, in_choice, owners = systems(rivals, settings)
    in_part = in_choice if in_choice.any() else ~in_choice
    place = list(candidates).index(
        rank_signals(candidates, in_part, settings.protocol, settings.seed).order[0]
    )
    best = rivals[place]
    rows = choosing_rows(best.all_trials, settings.seed)
    rows[best.all_trials.judges(replace(best.signal, held_out=False))] = in_part[owners[place]]
    return best, rows


def _recommend(results: list[SignalResult], file: str, settings: Settings) -> Recommendation:
    named = {system_name(result): result for result in results}
    candidates, in_choice, _ = systems(results, settings)
    selection = choose_signal(
        candidates,
        in_choice,
        protocol=settings.protocol,
        n_resamples=min(settings.resamples, PAIRED_RESAMPLES),
        rng=settings.seed,
    )
    best = named[selection.signals[0].name]
    assert len(results) == 1 or best.choosing is not None, "rivals must get their thresholds together"
    return Recommendation(
        model=results[0].cell.model,
        group=results[0].cell.group,
        selection=selection,
        signals={name: (result.cell.condition, result.signal.name) for name, result in named.items()},
        tokens={name: candidate.cost for name, candidate in candidates.items()},
        scale=best.signal.format,
        menu=best.menu,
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


def system_name(result: SignalResult) -> str:
    return f"{result.cell.condition} / {result.signal.name}"
