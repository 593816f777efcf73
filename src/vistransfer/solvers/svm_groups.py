"""The Crammer-Singer SVM under a group norm, which is MKTL's problem."""

from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.compiling import compiled

_MAX_SWEEPS = 2000


class GroupSolution(NamedTuple):
    """Row x scores ``k(x, rows) @ dual + priors(x) @ prior_weights``."""

    dual: Array
    prior_weights: Array
    objectives: list[float]
    converged: bool


def solve_group_svm(
    K: Array,
    priors: Array,
    codes: Array,
    cost: float | Array,
    p: float,
    *,
    tol: float,
    max_iter: int,
) -> GroupSolution:
    """Minimise ``||r||_p^2 / 2 + sum_i cost_i max_c([c != y_i] + score_ic - score_iy)``.

    r holds the norm of all the kernel's weights together, and the size of each prior's weight
    for each class. Each round solves an SVM in which group j is penalised by ``r_j^2 / eta_j``,
    then sets eta to its optimum. It stops when a round gains less than the fraction `tol`.
    """
    wrong = (codes[:, None] != np.arange(codes.max() + 1)).astype(np.float64)
    shape = priors.shape[1], wrong.shape[1]
    n_groups = 1 + shape[0] * shape[1]
    eta, alpha = np.full(n_groups, n_groups ** (1 - 2 / p)), np.zeros(wrong.shape)
    K, priors = np.ascontiguousarray(K), np.ascontiguousarray(priors)
    costs = np.full(len(codes), cost, dtype=np.float64)
    objectives: list[float] = []
    converged = False
    while not converged and len(objectives) < max_iter:
        scales = eta[1:].reshape(shape)
        kernel_scores = eta[0] * (K @ alpha).T.copy()
        prior_weights = scales * (priors.T @ alpha)
        arguments = kernel_scores, prior_weights, alpha, eta[0], scales
        solved = _sweeps(K, priors, wrong, costs, *arguments, tol)
        dual, scores = eta[0] * alpha, kernel_scores.T + priors @ prior_weights
        kernel_norm = np.sqrt(max(np.sum(dual * kernel_scores.T), 0))
        norms = np.append(kernel_norm, np.abs(prior_weights))
        penalty = np.linalg.norm(norms, p)
        loss = costs @ ((scores + wrong).max(axis=1) - scores[wrong == 0])
        objectives.append(float(penalty**2 / 2 + loss))
        gain = objectives[-2] - objectives[-1] if len(objectives) > 1 else np.inf
        converged = solved and gain <= tol * objectives[-1]
        if penalty > 0:
            eta = np.maximum((norms / penalty) ** (2 - p), 1e-8)  # a zero would never recover
    return GroupSolution(dual, prior_weights, objectives, converged)


@compiled(error_model="numpy")
def _sweeps(
    K: Array,
    priors: Array,
    wrong: Array,
    costs: Array,
    kernel_scores: Array,
    prior_weights: Array,
    alpha: Array,
    kernel_scale: float,
    scales: Array,
    tol: float,
) -> bool:
    """Dual descent in place: each row in turn moves weight between its two worst classes."""
    n, n_classes = alpha.shape
    order, state = np.arange(n), 1
    for _ in range(_MAX_SWEEPS):
        worst = 0.0
        for place in range(n):
            state = state * 48271 % 2147483647
            other = place + state % (n - place)
            order[place], order[other] = order[other], order[place]
            i, up, down, lowest, highest = order[place], 0, 0, np.inf, -np.inf
            for c in range(n_classes):
                gradient = kernel_scores[c, i] + wrong[i, c]
                for s in range(priors.shape[1]):
                    gradient += priors[i, s] * prior_weights[s, c]
                if gradient < lowest and alpha[i, c] < costs[i] * (1 - wrong[i, c]):
                    up, lowest = c, gradient
                if gradient > highest:
                    down, highest = c, gradient
            worst = max(worst, highest - lowest)
            if highest - lowest < tol / 10:
                continue
            curvature = 2 * kernel_scale * K[i, i]
            for s in range(priors.shape[1]):
                curvature += (scales[s, up] + scales[s, down]) * priors[i, s] ** 2
            ceiling = costs[i] * (1 - wrong[i, up])
            raised = min(alpha[i, up] + (highest - lowest) / max(curvature, 1e-12), ceiling)
            step, alpha[i, up] = raised - alpha[i, up], raised
            alpha[i, down] -= step
            for j in range(n):
                kernel_scores[up, j] += kernel_scale * step * K[i, j]
                kernel_scores[down, j] -= kernel_scale * step * K[i, j]
            for s in range(priors.shape[1]):
                prior_weights[s, up] += scales[s, up] * step * priors[i, s]
                prior_weights[s, down] -= scales[s, down] * step * priors[i, s]
        if worst < tol:
            return True
    return False
