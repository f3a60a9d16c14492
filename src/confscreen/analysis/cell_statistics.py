"""A cell's statistics, signal by signal. The rules, the command and `api` all come through here."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from confscreen.analysis.observations import Observations, ranked_kind, two_choice_classes, wording_of
from confscreen.config.settings import Settings
from confscreen.core.cells import Signal
from confscreen.core.clusters import clusters_of, split_keys
from confscreen.core.trials import Trials
from confscreen.core.units import PERCENT, PROBABILITY
from confscreen.errors import UserError
from confscreen.stats.counts import Bools, Counts
from confscreen.stats.metrics.auroc import Auroc, auroc2
from confscreen.stats.metrics.stage_b import StageB, stage_b
from confscreen.stats.screen.stability import Stability, stability
from confscreen.stats.screen.stage_a import ScreenResult, screen
from confscreen.stats.screen.verdict import Ruling, rule_on
from confscreen.stats.terms import Kind, Verdict


@dataclass(frozen=True)
class Gated:
    """What is computed only after the screen."""

    withheld: bool  # the verdict is `stop`
    stage_b: StageB | None  # beside `withheld` only if the user asked to see it all the same


def bootstrap_signal(observed: Observations, settings: Settings) -> Auroc:
    return auroc2(*observed.trials, n_resamples=settings.resamples, rng=settings.seed)


def quick_verdict(observed: Observations, settings: Settings) -> Ruling:
    """The screen's `.verdict`, `.evidence` and point `.auroc2`, without the cost of intervals and reasons."""
    return rule_on(
        Counts.of(*observed.trials),
        ranked_kind(observed.signal),
        settings.protocol,
        signal_cut(observed.signal, settings),
        often_unread=observed.often_unread,
        rough_p=True,
    )


def screen_signal(observed: Observations, settings: Settings, auroc: Auroc | None = None) -> ScreenResult:
    return screen(
        *observed.trials,
        kind=ranked_kind(observed.signal),
        protocol=settings.protocol,
        cut=signal_cut(observed.signal, settings),
        auroc=auroc or bootstrap_signal(observed, settings),
        missing=observed.missing,
        not_attempted=observed.not_attempted,
        wording=wording_of(observed.signal, observed.unit),
        rng=settings.seed,
    )


def split_signal(observed: Observations, half: Bools, settings: Settings) -> Stability:
    return stability(
        *observed.trials,
        kind=ranked_kind(observed.signal),
        protocol=settings.protocol,
        cut=signal_cut(observed.signal, settings),
        first_half=half[observed.usable],
        often_unread=observed.often_unread,
        n_splits=settings.splits,
        rng=settings.seed,
    )


def gate_signal(observed: Observations, screened: ScreenResult, settings: Settings) -> Gated:
    return Gated(
        screened.verdict is Verdict.STOP,
        gated_metrics(observed, screened, settings),
    )


def gated_metrics(observed: Observations, screened: ScreenResult, settings: Settings) -> StageB | None:
    if screened.verdict is Verdict.STOP and not settings.show_withheld:
        return None
    classes = None if observed.classes is None else observed.classes[observed.usable]
    return stage_b(
        *observed.trials,
        kind=ranked_kind(observed.signal),
        stimulus=classes,
        missing=observed.missing,
        rng=settings.seed,
    )


def signal_cut(signal: Signal, settings: Settings) -> float | None:
    """The cut on 0–1. It is not for a score, which has no absolute scale, or for a fitted signal."""
    cut, units = settings.cut, signal.units
    if cut is None or signal.held_out or ranked_kind(signal) in (Kind.SCORE, Kind.BINARY):
        return None
    if units.kind is Kind.PROBABILITY:  # 0.8 and 80 both mean 80%, however the data are written
        units = PERCENT if cut > 1 else PROBABILITY
    if not units.low <= cut <= units.high:
        raise UserError(f"The cut {cut:g} lies outside the scale ({units.description}). Give one on it.")
    return units.to_unit(cut)


def check_cut(signals: Iterable[Signal], settings: Settings) -> None:
    """Refuse a cut that none of the signals would use."""
    if settings.cut is not None and all(signal_cut(signal, settings) is None for signal in signals):
        raise UserError(
            "A cut is for graded confidence. A binary signal has no cut, and a score is cut at its median."
        )


def first_half(item_ids: list[str], seed: int) -> Bools:
    """The paper's split for its test of stability. It depends on the ids alone, so cells share it."""
    keys, item = np.unique(
        np.array([hashlib.sha256(f"{seed} {name}".encode()).digest()[:12] for name in item_ids], dtype="S12"),
        return_inverse=True,
    )
    return item < len(keys) // 2


def observe(trials: Trials) -> dict[str, Observations]:
    classes = two_choice_classes(aliases.as_py() for aliases in trials.table["aliases"])
    return {
        signal.name: Observations.of(
            trials.judging(signal), signal, None if classes is None else classes[trials.judges(signal)]
        )
        for signal in trials.cell.signals
    }


def bootstrap_cell(trials: Trials, settings: Settings) -> dict[str, Auroc]:
    return {name: bootstrap_signal(observed, settings) for name, observed in observe(trials).items()}


def screen_cell(trials: Trials, aurocs: dict[str, Auroc], settings: Settings) -> dict[str, ScreenResult]:
    return {name: screen_signal(seen, settings, aurocs[name]) for name, seen in observe(trials).items()}


def split_cell(trials: Trials, settings: Settings) -> dict[str, Stability]:
    names = zip(trials.table["cluster"].to_pylist(), trials.table["item_id"].to_pylist(), strict=True)
    keys = [own if shared is None else shared for shared, own in names]
    half = first_half(keys if clusters_of(trials).passage is None else split_keys(trials), settings.seed)
    return {
        name: split_signal(observed, half[trials.judges(observed.signal)], settings)
        for name, observed in observe(trials).items()
    }


def gate_cell(trials: Trials, screens: dict[str, ScreenResult], settings: Settings) -> dict[str, Gated]:
    return {name: gate_signal(seen, screens[name], settings) for name, seen in observe(trials).items()}
