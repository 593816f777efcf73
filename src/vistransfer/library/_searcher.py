"""Searching a store that another process may be changing."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vistransfer._typing import Array, StrPath
from vistransfer.data import Collection
from vistransfer.exceptions import InputError
from vistransfer.library._entries import Entry, Window
from vistransfer.library._indexing import stored_encoding
from vistransfer.library._moments import Moment, best_moments
from vistransfer.library._space import Space
from vistransfer.library._store import Store
from vistransfer.solvers.linalg import unit_rows
from vistransfer.tasks.internal import Encoding

if TYPE_CHECKING:
    from vistransfer.tasks import SimilarityModel

_TEXT_EXAMPLES = 5


class Searcher:
    """Keeps the default space and that of the last model, for as long as the store is unchanged."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._default: Space | None = None
        self._latest: Space | None = None
        self._lock = threading.Lock()

    @cached_property
    def encoding(self) -> Encoding:
        return stored_encoding(self.store)

    def space(self, model: "SimilarityModel | None" = None) -> Space:
        """The space for the library as it is now."""
        with self._lock:
            revision = self.store.settings().get("revision")
            if not self._default or revision != self._default.snapshot.settings["revision"]:
                self._default = Space(self.store.snapshot(), self.store.folder, None)
                self._latest = None
            if model is None:
                return self._default
            if not self._latest or model is not self._latest.model:
                self._latest = Space(self._default.snapshot, self.store.folder, model)
            return self._latest

    def check_model(self, model: "SimilarityModel | StrPath | None") -> "SimilarityModel | None":
        """The model, loaded, if it takes the library's vectors."""
        if model is None:
            return None
        from vistransfer.tasks import SimilarityModel

        fitted = model if isinstance(model, SimilarityModel) else SimilarityModel.load(model)
        fitted.encoding.embed(self.as_collection(self.space().snapshot.vectors(np.arange(1))))
        return fitted

    def as_collection(self, X: Array) -> Collection:
        return Collection.from_vectors(
            X, name=str(self.store.folder), fingerprint=self.encoding.fingerprint
        )

    def vectors(self, windows: Sequence[Window]) -> Array:
        snapshot = self.space().snapshot
        positions = [snapshot.position_of(window) for window in windows]
        if None in positions:
            raise InputError(f"{self.store.folder}: `index` has just removed that clip")
        return snapshot.vectors(np.array(positions, dtype=int))

    def find(
        self,
        like: Array | None,
        text: str | None,
        k: int,
        model: "SimilarityModel | None",
        without: Sequence[Entry] = (),
    ) -> list[Moment]:
        space = self.space(model if like is not None else None)
        scores = space.scores(like) if like is not None else space.rows @ self._words(text or "")
        if like is None and model:
            best = np.argsort(-scores, kind="stable")[:_TEXT_EXAMPLES]
            return self.find(mean_direction(space.snapshot.vectors(best)), None, k, model, without)
        for entry in without:
            if (first := space.snapshot.position_of(Window(entry, 0))) is not None:
                scores[first : first + len(entry.times)] = -np.inf
        with self.store.lookup() as entry_of:
            return best_moments(scores, space.snapshot, entry_of, k)

    def _words(self, text: str) -> Array:
        from vistransfer.tasks.internal import name_vectors, require_words

        require_words(self.encoding, "search --text")
        return name_vectors([text])[0].astype("f")


def mean_direction(X: Array) -> Array:
    """The mean at the rows' own length: a shorter one would be swamped when it is centred."""
    return unit_rows(X.mean(axis=0)) * np.linalg.norm(X, axis=1).mean()
