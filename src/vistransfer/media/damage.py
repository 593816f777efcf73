"""Saying which parts of a recording could not be read."""

from pathlib import Path

from vistransfer._parallel import warn_caller
from vistransfer.exceptions import PartlyReadWarning


class Undecodable(Exception):
    """Nothing can be read. The clip adds its item's name to this cause."""


def report_damage(path: Path, cause: str) -> None:
    warn_caller(PartlyReadWarning(str(path), cause))
