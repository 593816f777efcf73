"""Graphs of nearest neighbours, and embeddings that keep the lengths of their edges."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components

from vistransfer._typing import Array
from vistransfer.solvers.kernels import nearest_rows
from vistransfer.solvers.linalg import row_dots

_INNER_STEPS = 60


def neighbour_graph(X: Array, k: int) -> sparse.csr_array:
    """The symmetric 0/1 matrix that joins each row to its `k` nearest others."""
    nearest = nearest_rows(X, X, k + 1)
    first, second = np.repeat(np.arange(len(X)), nearest.shape[1]), nearest.ravel()
    graph = sparse.csr_array(((first != second) * 1.0, (first, second)), shape=(len(X), len(X)))
    return graph.maximum(graph.T)


def connected_edges(X: Array, k: int) -> Array:
    """The edges of `neighbour_graph`, and the shortest that join its parts: (n_edges, 2)."""
    graph = neighbour_graph(X, k)
    edges = [np.column_stack(sparse.triu(graph).nonzero())]
    n_parts, part = connected_components(graph > 0)
    for _ in range(n_parts - 1):
        names, sizes = np.unique(part, return_counts=True)
        in_smallest = part == names[sizes.argmin()]
        inside, outside = np.flatnonzero(in_smallest), np.flatnonzero(~in_smallest)
        partners = outside[nearest_rows(X[inside], X[outside])[:, 0]]
        best = np.linalg.norm(X[inside] - X[partners], axis=1).argmin()
        edges.append(np.array([[inside[best], partners[best]]]))
        part[inside] = part[partners[best]]
    return np.vstack(edges)


def unfold(
    start: Array, edges: Array, lengths: Array, e: Array, spread: float, max_iter: int, tol: float
) -> tuple[Array, int, bool]:
    """Minimise ``n |Z'e|^2 - spread |Z|^2`` over centred Z whose edges have squared `lengths`.

    An augmented Lagrangian, for lengths near 1. Returns Z, the rounds taken, and whether both the
    lengths' root mean square error and the objective's relative change fell under `tol`.
    """
    n_rows, n_edges = len(start), len(edges)
    entries = np.tile([1.0, -1.0], n_edges), (np.repeat(np.arange(n_edges), 2), edges.ravel())
    incidence = sparse.csr_array(entries, shape=(n_edges, n_rows))
    multipliers, penalty = np.zeros(n_edges), 1.0

    def parts(flat: Array) -> tuple[Array, float, Array, Array]:
        Z = flat.reshape(start.shape)
        Z = Z - Z.mean(axis=0)
        gap, sides = e @ Z, incidence @ Z
        objective = n_rows * gap @ gap - spread * np.vdot(Z, Z)
        return Z, objective, sides, row_dots(sides, sides) - lengths

    def lagrangian(flat: Array) -> tuple[float, Array]:
        Z, objective, sides, errors = parts(flat)
        pull = incidence.T @ (sides * (multipliers + penalty * errors)[:, None])
        slope = 2 * (n_rows * np.outer(e, e @ Z) - spread * Z + pull)
        return objective + float(errors @ (multipliers + penalty / 2 * errors)), slope.ravel()

    Z, last_objective, last_error = start, np.inf, np.inf
    options = {"maxiter": _INNER_STEPS, "maxcor": 5, "ftol": 1e-14, "gtol": 1e-9}
    for done in range(1, max_iter + 1):
        found = minimize(lagrangian, Z.ravel(), jac=True, method="L-BFGS-B", options=options)
        Z, objective, _, errors = parts(found.x)
        error = np.sqrt(np.mean(errors**2))
        if error <= tol and abs(objective - last_objective) <= tol * max(abs(objective), 1):
            return Z, done, True
        multipliers += penalty * errors
        if error > max(tol, last_error / 2):
            penalty = min(2 * penalty, 1e6)
        last_objective, last_error = objective, error
    return Z, max_iter, False
