"""Feature replication."""

import numpy as np
from numpy.typing import ArrayLike

from vistransfer._domains import Domains
from vistransfer._typing import Array
from vistransfer.exceptions import InputError
from vistransfer.representation._base import DomainTransformer


class FeatureReplication(DomainTransformer):
    """Feature replication (Daume, ACL 2007).

    A row appears in one block that all domains share and in one block of its own domain, so a
    linear classifier learns common weights and a correction for each domain. Rows of one domain
    have twice their dot product, and rows of two have it once. It needs labels in the target too.

    Parameters
    ----------
    centre : bool, default=True
        Subtract the mean row first, as otherwise a large mean marks the domain more than
        anything marks the class. The paper's sparse features are not centred.
    target : str, default="target"

    Attributes
    ----------
    domains_ : list
        The owners of the blocks after the shared one: the sources in order, then the target.
    mean_ : ndarray of shape (n_features,)
    """

    def __init__(self, *, centre: bool = True, target: str = "target") -> None:
        self.centre = centre
        self.target = target

    def _fit(self, domains: Domains) -> None:
        self.domains_ = [*domains.source_names, self.target]
        self.mean_ = domains.X.mean(axis=0) * bool(self.centre)

    def transform(self, X: ArrayLike, domain: ArrayLike | None = None) -> Array:
        """Map rows as their `domain` requires: one name, a name a row, or None for the target."""
        rows = self._check_rows(X) - self.mean_
        names = np.asarray(self.target if domain is None else domain, dtype=object)
        if names.ndim and names.shape != (len(rows),):
            raise InputError(f"X has {len(rows)} rows but domain has {names.size}")
        if unknown := set(names.ravel()) - set(self.domains_):
            raise InputError(f"no domain {unknown.pop()!r} was fitted; there are {self.domains_}")
        owned = (rows * (names == name).reshape(-1, 1) for name in self.domains_)
        return np.hstack([rows, *owned])
