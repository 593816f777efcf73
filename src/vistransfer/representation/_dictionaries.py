"""Sparse codes as features: K-SVD, and a dictionary taught by unlabelled data."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from vistransfer._domains import Domains, canonical_order, read_rows
from vistransfer._estimators import NumberedFeatures, RowEstimator
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.representation._base import DomainTransformer
from vistransfer.solvers.kernels import sample_rows
from vistransfer.solvers.linalg import unit_rows
from vistransfer.solvers.sparse import ksvd, lasso_codes, learn_lasso_dictionary, omp

# Measured by benchmarks/related_or_noise.py. With more atoms or a larger penalty, rows of one class
# share few atoms, and a classifier on a few labels has nothing to go by.
_MOST_ATOMS, _PENALTY_SHARE = 64, 0.4


class KSVD(NumberedFeatures, RowEstimator):
    """K-SVD (Aharon, Elad and Bruckstein, IEEE TSP 2006), with batch orthogonal matching pursuit.

    Minimises ``|X - codes @ components_|^2`` over unit atoms and sparse codes. It knows nothing
    of domains: in a `DomainPipeline` it learns one dictionary for the pooled rows.

    Parameters
    ----------
    n_atoms : int, default=None
        The size of the dictionary. None is a quarter of the rows, from 2 to 256, and no more than
        half of the features.
    n_nonzero : int, default=10
        The most atoms in one row's code.
    n_rounds : int, default=20
        The rounds of coding the rows and updating the atoms.
    random_state : int, default=0
        Draws the rows that are the first atoms.

    Attributes
    ----------
    components_ : ndarray of shape (n_atoms, n_features)
        The atoms, each of unit length.
    errors_ : ndarray of shape (n_rounds,)
        The squared error after each round.
    """

    def __init__(
        self,
        *,
        n_atoms: int | None = None,
        n_nonzero: int = 10,
        n_rounds: int = 20,
        random_state: int | None = 0,
    ) -> None:
        self.n_atoms = n_atoms
        self.n_nonzero = n_nonzero
        self.n_rounds = n_rounds
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn the atoms.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The training rows.
        y : array-like of shape (n_rows,), default=None
            Not used.
        """
        rows = read_rows(self, X)
        n_atoms = self.n_atoms
        if n_atoms is None:
            n_atoms = max(min(len(rows) // 4, rows.shape[1] // 2, 256), 2)
        check_number("n_atoms", n_atoms, 1, integer=True)
        check_number("n_nonzero", self.n_nonzero, 1, integer=True)
        check_number("n_rounds", self.n_rounds, integer=True)
        self.components_, _, self.errors_ = ksvd(
            rows[canonical_order(rows)],
            n_atoms,
            self.n_nonzero,
            n_rounds=self.n_rounds,
            random_state=self.random_state,
        )
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The rows' codes, of shape (n_rows, n_atoms)."""
        check_is_fitted(self)
        rows = read_rows(self, X, reset=False)
        return omp(rows, self.components_, self.n_nonzero)


class SelfTaught(DomainTransformer):
    """Self-taught learning (Raina, Battle, Lee, Packer and Ng, ICML 2007).

    Learns atoms from the source, which needs no labels and may show other things, by minimising
    ``|rows - codes @ atoms|^2 + penalty * sum|codes|`` on centred rows of unit length. A row's
    features are its code. `DomainPipeline` then trains on the target's labels alone.

    Parameters
    ----------
    n_atoms : int, default=None
        The size of the dictionary. None is twice the features, but at most 64 and at most the
        number of source rows.
    penalty : float, default=None
        Larger values give sparser codes. None is 0.4 of the typical cosine between two source rows,
        since a fixed value would empty the codes of wide rows.
    non_negative : bool, default=False
        Keep atoms and codes non-negative, so that they add up as parts. Rows are then measured
        from each feature's minimum, not its mean.
    n_rounds : int, default=20
        The rounds of coding the rows and updating the atoms.
    target : str, default="target"
        The target's name in `domain`.
    random_state : int, default=0
        Draws the rows that are the first atoms.

    Attributes
    ----------
    components_ : ndarray of shape (n_atoms, n_features)
        The atoms.
    origin_ : ndarray of shape (n_features,)
        The point from which rows are measured: the source's mean, or its minimum.
    penalty_ : float
        The penalty that was given or found.
    """

    _trains_on_target_alone = True
    _state_version = 2

    def __init__(
        self,
        *,
        n_atoms: int | None = None,
        penalty: float | None = None,
        non_negative: bool = False,
        n_rounds: int = 20,
        target: str = "target",
        random_state: int | None = 0,
    ) -> None:
        self.n_atoms = n_atoms
        self.penalty = penalty
        self.non_negative = non_negative
        self.n_rounds = n_rounds
        self.target = target
        self.random_state = random_state

    def _fit(self, domains: Domains) -> None:
        source = domains.X[~domains.is_target]
        n_atoms = self.n_atoms
        if n_atoms is None:
            n_atoms = min(2 * source.shape[1], len(source), _MOST_ATOMS)
        check_number("n_atoms", n_atoms, 1, integer=True)
        check_number("n_rounds", self.n_rounds, integer=True)
        self.origin_ = source.min(axis=0) if self.non_negative else source.mean(axis=0)
        rows = unit_rows(source - self.origin_)
        default = _PENALTY_SHARE * _typical_cosine(rows)
        self.penalty_ = default if self.penalty is None else self.penalty
        check_number("penalty", self.penalty_, 0, 2, positive=True)  # from 2 up, all codes are zero
        self.components_ = learn_lasso_dictionary(
            rows,
            n_atoms,
            self.penalty_,
            non_negative=self.non_negative,
            n_rounds=self.n_rounds,
            random_state=self.random_state,
        ).atoms

    def _map_target(self, X: Array) -> Array:
        rows = unit_rows(X - self.origin_)
        return lasso_codes(rows, self.components_, self.penalty_, non_negative=self.non_negative)

    @classmethod
    def _upgrade_state(cls, version: int, options: dict[str, Any], fitted: dict[str, Any]) -> None:
        if fitted:
            fitted["penalty_"] = options["penalty"]


def _typical_cosine(rows: Array) -> float:
    """The root mean square of the cosines among unit rows, as they would be about their mean."""
    sample = unit_rows(sample_rows(rows, 500) - rows.mean(axis=0))
    cosines = (sample @ sample.T)[np.triu_indices(len(sample), 1)]
    return float(np.sqrt(np.mean(cosines**2))) if cosines.any() else 1.0
