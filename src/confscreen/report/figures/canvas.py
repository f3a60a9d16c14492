"""The look that all figures share, and layouts that stay legible from one signal to dozens."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from math import ceil
from typing import Any, Literal

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from confscreen.stats.terms import Tier, Verdict

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE, ORANGE, VERMILION, GREY, INK = "#0072B2", "#E69F00", "#D55E00", "#A6A6A6", "#222222"
VERDICT_LOOK = {
    Verdict.INTERPRET: (BLUE, "o"),
    Verdict.CAUTION: (ORANGE, "s"),
    Verdict.STOP: (VERMILION, "X"),
}
TIER_LOOK = {
    Tier.VALID: (BLUE, "o"),
    Tier.INDETERMINATE: ("#F0E442", "s"),
    Tier.INVALID: (VERMILION, "X"),
    Tier.INSUFFICIENT: (GREY, "^"),
}
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a model's name may hold $
    "text.hinting": "no_hinting",  # it takes a third of the time that text does
    "pdf.fonttype": 42,
}
WIDTH = 8.5  # inches, like every other length here
PANEL_COLUMNS = 4
TICK_SIZE = 7.5  # of a panel's numbers, in points


def plain(height: float) -> tuple[Figure, Axes]:
    return _placed(height, left=0.8)


def rows(labels: Sequence[str]) -> tuple[Figure, Axes]:
    """One labelled row per signal, the first on top, at y = 0, 1, …"""
    lines = [_wrapped(label, 48, 2) for label in labels]
    longest = max(len(line) for label in lines for line in label.splitlines() or [""])
    step = 0.33 if any("\n" in label for label in lines) else 0.23
    figure, axes = _placed(1.2 + step * max(len(labels), 2), left=0.35 + 0.075 * longest)
    axes.set(yticks=[], ylim=(len(labels) - 0.4, -0.6))
    beside = offset_copy(axes.get_yaxis_transform(), figure, x=-0.05)
    for y, label in enumerate(lines):  # a tick costs several times what its text does
        axes.text(0, y, label, transform=beside, ha="right", va="center_baseline")
    return figure, axes


def bars(axes: Axes, spans: Iterable[tuple[int, float, float]], colours: str | Sequence[str]) -> None:
    """Each span is a row, a start and an end. One collection is far quicker to draw than a patch for each."""
    corners = [[(x0, y - 0.35), (x0, y + 0.35), (x1, y + 0.35), (x1, y - 0.35)] for y, x0, x1 in spans]
    axes.add_collection(PolyCollection(corners, facecolors=colours, linewidths=0), autolim=False)


def panels(labels: Sequence[str], x_label: str, y_label: str) -> tuple[Figure, Iterator[Axes]]:
    """One titled panel per signal. They are placed by hand, as a layout engine takes seconds for dozens."""
    columns = min(len(labels), PANEL_COLUMNS)
    titles = [_wrapped(label, 28 if columns > 2 else 50, 3) for label in labels]
    title_room = 0.12 + 0.14 * max(title.count("\n") + 1 for title in titles)
    across, down = min((WIDTH - 0.5) / columns, 4.2), (1.35 if columns > 2 else 2.4) + title_room + 0.3
    width, height = 0.5 + across * columns, 0.75 + down * ceil(len(labels) / columns)
    figure = Figure(figsize=(width, height))
    figure.supxlabel(x_label, y=0.08 / height, size=9)
    figure.supylabel(y_label, x=0.08 / width, size=9)

    def each() -> Iterator[Axes]:
        for index, title in enumerate(titles):
            row, column = divmod(index, columns)
            left, bottom = 0.8 + column * across, height - 0.4 - (row + 1) * down + 0.3
            axes = figure.add_axes(
                (left / width, bottom / height, (across - 0.55) / width, (down - title_room - 0.3) / height)
            )
            axes.set_title(title, y=1)
            axes.tick_params(labelsize=TICK_SIZE)
            axes.locator_params(nbins=3)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_label_coords(0, 0)  # or every tick is measured to place a label that is empty
            yield axes

    return figure, each()


def footnote(figure: Figure, text: str) -> None:
    figure.text(0.08, 0.05, text, size=7, transform=figure.dpi_scale_trans)


def legend(figure: Figure, handles: Sequence[Artist]) -> None:
    figure.legend(
        handles=handles, loc="upper center", ncols=len(handles), columnspacing=1.2, handletextpad=0.4
    )


def mark(label: str, colour: str, shape: str) -> Line2D:
    return Line2D(
        [],
        [],
        label=label,
        color=colour,
        marker=shape,
        linestyle="",
        markeredgecolor=INK,
        markeredgewidth=0.4,
        markersize=7,
    )


def line(label: str, colour: str, style: Literal["-", "--"] = "-") -> Line2D:
    return Line2D([], [], label=label, color=colour, linestyle=style)


def _placed(height: float, left: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH, height))
    return figure, figure.add_axes((left / WIDTH, 0.6 / height, 1 - (left + 0.3) / WIDTH, 1 - 1.05 / height))


def _wrapped(label: str, width: int, most_lines: int) -> str:
    lines = textwrap.wrap(label, width) or [""]
    if len(lines) > most_lines:  # the end is what tells signals apart
        lines = [*lines[: most_lines - 1], "…" + label[1 - width :]]
    return "\n".join(lines)
