"""Items: a media file or a part of one, and how that is written."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import unquote

from vistransfer.exceptions import InputError
from vistransfer.media.times import TIMECODE_RATES, parse_time, parse_timecode

VIDEO_SUFFIXES = frozenset(
    ".3gp .asf .avi .dv .flv .gif .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .seq .ts "
    ".webm .wmv .y4m".split()
)
IMAGE_SUFFIXES = frozenset(".avif .bmp .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split())
NOT_MEDIA_SUFFIXES = frozenset(
    ".csv .eaf .html .json .mat .md .npy .npz .pdf .srt .tsv .txt .vtt .xlsx .xml .zip".split()
)

_FRAGMENT = re.compile(r"(?P<path>.+)#(?P<fragment>(?:t|xywh)=[^#/\\]*)", re.DOTALL)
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
    start, end : float
        The span in seconds. `end` is None for the rest of the file.
    region : (x, y, width, height) or None
        The part of the upright picture to use, in pixels unless it was written with ``percent:``.
    """

    path: Path
    start: float = 0.0
    end: float | None = None
    region: Region | PercentRegion | None = None

    @classmethod
    def parse(cls, text: str, base: Path | None = None) -> Self:
        """Read ``match.mp4``, ``match.mp4#t=12,16`` or ``match.mp4#t=12,16&xywh=0,0,640,360``.

        A relative path is taken from `base`. Backslashes separate folders, as on Windows,
        unless a file really has that name.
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
            start, end = _parse_span(fields.pop("t", "0"))
            region = _parse_xywh(fields.pop("xywh")) if "xywh" in fields else None
            if fields:
                raise ValueError(f"unknown part {next(iter(fields))!r}")
        except ValueError as error:
            raise InputError(f"{text}: {error}; a span is written file.mp4#t=12,16") from error
        return cls(path, start, end, region)

    @property
    def is_image(self) -> bool:
        """Whether this is one still picture."""
        return self.path.suffix.lower() in IMAGE_SUFFIXES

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


def _parse_span(text: str) -> tuple[float, float | None]:
    scheme, _, rest = text.partition(":")
    times = (rest if scheme in ("npt", *TIMECODE_RATES) else text).split(",")
    if len(times) > 2:
        raise ValueError("a span has two times, with points for decimals")

    def seconds(time: str) -> float:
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
