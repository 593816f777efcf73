"""The look of every plot. No pyplot, and no global setting is touched."""

import io
from typing import Any
from weakref import WeakKeyDictionary

from matplotlib.figure import Figure
from matplotlib.text import Text

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c6d31"]
GREY = "#8a8f98"
_drawn: WeakKeyDictionary[Figure, bytes] = WeakKeyDictionary()


def new_plot(
    x_label: str = "", y_label: str = "", size: tuple[float, float] = (4.8, 3.8)
) -> tuple[Figure, Any]:
    """A figure with one set of axes; `size` is in inches."""
    figure = Figure(figsize=size, dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.set_prop_cycle(color=COLOURS)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8eaed")
    return figure, axes


def png_bytes(figure: Figure) -> bytes:
    """The figure as PNG. One that goes both into a page and into a file is drawn once."""
    if figure.stale or figure not in _drawn:
        _drawn[figure], figure.stale = _draw(figure), False
    return _drawn[figure]


def _draw(figure: Figure) -> bytes:
    for text in figure.findobj(Text):
        # A user's "$" is a dollar sign; only the ticks of a logarithmic axis are mathematics.
        if "$" in text.get_text() and not text.get_text().startswith(r"$\mathdefault"):
            text.set_parse_math(False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", metadata={"Software": None})
    return buffer.getvalue()
