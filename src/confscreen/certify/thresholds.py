"""The one procedure that certifies thresholds. Every threshold that confscreen shows comes from it."""

from dataclasses import replace
from math import ceil

import numpy as np

from confscreen.certify.forecast import best_start, more_rows
from confscreen.certify.looks import look_share
from confscreen.certify.promise import (
    Abstention,
    Basis,
    Menu,
    blank_sentence,
    look_sentence,
    promise_sentence,
)
from confscreen.certify.rows import Answered, Rows
from confscreen.certify.sequence import fewest_answers, plan_tests, run_tests, upper_bound
from confscreen.stats.counts import Bools, Floats
from confscreen.stats.threshold_labels import AS_GIVEN, Wording

RISKS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
ASKED_SHARE = 0.9  # of a look's level. The rest is for the next lower risk and the next two higher ones
TRIAL_RUN = 50  # rows

Claim = tuple[float, int, float]  # a risk, the index of a threshold that keeps it, and its test's level


def risk_levels(risk: float, delta: float, look: int, step: int = 1, steps: int = 1) -> dict[float, float]:
    others = [r for r in RISKS if r < risk][-1:] + [r for r in RISKS if r > risk][:2]
    level = delta * look_share(look, step, steps)
    return {risk: level * ASKED_SHARE} | dict.fromkeys(others, level * (1 - ASKED_SHARE) / len(others))


def is_a_look(labelled: float, risk: float, delta: float) -> bool:
    """A small trial run is not tested, so that it uses up nothing of `delta`."""
    return labelled >= min(_fewest_answers(risk, delta), TRIAL_RUN)


def _fewest_answers(risk: float, delta: float) -> int:
    return int(fewest_answers(0, risk, risk_levels(risk, delta, 1)[risk]))


def certify(
    rows: Rows,
    choosing: Bools | None = None,
    *,
    risk: float = 0.1,
    delta: float = 0.05,
    basis: Basis | None = None,
    stopped: bool = False,
    wording: Wording = AS_GIVEN,
) -> Menu:
    """`choosing` marks the rows that had a part in fitting or choosing the signal. They plan, and may veto.

    After a `stop` the tests are the same, but only answering everything is offered.
    """
    held_out = rows if choosing is None else rows.part(~choosing)
    seen, every, basis = held_out.answered, rows.answered, basis or Basis()
    blank = Abstention(None, 0.0, risk, delta, round(held_out.n), lower_is_surer=wording.lower_is_surer)
    blank = replace(blank, n_clusters=held_out.n_clusters, basis=basis)

    claims: list[Claim] = []
    tests = 0
    if seen.tested.any() and is_a_look(float(np.isfinite(rows.correct).sum()), risk, delta):
        guide = None if choosing is None else rows.part(choosing)
        for rung, level in risk_levels(risk, delta, basis.look, basis.step, basis.steps).items():
            start = best_start(guide.answered, held_out.n / guide.n, rung) if guide and guide.n else None
            if rows.start is not None and (first := rows.at(rows.start)).tested.any():
                start = float(first.tested[0] / first.planned_effect[0])
            plan = plan_tests(seen, rung, level, start)
            claims += _claims(seen, plan, rung)
            tests += len(plan)
    claims = [
        claim for claim in claims if not stopped or seen.threshold[claim[1]] <= np.nanmin(held_out.sureness)
    ]

    # A threshold that keeps a lower risk keeps a higher one too.
    offers, widest = {}, -1
    for rung in sorted({risk, *(claim[0] for claim in claims)}):
        kept = sorted((claim[1:] for claim in claims if claim[0] <= rung), reverse=True)
        best = next((c for c in kept if not _vetoed(rows.at(seen.threshold[c[0]]), rung)), None)
        if best and (rung == risk or best[0] > widest):
            widest = best[0]
            offers[rung] = _offer(replace(blank, risk=rung), held_out, *best, rows.sureness, wording)
    asked, more = offers.get(risk), None
    if asked is None:
        level = risk_levels(risk, delta, basis.look + 1 if tests else 1)[risk]
        n = rows.n if rows.sampled is None else float(rows.weight @ rows.sampled)
        if not (stopped or every.blank.any()):  # blank labels come first
            more = more_rows(every, n, held_out.n / max(rows.n, 1), risk, level)
        why = _why_none(seen, blank, list(offers.values()), more)
        asked = replace(blank, reason=why, n_unlabelled=round(seen.blank.max(initial=0)))
    return Menu(
        asked, tuple(offers.values()), min(offers, default=None), more, asked.reason, rows.error, tests
    )


