"""The rows of the decision's table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan

from confscreen.analysis.choosing.best_model import Contender, Contest
from confscreen.analysis.cost import money_cost
from confscreen.ingest.results.groups import group_label
from confscreen.report.text.numbers import DASH, money
from confscreen.report.text.phrases import rate_text, share_text, short, system_text, threshold_text


@dataclass(frozen=True)
class DecisionRow:
    """A model or, where there are several groups, a group's best model."""

    group: str
    model: str
    system: str
    rule: str  # the threshold, or why there is none
    answers: str
    at_most: str
    cost: str
    money: str  # of 1,000 decisions
    contender: Contender


def decision_row(group: str, contest: Contest, contender: Contender) -> DecisionRow:
    advice, promise = contender.advice, contender.promise
    offer = promise or (advice.menu.offers[0] if advice.menu and advice.menu.offers else None)
    if not promise:
        rule = "no threshold" if advice.menu else "signal fails"
    else:
        rule = "not needed" if promise.answers_all else threshold_text(promise)
    tokens, cost = advice.tokens[advice.best], 1000 * money_cost(contender.result)
    return DecisionRow(
        group=group,
        model=short(advice.model),
        system=system_text(contender),
        rule=rule,
        answers=share_text(offer.coverage) if offer else DASH,
        at_most=rate_text(contest.risk_of(offer, contender)) if offer else DASH,
        cost=DASH if isnan(tokens) else f"{tokens:,.0f}",
        money=DASH if isnan(cost) else money(cost),
        contender=contender,
    )


def group_names(contests: Sequence[Contest]) -> list[str]:
    """Items that no column tells apart are named by their file or benchmark."""
    cells = [contest.best.result.cell for contest in contests]
    names = [", ".join(group_label(*pair) for pair in cell.group.items()) for cell in cells]
    for more in ([c.origin.file if c.origin else c.benchmark for c in cells], [c.condition for c in cells]):
        counts = Counter(names)
        names = [
            name if name and counts[name] == 1 else ", ".join(filter(None, [name, extra]))
            for name, extra in zip(names, more, strict=True)
        ]
    return list(map(short, names))
