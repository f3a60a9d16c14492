"""Choose the best system, which is a prompt with a signal, on some items, and report on the others."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan

import numpy as np

from confscreen.stats.counts import Bools, Counts, Floats, Ints, Seed
from confscreen.stats.metrics.auroc import Auroc, auroc2_difference
from confscreen.stats.metrics.mean_risk import SystemRisk, told_apart
from confscreen.stats.screen.stage_a import ScreenResult, screen
from confscreen.stats.screen.verdict import Ruling, rule_on
from confscreen.stats.terms import MAX_MISSING, Estimate, Kind, Protocol, Verdict, often_unread
from confscreen.stats.threshold_labels import AS_GIVEN, Wording

# A system counts as cheaper if it needs at most this share of another's tokens.
CHEAPER = 0.8
BEHIND = "fell behind another prompt on the items that they share"


@dataclass(frozen=True)
class Candidate:
    """A signal with one or more trials for each of its rivals' items. NaN marks what is missing."""

    correct: Floats
    confidence: Floats
    kind: Kind
    cut: float | None = None
    item: Ints | None = None  # each trial's item, numbered from 0; by default its position
    declined: Bools | None = None  # the trials in which the model chose not to answer
    wording: Wording = AS_GIVEN
    cost: float = nan  # tokens an item
    n_items: int = 0  # of all its rivals, where it may lack some
    behind: bool = False  # its cell dropped out of a study's race before a rival's did

    @property
    def owners(self) -> Ints:
        return np.arange(len(self.correct)) if self.item is None else self.item

    @property
    def usable_items(self) -> Bools:
        return np.asarray(np.bincount(self.owners, self.usable, self.n_items) > 0)

    @property
    def usable(self) -> Bools:
        return np.asarray(~np.isnan(self.correct) & ~np.isnan(self.confidence))

    def trials(self, items: Bools) -> tuple[Bools, Floats, Ints]:
        """Correctness, confidence and item of the usable trials of `items`."""
        rows = items[self.owners] & self.usable
        return self.correct[rows] == 1, self.confidence[rows], self.owners[rows]

    def part(self, items: Bools) -> tuple[Floats, Floats, Ints]:
        """The same for all their trials."""
        rows = items[self.owners]
        return self.correct[rows], self.confidence[rows], self.owners[rows]

    def minus(self, other: "Candidate", items: Bools, *, n_resamples: int, rng: Seed) -> Estimate:
        """The paired difference in AUROC2, on those of `items` that both can use."""
        shared = items & self.usable_items & other.usable_items
        a, b = self.trials(shared), other.trials(shared)
        return auroc2_difference(*a[:2], *b[:2], (a[2], b[2]), n_resamples=n_resamples, rng=rng)


@dataclass(frozen=True)
class RankedSignal:
    """One candidate's results."""

    name: str
    usable_share: float  # of all items
    accuracy: float  # over all items with a graded answer
    choice_risk: float  # mean error rate over all coverages, with an unusable trial as a wrong answer
    held_out_risk: float
    choice_auroc2: float
    choice_verdict: Verdict
    held_out_auroc2: Auroc
    held_out_verdict: Verdict
    difference: Estimate  # held-out AUROC2 minus the chosen signal's, on items that both can use
    excluded: str | None  # why it could not be chosen


@dataclass(frozen=True)
class Selection:
    """`chosen` is the best system on the choice part. It is `recommended` if it passes on both."""

    recommended: str | None
    chosen: str | None
    reason: str
    n_choice: int
    n_held_out: int
    signals: tuple[RankedSignal, ...]  # the chosen one, the rest by `choice_risk`, then the excluded


@dataclass(frozen=True)
class Ranking:
    """All by the choice part alone."""

    order: list[str]  # the chosen one, the rest by risk, then the excluded
    chosen: str | None
    eligible: list[str]
    rulings: dict[str, Ruling]
    risks: dict[str, float]
    excluded: dict[str, str | None]


def rank_signals(
    candidates: Mapping[str, Candidate], in_choice_part: Bools, protocol: Protocol, rng: Seed
) -> Ranking:
    def ruled(signal: Candidate) -> Ruling:
        counts = Counts.of(*signal.trials(in_choice_part))
        return rule_on(counts, signal.kind, protocol, signal.cut, rough_p=True)

    choice = {name: ruled(candidates[name]) for name in sorted(candidates)}
    excluded = {name: _why_excluded(candidates[name], in_choice_part, choice[name]) for name in choice}
    risks = {name: SystemRisk(*candidates[name].part(in_choice_part)) for name in choice}
    order = sorted(
        choice, key=lambda name: (candidates[name].behind, excluded[name] is not None, risks[name].value)
    )
    eligible = [name for name in order if excluded[name] is None]
    chosen = _cheapest_of_the_best(eligible, candidates, choice, risks, rng) if eligible else None
    order.sort(key=lambda name: name != chosen)
    return Ranking(order, chosen, eligible, choice, {name: risks[name].value for name in risks}, excluded)


