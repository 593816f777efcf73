"""Items: a media file or a part of one, and how that is written."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import unquote

from vistransfer.exceptions import InputError
from vistransfer.media.damage import Undecodable
from vistransfer.media.times import TIMECODE_RATES, parse_time, parse_timecode

VIDEO_SUFFIXES = frozenset(
    ".264 .265 .3g2 .3gp .asf .avi .cine .dav .divx .dv .f4v .flv .gif .h264 .h265 .hevc .ivf .m2t "
    ".m2ts .m2v .m4v .mjpeg .mjpg .mkv .mov .mp4 .mpeg .mpg .mts .mxf .nut .ogv .seq .ser .tod .ts "
    ".vob .webm .wmv .y4m".split()
)
IMAGE_SUFFIXES = frozenset(
    ".apng .avif .avifs .bmp .jfif .jp2 .jpe .jpeg .jpg .pbm .pgm .png .pnm .ppm .tif .tiff "
    ".webp".split()
)
# A file with any other suffix, or with none, is tried.
NOT_MEDIA_SUFFIXES = frozenset(
    ".aae .bdm .bdmv .boris .bup .cfg .clpi .cpi .csv .db .doc .docx .eaf .htm .html .ifo .ini "
    ".ipynb .json .jsonl .log .m .mat .md .model .moi .mpl .mpls .npy .npz .ods .parquet .pdf "
    ".pfsx .pptx .py .pyc .r .rst .sh .srt .toml .tsv .txt .vt .vtt .xls .xlsx .xml .xmp .yaml "
    ".yml".split()
)
# Cameras write these small copies beside each recording.
PROXY_SUFFIXES = frozenset([".lrf", ".lrv", ".thm"])

_FRAGMENT = re.compile(r"(?P<path>.+)#(?P<fragment>(?:t|xywh|track|id)=[^#/\\]*)", re.DOTALL)
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)

Region = tuple[int, int, int, int]


class PercentRegion(NamedTuple):
    """A region in hundredths of the picture's width and height."""

    x: int
    y: int
    width: int
    height: int
    unit: str = "percent"  # keeps it unequal to the same numbers in pixels


@dataclass(frozen=True)
class Item:
    """A video, an image or a folder of numbered frames; all of it, or a part.

    Attributes
    ----------
    path : Path
        The file or folder.
    start, end : float
        The span in seconds. `end` is None for the rest of the file.
    region : (x, y, width, height) or None
        The part of the upright picture to use, in pixels unless it was written with ``percent:``.
    track : int or None
        Which video track of the file, counted from 1. None is the first.
    """

    path: Path
    start: float = 0.0
    end: float | None = None
    region: Region | PercentRegion | None = None
    track: int | None = None

    @classmethod
    def parse(cls, text: str, base: Path | None = None) -> Self:
        """Read ``match.mp4``, ``match.mp4#t=12,16`` or ``match.mp4#t=12,16&xywh=0,0,640,360``.

        Parameters
        ----------
        text : str
            The item. Backslashes separate folders, as on Windows, unless a file has that name.
        base : Path, default=None
            The folder from which a relative path is taken. None is the working directory.
        """
        if _URL.match(text):
            raise InputError(f"{text}: only local files are read; download it first")
        base = base or Path()
        match = None if _exists(base / text) else _FRAGMENT.fullmatch(text)
        name = match["path"] if match else text
        path = base / (name if _exists(base / name) else name.replace("\\", "/"))
        if not match:
            return cls(path)
        try:
            parts = (part.partition("=") for part in match["fragment"].split("&") if part)
            fields = {name: unquote(value) for name, _, value in parts}
            start, end = _parse_span(fields.pop("t", "0"), path)
            if "id" in fields:
                from vistransfer.media.container import chapter_span

                start, end = chapter_span(path, fields.pop("id"))
            track = _parse_track(fields.pop("track")) if "track" in fields else None
            region = _parse_xywh(fields.pop("xywh")) if "xywh" in fields else None
            if fields:
                raise ValueError(f"unknown part {next(iter(fields))!r}")
        except Undecodable as error:
            raise InputError(f"{text}: {error}") from error
        except ValueError as error:
            raise InputError(f"{text}: {error}; a span is written file.mp4#t=12,16") from error
        return cls(path, start, end, region, track)

    @property
    def is_image(self) -> bool:
        """Whether this is one still picture. An image with several frames is a clip."""
        if self.path.suffix.lower() not in IMAGE_SUFFIXES:
            return False
        from vistransfer.media.pages import page_lengths

        return not page_lengths(self.path)

    @property
    def exists(self) -> bool:
        """Whether there is a file or folder at `path`."""
        return _exists(self.path)

    @property
    def fragment(self) -> str:
        """What follows the path when the item is written; empty for a whole file."""
        parts = []
        if self.start or self.end is not None:
            times = [self.start] if self.end is None else [self.start, self.end]
            parts.append("t=" + ",".join(f"{time:.6f}".rstrip("0").rstrip(".") for time in times))
        if self.region:
            unit = "percent:" if isinstance(self.region, PercentRegion) else ""
            parts.append(f"xywh={unit}" + ",".join(map(str, self.region[:4])))
        if self.track:
            parts.append(f"track={self.track}")
        return "#" + "&".join(parts) if parts else ""

    def __str__(self) -> str:
        return f"{self.path}{self.fragment}"


def parse_region(text: str) -> Region:
    """Read ``x,y,width,height`` in pixels."""
    match = re.fullmatch(r"(\d+),(\d+),([1-9]\d*),([1-9]\d*)", text.replace(" ", ""))
    if not match:
        raise InputError(f"a region is x,y,width,height in whole pixels, not {text!r}")
    x, y, width, height = map(int, match.groups())
    return x, y, width, height


def is_hidden(path: Path) -> bool:
    """Whether this is something that a system leaves among users' files, such as ``._clip.mp4``."""
    return path.name.startswith(".") or path.name in ("__MACOSX", "@eaDir")


def natural_key(path: Path) -> list[str | int]:
    """Sorts ``frame2`` before ``frame10``."""
    parts = re.split(r"([0-9]+)", path.as_posix())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # a name too long to be a file's
        return False


def _parse_span(text: str, path: Path) -> tuple[float, float | None]:
    scheme, _, rest = text.partition(":")
    times = (rest if scheme in ("npt", "clock", *TIMECODE_RATES) else text).split(",")
    if len(times) > 2:
        raise ValueError("a span has two times, with points for decimals")

    def seconds(time: str) -> float:
        if scheme == "clock":
            from vistransfer.media.container import seconds_since_creation

            return seconds_since_creation(path, time)
        return parse_timecode(time, scheme) if scheme in TIMECODE_RATES else parse_time(time)

    start = seconds(times[0]) if times[0] else 0.0
    end = seconds(times[1]) if times[1:] and times[1] else None
    if end is not None and end <= start:
        raise ValueError("the span must end after its start")
    return start, end


def _parse_xywh(text: str) -> Region | PercentRegion:
    if not text.startswith("percent:"):
        return parse_region(text.removeprefix("pixel:"))
    region = PercentRegion(*parse_region(text.removeprefix("percent:")))
    if max(region.x + region.width, region.y + region.height) > 100:
        raise ValueError("the region reaches past 100 percent")
    return region


def _parse_track(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ValueError("a track is a number from 1")
    return int(text)
