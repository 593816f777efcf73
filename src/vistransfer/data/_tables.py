"""Tables as people save them: CSV, TSV and xlsx in, CSV out."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from vistransfer._storage import write_text
from vistransfer._typing import StrPath
from vistransfer.exceptions import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_TABLE_BYTES = 512 * 2**20

# In order of preference: a file with semicolons may have commas too, in its numbers.
_SEPARATORS = "\t;|,"
_HEAD_ROWS = 50
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_TRUTH = dict.fromkeys(["1", "true", "yes", "y", "t", "x", "same"], True) | dict.fromkeys(
    ["0", "-1", "false", "no", "n", "f", "different", "not same"], False
)


class Row(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """The rows under a header, each as wide as it, with their numbers in the file."""

    path: Path
    header: list[str]
    rows: list[Row]

    def __contains__(self, name: str) -> bool:
        return name in map(column_name, self.header)

    def column(self, name: str) -> list[str]:
        """The column's cells; all empty if there is no such column."""
        found = [i for i, cell in enumerate(self.header) if column_name(cell) == name]
        if len(found) > 1:
            raise InputError(f"{self.path}: there are {len(found)} columns called {name!r}")
        return [row.cells[found[0]] if found else "" for row in self.rows]

    def error(self, index: int, cause: object) -> InputError:
        return InputError(f"{self.path}, row {self.rows[index].number}: {cause}")

    def truth(self, index: int, column: str, cell: str) -> bool:
        """Read yes or no, however it is spelled."""
        word = cell.casefold().replace(",", ".")
        word = f"{float(word):.17g}" if _NUMBER.fullmatch(word) else word
        if word not in _TRUTH:
            raise self.error(index, f"{column!r} must be 1 or 0 (or yes or no), not {cell!r}")
        return _TRUTH[word]


def column_name(cell: str) -> str:
    return cell.casefold().strip(" #*:")


def read_table(path: StrPath, columns: Sequence[str]) -> Table:
    """Read the table whose header is the first row to hold all of `columns`, in any case."""
    rows = read_rows(path)
    start = find_header(rows, columns)
    if start is None:
        wanted = " and ".join(map(repr, columns))
        raise InputError(f"{path}: no header with {wanted}; the first row is {rows[0].cells[:6]}")
    return table_from(Path(path), rows[start].cells, rows[start + 1 :])


def find_header(rows: Sequence[Row], columns: Sequence[str]) -> int | None:
    named = ({column_name(cell) for cell in row.cells} for row in rows[:_HEAD_ROWS])
    return next((i for i, names in enumerate(named) if names >= set(columns)), None)


def drop_titles(rows: Sequence[Row]) -> Sequence[Row]:
    """Drop the rows above a table whose column names are not known: they are the narrower ones."""
    widths = sorted(len(row.cells) for row in rows[:_HEAD_ROWS])
    return rows[
        next(i for i, row in enumerate(rows) if len(row.cells) >= widths[len(widths) // 2]) :
    ]


def table_from(path: Path, header: list[str], body: Sequence[Row]) -> Table:
    width = len(header)
    # Files joined end to end repeat their header.
    rows = [Row(n, cells + [""] * (width - len(cells))) for n, cells in body if cells != header]
    table = Table(path, header, rows)
    if not rows:
        raise InputError(f"{path}: there are no rows under the header")
    for index, row in enumerate(rows):
        if len(row.cells) > width:
            hint = "put quotes around a cell that holds the separator, as a span does"
            raise table.error(index, f"{len(row.cells)} cells under {width} headings; {hint}")
    return table


def read_rows(path: StrPath) -> list[Row]:
    """The rows that are not blank, as trimmed text, without empty cells at their ends."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: {'a folder, not a table' if path.is_dir() else 'no such file'}")
    _check_size(path, path.stat().st_size)
    rows = []
    for number, raw in _sheet_rows(path) if path.suffix.lower() == ".xlsx" else _text_rows(path):
        cells = [_unprotect(cell.strip()) for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(number, cells))
    if not rows:
        raise InputError(f"{path}: the table is empty")
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows)
    return [Row(number, cells[margin:]) for number, cells in rows] if margin else rows


def write_table(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write CSV atomically. Text that a spreadsheet would run as a formula gets a leading '."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_protect, header))
    writer.writerows(map(_protect, row) for row in rows)
    write_text(path, text.getvalue())


def _protect(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def _unprotect(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _check_size(path: Path, n_bytes: int) -> None:
    if n_bytes > MAX_TABLE_BYTES:
        raise InputError(f"{path}: a table may hold {MAX_TABLE_BYTES >> 20} MiB at most")


def _text_rows(path: Path) -> list[tuple[int, list[str]]]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = file.readlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as 'CSV UTF-8' or xlsx") from error
    head = [line for line in lines[: 10 * _HEAD_ROWS] if line.strip()][:_HEAD_ROWS]

    def rows_split_by(separator: str) -> int:
        rows = csv.reader(head, delimiter=separator)
        count = sum(len([cell for cell in row if cell.strip()]) > 1 for row in rows)
        return count if count > 1 or len(head) == 1 else 0

    try:
        separator = max(_SEPARATORS, key=rows_split_by)
        if not rows_split_by(separator):  # one column, perhaps beside empty ones
            separator = next((s for s in _SEPARATORS if all(s in line for line in head)), "\t")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}: not a readable table ({error})") from error


def _sheet_rows(path: Path) -> list[tuple[int, list[str]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # other programs write wrong ones
                rows = [["" if v is None else str(v) for v in row] for row in sheet.values]
                if sheet.sheet_state == "visible" and any(map(any, rows)):
                    sheets[sheet.title] = rows
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(f"{path}: not a readable xlsx workbook ({error})") from error
    if len(sheets) > 1:
        raise InputError(f"{path}: several sheets hold data ({', '.join(sheets)}); keep one")
    return list(enumerate(next(iter(sheets.values()), []), start=1))
