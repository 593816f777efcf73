"""One small problem, and how each calling convention sees it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.base import clone

N_FEATURES = 12
CLASSES = ["jump", "run", "wave"]


@dataclass(frozen=True)
class Problem:
    """Non-negative rows of three classes, in the domains "s1", "s2" and "target"."""

    X: np.ndarray
    y: np.ndarray
    domain: np.ndarray
    hidden: np.ndarray  # target rows whose label a method must not see
    row_id: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    def take(self, rows):
        names = ("X", "y", "domain", "hidden", "row_id")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def map_features(self, function):
        return replace(self, X=function(self.X), X_test=function(self.X_test))

    def rows_of(self, domain):
        """The labelled rows of one domain, as (X, y)."""
        rows = (self.domain == domain) & ~self.hidden
        return self.X[rows], self.y[rows]


def make_problem():
    rng = np.random.default_rng(0)
    centres = 3 + 3 * np.kron(np.eye(3), np.ones(N_FEATURES // 3))
    codes = np.tile(np.arange(3), 50)
    domain = np.repeat(["s1", "s2", "target", "test"], [36, 36, 48, 30])
    shift = np.isin(domain, ["target", "test"])[:, None] * rng.normal(0, 0.4, N_FEATURES)
    X = np.abs(centres[codes] + shift + rng.normal(0, 0.8, (len(codes), N_FEATURES)))
    y, row_id = np.array(CLASSES)[codes], np.arange(120)
    return Problem(X[:120], y[:120], domain[:120], row_id >= 87, row_id, X[120:], y[120:])


def pairs_of(X, y, row_id):
    """Pairs in the rows' order, chosen by `row_id` so that shuffling keeps the same set."""
    gap = row_id[None, :] - row_id[:, None]
    first, second = np.nonzero((gap == 1) | (gap == 3))
    return np.stack([X[first], X[second]], axis=1), y[first] == y[second]


def with_source_pairs(estimator, problem):
    pairs, same = pairs_of(problem.X, problem.y, problem.row_id)
    domain = np.repeat(["source", "target"], len(pairs))
    return estimator.fit(np.r_[1.1 * pairs, pairs], np.r_[same, same], domain=domain)


def second_view(X):
    return np.roll(X, 5, axis=1)


@dataclass(frozen=True)
class Case:
    """An estimator in the common suite.

    `estimator` is an instance, or a function from the problem to one when it needs source models.
    `convention` is a key of FIT, or a function of (estimator, problem) that fits it.
    `exempt` maps the name of a check, ours or scikit-learn's, to why it cannot apply.
    """

    name: str
    estimator: object
    convention: str | Callable
    exempt: dict[str, str] = field(default_factory=dict)

    @property
    def takes_pairs(self):
        return self.convention in ("pairs", "pair domains")

    def build(self, problem):
        return self.estimator(problem) if callable(self.estimator) else clone(self.estimator)

    def fit(self, problem, **options):
        estimator = clone(self.build(problem)).set_params(**options)
        return FIT.get(self.convention, self.convention)(estimator, problem)

    def test_set(self, problem):
        if self.takes_pairs:
            return pairs_of(problem.X_test, problem.y_test, np.arange(len(problem.y_test)))
        view = second_view if self.convention == "views" else np.asarray
        return view(problem.X_test), problem.y_test


FIT = {
    "rows": lambda estimator, p: estimator.fit(p.X),
    "labels": lambda estimator, p: estimator.fit(p.X, p.y),
    "pairs": lambda estimator, p: estimator.fit(*pairs_of(p.X, p.y, p.row_id)),
    "pair domains": with_source_pairs,
    "domains": lambda estimator, p: estimator.fit(
        p.X, np.where(p.hidden, None, p.y.astype(object)), domain=p.domain
    ),
    "models": lambda estimator, p: estimator.fit(*p.rows_of("target")),
    "regression": lambda estimator, p: estimator.fit(p.X, p.X[:, 0] - p.X[:, 5]),
    "views": lambda estimator, p: estimator.fit(p.X, second_view(p.X)),
}
