"""The space in which a library is searched, where a query is one matrix-vector product."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vistransfer._parallel import track
from vistransfer._storage import atomic_write
from vistransfer._typing import Array
from vistransfer.library._entries import Snapshot
from vistransfer.library._store import remove_unless_mapped
from vistransfer.solvers.linalg import unit_rows
from vistransfer.solvers.neighbours import find_neighbours, smooth

if TYPE_CHECKING:
    from vistransfer.tasks import SimilarityModel

POOL_WINDOWS = 4096
_BLOCK_WINDOWS = 1024
# In a small library, more neighbours than this would mostly show other actions.
_MOST_NEIGHBOURS, _WINDOWS_A_NEIGHBOUR = 15, 25
# Raise this when the default space changes, so that stored copies are rebuilt.
_DEFAULT_SPACE = b"default 1"


def spread(count: int, limit: int) -> Array:
    """At most `limit` of the numbers below `count`, evenly spaced."""
    return np.arange(min(count, limit)) * count // max(min(count, limit), 1)


class Space:
    """By default, cosine after centring on the library and moving each window toward its nearest.

    Both steps use a pool of the library's own windows, and no label. With a model, it is the
    model's similarity. A large library keeps the result in ``search-*.f32``, which is derived and
    may be deleted.
    """

    def __init__(self, snapshot: Snapshot, folder: Path, model: "SimilarityModel | None") -> None:
        self.snapshot, self.folder, self.model = snapshot, folder, model

    def scores(self, examples: Array) -> Array:
        """The similarity of every window to each encoded example, shape (n_windows, n_examples)."""
        if self.has_rows:
            return self.rows @ self._map(examples).T
        return np.vstack([self.between(X, examples) for X in self.snapshot.blocks(_BLOCK_WINDOWS)])

    def between(self, X: Array, examples: Array) -> Array:
        """As `scores`, for any encoded rows."""
        if self.model and not self.has_rows:
            return np.column_stack([self.model.log_odds(X, row[None]) for row in examples])
        return self._map(X) @ self._map(examples).T

    def text_scores(self, query: Array) -> Array:
        """The similarity of every window to a centred text vector."""
        return self.rows @ query.astype("f")

    def centred(self, positions: Array) -> Array:
        """Some windows about the library's mean, at unit length."""
        return self._about_centre(self.snapshot.vectors(positions))

    def _about_centre(self, X: Array) -> Array:
        return unit_rows(unit_rows(X) - self._centre * X.any(axis=1, keepdims=True))

    @cached_property
    def rows(self) -> Array:
        """Every window in this space."""
        if len(self.snapshot) > POOL_WINDOWS:
            with suppress(OSError):  # a library on a read-only disk is searched from memory
                return self._stored_rows()
        return np.vstack(list(self._blocks()))

    @property
    def has_rows(self) -> bool:
        """False for a model whose similarity is no dot product."""
        return self._probe is not None

    @cached_property
    def _probe(self) -> Array | None:
        sample = self.snapshot.vectors(spread(len(self.snapshot), 8))
        return self.model.transform(sample) if self.model else sample

    @cached_property
    def _pool_positions(self) -> Array:
        return spread(len(self.snapshot), POOL_WINDOWS)

    @cached_property
    def _centre(self) -> Array:
        pool = unit_rows(self.snapshot.vectors(self._pool_positions))
        # Drawn toward zero: the mean of very few windows would cancel the windows themselves.
        return pool.sum(axis=0) / (len(pool) + 1)

    @cached_property
    def _pool(self) -> Array:
        return self.centred(self._pool_positions)

    def _map(self, X: Array, positions: Array | None = None) -> Array:
        if self.model:
            return np.asarray(self.model.transform(X), dtype="<f4")
        Z = self._about_centre(X.astype("f"))
        count = min(_MOST_NEIGHBOURS, len(self._pool) // _WINDOWS_A_NEIGHBOUR)
        if not count:
            return Z
        near = find_neighbours(Z, self._pool, count)
        weights = near.weights.astype("f")
        if positions is not None:
            weights[self.overlap(positions[:, None], self._pool_positions[near.rows])] = 0
        # Far neighbours, as of an action that the library lacks, pull little.
        pull: Any = (count * near.closeness.clip(0) ** 2).astype("f")[:, None]
        return smooth(Z, near._replace(weights=weights), self._pool, pull)

    def overlap(self, a: Array, b: Array) -> Array:
        """Whether the windows at these positions overlap or touch, and so are bound to agree."""
        settings, file_of = self.snapshot.settings, self.snapshot.file_numbers
        reach = math.ceil(settings["window"] / settings["stride"])
        return (file_of(a) == file_of(b)) & (a <= b + reach) & (a >= b - reach)

    def _blocks(self) -> Iterator[Array]:
        count = len(self.snapshot)
        firsts = range(0, count, _BLOCK_WINDOWS)
        for first in track(firsts, len(firsts), "Preparing the search"):
            positions = np.arange(first, min(first + _BLOCK_WINDOWS, count))
            yield self._map(self.snapshot.vectors(positions), positions)

    def _stored_rows(self) -> Array:
        assert self._probe is not None
        kind = "model" if self.model else "default"
        identity = self._probe.tobytes() if self.model else _DEFAULT_SPACE
        digest = hashlib.sha256(identity + self.snapshot.settings["revision"].encode())
        path = self.folder / f"search-{kind}-{digest.hexdigest()[:16]}.f32"
        shape = (len(self.snapshot), self._probe.shape[1])
        if not path.is_file() or path.stat().st_size != 4 * math.prod(shape):
            for outdated in self.folder.glob(f"search-{kind}-*.f32"):
                remove_unless_mapped(outdated)
            with atomic_write(path) as file:
                file.writelines(np.ascontiguousarray(block, "<f4").data for block in self._blocks())
        return np.asarray(np.memmap(path, "<f4", "r", shape=shape))
