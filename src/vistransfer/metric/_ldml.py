"""Logistic discriminant metric learning."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.special import expit, logit

from vistransfer._typing import Array
from vistransfer._validation import check_choice, check_number, warn_not_converged
from vistransfer.metric._base import MahalanobisMetric, differences, distinct_points, mean_square
from vistransfer.metric._sampling import components
from vistransfer.solvers.linalg import principal_axes, row_dots
from vistransfer.solvers.threshold import fit_sigmoid

# Each split trains on either half in turn. A half of the classes still has pairs of both kinds,
# where a smaller fold often has not. benchmarks/ldml.py measures the outcome.
_SPLITS, _PATIENCE = 3, 12


class LDML(MahalanobisMetric):
    """Logistic discriminant metric learning (Guillaumin, Verbeek and Schmid, ICCV 2009).

    Models ``P(same) = sigmoid(b - v'Mv)`` for a pair's difference v, and minimises the mean log
    loss over b and ``M = L'L``, starting from Euclidean distance. The published objective has no
    penalty. Its minimum fits the training classes and little else, so by default the descent
    stops at the step that does best on training classes that it was not fitted on.

    Parameters
    ----------
    n_components : int, default=None
        The rank of M. None is full rank.
    alpha : float, default=0.0
        Adds ``alpha * trace(M)``, for differences scaled to a mean squared length of 1. This
        penalty is not the paper's. It removes every direction that the training classes do not
        need, which harms on other classes.
    early_stopping : {"auto", "classes", "pairs"} or False, default="auto"
        What is held out to choose the number of steps. "classes" suits a metric for new classes;
        points joined by "same" pairs count as one class, and with too few classes it is "pairs".
        "pairs" suits a metric for the training classes themselves. False runs to convergence.
        "auto" is "classes", or False if `alpha` is above 0.
    max_iter : int, default=1000
        The most L-BFGS steps.
    tol : float, default=1e-6
        Stop when a step lowers the objective by less than this.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        L, which maps points to where the learned distance is Euclidean.
    threshold_ : float
        A pair is "same" when `pair_score`, minus its squared distance, is above this.
    n_iter_ : int
        The steps taken. 0 means that validation found nothing better than Euclidean distance.
    slope_ : float
        Turns the score's distance above `threshold_` into the log-odds of "same".
    classes_ : ndarray of shape (2,)
        The labels for "not same" and "same", as `y` gave them.

    Examples
    --------
    >>> import numpy as np
    >>> from vistransfer.metric import LDML
    >>> pairs = np.random.default_rng(0).integers(4, size=(200, 2, 2)) * [1.0, 3.0]
    >>> same = pairs[:, 0, 0] == pairs[:, 1, 0]  # the second feature says nothing
    >>> model = LDML().fit(pairs, same)
    >>> model.predict([[[1, 0], [1, 9]], [[1, 0], [3, 0]]]).tolist()
    [True, False]
    """

    def __init__(
        self,
        *,
        n_components: int | None = None,
        alpha: float = 0.0,
        early_stopping: str | bool = "auto",
        max_iter: int = 1000,
        tol: float = 1e-6,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.early_stopping = early_stopping
        self.max_iter = max_iter
        self.tol = tol

    def _fit(self, pairs: Array, same: Array) -> None:
        check_number("alpha", self.alpha)
        check_choice("early_stopping", self.early_stopping, ("auto", "classes", "pairs", False))
        check_number("max_iter", self.max_iter, 1, integer=True)
        check_number("tol", self.tol)
        if self.n_components is not None:
            check_number("n_components", self.n_components, 1, self.n_features_in_, integer=True)
        V = differences(pairs)
        unit = np.sqrt(mean_square(V))
        # Every step lies in the span of the differences, which is small when pairs are few.
        _, axes = principal_axes(V)
        V = V @ axes.T / unit
        stops_early = self.early_stopping and not (self.early_stopping == "auto" and self.alpha)
        n_steps = self._validated_steps(pairs, V, same) if stops_early else self.max_iter
        start, scale = self._start(V, same)
        found = self._descend(start, V, same, n_steps)
        if found.status == 1 and not stops_early:
            warn_not_converged("LDML", self.max_iter)
        L, self.n_iter_ = _factor(found.x, V) @ axes, found.nit
        if self.n_components is None and not self.alpha:
            # No pair says anything of the other directions, so they keep their first weight.
            L = axes.T @ (L - scale * axes) + scale * np.eye(self.n_features_in_)
        self.components_ = L / unit

    def _start(self, V: Array, same: Array) -> tuple[Array, float]:
        """The parameters of the best multiple of Euclidean distance, and that multiple."""
        L = np.eye(V.shape[1])[: self.n_components]
        slope, centre = fit_sigmoid(-np.square(V @ L.T).sum(axis=1), same)
        if slope < 1:  # L = 0 is a saddle point, which the descent would be slow to leave
            slope, centre = 1.0, -np.square(V @ L.T).sum(axis=1).mean()
        return np.append(np.sqrt(slope) * L, logit(same.mean()) - slope * centre), np.sqrt(slope)

    def _descend(
        self, start: Array, V: Array, same: Array, n_steps: int, callback: Any = None
    ) -> OptimizeResult:
        if not n_steps or not V.size:
            return OptimizeResult(x=start, nit=0, status=0)
        return minimize(
            ldml_objective,
            start,
            args=(V, same, self.alpha, _factor(start, V).shape),
            jac=True,
            method="L-BFGS-B",
            callback=callback,
            options={"maxiter": n_steps, "ftol": self.tol, "gtol": 0},
        )

    def _validated_steps(self, pairs: Array, V: Array, same: Array) -> int:
        """The fewest steps whose held-out error is within one standard error of the lowest."""
        splits = (
            [] if self.early_stopping == "pairs" else list(_halves(_classes(pairs, same), same))
        )
        splits = splits or list(_halves(np.arange(len(V))[:, None], same))
        if not splits:
            return 0
        curves = [self._held_out_errors(V, same, train, test) for train, test in splits]
        length = max(map(len, curves))
        if length > self.max_iter:
            warn_not_converged("LDML", self.max_iter)
        errors = np.array([np.pad(curve, (0, length - len(curve)), "edge") for curve in curves])
        excess = errors - errors[:, [errors.mean(axis=0).argmin()]]
        # The splits reuse the same pairs, so they are worth two independent halves and no more.
        return int(np.argmax(excess.mean(axis=0) <= excess.std(axis=0) / np.sqrt(2)))

    def _held_out_errors(self, V: Array, same: Array, train: Array, test: Array) -> list[float]:
        """The error on the `test` pairs at the start and after each step on the `train` pairs."""
        start = self._start(V[train], same[train])[0]
        error = _balanced_error(V[test], same[test], logit(same[train].mean()))
        errors = [error(start)]

        def watch(parameters: Array) -> None:
            errors.append(error(parameters))
            if len(errors) - np.argmin(errors) > _PATIENCE:
                raise StopIteration

        self._descend(start, V[train], same[train], self.max_iter, watch)
        return errors


def ldml_objective(
    parameters: Array, V: Array, same: Array, alpha: float, shape: tuple[int, ...]
) -> tuple[float, Array]:
    """The objective and its gradient; `parameters` is L, flattened from `shape`, and then b."""
    L, bias = parameters[:-1].reshape(shape), parameters[-1]
    projected = V @ L.T
    log_odds = bias - row_dots(projected, projected)
    loss = np.logaddexp(0, np.where(same, -log_odds, log_odds)).mean()
    errors = (same - expit(log_odds)) / len(V)
    gradient = 2 * ((projected.T * errors) @ V + alpha * L)
    return loss + alpha * np.square(L).sum(), np.append(gradient, -errors.sum())


def _factor(parameters: Array, V: Array) -> Array:
    return parameters[:-1].reshape(-1, V.shape[1]) if V.size else np.empty((0, 0))


def _balanced_error(V: Array, same: Array, prior: float) -> Callable[[Array], float]:
    """The error on these pairs at even odds, for parameters fitted at the log-odds `prior`.

    The log loss would not do: it rises with overconfidence while the decisions still improve.
    """

    def error(parameters: Array) -> float:
        log_odds = parameters[-1] - prior - np.square(V @ _factor(parameters, V).T).sum(axis=1)
        return (np.mean(log_odds[same] < 0) + np.mean(log_odds[~same] >= 0)) / 2

    return error


def _classes(pairs: Array, same: Array) -> Array:
    """A class for both points of each pair: points joined by "same" pairs share one."""
    points, index = distinct_points(pairs)
    return components(index[same], len(points))[index]


def _halves(units: Array, same: Array) -> Iterator[tuple[Array, Array]]:
    """Masks of training and test pairs that share no unit, where each has pairs of both kinds."""
    rng = np.random.default_rng(0)
    for _ in range(_SPLITS):
        side = (rng.permutation(units.max() + 1) % 2 == 0)[units]
        first, second = side.all(axis=1), ~side.any(axis=1)
        if all(0 < same[half].sum() < half.sum() for half in (first, second)):
            yield from ((first, second), (second, first))
