"""The Python functions for one signal. They take lists, arrays and pandas columns as people have them.

`correct` may hold booleans, 1/0, or words such as "yes" and "False". `confidence` may be on any scale that
`confscreen screen` reads; `scale` settles one that is ambiguous. A trial that lacks either is left out.
`item` holds each trial's question id, where questions repeat: trials with one id are then one item.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from confscreen.analysis.cell_statistics import (
    bootstrap_signal,
    check_cut,
    gated_metrics,
    screen_signal,
)
from confscreen.analysis.choosing.signal_ranking import Candidate
from confscreen.analysis.observations import Observations, two_choice_classes, wording_of
from confscreen.api.result_objects import ShownAbstention, ShownScreen, ShownStageB
from confscreen.certify.promise import Basis
from confscreen.certify.rows import Rows, find_clusters
from confscreen.certify.thresholds import certify
from confscreen.config.section import suggest
from confscreen.config.settings import Settings
from confscreen.errors import UserError
from confscreen.signals.stated import VERBAL
from confscreen.stats.counts import Seed, number_items
from confscreen.stats.metrics.auroc import Auroc
from confscreen.stats.metrics.stage_b import StageB
from confscreen.stats.screen.stage_a import ScreenResult
from confscreen.stats.terms import Estimate, Protocol, Verdict
from confscreen.tables.correctness_and_confidence import read_confidence, read_correctness, read_labels


def screen(
    correct: Any,
    confidence: Any,
    protocol: str = "portable",
    *,
    cut: float | None = None,
    scale: str | None = None,
    item: Any = None,
    n_resamples: int = 10_000,
    rng: Seed = 42,
) -> ShownScreen:
    """Stage A: the indices, both tiers, the evidence and the verdict. `.missing` counts the trials left out.

    `cut` replaces the protocol's own line between high and low confidence.
    """
    observed = _read(correct, confidence, scale, item)
    return ShownScreen.of(_screened(observed, _settings(protocol, n_resamples, rng, cut=cut))).with_trials(
        observed
    )


def auroc2(
    correct: Any,
    confidence: Any,
    n_resamples: int = 10_000,
    *,
    scale: str | None = None,
    item: Any = None,
    rng: Seed = 42,
) -> Auroc:
    """The chance that a right answer gets more confidence than a wrong one, with its 95% interval."""
    observed = _read(correct, confidence, scale, item, ranks_only=True)
    return bootstrap_signal(observed, _settings(Protocol.PORTABLE, n_resamples, rng))


def auroc2_difference(
    correct_a: Any,
    confidence_a: Any,
    correct_b: Any,
    confidence_b: Any,
    *,
    item: Any = None,
    n_resamples: int = 10_000,
    rng: Seed = 42,
) -> Estimate:
    """AUROC2 of a minus that of b, for the same items in the same order, with a paired 95% interval."""
    a, b = (
        _read(correct_a, confidence_a, None, item, ranks_only=True),
        _read(correct_b, confidence_b, None, None, ranks_only=True),
    )
    if len(a.graded) != len(b.graded):
        raise UserError(
            f"a has {len(a.graded):,} trials and b has {len(b.graded):,}. Give both the same items."
        )
    first, second = (Candidate(side.graded, side.sureness, side.signal.kind, item=a.item) for side in (a, b))
    return first.minus(second, first.usable_items, n_resamples=_counted(n_resamples), rng=rng)


def stage_b(
    correct: Any,
    confidence: Any,
    protocol: str = "portable",
    *,
    cut: float | None = None,
    scale: str | None = None,
    item: Any = None,
    gold: Any = None,
    show_withheld: bool = False,
    rng: Seed = 42,
) -> ShownStageB:
    """Calibration, risk–coverage and meta-d′. After a `stop` each part is None, with the reason beside it.

    `gold` holds each trial's right answer. Where there are just two, meta-d′ is that of a two-choice task.
    """
    observed = _read(correct, confidence, scale, item)
    if gold is not None:
        answers = _per_trial(gold, "gold", observed)
        observed = replace(observed, classes=two_choice_classes([a] if a else None for a in answers))
    settings = _settings(protocol, rng=rng, cut=cut, show_withheld=show_withheld)
    screened = _screened(observed, settings)
    why = f"The verdict is stop. {screened.reason}"
    metrics = gated_metrics(observed, screened, settings) or StageB(None, why, None, why, None, why)
    return ShownStageB.of(metrics)


def abstention(
    correct: Any,
    confidence: Any,
    risk: float = 0.1,
    delta: float = 0.05,
    *,
    protocol: str = "portable",
    cut: float | None = None,
    scale: str | None = None,
    item: Any = None,
    cluster: Any = None,
    unlabelled: str = "wrong",
) -> ShownAbstention:
    """The lowest threshold that keeps the error rate within `risk`, with probability 1 − `delta`.

    `.threshold` is in the units of `confidence`. It is None if there is none. After a `stop`, it can only
    answer everything. Trials with one value of `cluster` are not independent. A trial that lacks `correct`
    counts as wrong, unless `unlabelled` is "random": the labelled trials are a random sample.
    """
    if not (0 < risk < 1 and 0 < delta < 1):
        raise UserError(
            f"risk is {risk} and delta is {delta}. Give each as a share between 0 and 1, such as 0.05."
        )
    if unlabelled not in ("wrong", "random"):
        raise UserError(f"unlabelled is {unlabelled!r}. Give wrong or random.")
    observed, random = _read(correct, confidence, scale, item, ranks_only=True), unlabelled == "random"
    names = [None] * len(observed.graded) if cluster is None else _per_trial(cluster, "cluster", observed)
    clusters = find_clusters(observed.item, names)
    widest = observed if clusters.passage is None else replace(observed, item=clusters.passage)
    screened = _screened(widest, _settings(protocol, n_resamples=1, cut=cut))
    labelled = ~np.isnan(observed.graded)
    stopped = screened.verdict is Verdict.STOP
    rows = Rows(
        observed.sureness,
        observed.graded,
        None,
        clusters.item,
        clusters.passage,
        labelled if random else None,
    )
    basis, wording = Basis(passages=clusters.too_few_passages), wording_of(observed.signal)
    rule = certify(
        rows, risk=float(risk), delta=float(delta), basis=basis, stopped=stopped, wording=wording
    ).asked
    if stopped and rule.threshold is None:
        rule = replace(
            rule, reason=f"No threshold is offered, because the verdict is stop. {screened.reason}"
        )
    return ShownAbstention.of(rule)


def _read(
    correct: Any, confidence: Any, scale: str | None, item: Any, *, ranks_only: bool = False
) -> Observations:
    graded, stated = read_correctness(correct), read_confidence(confidence, scale, lenient=ranks_only)
    _check_length("confidence", len(stated.values), len(graded))
    observed = Observations(VERBAL.signal(stated.units), graded, stated.values)
    return (
        observed if item is None else replace(observed, item=number_items(_per_trial(item, "item", observed)))
    )


def _screened(observed: Observations, settings: Settings) -> ScreenResult:
    check_cut([observed.signal], settings)
    return screen_signal(observed, settings)


def _per_trial(values: Any, name: str, observed: Observations) -> list[str | None]:
    labels = read_labels(values, name)
    _check_length(name, len(labels), len(observed.graded))
    return labels


def _check_length(name: str, length: int, trials: int) -> None:
    if length != trials:
        raise UserError(
            f"correct has {trials:,} values and {name} has {length:,}. Give one of each per trial."
        )


def _settings(protocol: str, n_resamples: int = 10_000, rng: Seed = 42, **others: Any) -> Settings:
    """Unvalidated, since a caller may also pass a generator, or fewer resamples than a config may."""
    if protocol not in list(Protocol):
        raise UserError(f"There is no protocol '{protocol}'. {suggest(str(protocol), Protocol)}")
    given: dict[str, Any] = {"protocol": Protocol(protocol), "resamples": _counted(n_resamples), "seed": rng}
    return Settings.model_construct(**given | others)


def _counted(n_resamples: int) -> int:
    if n_resamples < 1:
        raise UserError(f"n_resamples is {n_resamples}. Ask for at least one.")
    return int(n_resamples)
