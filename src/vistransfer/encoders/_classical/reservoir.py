"""A uniform sample of bounded size from a stream of rows."""

from collections.abc import Iterable, Mapping

import numpy as np

from vistransfer._typing import Array


def sample_rows(
    batches: Iterable[Mapping[str, Array]], size: int, seed: int = 0
) -> dict[str, Array]:
    """At most `size` of the batches' rows, in their order. A batch's arrays share their rows."""
    rng = np.random.default_rng(seed)
    held: list[Mapping[str, Array]] = []
    lots: list[Array] = []
    count = 0
    for batch in batches:
        held.append(batch)
        lots.append(rng.random(len(next(iter(batch.values())))))
        count += len(lots[-1])
        if count > 2 * size or len(held) > 1000:
            kept, kept_lots = _lowest(held, lots, size)
            held, lots, count = [kept], [kept_lots], len(kept_lots)
    return _lowest(held, lots, size)[0]


def _lowest(
    held: list[Mapping[str, Array]], lots: list[Array], size: int
) -> tuple[dict[str, Array], Array]:
    drawn = np.concatenate(lots)
    rows = np.sort(np.argsort(drawn)[:size])
    return {key: np.concatenate([each[key] for each in held])[rows] for key in held[0]}, drawn[rows]
