"""The compiled loops under `svm`. Both set aside rows that are stuck at a bound ("shrinking").

`wanted` is the value of ``v'phi(x) + b`` that puts a row exactly on its margin.
"""

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.compiling import compiled

_STEPS_BETWEEN_SHRINKS = 200


@compiled(error_model="numpy")
def smo(
    K: Array,
    rows: Array,
    wanted: Array,
    low: Array,
    high: Array,
    beta: Array,
    tol: float,
    max_iter: int,
) -> tuple[float, bool]:
    """Maximise ``wanted'beta - beta'K[rows, rows]beta / 2`` in place, in a box, keeping the sum.

    Pairs are chosen by second-order gain (Fan, Chen and Lin, JMLR 2005). Returns the bias and
    whether it converged.
    """
    n = len(rows)
    # These four are packed: place k describes variable active[k], for k < size.
    active, column = np.empty(n, np.uint32), np.empty(n, np.uint32)
    slope, diagonal = np.empty(n), np.empty(n)
    # Added to a slope, these hide a variable that cannot move that way, without a branch.
    no_rise, no_fall = np.empty(n), np.empty(n)
    fitted, counted = np.zeros(len(K)), np.zeros(n)
    steps, goal = 0, 10 * tol
    while True:
        for v in range(n):
            change, row = beta[v] - counted[v], rows[v]
            if change != 0:
                counted[v] = beta[v]
                for c in range(len(K)):
                    fitted[c] += change * K[row, c]
        size, top, bottom, i = n, -np.inf, np.inf, 0
        free_sum, n_free = 0.0, 0
        for k in range(n):
            active[k], column[k], diagonal[k] = k, rows[k], K[rows[k], rows[k]]
            slope[k] = wanted[k] - fitted[rows[k]]
            no_rise[k] = 0.0 if beta[k] < high[k] else -np.inf
            no_fall[k] = 0.0 if beta[k] > low[k] else np.inf
            if slope[k] + no_rise[k] > top:
                top, i = slope[k], k
            bottom = min(bottom, slope[k] + no_fall[k])
            if low[k] < beta[k] < high[k]:
                free_sum, n_free = free_sum + slope[k], n_free + 1
        converged = not top - bottom >= tol
        if converged or steps >= max_iter:
            if n_free == 0:
                for edge in (top, bottom):
                    if np.isfinite(edge):
                        free_sum, n_free = free_sum + edge, n_free + 1
            return free_sum / max(n_free, 1), converged

        while steps < max_iter:
            steps += 1
            first, j, best, bottom = K[column[i]], -1, 0.0, np.inf
            for k in range(size):
                falling = slope[k] + no_fall[k]
                bottom = min(bottom, falling)
                gap = max(top - falling, 0.0)
                curvature = max(diagonal[i] + diagonal[k] - 2 * first[column[k]], 1e-12)
                if gap * gap > best * curvature:
                    j, best = k, gap * gap / curvature
            if j < 0 or top - bottom < goal:
                break
            second, up, down = K[column[j]], active[i], active[j]
            curvature = max(diagonal[i] + diagonal[j] - 2 * first[column[j]], 1e-12)
            headroom, legroom = high[up] - beta[up], beta[down] - low[down]
            step = min((top - slope[j]) / curvature, headroom, legroom)
            beta[up] = high[up] if step == headroom else beta[up] + step
            beta[down] = low[down] if step == legroom else beta[down] - step
            no_rise[i], no_fall[i] = 0.0 if beta[up] < high[up] else -np.inf, 0.0
            no_rise[j], no_fall[j] = 0.0, 0.0 if beta[down] > low[down] else np.inf
            top = -np.inf
            for k in range(size):
                slope[k] -= step * (first[column[k]] - second[column[k]])
                if slope[k] + no_rise[k] > top:
                    top, i = slope[k], k
            if steps % _STEPS_BETWEEN_SHRINKS == 0:
                kept, leader = 0, i
                for k in range(size):
                    if k == leader:
                        i = kept
                    elif slope[k] + no_rise[k] < bottom and slope[k] + no_fall[k] > top:
                        continue
                    active[kept], column[kept], slope[kept] = active[k], column[k], slope[k]
                    diagonal[kept], no_rise[kept] = diagonal[k], no_rise[k]
                    no_fall[kept] = no_fall[k]
                    kept += 1
                size = kept
        goal = tol


@compiled(fastmath={"reassoc", "contract"}, error_model="numpy")
def coordinate_descent(
    X: Array,
    centre: Array,
    constant: float,
    signs: Array,
    cost: Array,
    wanted: Array,
    alpha: Array,
    tol: float,
    max_iter: int,
) -> tuple[Array, float, bool]:
    """Dual coordinate descent (Hsieh et al., ICML 2008) on `alpha`, in place.

    The kernel is ``(x - centre)'(z - centre) + constant``. A pass is counted for every n rows
    visited, however few are active. Returns the weights, the bias and whether it converged.
    """
    d = X.shape[1]
    weights, bias = np.zeros(d), 0.0
    active, curvature, n = np.empty(len(X), np.int64), np.empty(len(X)), 0
    for i in range(len(X)):
        if cost[i] > 0:
            active[n], n = i, n + 1
            norm, beta = constant, alpha[i] * signs[i]
            for c in range(d):
                norm += (X[i, c] - centre[c]) ** 2
                weights[c] += beta * (X[i, c] - centre[c])
            curvature[i], bias = max(norm, 1e-300), bias + beta * constant
    size, ceiling, floor, visits, state = n, np.inf, -np.inf, 0, 1
    goal = tol
    while visits < max_iter * max(n, 1):
        for k in range(size - 1):
            state = state * 48271 % 2147483647  # a private generator leaves NumPy's alone
            other = k + state % (size - k)
            active[k], active[other] = active[other], active[k]
        whole, largest, smallest, k = size == n, 0.0, 0.0, 0
        visits += size
        while k < size:
            i, value = active[k], bias
            for c in range(d):
                value += weights[c] * (X[i, c] - centre[c])
            gradient = signs[i] * (value - wanted[i])
            at_zero, at_cost = alpha[i] == 0, alpha[i] == cost[i]
            if (at_zero and gradient > ceiling) or (at_cost and gradient < floor):
                size -= 1
                active[k], active[size] = active[size], active[k]
                continue
            k += 1
            if (at_zero and gradient >= 0) or (at_cost and gradient <= 0):
                continue
            largest, smallest = max(largest, gradient), min(smallest, gradient)
            updated = min(max(alpha[i] - gradient / curvature[i], 0.0), cost[i])
            beta, alpha[i] = (updated - alpha[i]) * signs[i], updated
            bias += beta * constant
            for c in range(d):
                weights[c] += beta * (X[i, c] - centre[c])
        gap = largest - smallest
        if whole and gap <= tol:
            return weights, bias, True
        if whole and ceiling == np.inf and floor == -np.inf:
            # Polishing a few rows is wasted if the others turn out to be wrong.
            goal = max(tol, gap / 10)
        if gap <= goal:
            size, ceiling, floor = n, np.inf, -np.inf
        else:
            ceiling = largest if largest > 0 else np.inf
            floor = smallest if smallest < 0 else -np.inf
    return weights, bias, False
