"""Accuracy against cost, with a panel for each route."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from confscreen.analysis.routing.thresholds import Route
from confscreen.report.figures import canvas
from confscreen.report.figures.canvas import BLUE, GREY, INK, ORANGE
from confscreen.report.text.routing import Prices, route_points, route_title

LINES = (("accuracy", "signal", BLUE), ("random", "random", GREY), ("best", "best possible", ORANGE))


def accuracy_against_cost(routes: Sequence[Route], prices: Prices | None) -> Figure | None:
    shown = [route for route in routes if route.rules]
    if not shown:
        return None
    across, x_label = ("cost", "Cost per item") if prices else ("passed", "Share passed on")
    figure, panels = canvas.panels(list(map(route_title, shown)), x_label, "Accuracy on held-out items")
    for axes, route in zip(panels, shown, strict=True):
        cheap, *steps, strong = (figures for *_, figures in route_points(route, prices))
        x = [step[across].value for step in steps]
        for name, _label, colour in LINES:
            value, low, high = np.array([(s[name].value, s[name].low, s[name].high) for s in steps]).T
            axes.plot(x, value, ".-", color=colour)
            axes.fill_between(x, low, high, color=colour, alpha=0.12, linewidth=0)
        for end in (cheap, strong):
            axes.plot(end[across].value, end["accuracy"].value, "s", color=INK, markersize=4)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    canvas.legend(
        figure, [*(canvas.line(label, colour) for _, label, colour in LINES), canvas.mark("alone", INK, "s")]
    )
    return figure
