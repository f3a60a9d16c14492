"""The statistics of one cell, signal by signal. Each function is the work of one rule."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from confscreen.errors import UserError
from confscreen.stats.abstention import Abstention, abstention
from confscreen.stats.auroc import Auroc, auroc2
from confscreen.stats.screen import ScreenResult, screen
from confscreen.stats.stability import Stability, stability
from confscreen.stats.stage_b import StageB, stage_b
from confscreen.stats.terms import Kind, Verdict
from confscreen.study.settings import Settings
from confscreen.study.trials import Signal, Trials
from confscreen.study.units import PERCENT, PROBABILITY, Units, units_described


@dataclass(frozen=True)
class Gated:
    """What is computed only after the screen."""

    withheld: bool  # the verdict is `stop`
    stage_b: StageB | None  # beside `withheld` only if the user asked to see it all the same
    abstention: Abstention | None


def bootstrap_cell(trials: Trials, settings: Settings) -> dict[str, Auroc]:
    return {
        signal.name: auroc2(*trials.pairs(signal.name), n_resamples=settings.resamples, rng=settings.seed)
        for signal in trials.cell.signals
    }


def screen_cell(trials: Trials, aurocs: dict[str, Auroc], settings: Settings) -> dict[str, ScreenResult]:
    return {
        signal.name: screen(
            *trials.pairs(signal.name),
            kind=signal.kind,
            protocol=settings.protocol,
            cut=signal_cut(signal, settings),
            auroc=aurocs[signal.name],
            missing=int(np.count_nonzero(~trials.usable(signal.name))),
            rng=settings.seed,
        )
        for signal in trials.cell.signals
    }


def split_cell(trials: Trials, settings: Settings) -> dict[str, Stability]:
    half = first_half(trials.table["item_id"].to_pylist(), settings.seed)
    return {
        signal.name: stability(
            *trials.pairs(signal.name),
            kind=signal.kind,
            protocol=settings.protocol,
            cut=signal_cut(signal, settings),
            first_half=half[trials.usable(signal.name)],
            n_splits=settings.splits,
            rng=settings.seed,
        )
        for signal in trials.cell.signals
    }


def gate_cell(trials: Trials, screens: dict[str, ScreenResult], settings: Settings) -> dict[str, Gated]:
    stimulus = _two_choice_classes(trials)
    gated = {}
    for signal in trials.cell.signals:
        correct, confidence = trials.pairs(signal.name)
        withheld = screens[signal.name].verdict is Verdict.STOP
        metrics = None
        if not withheld or settings.show_withheld:
            classes = None if stimulus is None else stimulus[trials.usable(signal.name)]
            metrics = stage_b(correct, confidence, kind=signal.kind, stimulus=classes, rng=settings.seed)
        rule = None if withheld else abstention_rule(signal, correct, confidence, settings)
        gated[signal.name] = Gated(withheld, metrics, rule)
    return gated


def abstention_rule(signal: Signal, correct: NDArray, confidence: NDArray, settings: Settings) -> Abstention:
    """With its threshold in the units that an imported file stated."""
    units = units_described(signal.format)
    rescaled = units is PERCENT or units.kind is Kind.RATING
    stated = np.round(units.low + confidence * (units.high - units.low), 12) if rescaled else confidence
    return abstention(correct, stated, risk=settings.risk, delta=settings.delta)


def signal_cut(signal: Signal, settings: Settings) -> float | None:
    """A score, having no absolute scale, keeps its median."""
    if settings.cut is None or signal.kind in (Kind.SCORE, Kind.BINARY):
        return None
    return unit_cut(settings.cut, units_described(signal.format))


def unit_cut(cut: float, units: Units) -> float:
    """A cut on 0–1. For a probability, 0.8 and 80 both mean 80%, however the data are written."""
    if units.kind is Kind.PROBABILITY:
        units = PERCENT if cut > 1 else PROBABILITY
    if not units.low <= cut <= units.high:
        raise UserError(f"The cut {cut:g} lies outside the scale ({units.description}). Give one on it.")
    return units.to_unit(cut)


def first_half(item_ids: list[str], seed: int) -> NDArray[np.bool_]:
    """One seeded split. It depends on the ids alone, so cells with the same items share it."""
    keys = np.array(
        [hashlib.sha256(f"{seed} {item}".encode()).digest()[:12] for item in item_ids], dtype="S12"
    )
    half = np.zeros(len(keys), dtype=bool)
    half[np.argsort(keys, kind="stable")[: len(keys) // 2]] = True
    return half


def _two_choice_classes(trials: Trials) -> NDArray[np.bool_] | None:
    """Each item's true class, where the task has just two gold answers."""
    aliases = trials.table["aliases"]
    if aliases.null_count or not len(aliases):
        return None
    gold = [tuple(sorted(alias.casefold() for alias in names)) for names in aliases.to_pylist()]
    classes = sorted(set(gold))
    return np.array([names == classes[0] for names in gold]) if len(classes) == 2 else None
