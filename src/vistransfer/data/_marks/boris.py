"""BORIS project files. An observation's subjects are tracks, and its variable `group` the group."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vistransfer._storage import write_text
from vistransfer.data._bouts import Bouts
from vistransfer.data._marks.paths import find_recording, length_and_rate, relative_file
from vistransfer.data._marks.tools import Mark, chosen_parts, expecting, listed, read_json, warn
from vistransfer.exceptions import InputError
from vistransfer.media.item import Item

# BORIS wants a frame rate even for a recording that cannot be opened to measure it.
_USUAL_RATE = 25.0


class Event(NamedTuple):
    start: float
    end: float
    subject: str
    behaviour: str
    modifiers: str


@dataclass(frozen=True)
class Observation:
    """Events on one clock, which starts at `offset` and runs through the `files` in turn."""

    name: str
    files: list[str]
    lengths: list[float]  # of all the files but the last
    offset: float
    group: str | None
    events: list[Event]


def read(path: Path, observation: str | None = None) -> list[Mark]:
    project = read_json(path)
    with expecting(path, "a BORIS project"):
        ethogram = project["behaviors_conf"].values()
        states = {entry["code"] for entry in ethogram if "STATE" in entry["type"].upper()}
        names = chosen_parts(path, "observation", project["observations"], observation)
        entries = {name: project["observations"][name] for name in names}
        entries = {name: entry for name, entry in entries.items() if entry["events"]}
        if live := [name for name, entry in entries.items() if entry["type"] != "MEDIA"]:
            warn(path, f"observations without a video are left out: {listed(live)}")
        filmed = (name for name in entries if name not in live)
        return marks_of(path, [_observation(path, name, entries[name], states) for name in filmed])


def _observation(path: Path, name: str, entry: dict[str, Any], states: set[str]) -> Observation:
    files, *other_players = (files for _, files in sorted(entry["file"].items()) if files)
    if other_players:
        warn(path, "where an observation has several players, the first one's video is used")
    moments = (
        (Event(float(time), float(time), subject, code, modifiers), code in states)
        for time, subject, code, modifiers, *_ in entry["events"]
    )
    variables = {key.casefold(): v for key, v in entry.get("independent_variables", {}).items()}
    return Observation(
        name,
        files,
        [float(entry["media_info"]["length"][file]) for file in files[:-1]],
        float(entry.get("time offset") or 0),
        variables.get("group") or None,
        paired(path, name, moments),
    )


def paired(path: Path, name: str, moments: Iterable[tuple[Event, bool]]) -> list[Event]:
    """Events from moments, each with whether it is of a state: those start and stop in turn."""
    events, started = [], dict[tuple[str, ...], Event]()
    for moment, is_state in sorted(moments):
        key = moment.subject, moment.behaviour, moment.modifiers
        if not is_state:
            events.append(moment)
        elif key in started:
            events.append(started.pop(key)._replace(end=moment.end))
        else:
            started[key] = moment
    for moment in started.values():
        cause = f"{moment.behaviour!r} starts at {moment.start:g} s and never stops"
        raise InputError(f"{path}: in {name!r}, {cause}; use 'Fix unpaired events' in BORIS")
    return sorted(events)


def marks_of(path: Path, observations: list[Observation]) -> list[Mark]:
    """Each event in the time of its own file. One that runs into the next file is cut there."""
    marks, observed_in = [], defaultdict(list)
    for observation in observations:
        own = list(_marks(path, observation))
        marks += own
        for recording in {mark.recording for mark in own}:
            observed_in[recording].append(observation.name)
    for recording, names in observed_in.items():
        if len(names) > 1:
            cause = f"{listed(names)} are all of {recording.path.name}, and their marks are joined"
            warn(path, f"{cause}; choose one with {path.name}#observation=NAME")
    if any(event.modifiers.strip("|") for own in observations for event in own.events):
        warn(path, "the modifiers of behaviours are not used")
    return marks


def _marks(path: Path, observation: Observation) -> Iterator[Mark]:
    recordings = [find_recording(path.parent, file) for file in observation.files]
    edges = (observation.offset + np.cumsum([0, *observation.lengths, np.inf])).tolist()
    subjects = {event.subject for event in observation.events}
    group = observation.group or (next(iter(subjects)) if len(subjects) == 1 else None)
    for start, end, subject, behaviour, _ in observation.events:
        if not end >= observation.offset:
            cause = f"{behaviour!r} at {start:g} s is before the time offset"
            raise InputError(f"{path}: in {observation.name!r}, {cause}")
        for recording, first, last in zip(recordings, edges, edges[1:], strict=False):
            if start < last and (end > first or start >= first):
                span = round(max(start, first) - first, 3), round(min(end, last) - first, 3)
                yield Mark(recording, *span, behaviour, group or None, subject or None)


def write(bouts: Bouts, path: Path, folder: Path | None) -> None:
    states = set(bouts.labels[bouts.ends > bouts.starts])
    behaviours = [
        {"type": "State event" if label in states else "Point event", "code": label, "key": ""}
        | {"description": "", "category": "", "modifiers": {}, "excluded": "", "coding map": ""}
        for label in bouts.classes
    ]
    tracks = sorted(filter(None, set(bouts.tracks)))
    group = {"label": "group", "description": "the person or animal", "type": "text"}
    now = datetime.now().isoformat(timespec="seconds")
    project = {
        "project_format_version": "7.0",
        "project_name": path.stem,
        "project_date": now,
        "project_description": "",
        "time_format": "hh:mm:ss",
        "subjects_conf": dict(enumerate({"key": "", "name": t, "description": ""} for t in tracks)),
        "behaviors_conf": dict(enumerate(behaviours)),
        "behavioral_categories": [],
        "independent_variables": {0: group | {"default value": "", "possible values": ""}},
        "coding_map": {},
        "behaviors_coding_map": [],
        "converters": {},
        "observations": {
            name: {"date": now, **_entry(own, folder, states)}
            for name, own in observations_of(bouts).items()
        },
    }
    write_text(path, json.dumps(project, indent=1))


def observations_of(bouts: Bouts) -> dict[str, Bouts]:
    """Each recording's bouts under a name of its own. A state may not overlap itself in BORIS."""
    classes = (bouts.take(bouts.labels == label).merged() for label in bouts.classes)
    joined = Bouts.concatenate(classes)
    by_time = joined.take(np.argsort(joined.starts, kind="stable")).by_recording()
    recordings = {path: by_time[path] for path in bouts.recordings}
    stems = [Item.parse(recording).path.stem for recording in recordings]
    if len(set(stems)) < len(stems):
        stems = [f"{stem} ({number})" for number, stem in enumerate(stems, start=1)]
    return dict(zip(stems, recordings.values(), strict=True))


def _entry(own: Bouts, folder: Path | None, states: set[str]) -> dict[str, Any]:
    file = relative_file(own.paths[0], folder)
    length, rate = length_and_rate(Item.parse(own.paths[0])) or (own.ends.max(), _USUAL_RATE)
    events = [
        [round(float(time), 3), track or "", label, "", ""]
        for start, end, label, track in zip(
            own.starts, own.ends, own.labels, own.tracks, strict=True
        )
        for time in ((start, end) if label in states else (start,))
    ]
    return {
        "type": "MEDIA",
        "description": "",
        "file": {str(player): [file] if player == 1 else [] for player in range(1, 9)},
        "time offset": 0.0,
        "observation time interval": [0, 0],
        "close_behaviors_between_videos": False,
        "independent_variables": {"group": own.groups[0] or ""},
        "media_info": {
            "length": {file: round(float(length), 3)},
            "fps": {file: float(rate)},
            "hasVideo": {file: True},
            "hasAudio": {file: False},
            "offset": {"1": 0.0},
        },
        "events": sorted(events),
    }
