"""Accelerated proximal gradient descent (FISTA)."""

from collections.abc import Callable

import numpy as np

from vistransfer._typing import Array


def accelerated_descent(
    gradient: Callable[[Array], Array],
    prox: Callable[[Array], Array],
    start: Array,
    step: float,
    max_iter: int,
    tol: float,
) -> tuple[Array, int, bool]:
    """Minimise a smooth convex function plus the one whose proximal map at `step` is `prox`.

    Stops when a step is `tol` times the first. Returns the point, the steps taken and whether it
    converged. Momentum restarts whenever it points uphill (O'Donoghue and Candes 2015).
    """
    point, ahead, age, limit = start, start, 0, 0.0
    for done in range(1, max_iter + 1):
        moved = prox(ahead - step * gradient(ahead))
        length = float(np.linalg.norm(moved - ahead))
        limit = limit or max(tol * length, 1e-13 * float(np.linalg.norm(moved)))
        if length <= limit:
            return moved, done, True
        age = 0 if np.vdot(ahead - moved, moved - point) > 0 else age + 1
        point, ahead = moved, moved + age / (age + 3) * (moved - point)
    return point, max_iter, False


def largest_eigenvalue(product: Callable[[Array], Array], size: int) -> float:
    """A slight overestimate for a positive semidefinite matrix, given by its product."""
    vector, value = np.random.default_rng(0).uniform(size=size), 0.0
    for _ in range(30):
        vector = product(vector / np.linalg.norm(vector))
        if not (value := float(np.linalg.norm(vector))):
            break
    return 1.05 * value
