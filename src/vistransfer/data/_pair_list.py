"""Pairs of rows of a collection."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from vistransfer._typing import Array
from vistransfer.data._collection import Collection


@dataclass(frozen=True, eq=False)
class PairList:
    """Pairs of rows of a collection.

    Attributes
    ----------
    clips : Collection
        Each clip once.
    index : ndarray of shape (n_pairs, 2)
        Rows of `clips`.
    same : ndarray of bool, shape (n_pairs,), or None
        Whether each pair shows one action, if that is known.
    folds : ndarray of str, shape (n_pairs,), or None
        The fold in which each pair is tested, if the list has folds.

    Examples
    --------
    >>> import numpy as np
    >>> from vistransfer.data import Collection, PairList
    >>> pairs = PairList(Collection.from_vectors(np.eye(3)), np.array([[0, 1], [1, 2]]))
    >>> pairs.take([1]).clips.ids.tolist()
    ['1', '2']
    """

    clips: Collection
    index: Array
    same: Array | None = None
    folds: Array | None = None

    def __len__(self) -> int:
        return len(self.index)

    def take(self, rows: Array) -> Self:
        """Some of the pairs, with only the clips that they use.

        Parameters
        ----------
        rows : array-like of int or bool
            The indices of the rows to keep, or a mask of them.
        """
        used, index = np.unique(self.index[rows], return_inverse=True)
        return replace(
            self,
            clips=self.clips.take(used),
            index=index.reshape(-1, 2),
            same=None if self.same is None else self.same[rows],
            folds=None if self.folds is None else self.folds[rows],
        )

    def with_clips(self, embedded: Collection) -> Self:
        """These pairs over their clips' vectors, less those whose clips could not be read.

        Parameters
        ----------
        embedded : Collection
            What embedding `clips` gave.
        """
        index = self._rows_in(embedded)
        return replace(self, clips=embedded, index=index).take(index.min(axis=1) >= 0)

    def _rows_in(self, embedded: Collection) -> Array:
        """`index` for what is left of the clips after embedding, with -1 for a skipped one."""
        if len(embedded) == len(self.clips):  # a feature file's ids may repeat
            return self.index
        row_of = {name: row for row, name in enumerate(embedded.ids)}
        return np.array([row_of.get(name, -1) for name in self.clips.ids])[self.index]
