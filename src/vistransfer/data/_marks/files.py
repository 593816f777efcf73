"""Reading and writing bouts in the format that a file's suffix names."""

from pathlib import Path
from typing import TypeAlias

from vistransfer._faces import from_later_layer
from vistransfer._typing import StrPath
from vistransfer.data._bouts import Bouts
from vistransfer.data._marks import table
from vistransfer.exceptions import InputError

Marks: TypeAlias = Bouts | StrPath

_WRITERS = {".csv": table.write}
BOUT_SUFFIXES = tuple(_WRITERS)


def read_bouts(marks: Marks) -> Bouts:
    """Read anything that the command takes as MARKS. The recordings need not be present."""
    if isinstance(marks, Bouts):
        return marks
    path = Path(marks)
    if (path / "library.sqlite").is_file():
        return from_later_layer("read_library_marks")(path)
    return table.read(path)


def write_bouts(bouts: Bouts, path: StrPath) -> list[Path]:
    """Write bouts in the format that the suffix names, and return the files written."""
    (path,) = files = bout_files(path, bouts.recordings)
    _WRITERS[path.suffix.lower()](bouts, path)
    return files


def bout_files(path: StrPath, recordings: list[str]) -> list[Path]:
    """The files that `write_bouts` will write for these recordings. It refuses unknown suffixes."""
    path = Path(path)
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: bouts are written as {', '.join(BOUT_SUFFIXES)}")
    return [path]
