"""Class-by-attribute tables."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vistransfer._typing import Array, StrPath
from vistransfer.data._names import class_key
from vistransfer.data._tables import column_name, drop_titles, read_rows, table_from, write_table
from vistransfer.exceptions import InputError, VistransferWarning

_MODEL_MARK = "model-labelled"


@dataclass(frozen=True, eq=False)
class AttributeTable:
    """Which classes have which attributes.

    Attributes
    ----------
    name : str
        Where it came from, for messages.
    classes, attributes : list of str
    values : ndarray of bool, shape (n_classes, n_attributes)
    model_labelled : bool
        True when a model filled the table in. A saved table says so in its first heading.
    """

    name: str
    classes: list[str]
    attributes: list[str]
    values: Array
    model_labelled: bool = False

    def rows_for(self, classes: Iterable[str]) -> dict[str, Array]:
        """Each class's row, as the estimators take them. Case, spaces and underscores may differ.

        A missing class is an error. Classes with equal rows, and attributes that do not vary
        among these classes, get a warning.
        """
        known = dict(zip(map(class_key, self.classes), self.values, strict=True))
        names = list(dict.fromkeys(classes))
        if missing := [name for name in names if class_key(name) not in known]:
            raise InputError(f"{self.name}: no row for the class {', '.join(map(repr, missing))}")
        rows = {name: known[class_key(name)] for name in names}

        twins: dict[bytes, list[str]] = {}
        for name, row in rows.items():
            twins.setdefault(row.tobytes(), []).append(name)
        for group in twins.values():
            if len(group) > 1:
                self._warn(f"{' and '.join(group)} have the same attributes")
        values = np.array(list(rows.values()))
        constant = np.array(self.attributes)[(values == values[0]).all(axis=0)]
        if len(constant):
            some = ", ".join(constant[:3]) + (", ..." if len(constant) > 3 else "")
            self._warn(f"some attributes do not vary among these classes: {some}")
        return rows

    def save(self, path: StrPath) -> None:
        """Write the table as CSV."""
        rows = zip(self.classes, self.values.astype(int).tolist(), strict=True)
        first = f"class ({_MODEL_MARK})" if self.model_labelled else "class"
        write_table(path, [first, *self.attributes], ([name, *row] for name, row in rows))

    def _warn(self, message: str) -> None:
        warnings.warn(f"{self.name}: {message}", VistransferWarning, stacklevel=3)


def read_attributes(path: StrPath) -> AttributeTable:
    """Read a table of class names, first or under `class`, and 1 or 0 under each attribute."""
    rows = drop_titles(read_rows(path))
    table = table_from(Path(path), rows[0].cells, rows[1:])
    headings = [column_name(heading).split(" (")[0] for heading in table.header]
    named = headings.index("class") if "class" in headings else 0
    columns = [i for i, heading in enumerate(table.header) if i != named and heading]
    if not columns:
        raise InputError(f"{path}: expected a column of class names, then one for each attribute")
    found: dict[str, tuple[str, list[bool]]] = {}
    for index, (_, cells) in enumerate(table.rows):
        if not cells[named]:
            raise table.error(index, "the class name is empty")
        values = [table.truth(index, table.header[i], cells[i]) for i in columns]
        if (key := class_key(cells[named])) in found:
            if found[key][1] != values:
                raise table.error(
                    index, f"{cells[named]!r} is listed twice, with different attributes"
                )
            warnings.warn(
                f"{path}: {cells[named]!r} is listed twice", VistransferWarning, stacklevel=2
            )
        found.setdefault(key, (cells[named], values))
    classes, values_by_class = zip(*found.values(), strict=True)
    attributes = [table.header[i] for i in columns]
    marked = _MODEL_MARK in table.header[named].casefold()
    return AttributeTable(str(path), list(classes), attributes, np.array(values_by_class), marked)
