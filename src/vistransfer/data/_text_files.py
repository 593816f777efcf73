"""Text files as people's programs save them."""

import io
from pathlib import Path

from vistransfer.exceptions import InputError

MAX_TEXT_BYTES = 512 * 2**20

# Unicode, and the code pages in which Excel saves "CSV" on Windows in each language.
_ENCODINGS = "utf-8 utf-8-sig utf-16 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp932 \
    cp949 gb18030 big5hkscs".split()


def open_text(path: Path) -> io.TextIOWrapper:
    """The file's lines, whatever its encoding, with their endings as they are."""
    import chardet

    if not path.is_file():
        raise InputError(f"{path}: {'a folder, not a table' if path.is_dir() else 'no such file'}")
    check_size(path, path.stat().st_size)
    data = path.read_bytes()
    encoding = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding=None
    )["encoding"]
    if not encoding:
        raise InputError(f"{path}: this is not text; save it as CSV or xlsx")
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace", newline="")


def check_size(path: Path, n_bytes: int) -> None:
    if n_bytes > MAX_TEXT_BYTES:
        raise InputError(f"{path}: a table may hold {MAX_TEXT_BYTES >> 20} MiB at most")