def choose_signal(
    candidates: Mapping[str, Candidate],
    in_choice_part: Bools,
    *,
    protocol: Protocol = Protocol.PORTABLE,
    n_resamples: int = 10_000,
    rng: Seed = 42,
) -> Selection:
    """Choose on one part alone. Recommend the choice if it gets `interpret` on both parts.

    With one candidate that was not fitted there is no choice, and the choice part is empty.
    No runner-up is tried, so noise is recommended in at most 2.5% of runs, however many signals there are.
    """

    in_choice = in_choice_part if in_choice_part.any() else ~in_choice_part
    ranking = rank_signals(candidates, in_choice, protocol, rng)
    order, chosen, choice = ranking.order, ranking.chosen, ranking.rulings

    def screened(signal: Candidate) -> ScreenResult:
        return screen(
            *signal.trials(~in_choice_part),
            kind=signal.kind,
            protocol=protocol,
            cut=signal.cut,
            wording=signal.wording,
            n_resamples=n_resamples,
            rng=rng,
        )

    held_out = {name: screened(candidates[name]) for name in order}

    def difference(name: str) -> Estimate:
        if chosen in (None, name):
            return Estimate(0.0, 0.0, 0.0) if chosen else Estimate()
        return candidates[name].minus(candidates[order[0]], ~in_choice_part, n_resamples=n_resamples, rng=rng)

    signals = tuple(
        RankedSignal(
            name=name,
            usable_share=_mean(candidates[name].usable),
            accuracy=_mean(candidates[name].correct),
            choice_risk=ranking.risks[name],
            held_out_risk=SystemRisk(*candidates[name].part(~in_choice_part)).value,
            choice_auroc2=choice[name].auroc2,
            choice_verdict=choice[name].verdict,
            held_out_auroc2=held_out[name].auroc2,
            held_out_verdict=held_out[name].verdict,
            difference=difference(name),
            excluded=ranking.excluded[name],
        )
        for name in order
    )
    n_choice = int(in_choice_part.sum())
    confirmed = chosen and choice[chosen].verdict == held_out[chosen].verdict == Verdict.INTERPRET
    if not n_choice and len(order) == 1:
        reason = _only(order[0], held_out[order[0]], confirmed=bool(confirmed))
    elif chosen is None:
        reason = _none_chosen(signals, n_choice)
    else:
        reason = _report(chosen, ranking.eligible, choice[chosen], held_out[chosen])
    return Selection(
        recommended=chosen if confirmed else None,
        chosen=chosen,
        reason=reason,
        n_choice=n_choice,
        n_held_out=len(in_choice_part) - n_choice,
        signals=signals,
    )


def _mean(values: Floats | Bools) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else nan


def _why_excluded(signal: Candidate, items: Bools, choice: Ruling) -> str | None:
    if signal.behind:
        return BEHIND
    rows = items[signal.owners]
    n, missing = int(rows.sum()), int(np.count_nonzero(rows & ~signal.usable))
    declined = 0 if signal.declined is None else int(np.count_nonzero(rows & signal.declined))
    if often_unread(n - missing, missing, declined):
        return (
            f"is missing on {missing - declined:,} of {n - declined:,} trials used for choosing, "
            f"which is over {MAX_MISSING:.0%}"
        )
    if choice.verdict == Verdict.STOP or missing == n:
        return f"gets {choice.verdict} on the items used for choosing"
    return None


def _cheapest_of_the_best(
    ranked: list[str],
    candidates: Mapping[str, Candidate],
    choice: Mapping[str, Ruling],
    risks: Mapping[str, SystemRisk],
    rng: Seed,
) -> str:
    """Few items tell nothing apart, so a cheaper system must also get as good a verdict as the leader."""
    leader = chosen = ranked[0]
    for name in ranked[1:]:
        if (
            candidates[name].cost < CHEAPER * candidates[chosen].cost
            and choice[name].verdict in (Verdict.INTERPRET, choice[leader].verdict)
            and not told_apart(risks[leader], risks[name], rng)
        ):
            chosen = name
    return chosen


def _only(name: str, screened: ScreenResult, *, confirmed: bool) -> str:
    if confirmed:
        return (
            f"Use {name}. It is the only candidate, and passed the screen on all {screened.n_items:,} items."
        )
    return f"No signal is recommended: {name} gets {screened.verdict}. {screened.reason}"


def _none_chosen(signals: tuple[RankedSignal, ...], n_choice: int) -> str:
    if not signals:
        return "There are no signals to choose from."
    if len(signals) == 1:
        return f"No signal is recommended: {signals[0].name} {signals[0].excluded}."
    behind = ", or fell behind another prompt" if any(s.excluded == BEHIND for s in signals) else ""
    return (
        f"No signal is recommended: on the {n_choice:,} items used for choosing, each of the "
        f"{len(signals)} tried gets stop, or is missing on over {MAX_MISSING:.0%}{behind}."
    )


def _report(name: str, eligible: list[str], choice: Ruling, held_out: ScreenResult) -> str:
    if name != eligible[0]:
        merit = f"costs less than {eligible[0]}, and was not told apart from it"
    else:
        merit = "had the least risk" if len(eligible) > 1 else "was the only candidate"
    merit, auroc = f"{merit} on the items used for choosing", held_out.auroc2
    if held_out.verdict == Verdict.INTERPRET != choice.verdict:
        return (
            f"No signal is recommended yet: {name} {merit}, but got {choice.verdict} on them. "
            f"It passed the screen on the {held_out.n_items:,} held out, so more items may settle it."
        )
    if held_out.verdict == Verdict.INTERPRET:
        return (
            f"Use {name}. It {merit}, and passed the screen on {held_out.n_items:,} others, with AUROC2 "
            f"{auroc.value:.2f} (95% interval {auroc.low:.2f} to {auroc.high:.2f})."
        )
    return (
        f"No signal is recommended: {name} {merit}, but got "
        f"{held_out.verdict} on the {held_out.n_items:,} held out. {held_out.reason}"
    )
