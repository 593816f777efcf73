"""Benchmarks' text lists, in which any spacing or punctuation separates the words of a line."""

import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from vistransfer.data._text_files import open_text

_WORD = re.compile(r'[^\s,;|"]+')


class Row(NamedTuple):
    number: int
    cells: list[str]


def read_words(path: Path, limit: int | None = None) -> list[Row]:
    """The words of each line that has any, or of the first `limit` such lines."""
    with open_text(path) as file:
        rows = (Row(number, _WORD.findall(line)) for number, line in enumerate(file, start=1))
        return list(islice((row for row in rows if row.cells), limit))
