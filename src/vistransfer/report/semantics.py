"""Pictures of a semantic space: its tree of classes, and how its axes correlate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import leaves_list, linkage

from vistransfer._typing import Array
from vistransfer.report.style import COLOURS, new_plot

_MOST_LABELS = 45


def plot_hierarchy(tree: Any) -> Figure:
    """Nested tuples of class names, with the root on the left."""
    figure, axes = new_plot()
    names: list[str] = []

    def draw(node: Any) -> tuple[float, float]:
        if not isinstance(node, tuple):
            names.append(str(node))
            return 0, len(names) - 1
        children = np.array([draw(child) for child in node])
        x, rows = children[:, 0].min() - 1, children[:, 1]
        axes.hlines(rows, x, children[:, 0], color=COLOURS[0])
        axes.vlines(x, rows.min(), rows.max(), color=COLOURS[0])
        return x, (rows.min() + rows.max()) / 2

    root, _ = draw(tree)
    axes.set_yticks(range(len(names)), names, fontsize="small")
    axes.set(xticks=[], xlim=(root - 0.2, 0), ylim=(len(names) - 0.5, -0.5))
    axes.tick_params(left=False, labelleft=False, labelright=True)
    axes.spines[:].set_visible(False)
    axes.grid(False)
    figure.set_size_inches(5.2, max(4.4, 0.17 * len(names)))
    return figure


def plot_correlations(correlations: Array, names: Sequence[str]) -> Figure:
    """A correlation matrix, with alike rows next to each other."""
    figure, axes = new_plot(size=(5.2, 4.4))
    values = np.nan_to_num(correlations)
    order = leaves_list(linkage(values, "average")) if len(names) > 1 else [0]
    image = axes.imshow(values[np.ix_(order, order)], cmap="RdBu_r", vmin=-1, vmax=1)
    figure.colorbar(image, shrink=0.7)
    if len(names) <= _MOST_LABELS:
        labels, size = [names[i] for i in order], min(8, 200 / len(names))
        axes.set_xticks(range(len(names)), labels, rotation=90, fontsize=size)
        axes.set_yticks(range(len(names)), labels, fontsize=size)
    else:
        axes.set(xticks=[], yticks=[], xlabel=f"{len(names)} attributes")
    axes.grid(False)
    return figure
