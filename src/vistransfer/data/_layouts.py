"""What action benchmarks say in their file names, and KTH's list of sequences."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from vistransfer.data._collection import Collection
from vistransfer.data._word_lists import read_words
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.media.item import Item

KTH_LIST = "00sequences.txt"
_KTH_FRAME_RATE = 25
_KTH_NAME = re.compile(r"(?P<group>person\d\d)_(?P<label>[a-z]+)_d\d", re.IGNORECASE)

_NAMES_WITH_GROUPS = [
    r"v_([A-Za-z]+_g\d\d)_c\d\d",  # UCF101: v_Archery_g01_c02
    r"(v_[A-Za-z_]+_\d\d)_\d\d",  # UCF YouTube: v_shooting_01_02
    r"(person\d\d)_[a-z]+_d\d(?:_uncomp)?",  # KTH: person01_boxing_d1_uncomp
    r"(.+)_\d{5}_\d{5}",  # Olympic Sports: the video's id, then two frame numbers
]
# HMDB51: the video's title and the class, then body part, camera motion, people, view, quality.
_HMDB_NAME = re.compile(r"(.+)_[fhlu]_[cn]m_np\d+_[a-z]{2}_(?:goo|med|bad)_\d+")


def group_from_name(path: Path, label: str | None) -> str | None:
    """The source video or person, if the file is named as in one of the benchmarks."""
    if match := _HMDB_NAME.fullmatch(path.stem):
        return match[1].removesuffix(f"_{label or path.parent.name}")
    matches = (re.fullmatch(pattern, path.stem) for pattern in _NAMES_WITH_GROUPS)
    return next((match[1] for match in matches if match), None)


def read_kth(listing: Path, videos: Sequence[Path]) -> Collection:
    """Each listed sequence of these videos as a span. A video that is not listed stays whole."""
    spans = _read_spans(listing)
    rows = []
    for path in videos:
        name = _KTH_NAME.match(path.stem)
        folders = path.relative_to(listing.parent).parts[:-1]
        label, group = name.group("label", "group") if name else (next(iter(folders), None), None)
        listed = spans.get(name[0].lower()) if name else None
        if not listed:
            message = f"{listing} lists no sequences for {path.name}; the whole video is used"
            warnings.warn(message, VistransferWarning, stacklevel=2)
        rows += [(Item(path, *span), label, group) for span in listed or [(0.0, None)]]
    if not rows:
        raise InputError(f"{listing}: there are no videos beside it; put it in KTH's folder")
    return Collection.from_items(*zip(*rows, strict=True), name=str(listing.parent))


def _read_spans(listing: Path) -> dict[str, list[tuple[float, float | None]]]:
    spans: dict[str, list[tuple[float, float | None]]] = {}
    for number, (name, *words) in read_words(listing):
        if not _KTH_NAME.fullmatch(name):
            if spans and re.fullmatch(r"\d+-\d+", [name, *words][-1]):
                raise InputError(f"{listing}, row {number}: these frames follow no video's name")
            continue  # the file may open with prose
        if words == ["*missing*"]:
            continue
        text = " ".join(words).lower()
        ranges = [(int(a), int(b)) for a, b in re.findall(r"(\d+) ?- ?(\d+)", text)]
        well_formed = re.fullmatch(r"frames( \d+ ?- ?\d+)+", text)
        if not well_formed or not all(1 <= first <= last for first, last in ranges):
            raise InputError(
                f"{listing}, row {number}: expected 'frames 1-95, 96-185', not {text!r}"
            )
        spans[name.lower()] = [((a - 1) / _KTH_FRAME_RATE, b / _KTH_FRAME_RATE) for a, b in ranges]
    if not spans:
        raise InputError(f"{listing}: no row like 'person01_boxing_d1 frames 1-95, 96-185'")
    return spans
