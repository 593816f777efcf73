"""Whether the files on the disk are still those that were indexed."""

import hashlib
from pathlib import Path

from vistransfer.encoders.internal import content_key
from vistransfer.exceptions import UnreadableMediaError
from vistransfer.library._entries import Entry
from vistransfer.media.images import frame_files

UNREADABLE = "unreadable"


def stamp_of(path: Path) -> str:
    """A digest of a file's size and times of change, which costs no reading."""
    try:
        states = [file.stat() for file in (frame_files(path) if path.is_dir() else [path])]
    except OSError:
        return UNREADABLE
    signs = [(state.st_size, state.st_mtime_ns, state.st_ctime_ns) for state in states]
    return hashlib.sha256(repr(signs).encode()).hexdigest()[:16]


def is_missing(entry: Entry) -> bool:
    """Whether the file that was encoded is not on the disk. Ready vectors need no file."""
    return entry.stamp is not None and not entry.item.exists


def has_changed(entry: Entry) -> bool:
    """Whether other bytes are at the entry's path than those that were encoded."""
    if entry.stamp is None or stamp_of(entry.item.path) in (entry.stamp, UNREADABLE):
        return False
    try:
        return content_key(entry.item) != entry.content
    except UnreadableMediaError:
        return False
