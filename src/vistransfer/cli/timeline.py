"""`predict --window` and `--crop`."""

from pathlib import Path
from typing import TYPE_CHECKING

from vistransfer.cli.running import Output

if TYPE_CHECKING:
    from vistransfer.data import Collection
    from vistransfer.data.internal import Input
    from vistransfer.tasks.internal import Classifier


def cropped(source: "Input", crop: str | None) -> "Collection":
    """The input, confined to the region that `--crop` gives."""
    from vistransfer.data import read_collection
    from vistransfer.library.internal import with_region
    from vistransfer.media.item import parse_region

    return with_region(read_collection(source), None if crop is None else parse_region(crop))


def files_beside(output: Output, out: Path, n_videos: int) -> list[Path]:
    """The table of totals, and then each video's subtitles and picture."""
    stems = [out.stem] if n_videos == 1 else [f"{out.stem}-{i + 1}" for i in range(n_videos)]
    names = (stem + suffix for stem in stems for suffix in (".vtt", ".png"))
    return output.destinations.beside(out, f"{out.stem}-totals.csv", *names)


def predict_over_time(
    output: Output,
    classifier: "Classifier",
    source: "Collection",
    files: list[Path],
    *,
    window: float,
    stride: float | None,
    threshold: float | None,
    jobs: int | None,
) -> None:
    """Write the bouts to the first of `files`, and the rest to those of `files_beside`."""
    from vistransfer._storage import atomic_write, write_text
    from vistransfer.data.internal import write_table
    from vistransfer.report.style import png_bytes
    from vistransfer.report.timeline import timeline_plot
    from vistransfer.tasks import label_over_time

    timelines = label_over_time(
        classifier, source, window=window, stride=stride, threshold=threshold, jobs=jobs
    )
    bouts = [
        {"id": t.id, "label": label, "probability": round(p, 6), "start": start, "end": end}
        for t in timelines
        for label, start, end, p in t.bouts
    ]
    totals = [
        {"id": t.id, "label": label, "bouts": count, "seconds": seconds}
        for t in timelines
        for label, (count, seconds) in t.totals().items()
    ]
    written = files[:2]
    for path, rows in zip(written, (bouts, totals), strict=True):
        write_table(path, list(rows[0]), (list(row.values()) for row in rows))
    for number, timeline in enumerate(timelines, start=1):
        written += files[2 * number : 2 * number + 2]
        write_text(written[-2], timeline.webvtt())
        with atomic_write(written[-1]) as picture:
            picture.write(png_bytes(timeline_plot(timeline)))
        output.lines.append(timeline.id)
        for label, (count, seconds) in timeline.totals().items():
            if count:
                output.lines.append(f"  {label:<24}{count:>5} bouts {seconds:>9.1f} s")
    output.data |= {"out": files[0], "files": written, "bouts": bouts, "totals": totals}
    output.lines.append(f"Wrote {', '.join(map(str, written[:4]))}{', ...' * (len(written) > 4)}")
