"""Saying which parts of a recording could not be read."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from vistransfer.exceptions import PartlyReadWarning

_collected: ContextVar[tuple[list[str], ...]] = ContextVar("collected", default=())


class Undecodable(Exception):
    """Nothing can be read. The clip adds its item's name to this cause."""


def report_damage(path: Path, cause: str) -> None:
    for causes in _collected.get():
        if cause not in causes:
            causes.append(cause)
    warnings.warn(PartlyReadWarning(str(path), cause), stacklevel=2)


@contextmanager
def collecting_damage() -> Iterator[list[str]]:
    """The causes reported in this block, so that a cached result can repeat them."""
    causes: list[str] = []
    token = _collected.set((*_collected.get(), causes))
    try:
        yield causes
    finally:
        _collected.reset(token)
