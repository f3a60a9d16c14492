"""Tables and figures as a notebook shows them."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import TYPE_CHECKING

from confscreen.errors import UserError, one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def as_html(title: str, rows: Sequence[Sequence[str]], sentences: Sequence[str | None] = ()) -> str:
    """The first row is the table's head. The classes keep Jupyter from reading $…$ as mathematics."""

    def tag(name: str, text: str) -> str:
        return f'<{name} style="text-align: left">{escape(one_line(text))}</{name}>'

    lines = ["".join(tag("td" if index else "th", text) for text in row) for index, row in enumerate(rows)]
    table = f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>" if rows else ""
    head = tag("b", title) if title else ""
    text = "".join(tag("p", sentence) for sentence in sentences if sentence)
    return f'<div class="tex2jax_ignore mathjax_ignore">{head}{text}{table}</div>'


def for_notebook(draw: Callable[[], "Figure | None"], why_none: str | None) -> "Figure":
    """In the report's style. A figure that pyplot did not make needs `_repr_png_` for Jupyter to show it."""
    import matplotlib

    from confscreen.report.figures.canvas import STYLE

    with matplotlib.rc_context(STYLE):
        figure = draw()
    if figure is None:
        raise UserError(f"There is nothing to draw. {why_none}")
    vars(figure)["_repr_png_"] = partial(_png, figure)
    return figure


def _png(figure: "Figure") -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return image.getvalue()
