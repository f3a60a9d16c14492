"""From a study's recommendations to its policies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from confscreen.analysis.as_deployed import deployed_values
from confscreen.analysis.choosing.best_signal import Recommendation, rival_sets, system_name
from confscreen.analysis.fitted_signals import calibrate
from confscreen.analysis.results import SignalResult
from confscreen.certify.promise import Basis
from confscreen.config.items_and_imports import Items
from confscreen.config.models import Model
from confscreen.config.probes import ProbeNeeds
from confscreen.config.settings import Settings
from confscreen.config.study import Labels
from confscreen.core.cells import Signal
from confscreen.core.items import read_items
from confscreen.core.placeholders import placeholder_key
from confscreen.core.replies import digest
from confscreen.core.trials import CHOOSING, Trials
from confscreen.policy.file_format import (
    Offer,
    PolicyFile,
    Prompting,
    SavedFit,
    SavedSignal,
    write_policy,
)
from confscreen.policy.own_rows import mark_rows
from confscreen.policy.records import output_roles
from confscreen.signals.combined import COMBINED

STOPPED = "No threshold is offered, because the signal gets stop."


@dataclass(frozen=True)
class Setup:
    """What a cell's results do not tell of how it was asked."""

    model: Model
    items: Path
    labels: Labels
    source: Items


def write_policies(
    results: Sequence[SignalResult],
    recommendations: Sequence[Recommendation],
    settings: Settings,
    folder: Path,
    setups: Mapping[tuple[str, str], Setup] | None = None,
) -> None:
    """`setups` go by model and condition. A cell without one gives a policy that cannot ask."""
    for advice, rivals in zip(recommendations, rival_sets(results), strict=True):
        best = next(result for result in rivals if system_name(result) == advice.best)
        setup = (setups or {}).get((best.cell.model, best.cell.condition))
        write_policy(_drafted(advice, best, settings, setup), folder / advice.policy)


def fit_mark(trials: Trials) -> str:
    """The choosing items' cross-validated values differ from fit to fit, and no later label changes them."""
    values = trials.numbers(COMBINED)[trials.numbers(CHOOSING) == 1]
    return digest(np.sort(values).tolist())[:16]


def _drafted(
    advice: Recommendation, best: SignalResult, settings: Settings, setup: Setup | None
) -> PolicyFile:
    menu, is_combined = advice.menu, best.signal.column == COMBINED
    labels = best.rows.correct
    offers = [(row.risk, row.threshold, row.coverage) for row in (menu.offers if menu else ())]
    return PolicyFile(
        confscreen_policy=2,
        model=advice.model,
        condition=best.cell.condition,
        group=advice.group,
        recommended=advice.selection.recommended is not None,
        reason=advice.selection.reason,
        promise=menu.reason if menu else STOPPED,
        risk=settings.risk,
        delta=settings.delta,
        held_out_items=menu.asked.n if menu else advice.selection.n_held_out,
        menu=tuple(Offer(risk=r, threshold=t, coverage=c) for r, t, c in offers if t is not None),
        signal=_saved(best.signal),
        calibration=None if is_combined else calibrate(best.all_trials, best.signal, labels),
        prompting=_prompting(best, setup, settings.seed) if setup else None,
        fit=_fit(best) if is_combined else None,
        outputs=None if best.signal.file_column else output_roles(best.cell),
        basis=menu.asked.basis if menu else Basis(),
        rows=mark_rows(best.all_trials, deployed_values(best.all_trials, best.signal.column), labels),
        form=best.cell.form,
        answer_column=best.cell.answer_column,
    )


def _saved(signal: Signal) -> SavedSignal:
    return SavedSignal(
        name=signal.name,
        column=signal.column,
        file_column=signal.file_column,
        scale=signal.units.name,
        missing=signal.missing,
        file_scale=signal.file_scale,
        lower_is_surer=signal.lower_is_surer,
        follow_ups=signal.follow_ups,
    )


def _fit(result: SignalResult) -> SavedFit:
    trials, combination = result.all_trials, result.fit.combination
    signals = [s for s in trials.cell.signals if combination and s.column in combination.columns]
    return SavedFit(
        combination=combination,
        inputs=tuple(map(_saved, signals)) if trials.cell.origin else (),
        trials=fit_mark(trials),
    )


def _prompting(result: SignalResult, setup: Setup, seed: int) -> Prompting:
    account, model, items = result.account, setup.model, read_items(setup.items)
    assert account
    wanted = set(map(placeholder_key, ProbeNeeds.of({"": account.probe}).placeholders))
    context = next((item.context_column for item in items if item.context), None)
    columns = {name for item in items for name in item.columns if placeholder_key(name) in wanted}
    # The path was relative to the study, which the policy will leave.
    path = model.path and str(Path(model.path).expanduser().absolute())
    return Prompting(
        model=model.model_copy(update={"path": path, "shards": 1}),
        weights=account.weights,
        role=account.role,
        probe=account.probe,
        prompt=account.prompt,
        seed=seed,
        contents=tuple(account.contents),
        columns=tuple(sorted(columns - {context})),
        context=context,
        needs_context=all(item.context for item in items),
        hides_context=setup.source.context is False,
        question=setup.source.question,
        answer=setup.source.answer,
        id=setup.source.id,
        options=setup.source.options,
        labels=setup.labels,
        grading=setup.source.grader,
        judged=result.cell.judge is not None,
    )
