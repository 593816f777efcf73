"""Writing files so that a crash leaves the old one whole, and checksummed archives of arrays."""

import io
import os
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from vistransfer._typing import Array, StrPath
from vistransfer.exceptions import InputError

MAX_UNPACKED_BYTES = 8 * 2**30

# What zipfile and NumPy raise, between them, for bytes that are not the archive they expect.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    MemoryError,
    OSError,
    RuntimeError,
    ValueError,
)


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Open a binary stream whose content replaces `path` only once the block has succeeded."""
    path = Path(path)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, f"cannot be written: {error.strerror}", str(path)) from error


def write_text(path: StrPath, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_write(path) as stream:
        stream.write(text.encode(errors="replace"))


def write_arrays(path: StrPath, arrays: Mapping[str, Array]) -> None:
    """Write an ``.npz`` archive atomically. Equal arrays give equal bytes."""
    with atomic_write(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_arrays(path: StrPath) -> dict[str, Array]:
    """Read an ``.npz`` archive whole, verifying its checksums and never unpickling."""
    with Path(path).open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise ValueError(f"it unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB")
                return {
                    name.removesuffix(".npy"): np.lib.format.read_array(
                        io.BytesIO(archive.read(name)), allow_pickle=False
                    )
                    for name in archive.namelist()
                }
        except _DAMAGE as error:
            raise InputError(f"{path}: damaged, or not this kind of file ({error})") from error


def cache_directory() -> Path:
    """The folder for cached vectors and networks: ``VISTRANSFER_CACHE``, or the user's cache."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vistransfer"
    return Path(os.environ.get("VISTRANSFER_CACHE") or default).expanduser()
