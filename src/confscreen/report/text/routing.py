"""A route as rows and sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any, Self

from confscreen.analysis.routing.model_pairs import matched_by_id_alone
from confscreen.analysis.routing.thresholds import MIN_ITEMS, Route, RoutingRule, passes
from confscreen.core.json_and_csv import Row
from confscreen.errors import UserError
from confscreen.report.text.numbers import DASH, percent
from confscreen.stats.terms import Estimate, Kind, Verdict

FIGURES = ("passed", "cost", "accuracy", "random", "best", "gain")


@dataclass(frozen=True)
class Prices:
    """Of one answer of each model, in any unit."""

    cheap: float
    strong: float

    @classmethod
    def read(cls, given: Any) -> Self | None:
        if given is None:
            return None
        try:
            cheap, strong = map(float, given.split(",") if isinstance(given, str) else given)
        except (TypeError, ValueError):
            cheap = strong = -1
        if not (cheap >= 0 and strong > 0 and isfinite(cheap + strong)):
            raise UserError(
                f"The cost is {given}. Give the cheap model's and then the strong one's, as in 1,20."
            )
        return cls(cheap, strong)

    def of(self, passed: Estimate) -> Estimate:
        """The cheap model answers every item, those that it passes on too."""
        return Estimate(
            *(self.cheap + self.strong * share for share in (passed.value, passed.low, passed.high))
        )


def route_points(
    route: Route, prices: Prices | None
) -> Iterator[tuple[str, RoutingRule | None, dict[str, Estimate]]]:
    """From the cheap model alone, through each threshold, to the strong model alone."""

    def alone(passed: float, accuracy: Estimate, price: float | None) -> dict[str, Estimate]:
        cost = Estimate() if price is None else Estimate(price)
        return dict.fromkeys(FIGURES, Estimate()) | {
            "passed": Estimate(passed),
            "cost": cost,
            "accuracy": accuracy,
        }

    yield "cheap alone", None, alone(0.0, route.cheap_alone, prices.cheap if prices else None)
    for rule in route.rules:
        figures = vars(rule.held_out) | {"cost": prices.of(rule.held_out.passed) if prices else Estimate()}
        yield "threshold", rule, {name: figures[name] for name in FIGURES}
    yield "strong alone", None, alone(1.0, route.strong_alone, prices.strong if prices else None)


def route_rows(route: Route, prices: Prices | None) -> list[Row]:
    cheap = route.cheap
    names = {"cheap": cheap.cell.model, "strong": route.strong.cell.model, "condition": cheap.cell.condition}
    about = {"lower_is_surer": cheap.signal.lower_is_surer, "n_held_out": len(route.held_out)}
    about |= {f"n_{name}": count for name, count in vars(route.tally).items()}
    return [
        names
        | {"signal": cheap.signal.name, "verdict": cheap.screen.verdict, "rule": kind}
        | {"threshold": rule and rule.threshold, "chosen": bool(rule and rule.chosen)}
        | {"gain_shown": bool(rule and rule.chosen and route.gain_shown)}
        | {
            name + suffix: value
            for name, figure in figures.items()
            for suffix, value in (("", figure.value), ("_low", figure.low), ("_high", figure.high))
        }
        | about
        for kind, rule, figures in route_points(route, prices)
    ]


def shown_rows(route: Route, prices: Prices | None) -> list[list[str]]:
    """For people to read, with a head."""
    if not route.held_out:
        return []
    rows = [["pass on", "passed", "cost", "accuracy %", "at random %", "best possible %", "gain, points"]]
    for kind, rule, figures in route_points(route, prices):
        label = _passed_values(route, rule) + (" (chosen)" if rule.chosen else "") if rule else kind
        shares = [_points(figures[name]) for name in ("accuracy", "random", "best", "gain")]
        rows.append([label, percent(figures["passed"].value), f"{figures['cost'].value:.3g}", *shares])
    return rows if prices else [row[:2] + row[3:] for row in rows]


def route_title(route: Route) -> str:
    cell = route.cheap.cell
    condition = "" if cell.condition == "imported" else f" ({cell.condition})"
    return f"{cell.model} to {route.strong.cell.model}{condition}"


def decision(route: Route, prices: Prices | None) -> list[str]:
    """What to do, in the first sentence, and then why."""
    screen = route.cheap.screen
    if not route.held_out:
        return [f"No threshold: the models share {route.tally.shared} items, and routing needs {MIN_ITEMS}."]
    if not passes(route.cheap):
        failed = f"No threshold: {_signal(route)} does not pass the screen, and gets {screen.verdict}."
        return [failed, screen.reason, *([f"Next: {screen.next_step}"] if screen.next_step else [])]
    caution = (
        [f"The signal's verdict is caution. {screen.reason}"] if screen.verdict is Verdict.CAUTION else []
    )
    if route.chosen is None:
        none = "On the items used for choosing, no threshold within the budget beats random routing and none."
        return ["No gain is shown.", none, *caution]
    return [*_advice(route, route.chosen, prices), *caution]


def _advice(route: Route, rule: RoutingRule, prices: Prices | None) -> list[str]:
    outcome, strong = rule.held_out, route.strong.cell.model
    when = f"{_signal(route)} is {_passed_values(route, rule)}"
    lines = [
        f"Pass an item to {strong} when {when}."
        if route.gain_shown
        else f"No gain is shown by passing on items when {when}.",
        f"On {len(route.held_out):,} held-out items that passes on {percent(outcome.passed.value)}, "
        f"and accuracy goes from {percent(route.cheap_alone.value)} to {percent(outcome.accuracy.value)}.",
        f"The gain over passing on as many at random is {_points(outcome.gain)} points.",
    ]
    if outcome.gain.low > 0 and not route.gain_shown:
        lines.append(f"But the gain over keeping the cheap answers is {_points(outcome.lift)} points.")
    if prices:
        cost = prices.of(outcome.passed).value
        lines.append(f"An item then costs {cost:.3g}, against {prices.strong:.3g} for {strong} alone.")
        if cost >= prices.strong and route.strong_alone.value >= outcome.accuracy.value:
            lines[0] = f"Use {strong} alone: it is as cheap and as accurate as passing items on when {when}."
    return lines


def notes(route: Route) -> list[str]:
    """What was done with items and trials that are out of the ordinary."""
    tally, cheap, strong = route.tally, route.cheap.cell.model, route.strong.cell.model
    said = (
        (tally.cheap_only, f"Items left out because only {cheap} has them"),
        (tally.strong_only, f"Items left out because only {strong} has them"),
        (
            tally.cheap_unread,
            f"Trials of {cheap} with no graded answer or no signal, which are always passed on",
        ),
        (tally.strong_unread, f"Trials of {strong} with no graded answer, which count as wrong"),
        (tally.repeated, "Items with several trials, each of which counts as one item with their mean"),
        (route.n_signals if route.n_signals > 1 else 0, "Signals compared on the items used for choosing"),
    )
    lines = [f"{text}: {count:,}." for count, text in said if count]
    if matched_by_id_alone(route.cheap.trials, route.strong):
        lines.append("The two files were matched by item id alone. Check that an id means the same in both.")
    return lines


def unpaired_note(routes: Sequence[Route], unpaired: Sequence[str]) -> list[str]:
    return (
        [f"Left out because {routes[0].strong.cell.model} lacks them: {'; '.join(unpaired)}."]
        if unpaired
        else []
    )


def _signal(route: Route) -> str:
    """By the user's own name for it, where the cell came from one column."""
    cell = route.cheap.cell
    column = cell.origin.confidence if cell.origin and len(cell.signals) == 1 else None
    return f"the signal in '{column}'" if column else f"the signal {route.cheap.signal.name}"


def _passed_values(route: Route, rule: RoutingRule) -> str:
    signal = route.cheap.signal
    if signal.kind is Kind.BINARY and not signal.lower_is_surer and rule.threshold == 1:
        return "low"
    return f"{'over' if signal.lower_is_surer else 'under'} {rule.label}"


def _points(share: Estimate) -> str:
    if not isfinite(share.value):
        return DASH
    return f"{100 * share.value:z.1f} [{100 * share.low:z.1f}, {100 * share.high:z.1f}]"
