"""Benchmarks' text lists, in which any spacing or punctuation separates the words of a line."""

import re
from itertools import islice
from pathlib import Path

from vistransfer.data._tables import Row, _check_size

_WORD = re.compile(r'[^\s,;|"]+')


def read_words(path: Path, limit: int | None = None) -> list[Row]:
    """The words of each line that has any, or of the first `limit` such lines."""
    _check_size(path, path.stat().st_size)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        rows = (Row(number, _WORD.findall(line)) for number, line in enumerate(file, start=1))
        return list(islice((row for row in rows if row.cells), limit))
