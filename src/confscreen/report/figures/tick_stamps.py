"""Quick ticks for a figure of many panels, where Matplotlib's own take half of the time.

Panels share a handful of labels, so each label is outlined once and stamped wherever it stands.
"""

from collections import defaultdict
from typing import Literal

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from confscreen.report.figures.canvas import TICK_SIZE

Side = Literal[0, 3]
TICKLEFT: Side = 0  # Matplotlib's numbers for these markers
TICKDOWN: Side = 3
LENGTH, GAP = 3.5, 4.0  # in points: of a tick, and from there to its label
DIGIT_HEIGHT = 0.73 * TICK_SIZE


def stamp_ticks(figure: Figure) -> None:
    """For a finished figure: the stamps do not follow a later change of limits."""
    places: dict[tuple[Side, str], list[tuple[float, float]]] = defaultdict(list)
    for axes in figure.axes:
        box = axes.get_position()
        for axis, side in ((axes.xaxis, TICKDOWN), (axes.yaxis, TICKLEFT)):
            ticks, formatter = axis.get_majorticklocs().tolist(), axis.get_major_formatter()
            labels, (low, high) = formatter.format_ticks(ticks), axis.get_view_interval()
            if formatter.get_offset():  # such as 1e6, which only the axis itself draws
                continue
            axis.set_visible(False)
            for tick, label in zip(ticks, labels, strict=True):
                if -1e-10 <= (share := (tick - low) / (high - low)) <= 1 + 1e-10:
                    across, up = (share, 0) if side == TICKDOWN else (0, share)
                    places[side, label].append((box.x0 + across * box.width, box.y0 + up * box.height))
    points = Affine2D().scale(1 / 72) + figure.dpi_scale_trans
    for (side, label), own in places.items():
        x, y = zip(*own, strict=True)
        figure.add_artist(
            Line2D(x, y, linestyle="", color="black", marker=side, markersize=LENGTH, markeredgewidth=0.8)
        )
        figure.add_artist(
            PathCollection(
                [_outline(label, side)],
                offsets=own,
                offset_transform=figure.transFigure,
                transform=points,
                facecolors="black",
                linewidths=0,
            )
        )


def _outline(label: str, side: Side) -> Path:
    """In points from the foot of its tick."""
    outline = TextPath((0, 0), label, size=TICK_SIZE)
    across = np.asarray(outline.vertices)[outline.codes != Path.CLOSEPOLY, 0]
    left, right = across.min(), across.max()
    if side == TICKDOWN:
        return outline.transformed(Affine2D().translate(-(left + right) / 2, -LENGTH - GAP - DIGIT_HEIGHT))
    return outline.transformed(Affine2D().translate(-LENGTH - GAP - right, -DIGIT_HEIGHT / 2))
