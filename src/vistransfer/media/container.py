"""Opening a local file with FFmpeg, and reading its packets past any damage."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import av

from vistransfer.media.damage import Undecodable

# These would make FFmpeg open what a file names, run it as a script, or draw text as video.
_REFUSED_FORMATS = frozenset(
    "concat dash dvdvideo hls image2 imf rtp rtsp sap sdp vobsub webm_dash_manifest "
    "avisynth lavfi vapoursynth adf bin idf tty xbin".split()
)
# A demuxer that fails so often in a row has reached the end of what it can read.
_MOST_FAILURES = 100
# Before version 19, which has no such argument, PyAV refuses a file whose tags are not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__[:3] == "18." else {}


def open_container(path: Path) -> Any:
    """The PyAV container, which the caller closes."""
    try:
        if not path.stat().st_size:
            raise Undecodable("the file is empty")
        options = {"protocol_whitelist": "file", "format_whitelist": _allowed_formats()}
        # "file:" keeps a colon in the name from being read as a protocol.
        address = f"file:{path.absolute()}"
        return av.open(address, container_options=options, **_ANY_TAGS)
    except FileNotFoundError as error:
        raise Undecodable("no such file") from error
    except PermissionError as error:
        raise Undecodable("no permission to read it") from error
    except (av.FFmpegError, OSError) as error:
        raise Undecodable(_why_closed(path, error.strerror)) from error


@cache
def _allowed_formats() -> str:
    names = {name for group in av.formats_available for name in group.split(",")}
    return ",".join(sorted(names - _REFUSED_FORMATS))


def _why_closed(path: Path, cause: str | None) -> str:
    with path.open("rb") as file:
        head = file.read(4096)
    if head.lstrip(b"\xef\xbb\xbf").startswith((b"#EXTM3U", b"ffconcat")):
        return "a playlist is not followed; give the files that it lists"
    if head[4:8] == b"ftyp" and b"mdat" in head and b"moov" not in head:
        return "truncated before its index was written; a repair tool such as untrunc may help"
    return f"truncated, damaged or not a video ({cause})"


def video_streams(container: Any) -> list[Any]:
    cover_art = av.stream.Disposition.attached_pic
    return [stream for stream in container.streams.video if not stream.disposition & cover_art]


def read_packets(container: Any, *streams: Any) -> Iterator[Any]:
    """The packets of some streams, or of all, from where the container stands."""
    failures = 0
    while failures < _MOST_FAILURES:
        try:
            for packet in container.demux(*streams):
                if packet.size:
                    failures = 0
                    yield packet
        except av.FFmpegError:
            failures += 1
        except IndexError:  # PyAV raises this at the end of a file in which a new stream began
            return
        else:
            return


def chapter_span(path: Path, title: str) -> tuple[float, float]:
    with open_container(path) as container:
        chapters = {c["metadata"].get("title", str(c["id"])): c for c in container.chapters()}
    if title not in chapters:
        raise Undecodable(f"no chapter {title!r}; it has {', '.join(chapters) or 'none'}")
    chapter = chapters[title]
    unit = chapter["time_base"]
    return float(chapter["start"] * unit), float(chapter["end"] * unit)


def seconds_since_creation(path: Path, moment: str) -> float:
    """How far into the recording a date and time lies. One with no zone is in UTC."""
    with open_container(path) as container:
        created = container.metadata.get("creation_time")
    if not created:
        raise Undecodable("the file does not say when it was recorded")
    dates = map(datetime.fromisoformat, (created, moment))
    start, wanted = (date if date.tzinfo else date.replace(tzinfo=UTC) for date in dates)
    if wanted < start:
        raise Undecodable(f"the recording starts later, at {created}")
    return (wanted - start).total_seconds()
