"""Pair lists in the form of Labeled Faces in the Wild."""

import math
from itertools import pairwise
from pathlib import Path

import numpy as np

from vistransfer.data._named_pairs import NamedPairs
from vistransfer.data._word_lists import Row, read_words
from vistransfer.exceptions import InputError

_HEAD_ROWS = 10


def is_pair_list(path: Path) -> bool:
    """Whether this text file has a row of counts, and under it ``NAME 1 4``."""
    if path.suffix.lower() != ".txt" or not path.is_file():
        return False
    return _counts_row(read_words(path, _HEAD_ROWS)) is not None


def read_pair_list(path: Path) -> NamedPairs:
    """Read the counts (``FOLDS N``, or ``N``), then each fold's N same and N not-same pairs."""
    rows = read_words(path)
    start = _counts_row(rows) or 0
    counts, body = [int(word) for word in rows[start].cells], rows[start + 1 :]
    sides = []
    for number, words in body:
        if (pair := _pair(words)) is None:
            raise InputError(
                f"{path}, row {number}: expected NAME 1 4 or NAME 1 NAME 2; got {words}"
            )
        sides.append(pair)
    if len(body) != (promised := 2 * math.prod(counts)):
        where = f"{path}, row {rows[start].number}"
        raise InputError(f"{where}: this promises {promised} pairs, but {len(body)} follow")
    labels = np.array([[name for name, _ in pair] for pair in sides])
    names = np.array([[f"{name}_{number:04}" for name, number in pair] for pair in sides])
    folds = (1 + np.arange(len(body)) // (2 * counts[-1])).astype(str) if counts[1:] else None
    return NamedPairs(path, names, labels, labels[:, 0] == labels[:, 1], folds)


def _counts_row(rows: list[Row]) -> int | None:
    for index, (row, following) in enumerate(pairwise(rows[:_HEAD_ROWS])):
        if len(row.cells) <= 2 and all(map(str.isdecimal, row.cells)) and _pair(following.cells):
            return None if following.cells[0][0].isdecimal() else index
    return None


def _pair(words: list[str]) -> list[tuple[str, int]] | None:
    full = [*words[:2], words[0], words[2]] if len(words) == 3 else words
    if len(full) != 4 or not (full[1].isdecimal() and full[3].isdecimal()):
        return None
    return [(full[0], int(full[1])), (full[2], int(full[3]))]
