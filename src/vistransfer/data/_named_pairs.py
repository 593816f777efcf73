"""A benchmark's pairs, which name their clips by the stem of a file name."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import numpy as np

from vistransfer._typing import Array
from vistransfer.data._collection import Collection
from vistransfer.exceptions import InputError


@dataclass(frozen=True, eq=False)
class NamedPairs:
    """`names` and `labels` have shape (n_pairs, 2). `name_of` turns a file's stem into a name."""

    path: Path
    names: Array
    labels: Array
    same: Array
    folds: Array | None
    name_of: Callable[[str], str] = str

    def locate(self, known: Collection) -> tuple[Collection, Array]:
        """The rows of `known` that the pairs use, with their labels, and each pair's two rows."""
        rows: dict[str, list[int]] = {}
        for row, text in enumerate(known.ids):
            stem = PurePosixPath((text or "").replace("\\", "/")).stem
            rows.setdefault(self.name_of(stem), []).append(row)
        names, first, index = np.unique(self.names, return_index=True, return_inverse=True)
        for name in names.tolist():
            if len(found := rows.get(name, [])) != 1:
                cause = f"is both {' and '.join(known.ids[found[:2]])}" if found else "is missing"
                hint = "name the one folder or feature file that holds the clips with `clips`"
                raise InputError(f"{self.path}: in {known.name}, {name} {cause}; {hint}")
        used = known.take([rows[name][0] for name in names])
        labels = self.labels.ravel()[first].astype(object)
        return replace(used, name=str(self.path), labels=labels), index.reshape(-1, 2)
