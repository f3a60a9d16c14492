"""The commands as functions: they take a DataFrame or a path, and the commands' options as keywords."""

from collections.abc import Sequence
from enum import Enum
from itertools import starmap
from math import nan
from typing import TYPE_CHECKING, Any

import pandas as pd

from confscreen.analysis.routing.thresholds import Route, find_routes
from confscreen.api.loading import READING, analyse_all, load_trials, settings_of
from confscreen.api.notebook_display import as_html, for_notebook
from confscreen.config.section import suggest
from confscreen.core.json_and_csv import Row
from confscreen.core.trials import Trials
from confscreen.errors import ChoiceError, UserError, one_line
from confscreen.report.tables.summary_csv import summary_rows
from confscreen.report.text.routing import (
    Prices,
    decision,
    notes,
    route_rows,
    route_title,
    shown_rows,
    unpaired_note,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SCREENING = ("protocol", "cut", "seed")
STATISTICS = ("risk", "delta", "resamples", "show_withheld", "reviewed")


def screen_table(data: Any, by: str | Sequence[str] = (), **options: Any) -> pd.DataFrame:
    """`confscreen screen`: a row for each model, group and signal, with the columns of summary.csv.

    `data` is a DataFrame, a path or a list of paths. A model column always groups, and so do those in `by`.
    The keywords are the command's options, such as `confidence="p"`, `scale="1-5"` or `risk=0.05`.
    """
    options = _checked(options | {"by": by}, (*SCREENING, *STATISTICS))
    settings = settings_of(options)
    return _frame(summary_rows(analyse_all(_loaded(data, options, "screen_table(data"), settings), settings))


class Routing:
    """What `route` found. Every figure is from items that took no part in choosing.

    table: a DataFrame with the columns of `confscreen route --format csv`
    routes: one for each group and condition, with `gain_shown`, `chosen.threshold` and `held_out` item ids
    """

    def __init__(self, routes: list[Route], unpaired: list[str], prices: Prices | None) -> None:
        self.routes, self._unpaired, self._prices = routes, unpaired, prices
        self.table = _frame([row for route in routes for row in route_rows(route, prices)])

    def __repr__(self) -> str:
        if len(self.routes) > 1:
            return f"Routing({len(self.routes)} routes, {sum(r.gain_shown for r in self.routes)} with a gain)"
        return one_line(f"Routing({decision(self.routes[0], self._prices)[0]})")

    def _repr_html_(self) -> str:
        parts = [
            as_html(route_title(r), shown_rows(r, self._prices), [*decision(r, self._prices), *notes(r)])
            for r in self.routes
        ]
        return "".join(parts) + as_html("", [], unpaired_note(self.routes, self._unpaired))

    def plot(self) -> "Figure":
        """Accuracy against cost, beside random routing and the best possible."""
        from confscreen.report.figures.routing_plot import accuracy_against_cost

        return for_notebook(
            lambda: accuracy_against_cost(self.routes, self._prices), "No signal passes the screen."
        )


def route(
    data: Any,
    cheap: str,
    strong: str,
    *,
    cost: Sequence[float] | None = None,
    budget: float = 1,
    by: str | Sequence[str] = (),
    **options: Any,
) -> Routing:
    """`confscreen route`: accuracy against cost when `cheap` passes its least sure items to `strong`.

    `cost` is that of one answer of each, and `budget` the largest share of items to pass on.
    `data` and the other keywords are as in `screen_table`.
    """
    options = _checked(options | {"by": by}, SCREENING)
    settings, prices = settings_of(options), Prices.read(cost)
    cells = _loaded(data, options, f"route(data, {cheap!r}, {strong!r}, cost={cost!r}, budget={budget!r}")
    return Routing(*find_routes(cells, cheap, strong, settings, budget), prices)


def _checked(options: dict[str, Any], settings: Sequence[str]) -> dict[str, Any]:
    known = (*READING, *settings)
    for name in options:
        if name not in known:
            raise UserError(f"There is no option '{name}'. {suggest(name, known)}")
    return options


def _loaded(data: Any, options: dict[str, Any], call: str) -> list[Trials]:
    """A refusal shows each reading as the whole of this call, which is given up to its options."""
    try:
        return load_trials(data, options)
    except ChoiceError as error:
        others = {name: value for name, value in options.items() if name not in READING}

        def keyword(name: str, value: Any) -> str:
            return f", {name}={value[0] if isinstance(value, tuple) and len(value) == 1 else value!r}"

        raise error.shown_as(
            lambda own: f"{call}{''.join(starmap(keyword, (own | others).items()))})"
        ) from None


def _frame(rows: list[Row]) -> pd.DataFrame:
    def plain(value: Any) -> Any:
        return value.value if isinstance(value, Enum) else nan if value is None else value

    return pd.DataFrame([{name: plain(value) for name, value in row.items()} for row in rows])
