"""The inputs of the survey's classifier experiments, as vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vistransfer.data import Collection, read_collection
from vistransfer.data._feature_files import read_matlab
from vistransfer.exceptions import InputError
from vistransfer.solvers.linalg import unit_rows


def read_classes(source: str) -> Collection:
    """An INPUT, or a MATLAB file of one-against-background tasks as Caltech-256's are shared.

    There, cell (class, descriptor) of `p` holds rows, and that of `t` their labels, +1 or -1.
    """
    path = Path(source)
    found = read_matlab(path) if path.suffix.lower() == ".mat" and path.is_file() else {}
    if not {"p", "t", "names"} <= set(found) or found["p"].dtype != object:
        return read_collection(source)
    try:
        rows, labels = [], []
        for name, cells, signs in zip(found["names"].ravel(), found["p"], found["t"], strict=True):
            # Signed roots at unit length put histograms and other descriptors on one scale.
            rows.append(np.hstack([unit_rows(np.sign(X) * np.sqrt(np.abs(X))) for X in cells]))
            labels.append(np.where(signs[0].ravel() > 0, name, "background"))
        X, first = np.unique(np.vstack(rows), axis=0, return_index=True)  # tasks share negatives
        return Collection.from_vectors(unit_rows(X), np.concatenate(labels)[first], name=source)
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the cells of p, t and names do not agree ({error})") from error


def joined(collections: Sequence[Collection]) -> Collection:
    """Embedded collections end to end. Groups of the same name are one group."""
    columns = (
        np.concatenate([getattr(collection, column) for collection in collections])
        for column in ("vectors", "labels", "groups")
    )
    name = " and ".join(collection.name for collection in collections)
    return Collection.from_vectors(*columns, name=name, fingerprint=collections[0].fingerprint)
