"""Feature files: ``.npz``, ``.npy``, ``.mat`` and tables of numbers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vistransfer._storage import MAX_UNPACKED_BYTES, read_arrays
from vistransfer._typing import Array
from vistransfer.data._collection import Collection
from vistransfer.data._tables import Row, Table, column_name, drop_titles, table_from
from vistransfer.exceptions import InputError

ARRAY_SUFFIXES = (".npz", ".npy", ".mat")

_ROLES = {
    "label": ("label", "labels", "y", "class"),
    "group": ("group", "groups"),
    "id": ("id", "ids"),
}


def read_array_file(path: Path, chosen: Mapping[str, str]) -> Collection:
    """Read a feature file. `chosen` names the variable for X, label, group or id."""
    suffix = path.suffix.lower()
    variables = {".npz": read_arrays, ".npy": _read_npy, ".mat": read_matlab}[suffix](path)
    listing = ", ".join(f"{name} {value.shape}" for name, value in variables.items())
    for role, name in chosen.items():
        if role not in ("X", *_ROLES):
            raise InputError(f"{path}: {role!r} is not one of X, label, group and id")
        if name not in variables:
            raise InputError(f"{path}: no variable {name!r}; it has {listing}")

    matrices = [name for name, value in variables.items() if _is_matrix(value)]
    name_of_x = chosen.get("X", "X")
    if name_of_x not in variables:
        if len(matrices) != 1:
            how = f"name them as {path.name}#X=NAME,label=NAME"
            raise InputError(f"{path}: cannot tell the features among {listing}; {how}")
        name_of_x = matrices[0]
    X = _dense(path, variables[name_of_x])

    columns = {}
    for role, usual_names in _ROLES.items():
        usual = (name for name in variables if name.lower() in usual_names)
        if name := chosen.get(role) or next(usual, ""):
            columns[role] = _dense(path, variables[name]).ravel()
    # MATLAB users often keep a sample to a column. Labels show that, even if none are asked for.
    guides = list(columns.values()) or [
        v for v in variables.values() if suffix == ".mat" and _could_be_labels(v)
    ]
    lengths = {guide.size for guide in guides}
    if X.ndim == 2 and X.shape[1] in lengths and len(X) not in lengths:
        X = X.T
    encoder = variables.get("encoder", np.array("")).ravel()
    return Collection.from_vectors(
        X,
        columns.get("label"),
        columns.get("group"),
        ids=columns.get("id"),
        name=str(path),
        fingerprint=str(encoder[0]) or None if len(encoder) else None,
    )


def read_matlab(path: Path) -> dict[str, Any]:
    """The arrays of a MATLAB file of any version. Sparse ones stay sparse; cells become text."""
    import h5py
    import scipy.io

    try:
        if h5py.is_hdf5(path):
            with h5py.File(path) as file:
                names = [n for n in file if isinstance(file.get(n, getlink=True), h5py.HardLink)]
                found = {n: _read_hdf5(path, file[n]) for n in names if not n.startswith("#")}
            return {name: value for name, value in found.items() if value is not None}
        found = scipy.io.loadmat(path)
    except InputError:
        raise
    except Exception as error:  # SciPy's parser raises whatever the damage leads it into
        raise InputError(f"{path}: not a readable MATLAB file ({error})") from error
    return {name: _cells_as_text(v) for name, v in found.items() if not name.startswith("__")}


def read_number_table(path: Path, rows: Sequence[Row]) -> Collection:
    """Read a table of numbers, with optional `id`, `label` and `group` columns under a header."""
    rows = drop_titles(rows)
    first = rows[0].cells
    # pandas heads unnamed columns 0, 1, 2, ...
    counts_columns = [cell for cell in first if cell] == [
        str(i) for i in range(sum(map(bool, first)))
    ]
    has_header = any(cell and _number(cell) is None for cell in first) or (
        counts_columns and len(first) > 2
    )
    header = first if has_header else [f"column {i + 1}" for i in range(len(first))]
    table = table_from(path, header, rows[has_header:])
    names = [column_name(cell) for cell in header]
    text = {
        role: next((name for name in usual if name in names), "") for role, usual in _ROLES.items()
    }
    numeric = [i for i, name in enumerate(names) if name and name not in text.values()]
    X = np.array([_numbers(table, index, numeric) for index in range(len(table.rows))])
    _refuse_ambiguous(table, numeric, X)
    labels, groups, ids = (table.column(name) if name else None for name in text.values())
    return Collection.from_vectors(X, labels, groups, ids=ids, name=str(path))


def _refuse_ambiguous(table: Table, columns: Sequence[int], X: Array) -> None:
    texts = [" ".join(row.cells[i] for i in columns) for row in table.rows]
    with_comma = next((index for index, text in enumerate(texts) if "," in text), None)
    if with_comma is not None and any("." in text for text in texts):
        raise table.error(with_comma, "numbers have both commas and points; use one, for decimals")
    says_total = {"total", "totals", "sum"} & set(map(column_name, table.rows[-1].cells))
    if says_total and np.allclose(X[:-1].sum(axis=0), X[-1], rtol=1e-2):
        raise table.error(-1, "this row is the total of the others; remove it")


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def _numbers(table: Table, index: int, columns: Sequence[int]) -> Array:
    cells = table.rows[index].cells
    values = np.array([_number(cells[i]) for i in columns], dtype=float)
    if len(bad := np.flatnonzero(~np.isfinite(values))):
        heading, cell = table.header[columns[bad[0]]], cells[columns[bad[0]]]
        hint = "a table needs a 'path' column, or numbers beside 'id', 'label' and 'group'"
        raise table.error(index, f"{cell!r} under {heading!r} is not a finite number; {hint}")
    return values


def _read_npy(path: Path) -> dict[str, Array]:
    try:
        # Mapping checks the header's shape against the file's size before anything is allocated.
        return {"X": np.array(np.lib.format.open_memmap(path, mode="r"))}
    except Exception as error:  # the header goes through Python's tokenizer and parser
        raise InputError(f"{path}: not a readable .npy file ({error})") from error


def _read_hdf5(path: Path, node: Any) -> Any:
    import h5py
    import scipy.sparse

    if "MATLAB_sparse" in node.attrs:
        shape = (int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1)
        return scipy.sparse.csc_array((node["data"][()], node["ir"][()], node["jc"][()]), shape)
    if not isinstance(node, h5py.Dataset) or node.external or node.is_virtual:
        return None
    _check_size(path, node.shape)
    values = np.asarray(node[()]).T  # MATLAB writes column by column
    if h5py.check_ref_dtype(node.dtype):
        cells = [_read_hdf5(path, node.file[reference]) for reference in values.ravel()]
        return np.array([str(np.ravel(cell)[0]) for cell in cells])
    if node.attrs.get("MATLAB_class") == b"char":
        return np.array(["".join(map(chr, row)).rstrip() for row in np.atleast_2d(values)])
    return values


def _cells_as_text(value: Any) -> Any:
    if value.dtype == object and all(np.size(cell) <= 1 for cell in value.flat):
        return np.array([cell.item() if np.size(cell) else None for cell in value.flat])
    return np.char.rstrip(value) if value.dtype.kind == "U" else value


def _is_matrix(value: Any) -> bool:
    return value.ndim == 2 and min(value.shape) > 1 and value.dtype.kind in "biuf"


def _could_be_labels(value: Any) -> bool:
    is_vector = isinstance(value, np.ndarray) and value.size in value.shape
    return is_vector and (value.dtype.kind != "f" or bool((value == value.round()).all()))


def _check_size(path: Path, shape: Sequence[int]) -> None:
    if 8 * np.prod(shape, dtype=float) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path}: an array of shape {shape} is over {MAX_UNPACKED_BYTES >> 30} GiB"
        )


def _dense(path: Path, value: Any) -> Array:
    if isinstance(value, np.ndarray):
        return value
    _check_size(path, value.shape)
    try:
        matrix = value.tocsc()
        matrix.check_format()  # toarray() trusts the indices
    except ValueError as error:
        raise InputError(f"{path}: a sparse matrix is damaged ({error})") from error
    return matrix.toarray()
