"""Tables whose rows are media: whole files, or spans from `start` to `end`."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vistransfer.data._collection import ROLES, Collection
from vistransfer.data._names import unify_groups, unify_spellings, without_zero_decimals
from vistransfer.data._sheets import Sheet
from vistransfer.data._tables import Table, column_name, table_under
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.media.item import Item
from vistransfer.media.times import parse_time

# The headings that each column goes by, the first to be present taking it.
_HEADINGS = {
    "path": ("path", "file", "filename", "video", "recording"),
    "label": (*ROLES["label"], "behaviour", "behavior", "action", "activity"),
    "group": ROLES["group"],
    "start": ("start", "start time", "onset", "begin"),
    "end": ("end", "end time", "stop", "stop time"),
    "track": ("track",),
    "probability": ("probability",),
}
# Columns of this package's own tables, which are not worth a warning when they come back.
_OWN_EXTRAS = re.compile(r"id|p\(.*\)", re.DOTALL)
_UNGROUPED = re.compile(r"[1-9]\d*|\d+[.,]\d\d?")


class ItemHeader(NamedTuple):
    """A row of a sheet, its headings in plain form, and each one's key in `_HEADINGS` or ""."""

    row: int
    names: list[str]
    roles: list[str]


def find_item_header(sheet: Sheet) -> ItemHeader | None:
    """The first row that heads a column of media."""
    for row, cells in enumerate(sheet.head):
        names = [column_name(cell.replace("_", " ")).removesuffix(" (s)") for cell in cells]
        taken = {
            next((name for name in usual if name in names), None): role
            for role, usual in _HEADINGS.items()
        }
        roles = [taken.get(name, "") for name in names]
        has_times = "start" in roles and "end" in roles
        # `predict --window` lists its recordings under `id`. So does a table of features its rows,
        # but that has further columns.
        is_own = all(name in taken or _OWN_EXTRAS.fullmatch(name) for name in names)
        if has_times and is_own and "id" in names and "path" not in roles:
            roles[names.index("id")] = "path"
        if "path" in names or (has_times and "path" in roles):
            return ItemHeader(row, names, roles)
    return None


def find_item_table(sheet: Sheet) -> Table | None:
    """The table of media in a sheet, with its headings renamed to the keys of `_HEADINGS`."""
    if (header := find_item_header(sheet)) is None:
        return None
    table = table_under(sheet, header.row)
    others = (i for i, role in enumerate(header.roles) if not role)
    unused = [i for i in others if not _OWN_EXTRAS.fullmatch(header.names[i])]
    table.warn_of_unused(unused, f"a table of media may have {', '.join(_HEADINGS)}")
    table = replace(table, header=header.roles)
    if header.names[paths := header.roles.index("path")] == "id":
        # Ids are as they were typed, from the folder in which the command ran.
        cells = table.column("path")
        for cell, item in items_in(table, cells, must_exist=False).items():
            if not item.exists and (typed := Item.parse(cell, Path.cwd())).exists:
                table.cells[table.cells[:, paths] == cell, paths] = str(typed)
    return table


def read_item_table(table: Table) -> Collection:
    """The rows' items, with their labels and groups."""
    cells = table.column("path")
    files = items_in(table, cells)
    items = spans_in(table, [files[cell] for cell in cells])
    ids = [_span_id(cell, files[cell], item) for cell, item in zip(cells, items, strict=True)]
    labels = unify_spellings(without_zero_decimals(table.column("label")))
    groups = unify_groups(without_zero_decimals(table.column("group")))
    return without_instants(
        Collection.from_items(items, labels, groups, ids=ids, name=str(table.path))
    )


def _span_id(cell: str, written: Item, span: Item) -> str:
    if span == written:
        return cell
    return (cell.rpartition("#")[0] if written.fragment else cell) + span.fragment


def without_instants(spans: Collection) -> Collection:
    """The spans that have a length. A point event has no frames to describe."""
    lasting = [row for row, item in enumerate(spans.items or ()) if item.start != item.end]
    if not lasting:
        raise InputError(f"{spans.name}: there is no span that has a length")
    if left_out := len(spans) - len(lasting):
        message = f"{spans.name}: point events have no length, and {left_out} are left out"
        warnings.warn(message, VistransferWarning, stacklevel=2)
    return spans.take(lasting)


def items_in(table: Table, cells: Sequence[str], *, must_exist: bool = True) -> dict[str, Item]:
    """The item for each distinct cell of a column."""

    def read(cell: str) -> Item:
        if not cell:
            raise InputError("the path is empty")
        item = Item.parse(cell, table.path.parent)
        if must_exist and not item.exists:
            raise InputError(f"{item.path}: no such file (paths start at the table)")
        return item

    return table.convert(cells, read)


def spans_in(table: Table, items: Sequence[Item]) -> list[Item]:
    """Each row's item from its `start` to its `end`, which count from the start of the file."""
    starts, ends = (times_in(table, name) for name in ("start", "end"))
    cells = np.array([table.column("start"), table.column("end")], object).T
    # Times often have three decimals, but then all of them do.
    if any(_UNGROUPED.fullmatch(cell) for cell in cells.flat):
        table.refuse_thousands(cells)
    spans = []
    for index, (item, start, end) in enumerate(zip(items, starts, ends, strict=True)):
        start, end = item.start if start is None else start, item.end if end is None else end
        if end is not None and end < start:
            raise table.error(index, f"the end, {end:g} s, is before the start, {start:g} s")
        if start < item.start - 0.001:  # times are written to a millisecond
            cause = f"{start:g} s is before the span in its path"
            raise table.error(index, f"{cause}; times count from the start of the file")
        spans.append(replace(item, start=start, end=end))
    return spans


def times_in(table: Table, name: str) -> list[float | None]:
    """A column of seconds or clock times, with None for an empty cell."""
    cells = table.column(name)
    seconds = table.convert(cells, lambda cell: parse_time(cell) if cell else None)
    return [seconds[cell] for cell in cells]
