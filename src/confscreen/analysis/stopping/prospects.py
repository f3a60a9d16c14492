"""What a cell's trials so far foretell of its verdicts and its promise, were it asked every item."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np
from scipy.special import ndtri

from confscreen.analysis.as_deployed import deployed_rows
from confscreen.analysis.cell_statistics import Gated, bootstrap_cell, screen_cell, signal_cut
from confscreen.analysis.fitted_signals import LEAST_ITEMS, TEST_LEVEL, CellFit
from confscreen.analysis.look_record import LookRecord
from confscreen.analysis.observations import Observations, ranked_kind
from confscreen.analysis.promises import set_name, with_thresholds
from confscreen.analysis.results import SignalResult
from confscreen.analysis.stopping.plan import Field
from confscreen.analysis.weak_groups import least_sureness
from confscreen.certify.forecast import coverage_chances
from confscreen.certify.rows import Rows
from confscreen.certify.split import HALVED_UP_TO
from confscreen.certify.thresholds import risk_after_pick
from confscreen.config.settings import Settings
from confscreen.core.cells import Signal
from confscreen.core.trials import CHOOSING, CLASS, Trials
from confscreen.stats.counts import Bools, Counts, Floats
from confscreen.stats.metrics.mean_risk import SystemRisk
from confscreen.stats.screen.settling import Foreseen, foresee
from confscreen.stats.terms import Verdict

LEARNING = 0.35  # the d′ that a fitted signal is hoped to gain from four times the items
PERFECT = 10.0  # a d′


@dataclass(frozen=True)
class Prospect:
    chances: Floats  # that the cell's promise reaches each coverage from 1% to 100%
    mean_risk: float  # of its best signal, over all coverages


@dataclass(frozen=True)
class Entry:
    """One cell in one field, at one step."""

    trials: Trials  # fitted
    racing: Bools
    certifying: float  # how many rows will certify its policy at the last step
    learning: float  # the d′ that its fit may yet gain

    @property
    def growth(self) -> float:
        return self.trials.n_planned / len(self.trials.table)

    def is_settled(self, settings: Settings) -> bool:
        assert self.trials.cell.step
        early_steps = len(self.trials.cell.step.sizes) - 1
        return all(
            _foreseen(self.trials.judging(signal), signal, self.growth, settings).is_settled(early_steps)
            for signal in self.trials.cell.signals
        )

    def prospect(self, settings: Settings, *, racing_only: bool) -> Prospect:
        trials = self.trials.part(self.racing) if racing_only else self.trials
        chances, risks = [], []
        for signal in trials.cell.signals:
            growth = self.trials.n_planned / len(trials.table)
            stops = _foreseen(trials, signal, growth, settings).chances[Verdict.STOP]
            rows = deployed_rows(trials, signal)
            risks.append(SystemRisk(rows.correct, rows.sureness, np.arange(len(rows.correct))).value)
            chances.append(self._chances(rows, stops, settings))
            if self.learning:  # a fit does not inherit the faults that stop its inputs
                chances.append(self._chances(_sharpened(rows, self.learning, settings.seed), 0, settings))
        return Prospect(max(chances, key=np.mean), min(risks))

    def _chances(self, rows: Rows, stops: float, settings: Settings) -> Floats:
        level = TEST_LEVEL * settings.delta / Settings().delta
        return coverage_chances(rows.answered, rows.n, self.certifying, settings.risk, level, stops)


def enter(whole: Trials, field: Field, *, has_rivals: bool) -> Entry:
    """`has_rivals` says that the cell's model has other cells."""
    trials, racing = field.part_of(whole), field.racing
    assert trials.cell.step
    races = np.array([name in racing for name in trials.table["item_id"].to_pylist()], dtype=bool)
    fits = whole.table[CHOOSING].null_count == 0 or whole.table[CLASS].null_count < len(whole.table)
    held_out = 1 - len(racing) / trials.n_planned if has_rivals or fits else 1
    return Entry(trials, races, held_out * trials.cell.step.whole.rows, _learning(whole) if fits else 0)


def promised_now(
    cells: Sequence[Trials], models: int, settings: Settings, record: LookRecord | None
) -> float:
    """The coverage that a model's cells are certified for as they stand, if it is picked among `models`."""
    quick = settings.model_copy(update={"resamples": 100})
    results = [result for trials in cells for result in screened(trials, quick, CellFit())]
    best = max(with_thresholds(results, quick, record, set_name), key=lambda result: result.chosen)
    if not best.menu or (promise := best.menu.asked).threshold is None:
        return 0
    limit = least_sureness(best.signal, promise)
    paid = risk_after_pick(best.certifying_rows, limit, promise, models * best.menu.tests)
    return promise.coverage if models == 1 or paid <= settings.risk else 0


def screened(trials: Trials, settings: Settings, fit: CellFit) -> list[SignalResult]:
    """A fitted cell's results without Stage B, which no threshold depends on."""
    screens = screen_cell(trials, bootstrap_cell(trials, settings), settings)
    return [
        SignalResult(trials, signal, screen, Gated(screen.verdict is Verdict.STOP, None), fit=fit)
        for signal, screen in zip(trials.cell.signals, screens.values(), strict=True)
    ]


def _foreseen(trials: Trials, signal: Signal, growth: float, settings: Settings) -> Foreseen:
    seen = Observations.of(trials, signal)
    return foresee(
        Counts.of(*seen.trials),
        seen.missing - seen.not_attempted,
        growth,
        ranked_kind(signal),
        settings.protocol,
        signal_cut(signal, settings),
        settings.seed,
    )


def _learning(whole: Trials) -> float:
    """A cell that is still too small for a fit could get any signal from it."""
    answered = np.count_nonzero(~np.isnan(whole.numbers("correct")))
    now = answered * (whole.numbers(CHOOSING).mean() if whole.table[CHOOSING].null_count == 0 else 0.5)
    last = min(now * whole.n_planned / len(whole.table), HALVED_UP_TO / 2)
    if last < max(now, LEAST_ITEMS):
        return 0
    return PERFECT if now < LEAST_ITEMS else LEARNING * (sqrt(last / now) - 1)


def _sharpened(rows: Rows, shift: float, seed: int) -> Rows:
    """As if right and wrong answers lay so much further apart. Ties are broken, or any shift would do."""
    known = ~np.isnan(rows.sureness)
    ranks = np.lexsort((np.random.default_rng(seed).random(len(known)), rows.sureness)).argsort()
    scores = ndtri(np.where(known, ranks + 0.5, np.nan) / max(np.count_nonzero(known), 1))
    return replace(rows, sureness=scores + shift * (rows.correct == 1))
