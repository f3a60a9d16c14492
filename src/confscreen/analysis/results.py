"""A cell's trials together with its statistics, from files or computed on the spot."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import nan
from pathlib import Path
from typing import Any

from confscreen.analysis.signals import Gated, bootstrap_cell, gate_cell, screen_cell, split_cell
from confscreen.stats.screen import ScreenResult
from confscreen.stats.stability import Stability
from confscreen.study.records import read_record
from confscreen.study.settings import Settings
from confscreen.study.trials import Cell, Signal, Trials, read_trials


@dataclass(frozen=True)
class SignalResult:
    trials: Trials
    signal: Signal
    screen: ScreenResult
    gated: Gated
    stability: Stability | None = None  # computed only for a full report
    collection: dict[str, Any] = field(default_factory=dict)  # collect.json; empty for imported cells

    @property
    def cell(self) -> Cell:
        return self.trials.cell

    @property
    def parse_rate(self) -> float:
        return self.screen.n / len(self.trials.table) if len(self.trials.table) else nan

    @property
    def names(self) -> dict[str, Any]:
        """The columns that identify a row in every table."""
        return {"model": self.cell.model, "condition": self.cell.condition, "signal": self.signal.name}


def analyse_cell(trials: Trials, settings: Settings, *, stability: bool = True) -> list[SignalResult]:
    screens = screen_cell(trials, bootstrap_cell(trials, settings), settings)
    gates = gate_cell(trials, screens, settings)
    splits = split_cell(trials, settings) if stability else {}
    return [
        SignalResult(trials, s, screens[s.name], gates[s.name], splits.get(s.name))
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
        collection = {} if trials.cell.source else json.loads((folder / "collect.json").read_bytes())
        results += [
            SignalResult(trials, s, screens[s.name], gates[s.name], splits[s.name], collection)
            for s in trials.cell.signals
        ]
    return results


def by_cell(results: Iterable[SignalResult]) -> list[list[SignalResult]]:
    cells: dict[tuple[str, str], list[SignalResult]] = {}
    for result in results:
        cells.setdefault((result.cell.model, result.cell.condition), []).append(result)
    return list(cells.values())


def short_labels(results: list[SignalResult]) -> list[str]:
    """Model, condition and signal, less whatever all the results share."""
    varied = [part for part in ("model", "condition", "signal") if len({r.names[part] for r in results}) > 1]
    return [" / ".join(result.names[part] for part in varied or ["model"]) for result in results]
