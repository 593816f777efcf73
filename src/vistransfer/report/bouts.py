"""The report on a timeline: its bouts as lanes and, if there are marks, how well they agree."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from vistransfer.data import Bouts
from vistransfer.data.internal import NONE
from vistransfer.report.classifier import confusion_plot
from vistransfer.report.page import Page
from vistransfer.report.style import COLOURS, new_plot
from vistransfer.report.wording import gain_text, measure_text, percent
from vistransfer.tasks import TimelineEvaluation, bout_statistics

_LANES_IN_A_PLOT, _MOST_PLOTS, _MOST_IN_LEGEND = 10, 10, 30
_NONE_COLOUR = "#e3e6ea"
_TITLES = {
    "accuracy": "accuracy",
    "macro_f1": "mean F1 of classes",
    "f1_50": "F1 of bouts",
    "edit": "edit score",
    "kappa": "kappa",
}


def timeline_page(bouts: Bouts, title: str, notes: Sequence[str]) -> Page:
    """A timeline that has no marks to be measured against."""
    page = Page(title)
    for note in notes:
        page.paragraph(note)
    _add_lanes(page, {"": bouts.merged()})
    page.heading("Each class")
    header = ["class", "bouts", "seconds", "mean length, s"]
    totals = _class_totals(bouts).items()
    page.table(header, ([name, n, f"{s:.1f}", f"{s / n:.1f}"] for name, (n, s) in totals))
    return page


def evaluation_page(found: TimelineEvaluation, title: str, notes: Sequence[str]) -> Page:
    """The measures beside the baselines', each class, the confusion, and the lanes."""
    page, gain = Page(title), found.gains[found.baseline]
    figures = {
        _TITLES[key]: measure_text(key, found.scores[key]) for key in ("accuracy", "f1_50", "kappa")
    }
    page.headline(figures | {f"points over {found.baseline}": f"{100 * gain.mean:+.1f}"})
    for note in notes:
        page.paragraph(note)

    page.heading("Beside the baselines")
    rows = [
        [name, *(measure_text(key, own[key]) for key in _TITLES), gain_text(found.gains.get(name))]
        for name, own in {"predicted": found.scores, **found.baselines}.items()
    ]
    page.table(["", *_TITLES.values(), "gain in accuracy"], rows, highlight=0)
    page.paragraph(
        "Accuracy is the share of the scored time that has the right label. In the F1 of bouts, a "
        "bout is right if it overlaps a marked one by half of their union. The edit score compares "
        "the order of the bouts."
    )

    page.heading("Each class")
    _add_classes(page, found)
    caption = "Seconds of each marked class (a row), shaded by share."
    page.figures(
        {
            f"{track}: {caption}" if track else caption: confusion_plot(
                seconds, found.classes[track], "marked"
            )
            for track, seconds in found.confusion.items()
        }
    )
    accuracies = {path: own["accuracy"] for path, own in found.recordings.items()}
    _add_lanes(page, {"marked": found.marks, "predicted": found.predicted}, accuracies)
    return page


def _add_classes(page: Page, found: TimelineEvaluation) -> None:
    counts = [_class_totals(bouts) for bouts in (found.marks, found.predicted)]
    rows = []
    for own in found.per_class:
        name = _with_track(own["label"], own["track"])
        bouts = ["" if own["label"] == NONE else side.get(name, [0])[0] for side in counts]
        rates = (percent(own[key]) for key in ("precision", "recall", "f1"))
        rows.append([name, f"{own['seconds']:.1f}", *bouts, *rates])
    header = ["class", "marked seconds", "marked bouts", "predicted bouts"]
    page.table([*header, "precision", "recall", "F1"], rows)


def _class_totals(bouts: Bouts) -> dict[str, tuple[int, float]]:
    totals: dict[str, tuple[int, float]] = {}
    for row in bout_statistics(bouts.take(bouts.labels != NONE)):
        count, seconds = totals.get(name := _with_track(row["label"], row["track"]), (0, 0.0))
        totals[name] = count + row["count"], seconds + row["seconds"]
    return totals


def _with_track(name: str, track: str | None) -> str:
    return f"{name} ({track})" if track else name


def _add_lanes(
    page: Page, sides: Mapping[str, Bouts], accuracies: Mapping[str, float] | None = None
) -> None:
    page.heading("Each recording")
    labels = sorted({label for bouts in sides.values() for label in bouts.labels} - {NONE})
    pairs = colormaps["tab20"](np.r_[0:20:2, 1:20:2])  # its strong colours, then its pale ones
    palette = COLOURS if len(labels) <= len(COLOURS) else list(map(tuple, pairs))
    colours = dict(zip(labels, cycle(palette))) | {NONE: _NONE_COLOUR}
    split = {name: bouts.by_recording() for name, bouts in sides.items()}
    first = next(iter(split.values()))
    names = [Path(path).name for path in first]
    names = names if len(set(names)) == len(names) else [path[-40:] for path in first]

    lanes = []
    for name, (path, recording) in zip(names, first.items(), strict=True):
        rate = f"\n{percent(accuracies[path])} right" if accuracies and path in accuracies else ""
        all_sides = [own.get(path, recording.take([])) for own in split.values()]
        for track in dict.fromkeys(track for bouts in all_sides for track in bouts.tracks):
            title = _with_track(name[-40:], track).encode(errors="replace").decode()
            lanes.append((title + rate, [bouts.take(bouts.tracks == track) for bouts in all_sides]))
    shown = lanes[: _LANES_IN_A_PLOT * _MOST_PLOTS]
    order = "Marked above, predicted below. " if len(sides) > 1 else ""
    for start in range(0, len(shown), _LANES_IN_A_PLOT):
        part = shown[start : start + _LANES_IN_A_PLOT]
        caption = (
            f"{order}White is unmarked. Lanes {start + 1} to {start + len(part)} of {len(lanes)}."
        )
        page.figures({caption: _lanes_plot(part, colours)})


def _lanes_plot(lanes: Sequence[tuple[str, list[Bouts]]], colours: Mapping[str, object]) -> Figure:
    every = [bouts for _, sides in lanes for bouts in sides]
    end = max(bouts.ends.max(initial=0.001) for bouts in every)
    unit, seconds = ("minutes", 60) if end > 600 else ("seconds", 1)
    present = [name for name in colours if any(name in bouts.labels for bouts in every)]
    present = present[:_MOST_IN_LEGEND]
    height = 1.0 + 0.55 * len(lanes) + 0.22 * np.ceil(len(present) / 4)
    figure, axes = new_plot(unit, size=(10, height))
    for row, (_, sides) in enumerate(lanes):
        step = 0.8 / len(sides)
        for side, bouts in enumerate(sides):
            # A point event, or a short bout in a long recording, is widened enough to be seen.
            widths = np.maximum(bouts.ends - bouts.starts, end / 1000)
            order = np.argsort(-widths)
            axes.broken_barh(
                np.c_[bouts.starts, widths][order] / seconds,
                (row - 0.4 + side * step, 0.9 * step),
                facecolors=[colours[label] for label in bouts.labels[order]],
            )
    axes.set_yticks(range(len(lanes)), [name for name, _ in lanes], fontsize="small")
    axes.set(xlim=(0, end / seconds), ylim=(len(lanes) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)
    keys = [Patch(color=colours[name]) for name in present]  # type: ignore[arg-type]
    names = [name[:30] for name in present]
    figure.legend(keys, names, loc="outside upper center", ncols=4, frameon=False, fontsize="small")
    return figure
