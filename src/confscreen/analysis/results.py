"""A cell's trials together with its statistics, from files or computed on the spot."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from math import nan
from pathlib import Path
from typing import Any

from confscreen.analysis.as_deployed import deployed_rows
from confscreen.analysis.cell_statistics import Gated, bootstrap_cell, gate_cell, screen_cell, split_cell
from confscreen.analysis.doubtful_grades import Regrading, regrade_cell
from confscreen.analysis.fitted_signals import CellFit, fit_cell
from confscreen.analysis.review import Review
from confscreen.certify.promise import Abstention, Menu
from confscreen.certify.rows import Rows
from confscreen.config.models import Price
from confscreen.config.settings import Settings
from confscreen.core.cells import Cell, Signal
from confscreen.core.json_and_csv import read_record
from confscreen.core.trials import Trials
from confscreen.core.trials_file import read_trials
from confscreen.inference.collection.account import Account
from confscreen.stats.counts import Bools, Floats
from confscreen.stats.screen.stability import Stability
from confscreen.stats.screen.stage_a import ScreenResult
from confscreen.stats.terms import MAX_MISSING, Kind, Verdict, often_unread


@dataclass(frozen=True)
class SignalResult:
    all_trials: Trials
    signal: Signal
    screen: ScreenResult
    gated: Gated
    stability: Stability | None = None  # computed only for a full report
    account: Account | None = None  # None for imported cells
    regrading: Regrading | None = None  # None where the labels are a file's own
    fit: CellFit = field(default_factory=CellFit)
    menu: Menu | None = None  # from `with_thresholds`; None after a `stop`, unless all may be answered
    choosing: Bools | None = None  # which of `all_trials` fitted or chose the signal, and so did not certify
    chosen: bool = False  # for the policy, among rivals
    price: Price | None = None  # from `with_prices`
    review: Review | None = None  # people's labels, which then alone certify

    @property
    def rows(self) -> Rows:
        """All of them, as a policy on this signal would meet them."""
        rows = deployed_rows(self.all_trials, self.signal)
        return self.review.applied_to(rows) if self.review else rows

    @property
    def abstention(self) -> Abstention | None:
        """At the asked risk."""
        asked = self.menu.asked if self.menu else None
        return None if asked and self.gated.withheld and asked.threshold is None else asked

    @property
    def trials(self) -> Trials:
        """Those that the statistics are of: the held-out ones, if the signal was fitted or picked."""
        return self.all_trials.judging(self.signal)

    @property
    def certifying_rows(self) -> Rows:
        return self.rows if self.choosing is None else self.rows.part(~self.choosing)

    @property
    def cell(self) -> Cell:
        return self.trials.cell

    @property
    def parse_rate(self) -> float:
        """The usable share of the trials that were attempted."""
        attempted = len(self.trials.table) - self.screen.not_attempted
        return self.screen.n / attempted if attempted else nan

    @property
    def pairs(self) -> tuple[Bools, Floats]:
        return self.trials.pairs(self.signal)

    def often_missing(self, most: float = MAX_MISSING) -> bool:
        return often_unread(self.screen.n, self.screen.missing, self.screen.not_attempted, most)

    def ceiling_rate(self, ceiling: float) -> float:
        """The share of usable trials from `ceiling` up. A score has no ceiling."""
        values = self.pairs[1]
        return (
            float((values >= ceiling).mean()) if values.size and self.signal.kind is not Kind.SCORE else nan
        )

    @property
    def names(self) -> dict[str, Any]:
        """The columns that identify a row in every table."""
        return {"model": self.cell.model, "condition": self.cell.condition, "signal": self.signal.name}


def analyse_cell(
    trials: Trials,
    settings: Settings,
    *,
    stability: bool = True,
    stage_b: bool = True,
    fitted_on: Collection[str] = (),
) -> list[SignalResult]:
    trials, fit = fit_cell(trials, settings.seed, fitted_on)
    screens = screen_cell(trials, bootstrap_cell(trials, settings), settings)
    bare = {name: Gated(screen.verdict is Verdict.STOP, None) for name, screen in screens.items()}
    gates = gate_cell(trials, screens, settings) if stage_b else bare
    splits = split_cell(trials, settings) if stability else {}
    regradings = regrade_cell(trials, settings)
    return [
        SignalResult(
            trials, s, screens[s.name], gates[s.name], splits.get(s.name), None, regradings.get(s.name), fit
        )
        for s in trials.cell.signals
    ]


def load_cells(folders: Iterable[str]) -> list[SignalResult]:
    """What the workflow's rules wrote."""
    results = []
    for folder in map(Path, folders):
        trials = read_trials(folder / "trials.parquet")
        screens = read_record(dict[str, ScreenResult], folder / "screen.json")
        gates = read_record(dict[str, Gated], folder / "stage_b.json")
        splits = read_record(dict[str, Stability], folder / "stability.json")
        regradings = read_record(dict[str, Regrading], folder / "regrading.json")
        fit = read_record(CellFit, folder / "fit.json")
        account = None if trials.cell.origin else read_record(Account, folder / "collect.json")
        results += [
            SignalResult(
                trials,
                s,
                screens[s.name],
                gates[s.name],
                splits[s.name],
                account,
                regradings.get(s.name),
                fit,
            )
            for s in trials.cell.signals
        ]
    return results


def distinct_signals(results: Sequence[SignalResult]) -> list[SignalResult]:
    """Probes that share a first turn share the signals read from it. Each counts once, under the simplest."""
    kept: dict[object, SignalResult] = {}
    for result in sorted(results, key=lambda result: (result.cell.place, len(result.cell.signals))):
        kept.setdefault(signal_key(result), result)
    return list(kept.values())


def signal_key(result: SignalResult) -> Hashable:
    """Equal for one signal under several probes."""
    cell, signal = result.cell, result.signal
    columns = [result.all_trials.numbers(name).tobytes() for name in ("correct", signal.column)]
    return cell.model, *cell.group.items(), signal.name, signal.follow_ups and cell.condition, *columns


def by_cell(results: Iterable[SignalResult]) -> list[list[SignalResult]]:
    cells: dict[tuple[str, str], list[SignalResult]] = {}
    for result in results:
        cells.setdefault((result.cell.model, result.cell.condition), []).append(result)
    return list(cells.values())


def short_labels(results: list[SignalResult]) -> list[str]:
    """Model, condition and signal, less whatever all the results share."""
    varied = [part for part in ("model", "condition", "signal") if len({r.names[part] for r in results}) > 1]
    return [" / ".join(result.names[part] for part in varied or ["model"]) for result in results]
