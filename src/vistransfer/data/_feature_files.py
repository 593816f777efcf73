"""Feature files: ``.npz``, ``.npy`` and ``.mat``."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vistransfer._storage import MAX_UNPACKED_BYTES, OBJECTS, read_arrays
from vistransfer._typing import Array
from vistransfer.data._collection import ROLES, Collection
from vistransfer.exceptions import InputError, VistransferWarning

ARRAY_SUFFIXES = (".npz", ".npy", ".mat")


def read_array_file(path: Path, chosen: Mapping[str, str]) -> Collection:
    """Read a feature file. `chosen` names the variable for X, label, group or id."""
    suffix = path.suffix.lower()
    variables = {".npz": read_arrays, ".npy": _read_npy, ".mat": read_matlab}[suffix](path)
    listing = ", ".join(f"{name} {value.shape}" for name, value in variables.items())
    for role, name in chosen.items():
        if role not in ("X", *ROLES):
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
    for role, usual_names in ROLES.items():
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
    names = _dense(path, variables.get("feature_names", np.array([]))).ravel()
    return Collection.from_vectors(
        X,
        columns.get("label"),
        columns.get("group"),
        ids=columns.get("id"),
        name=str(path),
        fingerprint=str(encoder[0]) or None if len(encoder) else None,
        feature_names=names if len(names) else None,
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
    arrays = {}
    for name, value in found.items():
        if isinstance(value, scipy.io.matlab.MatlabOpaque):
            _warn_of_object(path, value[0][0].decode() if name == "None" else name)
        elif not name.startswith("__"):
            arrays[name] = _cells_as_text(value)
    return arrays


def _warn_of_object(path: Path, name: str) -> None:
    cause = f"{name!r} is a string array, a categorical or a table, which only MATLAB can read"
    warnings.warn(f"{path}: {cause}; save labels with cellstr", VistransferWarning, stacklevel=2)


def _read_npy(path: Path) -> dict[str, Array]:
    try:
        # Mapping checks the header's shape against the file's size before anything is allocated.
        return {"X": np.array(np.lib.format.open_memmap(path, mode="r"))}
    except Exception as error:  # the header goes through Python's tokenizer and parser
        cause = OBJECTS if "Python objects" in str(error) else f"not a readable .npy file ({error})"
        raise InputError(f"{path}: {cause}") from error


def _read_hdf5(path: Path, node: Any) -> Any:
    import h5py
    import scipy.sparse

    if "MATLAB_sparse" in node.attrs:
        shape = (int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1)
        return scipy.sparse.csc_array((node["data"][()], node["ir"][()], node["jc"][()]), shape)
    if not isinstance(node, h5py.Dataset) or node.external or node.is_virtual:
        return None
    if node.attrs.get("MATLAB_empty"):  # what is stored is then the empty array's shape
        return np.array([])
    if "MATLAB_object_decode" in node.attrs:
        _warn_of_object(path, node.name.lstrip("/"))
        return None
    _check_size(path, node.shape)
    values = np.asarray(node[()]).T  # MATLAB writes column by column
    if h5py.check_ref_dtype(node.dtype):
        cells = [_read_hdf5(path, node.file[reference]) for reference in values.ravel()]
        return _cells_as_text(np.fromiter(cells, object, len(cells)))
    if node.attrs.get("MATLAB_class") == b"char":
        return np.array(["".join(map(chr, row)).rstrip() for row in np.atleast_2d(values)])
    return values


def _cells_as_text(value: Any) -> Any:
    if value.dtype == object and all(np.size(cell) <= 1 for cell in value.flat):
        return np.array([np.ravel(c).item() if np.size(c) else None for c in value.flat], object)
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