def risk_after_pick(rows: Rows, sureness: float, offer: Abstention, tests: int) -> float:
    """What can be promised of a threshold, once these rows have made it the best of several models'.

    The bound holds for all of the rivals' `tests` at once, and so for whichever was picked.
    """
    level = offer.delta * look_share(offer.basis.look, offer.basis.step, offer.basis.steps) / tests
    return max(offer.risk, _whole_percent(upper_bound(rows.at(sureness)[0], level)))


def _claims(seen: Answered, plan: dict[int, float], risk: float) -> list[Claim]:
    """A test that fails still bounds the error rate, at the level that it held and at no further cost."""
    claims = []
    for test in run_tests(seen, plan, risk):
        bound = risk
        if not test.passed:
            bound = _whole_percent(upper_bound(seen[test.index], test.level))
        if bound <= max(RISKS[-1], risk):
            claims.append((bound, test.index, test.level))
    return claims


def _whole_percent(bound: float) -> float:
    return ceil(100 * bound) / 100


def _vetoed(every: Answered, risk: float) -> bool:
    """A popular question falls on one side of the split, so the held-out rows may never have met it."""
    return bool(every.wrong[0] > risk * every.tested[0])


def _offer(
    blank: Abstention, rows: Rows, index: int, level: float, values: Floats, wording: Wording
) -> Abstention:
    seen = rows.answered[index]
    threshold, coverage = float(seen.threshold), min(float(seen.rows / rows.n), 1)
    label, answers_all = wording.label(threshold, values), bool(threshold <= np.nanmin(rows.sureness))
    if not answers_all:
        rule = f"Answer when the signal is {'≤' if wording.lower_is_surer else '≥'} {label}"
    else:
        rule = "No abstention is needed" + (" among the usable trials" if coverage < 1 else "")
    sentence = promise_sentence(blank.risk, blank.delta, blank.basis)
    return replace(
        blank,
        threshold=wording.stated(threshold),
        coverage=coverage,
        n_answered=round(float(seen.rows)),
        error=float(seen.wrong / seen.tested),
        error_high=upper_bound(seen, level),
        reason=f"{rule}: {sentence}. Coverage is {100 * coverage:.3g}%.{_counted(blank, seen)}",
        label=label,
        answers_all=answers_all,
        n_unlabelled=round(float(seen.blank)),
    )


def _why_none(seen: Answered, asked: Abstention, offers: list[Abstention], more: int | None) -> str:
    text = (
        f"No threshold can promise at most {100 * asked.risk:g}% wrong "
        f"with {100 * (1 - asked.delta):g}% confidence"
    )
    fewest = _fewest_answers(asked.risk, asked.delta)
    enough = seen[seen.tested >= fewest]
    if len(enough):
        best = enough[np.argmin(enough.wrong / enough.tested)]
        text += f". At best, {best.wrong:,.0f} of {best.tested:,.0f} answers are wrong."
    else:
        text += f": that takes at least {fewest:,} answers, and there are {seen.tested.max(initial=0):,.0f}."
    text += _counted(asked, seen[-1]) if len(seen) else ""
    if not seen.blank.any():
        text += f" It needs about {more:,} more labelled items." if more else " More items may not help."
    if offers:
        lowest = offers[0]
        text += (
            f" The lowest risk that can be certified is {100 * lowest.risk:g}%, "
            f"at {100 * lowest.coverage:.3g}% coverage."
        )
    return text


def _counted(asked: Abstention, seen: Answered) -> str:
    """Whatever made the test stricter than a user would expect."""
    text = ""
    if seen.blank:
        text += f" {blank_sentence(float(seen.blank), asked.basis)}"
    if asked.n_clusters < asked.n:
        text += f" The {asked.n:,} rows come from {asked.n_clusters:,} clusters, which widens the test."
    return f"{text} {look_sentence(asked.basis)}".rstrip()
