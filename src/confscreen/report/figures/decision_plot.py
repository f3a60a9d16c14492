"""The decision's one figure. The table beside it is its legend, so no name can crowd it."""

import base64
import io
from collections.abc import Sequence

from matplotlib import rc_context
from matplotlib.figure import Figure

from confscreen.analysis.choosing.best_model import Contender
from confscreen.report.figures.canvas import BLUE, INK, ORANGE, STYLE, VERMILION

# A colour, and dashes that tell the lines apart when printed in black.
LOOKS: tuple[tuple[str, tuple[int, ...]], ...] = (
    (BLUE, ()),
    (VERMILION, (5, 2)),
    ("#009E73", (1, 1)),
    (ORANGE, (5, 1, 1, 1)),
    ("#CC79A7", (9, 2)),
    ("#56B4E9", (2, 2)),
    ("#6B4C9A", (4, 1, 1, 1, 1, 1)),
    ("#7A6A00", (1, 3)),
)
MOST_IN_GREY = 60


def decision_figure(contenders: Sequence[Contender], risk: float) -> Figure:
    figure = Figure(figsize=(7.2, 2.9))
    axes = figure.add_axes((0.11, 0.16, 0.865, 0.81))
    for other in contenders[len(LOOKS) :][:MOST_IN_GREY]:
        axes.plot(other.coverage, other.error, color="#D5D5D5", linewidth=0.7)
    named = list(zip(contenders, LOOKS, strict=False))
    for own, (colour, dashes) in reversed(named):
        marker = "x" if len(own.error) == 1 else ""  # a signal with one value has no line
        axes.plot(own.coverage, own.error, color=colour, dashes=dashes, marker=marker, clip_on=not marker)
        if own.promise:
            axes.plot(
                own.promise.coverage,
                own.promise.error,
                "o",
                color=colour,
                mec="white",
                zorder=3,
                clip_on=False,
            )
    top = max(1.5 * risk, *(1.12 * own.error[len(own.error) // 5 :].max(initial=0) for own, _ in named))
    axes.axhline(risk, color=INK, linewidth=1)
    axes.annotate(
        f"Target: at most {100 * risk:g}% wrong",
        (0, risk),
        (4, 4),
        textcoords="offset points",
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 1, "alpha": 0.85},
    )
    axes.set(xlim=(0, 1), ylim=(0, min(top, 1.02)))
    axes.set(xlabel="Questions answered, surest first", ylabel="Answers that are wrong")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda share, _: f"{round(100 * share, 2):g}%")
    return figure


def decision_image(contenders: Sequence[Contender], risk: float) -> str | None:
    """A data URL. None if no signal has a curve."""
    if not any(len(own.error) for own in contenders):
        return None
    image = io.BytesIO()
    with rc_context(STYLE | {"svg.hashsalt": "confscreen"}):
        decision_figure(contenders, risk).savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
