"""Drawing tasks whose classes are new: class-disjoint splits and few-shot episodes."""

from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array
from vistransfer.exceptions import InputError

_ATTEMPTS = 100


class Episode(NamedTuple):
    """Row indices: of other classes, of the examples, and of the rows to label."""

    source: Array
    support: Array
    query: Array


def group_codes(groups: Array) -> Array:
    """A number for each row's group. A row without one is a group of its own."""
    keys = [f"row {i}" if group is None else f"group {group}" for i, group in enumerate(groups)]
    return np.unique(keys, return_inverse=True)[1]


def draw_episode(
    labels: Array, groups: Array, ways: int, shots: int, queries: int | None, seed: list[int]
) -> Episode:
    """`ways` classes, each with `shots` examples and up to `queries` rows from other groups.

    The other classes are the source. It leaves out the query's groups too, unless that would
    cost it a whole class.
    """
    rng, classes = np.random.default_rng(seed), np.unique(labels)
    for _ in range(_ATTEMPTS):
        chosen = rng.choice(classes, ways, replace=False)
        # One order of the groups for all classes, so that the examples use up few of them.
        order = np.lexsort((rng.random(len(labels)), rng.random(groups.max() + 1)[groups]))
        support = np.concatenate([order[labels[order] == name][:shots] for name in chosen])
        free = rng.permutation(np.flatnonzero(~np.isin(groups, groups[support])))
        asked = [free[labels[free] == name][:queries] for name in chosen]
        if all(map(len, asked)):
            break
    else:
        raise InputError(
            f"with {shots} examples a class, no clip of some class is left in another group; "
            "ask for fewer shots"
        )
    query, others = np.concatenate(asked), ~np.isin(labels, chosen)
    apart = others & ~np.isin(groups, groups[query])
    keeps_every_class = set(labels[apart]) == set(labels[others])
    return Episode(np.flatnonzero(apart if keeps_every_class else others), support, query)
