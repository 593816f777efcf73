"""Label Studio's tasks in JSON. Its timelines count frames from 1, and include the last."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

import numpy as np

from vistransfer._storage import write_text
from vistransfer.data._bouts import Bouts
from vistransfer.data._marks.paths import find_recording, length_and_rate, relative_file
from vistransfer.data._marks.tools import Mark, expecting, listed, read_json, warn
from vistransfer.exceptions import InputError
from vistransfer.media.item import VIDEO_SUFFIXES, Item

_KIND = "Label Studio's export in the format 'JSON'"
_DEFAULT_RATE = 24.0  # that of its Video tag
_CONTROL = "videoLabels"  # the name that its template gives the timeline
_LOCAL_FILES = "/data/local-files/?d="
_CONFIGURED_RATE = re.compile(r"""<Video\b[^>]*\bframerate\s*=\s*["']([^"']+)""", re.IGNORECASE)


def read(path: Path, fps: str | None = None, annotator: str | None = None) -> list[Mark]:
    content = read_json(path)
    marks: list[Mark] = []
    with expecting(path, _KIND):
        for entry in content if isinstance(content, list) else [content]:
            # Webhooks and cloud storage wrap one annotation around, or beside, its task.
            task = entry["task"] if isinstance(entry.get("task"), dict) else entry
            given = task.get("annotations") or [entry.get("annotation", entry)]
            results = _results(path, given, task.get("predictions") or [], annotator)
            recording = _recording(path, task["data"])
            rate = None
            if any(result["type"] == "timelinelabels" for result in results):
                rate = _frame_rate(path, recording, fps or _stated_rate(entry, task["data"]))
            marks += _marks(path, results, recording, rate, task["data"].get("group"))
    return marks


def _results(path: Path, annotations: list[Any], predictions: list[Any], who: str | None) -> Any:
    """The regions of a task's last annotation, or else of its last prediction."""
    done = [entry for entry in annotations if "result" in entry and not entry.get("was_cancelled")]
    if who is not None:
        done, predictions = [entry for entry in done if who in _names_of_annotator(entry)], []
    if len(done) > 1:
        how = f"choose with {path.name}#annotator=ID"
        warn(path, f"where a task has several annotations, the last is used; {how}")
    return (done or predictions or [{"result": []}])[-1]["result"]


def _names_of_annotator(annotation: dict[str, Any]) -> list[str]:
    person = annotation.get("completed_by")
    return list(map(str, person.values() if isinstance(person, dict) else [person]))


def _recording(path: Path, data: dict[str, Any]) -> Item:
    """The task's video as a local file. Of an address, only the path is used."""
    urls = [urlsplit(value) for value in data.values() if isinstance(value, str)]
    names = [parse_qs(url.query).get("d", [unquote(url.path)])[0] for url in urls]
    name = next((name for name in names if Path(name).suffix.lower() in VIDEO_SUFFIXES), None)
    if name is None:
        raise InputError(f"{path}: a task has no video among its data, {listed(data)}")
    # An uploaded file gets a folder and a random prefix.
    return find_recording(path.parent, re.sub(r"^/data/upload/\d+/[0-9a-f]{8}-", "", name), name)


def _stated_rate(entry: dict[str, Any], data: dict[str, Any]) -> Any:
    project = entry.get("project")
    config = project.get("label_config") if isinstance(project, dict) else None
    if not config:
        return data.get("fps") or data.get("frame_rate")
    stated = match[1] if (match := _CONFIGURED_RATE.search(config)) else str(_DEFAULT_RATE)
    return data[stated[1:]] if stated.startswith("$") else stated


def _frame_rate(path: Path, recording: Item, stated: Any) -> float:
    how = f"give the frameRate of the project's Video tag, as in {path.name}#fps=25"
    if stated:
        if not re.fullmatch(r"\d+(\.\d*)?", str(stated)) or not float(stated):
            raise InputError(f"{path}: {stated!r} is not a frame rate; {how}")
        return max(float(stated), 1 / float(stated))  # below 1, it is the length of a frame
    if (measured := length_and_rate(recording)) is None:
        raise InputError(f"{path}: its marks count frames, and it does not say how fast; {how}")
    warn(path, f"frames are counted at each video's own rate; if that is wrong, {how}")
    return measured[1]


def _marks(
    path: Path, results: list[Any], recording: Item, rate: float | None, group: Any
) -> Iterator[Mark]:
    for result in results:
        kind, value = result["type"], result.get("value", {})
        if kind == "timelinelabels" and rate:
            spans = [_seconds(frames, rate, result.get("meta") or {}) for frames in value["ranges"]]
        elif kind == "labels" and "text" not in value:  # on a sound track, in seconds
            spans = [(float(value["start"]), float(value["end"]))]
        else:
            warn(path, f"results of the type {kind!r} are not spans of time, and are left out")
            continue
        track = None if result["from_name"] == _CONTROL else result["from_name"]
        score = np.nan if result.get("score") is None else float(result["score"])
        for label in value[kind]:
            yield from (Mark(recording, *span, label, group, track, score) for span in spans)


def _seconds(frames: dict[str, int], rate: float, meta: dict[str, Any]) -> tuple[float, float]:
    """A range's times: the exact ones that `write` keeps, unless it has been moved since."""
    if "seconds" in meta and _frames(meta["seconds"][0], meta["seconds"][1], rate) == frames:
        return meta["seconds"][0], meta["seconds"][1]
    return max(frames["start"] - 1, 0) / rate, frames["end"] / rate


def _frames(start: float, end: float, rate: float) -> dict[str, int]:
    first = round(start * rate) + 1
    return {"start": first, "end": max(round(end * rate), first)}


def write(bouts: Bouts, path: Path, folder: Path | None) -> None:
    """Write a task for each recording. A model's bouts are predictions, a person's annotations."""
    tasks = []
    for recording, own in bouts.by_recording().items():
        rate = float((length_and_rate(Item.parse(recording)) or (0, _DEFAULT_RATE))[1])
        data = {"video": _LOCAL_FILES + quote(relative_file(recording, folder)), "fps": rate}
        results = [_region(own, row, rate) for row in range(len(own))]
        kind = "annotations" if np.isnan(own.probabilities).all() else "predictions"
        group = {"group": own.groups[0]} if own.groups[0] else {}
        tasks.append({"data": data | group, kind: [{"result": results}]})
    write_text(path, json.dumps(tasks, indent=1))


def _region(bouts: Bouts, row: int, rate: float) -> dict[str, Any]:
    start, end = round(float(bouts.starts[row]), 3), round(float(bouts.ends[row]), 3)
    probability = float(bouts.probabilities[row])
    return {
        "id": f"bout{row + 1}",
        "type": "timelinelabels",
        "from_name": bouts.tracks[row] or _CONTROL,
        "to_name": "video",
        "value": {"ranges": [_frames(start, end, rate)], "timelinelabels": [bouts.labels[row]]},
        "meta": {"seconds": [start, end]},
    } | ({} if np.isnan(probability) else {"score": round(probability, 6)})
