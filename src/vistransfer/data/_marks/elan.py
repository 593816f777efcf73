"""ELAN's annotation files, each of one recording. Tiers are tracks, and a participant the group."""

import mimetypes
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from vistransfer._storage import write_text
from vistransfer.data._bouts import Bouts
from vistransfer.data._marks.paths import absolute_file, find_recording, relative_file
from vistransfer.data._marks.tools import (
    Mark,
    chosen_parts,
    expecting,
    listed,
    warn,
    with_overlaps_apart,
)
from vistransfer.data._text_files import check_size
from vistransfer.exceptions import InputError
from vistransfer.media.item import Item

_FIRST_TIER = "default"


def read(path: Path, tier: str | None = None) -> list[Mark]:
    from pympi import Eaf

    check_size(path, path.stat().st_size)
    try:
        document = Eaf(str(path), suppress_version_warning=True)
    except Exception as error:  # pympi raises the base class
        raise InputError(
            f"{path}: not a readable ELAN file ({error.__context__ or error})"
        ) from error
    marks, untimed = [], []
    with expecting(path, "an ELAN file"):
        recording, origin = _media(path, document.media_descriptors)
        names = chosen_parts(path, "tier", document.tiers, tier)
        participants = {document.tiers[name][2].get("PARTICIPANT") for name in names} - {None, ""}
        group = participants.pop() if len(participants) == 1 else None
        for name in names:
            aligned, referring = document.tiers[name][:2]
            annotations = document.get_annotation_data_for_tier(name) if aligned else []
            timed = [entry for entry in annotations if None not in entry[:2]]
            if referring or len(timed) < len(annotations):
                untimed.append(name)
            for start, end, text in sorted(timed):
                # With a tier for each behaviour, people leave the annotations empty.
                label, track = text.strip() or name, None if name == _FIRST_TIER else name
                span = (origin + start) / 1000, (origin + end) / 1000
                marks.append(Mark(recording, *span, label, group, track))
    if untimed:
        warn(path, f"annotations without times of their own are left out of {listed(untimed)}")
    return marks


def _media(path: Path, descriptors: list[dict[str, Any]]) -> tuple[Item, int]:
    """The first video, or else any medium, and the millisecond of it at which the marks start."""
    if not descriptors:
        raise InputError(f"{path}: no recording is linked; add one in ELAN, under Linked Files")
    media = min(descriptors, key=lambda entry: entry.get("MIME_TYPE", "").startswith("audio"))
    urls = filter(None, (media.get("RELATIVE_MEDIA_URL"), media.get("MEDIA_URL")))
    # ELAN writes spaces as they are and other programs escape them, so both are tried.
    written = [re.sub(r"^file:(//)?/?(?=\.|[A-Za-z]:)|^file:(//)?", "", url) for url in urls]
    recording = find_recording(path.parent, *written, *map(unquote, written))
    return recording, int(media.get("TIME_ORIGIN") or 0)


def write(bouts: Bouts, path: Path, folder: Path | None) -> None:
    """Write the bouts of one recording. A point event lasts a millisecond, the least there is."""
    from pympi.Elan import Eaf, to_string

    document = Eaf(author="vistransfer")
    document.remove_tier(_FIRST_TIER)
    for recording in bouts.recordings:
        file, relative = absolute_file(recording), relative_file(recording, folder)
        # ELAN looks beside the marks when the absolute address leads nowhere.
        relative = file.name if Path(relative).is_absolute() else relative
        relative = relative if relative.startswith("../") else f"./{relative}"
        kind = mimetypes.guess_type(file)[0] or "video/*"
        document.add_linked_file(file.as_uri(), relative, kind)
    for track, own in with_overlaps_apart(bouts).merged().by_track().items():
        document.add_tier(tier := track or _FIRST_TIER, part=own.groups[0])
        for start, end, label in zip(own.starts, own.ends, own.labels, strict=True):
            first = round(1000 * start)
            document.add_annotation(tier, first, max(round(1000 * end), first + 1), label)
    write_text(path, f'<?xml version="1.0" encoding="UTF-8"?>\n{to_string(document)}')
