"""Class-by-attribute tables."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from vistransfer._typing import Array, StrPath
from vistransfer.data._names import class_key
from vistransfer.data._sheets import read_sheet
from vistransfer.data._table_writing import write_table
from vistransfer.data._tables import column_name, find_header, first_full_row, table_under, truth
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
        The names of the rows and of the columns.
    values : ndarray of bool, shape (n_classes, n_attributes)
        Whether each class has each attribute.
    model_labelled : bool
        True when a model filled the table in. A saved table says so in its first heading.

    Examples
    --------
    >>> import numpy as np
    >>> from vistransfer.data import AttributeTable
    >>> table = AttributeTable("mine", ["run", "sit"], ["fast"], np.array([[True], [False]]))
    >>> table.rows_for(["Run", "Sit"])["Run"].tolist()
    [True]
    """

    name: str
    classes: list[str]
    attributes: list[str]
    values: Array
    model_labelled: bool = False

    def rows_for(self, classes: Iterable[str]) -> dict[str, Array]:
        """The row of each of `classes`, as the estimators take them.

        Case, spaces and underscores may differ. A missing class is an error. Classes with equal
        rows, and attributes that do not vary among these classes, get a warning.

        Parameters
        ----------
        classes : iterable of str
            The names of the classes that are wanted.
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
        """Write the table, so that :func:`read_attributes` reads it back.

        Parameters
        ----------
        path : str or Path
            The file to write: xlsx or TSV if the suffix says so, and otherwise CSV.
        """
        rows = zip(self.classes, self.values.astype(int).tolist(), strict=True)
        first = f"class ({_MODEL_MARK})" if self.model_labelled else "class"
        write_table(path, [first, *self.attributes], ([name, *row] for name, row in rows))

    def _warn(self, message: str) -> None:
        warnings.warn(f"{self.name}: {message}", VistransferWarning, stacklevel=3)


def read_attributes(path: StrPath) -> AttributeTable:
    """Read a table of class names, and yes or no under each attribute.

    Parameters
    ----------
    path : str or Path
        The classes are in its first column, or under `class`. If no cell says no, as in a table
        of ticks, the empty ones do.
    """
    sheet = read_sheet(path)
    start = find_header(sheet, ["class"])
    table = table_under(sheet, first_full_row(sheet) if start is None else start)
    headings = [column_name(heading).split(" (")[0] for heading in table.header]
    named = headings.index("class") if "class" in headings else 0
    columns = [i for i, heading in enumerate(table.header) if i != named and heading]
    if not columns:
        raise InputError(f"{path}: expected a column of class names, then one for each attribute")
    columns = table.without_remarks(columns, truth)
    answers = [table.cells[:, i].tolist() for i in columns]
    attributes = [table.header[i] for i in columns]
    is_ticked = all(truth(cell) for cells in answers for cell in set(cells) if cell)
    values = np.column_stack(
        [
            table.truths(heading, cells, blank_is_no=is_ticked)
            for heading, cells in zip(attributes, answers, strict=True)
        ]
    )
    classes = table.cells[:, named]
    first_row: dict[str, int] = {}
    for row, name in enumerate(classes):
        if not name:
            raise table.error(row, "the class name is empty")
        if (first := first_row.setdefault(class_key(name), row)) != row:
            if (values[first] != values[row]).any():
                raise table.error(row, f"{name!r} is listed twice, with different attributes")
            warnings.warn(f"{path}: {name!r} is listed twice", VistransferWarning, stacklevel=2)
    rows = list(first_row.values())
    marked = _MODEL_MARK in table.header[named].casefold()
    return AttributeTable(str(path), classes[rows].tolist(), attributes, values[rows], marked)
