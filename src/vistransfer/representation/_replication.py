"""Feature replication."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin

from vistransfer._domains import Domains, dense
from vistransfer._typing import Array
from vistransfer._validation import check_choice
from vistransfer.exceptions import InputError
from vistransfer.representation._base import DomainTransformer


class FeatureReplication(OneToOneFeatureMixin, DomainTransformer):
    """Feature replication (Daume, ACL 2007).

    A row appears in one block that all domains share and in one block of its own domain, so a
    linear classifier learns common weights and a correction for each domain. Rows of one domain
    have twice their dot product, and rows of two have it once. It needs labels in the target too.

    Parameters
    ----------
    centre : bool or "auto", default="auto"
        Subtract the mean row first, as otherwise a large mean marks the domain more than
        anything marks the class. "auto" centres dense rows, and leaves sparse ones sparse and
        uncentred, as the paper does.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    domains_ : list
        The owners of the blocks after the shared one: the sources in order, then the target.
    mean_ : ndarray of shape (n_features,)
        What is subtracted from every row; zeros if the rows are not centred.

    Examples
    --------
    >>> from vistransfer.representation import FeatureReplication
    >>> FeatureReplication(centre=False).fit_transform([[1], [2]], domain=["studio", "target"])
    array([[1., 1., 0.],
           [2., 0., 2.]])
    """

    def __init__(self, *, centre: bool | str = "auto", target: str = "target") -> None:
        self.centre = centre
        self.target = target

    @property
    def _keeps_sparse(self) -> bool:
        return self.centre in ("auto", False)

    def _fit(self, domains: Domains) -> None:
        check_choice("centre", self.centre, ("auto", True, False))
        self.domains_ = [*domains.source_names, self.target]
        self.mean_ = domains.X.mean(axis=0) * bool(self.centre and not sparse.issparse(domains.X))

    def transform(self, X: ArrayLike, domain: ArrayLike | None = None) -> Array:
        """Map rows as their `domain` requires: one name, a name a row, or None for the target."""
        rows = self._check_rows(X)
        if self.mean_.any():
            rows = dense(rows, "FeatureReplication, once fitted on dense rows,") - self.mean_
        names = np.asarray(self.target if domain is None else domain, dtype=object)
        if names.ndim and names.shape != rows.shape[:1]:
            raise InputError(f"X has {rows.shape[0]} rows but domain has {names.size}")
        if unknown := set(names.ravel()) - set(self.domains_):
            raise InputError(f"no domain {unknown.pop()!r} was fitted; there are {self.domains_}")
        owned = (rows * (names == name).reshape(-1, 1) for name in self.domains_)
        if not sparse.issparse(rows):
            return np.hstack([rows, *owned])
        replicated = sparse.hstack([rows, *owned], format="csr")
        replicated.eliminate_zeros()
        return replicated

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """The name of each column, such as "shared_x0" and "target_x0".

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of the input's columns. None takes those seen in `fit`, or x0, x1, ...
        """
        names = super().get_feature_names_out(input_features)
        blocks = ("shared", *self.domains_)
        return np.array([f"{block}_{name}" for block in blocks for name in names], dtype=object)
