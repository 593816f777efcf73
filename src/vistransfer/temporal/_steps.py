"""The convention for samples in time: ``fit(X, y, recording=names, cuts=flags)``."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from vistransfer._domains import UNLABELLED
from vistransfer._typing import Array
from vistransfer.exceptions import InputError


class Steps(NamedTuple):
    """Which rows begin a recording, and which begin a new shot within one."""

    begins: Array
    cuts: Array

    @classmethod
    def of(cls, n_rows: int, recording: ArrayLike | None, cuts: ArrayLike | None) -> Self:
        names = np.zeros(n_rows) if recording is None else np.asarray(recording)
        flags = np.zeros(n_rows, bool) if cuts is None else np.asarray(cuts, bool)
        for title, values in (("recording", names), ("cuts", flags)):
            if values.shape != (n_rows,):
                raise InputError(f"X has {n_rows} rows but `{title}` has the shape {values.shape}")
        begins = np.r_[True, names[1:] != names[:-1]]
        return cls(begins, flags & ~begins)

    @property
    def numbers(self) -> Array:
        """Each row's recording, counted from 0."""
        return np.cumsum(self.begins) - 1

    @property
    def recordings(self) -> list[slice]:
        return stretches(self.begins)

    @property
    def shots(self) -> list[slice]:
        return stretches(self.begins | self.cuts)

    def runs(self, codes: Array) -> tuple[Array, Array]:
        """The first row and the length of each run of one code within a recording."""
        starts = np.flatnonzero(self.begins | np.r_[True, codes[1:] != codes[:-1]])
        return starts, np.diff(starts, append=len(codes))

    def phases(self, codes: Array, n_phases: int) -> Array:
        """``class * n_phases + phase`` for each labelled row; a bout's phases are equally long."""
        starts, lengths = self.runs(codes)
        progress = (np.arange(len(codes)) + 0.5 - starts.repeat(lengths)) / lengths.repeat(lengths)
        phases = codes * n_phases + (progress * n_phases).astype(int)
        return np.where(codes == UNLABELLED, UNLABELLED, phases)


def stretches(begins: Array) -> list[slice]:
    """The rows from each true entry to the next."""
    return [slice(*pair) for pair in pairwise([*np.flatnonzero(begins).tolist(), len(begins)])]
