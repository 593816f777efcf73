"""Several encoders side by side."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from vistransfer._typing import Array
from vistransfer.encoders._base import Description, Encoder, Vocabulary
from vistransfer.media.clip import Clip
from vistransfer.solvers.linalg import unit_rows


@dataclass(frozen=True, kw_only=True, eq=False)
class CombinedEncoder(Encoder):
    """The parts' vectors joined with equal weight. Each part is cached on its own."""

    name = "combined"

    parts: tuple[Encoder, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        vocabulary = _merge([part.vocabulary or {} for part in self.parts])
        object.__setattr__(self, "vocabulary", vocabulary or None)

    def describe(self, clip: Clip) -> Description:
        return _merge([part.describe(clip) for part in self.parts])

    def vector(self, description: Description) -> Array:
        return join([part.vector(_share(description, i)) for i, part in enumerate(self.parts)])

    @property
    def uses_vocabulary(self) -> bool:
        return any(part.uses_vocabulary for part in self.parts)

    def with_vocabulary(self, vocabulary: Vocabulary | None) -> Self:
        shares = (_share(vocabulary or {}, i) or None for i in range(len(self.parts)))
        return replace(self, parts=tuple(map(Encoder.with_vocabulary, self.parts, shares)))

    @property
    def fingerprint(self) -> str:
        return json.dumps([json.loads(part.fingerprint) for part in self.parts], sort_keys=True)

    def _identity(self, *, coding: bool) -> dict[str, Any]:
        return {"parts": [part._identity(coding=coding) for part in self.parts]}


def parts_of(encoder: Encoder) -> tuple[Encoder, ...]:
    return encoder.parts if isinstance(encoder, CombinedEncoder) else (encoder,)


def join(vectors: Sequence[Array]) -> Array:
    """One vector as it is; several at equal length, with a total length of 1."""
    if len(vectors) == 1:
        return vectors[0]
    return np.concatenate([unit_rows(vector) for vector in vectors]) / len(vectors) ** 0.5


def part_columns(fingerprint: str | None, X: Array) -> dict[str, tuple[int, int]]:
    """The columns of each part in the rows X of a combination; nothing for any other encoder.

    `join` gives each part an equal share of the squared length, which shows where they meet.
    """
    try:
        names = [part["name"] for part in json.loads(fingerprint or "")]
    except (KeyError, TypeError, ValueError):
        return {}
    energy = np.square(X, dtype=float)
    whole = energy[np.isclose(energy.sum(axis=1), 1, atol=1e-4)]
    if not len(whole):
        return {}
    shares = np.arange(1, len(names)) / len(names) - 1e-6
    edges = [0, *(np.searchsorted(whole.mean(axis=0).cumsum(), shares) + 1).tolist(), X.shape[1]]
    titles = [f"{name}{i + 1}" if names.count(name) > 1 else name for i, name in enumerate(names)]
    return dict(zip(titles, pairwise(edges), strict=True))


def _merge(shares: Sequence[Description]) -> dict[str, Array]:
    return {f"{i}.{key}": array for i, share in enumerate(shares) for key, array in share.items()}


def _share(merged: Description, i: int) -> dict[str, Array]:
    return {
        key.partition(".")[2]: array for key, array in merged.items() if key.startswith(f"{i}.")
    }
