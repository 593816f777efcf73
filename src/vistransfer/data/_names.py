"""Matching names that differ only in how they are typed."""

import re
import unicodedata
from collections.abc import Iterable

# How a whole number comes out of a program that holds it as a float: 1.0, 1,00 or 1.000e+00.
_WHOLE_FLOAT = re.compile(r"-?\d+[.,]0+|-?\d\.\d+e\+0\d")


def class_key(name: str) -> str:
    """The form in which classes are matched: ``PushUps``, ``push ups`` and ``push_ups`` agree."""
    return re.sub(r"[\s_]+|(?<=[^\W\d])-(?=[^\W\d])", "", _group_key(name))


def unify_spellings(names: Iterable[str | None], known: Iterable[str] = ()) -> list[str | None]:
    """Spell each class as in `known`, or else as it first appears."""
    names = list(names)
    first = {class_key(name): name for name in known}
    spelling = {n: first.setdefault(class_key(n), n) for n in dict.fromkeys(names) if n}
    return [name and spelling[name] for name in names]


def unify_groups(names: Iterable[str | None]) -> list[str | None]:
    """Spell each group as it first appears. Unlike classes, ``1_11`` and ``11_1`` differ."""
    names, first = list(names), dict[str, str]()
    spelling = {n: first.setdefault(_group_key(n), n) for n in dict.fromkeys(names) if n}
    return [name and spelling[name] for name in names]


def without_zero_decimals(cells: list[str]) -> list[str]:
    """``1`` for ``1.0``, if the whole column is such: pandas writes it so when a cell is empty."""
    plain = {cell: _whole_number(cell) for cell in set(cells)}
    are_whole = all(re.fullmatch(r"(-?\d+)?", text) for text in plain.values())
    return [plain[cell] for cell in cells] if are_whole else cells


def _group_key(name: str) -> str:
    return _whole_number(" ".join(unicodedata.normalize("NFC", name).casefold().split()))


def _whole_number(text: str) -> str:
    if not _WHOLE_FLOAT.fullmatch(text):
        return text
    if "e" not in text:
        return re.split("[.,]", text)[0]
    return str(int(float(text))) if float(text).is_integer() else text
