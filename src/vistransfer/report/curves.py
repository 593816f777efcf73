"""Scores against the amount of training data."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from vistransfer._typing import Array
from vistransfer.report.style import GREY, new_plot


def plot_curves(
    sizes: Sequence[float],
    curves: Mapping[str, tuple[Array, Array]],
    x_label: str,
    y_label: str,
    *,
    zero_line: bool = False,
) -> Figure:
    """Each named curve of (rates, half-widths of their error bars), in percent."""
    legend_rows = (len(curves) + 1) // 2
    figure, axes = new_plot(x_label, y_label, size=(5.2, 3.6 + 0.2 * legend_rows))
    if zero_line:
        axes.axhline(0, color=GREY, linewidth=1)
    lines = [
        axes.errorbar(sizes, 100 * means, 100 * errors, marker=marker, markersize=4, capsize=2)
        for (means, errors), marker in zip(curves.values(), cycle("os^vD"))
    ]
    if sizes[0] > 0 and sizes[-1] >= 10 * sizes[0]:
        axes.set_xscale("log")
        axes.minorticks_off()
    ticks = np.asarray(sizes)[:: (len(sizes) + 9) // 10]
    axes.set_xticks(ticks, [f"{size:g}" for size in ticks])
    figure.legend(
        lines, list(curves), loc="outside lower center", ncols=2, frameon=False, fontsize="small"
    )
    return figure
