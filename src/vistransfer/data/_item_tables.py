"""Tables whose rows are media: whole files, or spans from `start` to `end`."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vistransfer.data._collection import Collection
from vistransfer.data._names import unify_spellings
from vistransfer.data._tables import Row, Table, column_name, find_header, table_from
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.media.item import Item

# What `predict --window` writes: its recordings are under `id`.
_WINDOW_COLUMNS = ["id", "label", "probability", "start", "end"]


def find_item_table(path: Path, rows: Sequence[Row]) -> Table | None:
    """The table under the first header that has a column of media, if there is one."""
    for columns in (["path"], _WINDOW_COLUMNS):
        if (start := find_header(rows, columns)) is not None:
            header = ["path" if column_name(c) == columns[0] else c for c in rows[start].cells]
            body = [row for row in rows[start + 1 :] if row.cells != rows[start].cells]
            return table_from(path, header, body)
    return None


def read_item_table(table: Table) -> Collection:
    """The rows' items, with their labels and groups."""
    cells = table.column("path")
    files = items_in(table, cells)
    items = spans_in(table, [files[cell] for cell in cells])
    ids = [
        cell if item == files[cell] else cell.removesuffix(files[cell].fragment) + item.fragment
        for cell, item in zip(cells, items, strict=True)
    ]
    labels, groups = unify_spellings(table.column("label")), unify_spellings(table.column("group"))
    return without_instants(
        Collection.from_items(items, labels, groups, ids=ids, name=str(table.path))
    )


def without_instants(spans: Collection) -> Collection:
    """The spans that have a length. A point event has no frames to describe."""
    lasting = [row for row, item in enumerate(spans.items or ()) if item.start != item.end]
    if not lasting:
        raise InputError(f"{spans.name}: every span ends where it starts")
    if left_out := len(spans) - len(lasting):
        message = f"{spans.name}: {left_out} point events have no length, and are left out"
        warnings.warn(message, VistransferWarning, stacklevel=2)
    return spans.take(lasting)


def items_in(table: Table, cells: Sequence[str], *, must_exist: bool = True) -> dict[str, Item]:
    """The item for each distinct cell of a column."""
    items: dict[str, Item] = {}
    for cell in dict.fromkeys(cells):
        try:
            if not cell:
                raise InputError("the path is empty")
            items[cell] = Item.parse(cell, table.path.parent)
            if must_exist and not items[cell].exists:
                raise InputError(f"{items[cell].path}: no such file (paths start at the table)")
        except InputError as error:
            raise table.error(cells.index(cell), error) from error
    return items


def spans_in(table: Table, items: Sequence[Item]) -> list[Item]:
    """Each row's item from its `start` to its `end`, which count from the start of the file."""
    spans = []
    times = zip(items, table.column("start"), table.column("end"), strict=True)
    for index, (item, first, last) in enumerate(times):
        start = _seconds(table, index, "start", first) if first else item.start
        end = _seconds(table, index, "end", last) if last else item.end
        if end is not None and end < start:
            raise table.error(index, f"the end, {end:g} s, is before the start, {start:g} s")
        spans.append(replace(item, start=start, end=end))
    return spans


def _seconds(table: Table, index: int, column: str, cell: str) -> float:
    try:
        seconds = float(cell.replace(",", "."))
    except ValueError:
        seconds = -1
    if not 0 <= seconds < float("inf"):
        raise table.error(index, f"{column!r} must be seconds or a clock time, not {cell!r}")
    return seconds
