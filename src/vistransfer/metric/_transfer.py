"""Using a source's pairs to learn the target's metric."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from vistransfer._typing import Array
from vistransfer.exceptions import InputError
from vistransfer.metric._base import PairClassifier, check_pairs, check_same
from vistransfer.metric._itml import ITML
from vistransfer.metric._ldml import LDML


class _PairTransfer(PairClassifier):
    target: str
    metric_: Any

    @abstractmethod
    def _transfer(self, pairs: Array, same: Array, is_target: Array) -> None: ...

    def fit(self, pairs: ArrayLike, y: ArrayLike, domain: ArrayLike | None = None) -> Self:
        """Learn from the pairs of all domains, and set the threshold on the target's alone.

        Parameters
        ----------
        pairs : array-like of shape (n_pairs, 2, n_features)
            The pairs of all domains, in any order.
        y : array-like of shape (n_pairs,)
            Whether each pair is "same", as 0/1, -1/+1 or bool.
        domain : array-like of shape (n_pairs,), default=None
            Each pair's domain. None means that all are the target's.
        """
        checked = check_pairs(pairs)
        self.classes_, same = check_same(y, len(checked))
        self.n_features_in_ = checked.shape[2]
        names = np.full(len(checked), self.target) if domain is None else np.asarray(domain, object)
        if names.shape != same.shape:
            raise InputError(f"there are {len(checked)} pairs but {names.size} domain names")
        is_target = names == self.target
        if len(set(same[is_target])) < 2:
            raise InputError(f"the target {self.target!r} needs both same and not-same pairs")
        self._transfer(checked, same, is_target)
        self._fit_threshold(self._pair_score(checked[is_target]), same[is_target])
        return self

    def _pair_score(self, pairs: Array) -> Array:
        return self.metric_.pair_score(pairs)


class InstanceTransfer(_PairTransfer):
    """Learns one metric from the source's and the target's pairs together.

    Parameters
    ----------
    metric : pair estimator, default=None
        What learns from the pooled pairs. None is :class:`LDML`.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    metric_ : pair estimator
        The fitted copy of `metric`.
    threshold_ : float
        A pair is "same" when `pair_score` is above this.
    slope_ : float
        Turns the score's distance above `threshold_` into the log-odds of "same".
    classes_ : ndarray of shape (2,)
        The labels for "not same" and "same", as `y` gave them.
    """

    def __init__(self, *, metric: Any = None, target: str = "target") -> None:
        self.metric = metric
        self.target = target

    def _transfer(self, pairs: Array, same: Array, is_target: Array) -> None:
        self.metric_ = clone(self.metric or LDML()).fit(pairs, same)


class ParameterTransfer(_PairTransfer):
    """ITML on the target, with the source's ITML metric as its prior (Al-Halah et al., PRL 2015).

    Parameters
    ----------
    metric : ITML, default=None
        Its options serve for both fits.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    metric_ : ITML
        The target's fit. ``metric_.prior`` is the source's metric.
    threshold_ : float
        A pair is "same" when `pair_score` is above this.
    slope_ : float
        Turns the score's distance above `threshold_` into the log-odds of "same".
    classes_ : ndarray of shape (2,)
        The labels for "not same" and "same", as `y` gave them.

    Examples
    --------
    >>> import numpy as np
    >>> from vistransfer.metric import ParameterTransfer
    >>> pairs = np.random.default_rng(0).integers(4, size=(200, 2, 2)) * [1.0, 3.0]
    >>> same = pairs[:, 0, 0] == pairs[:, 1, 0]  # the second feature says nothing
    >>> domain = ["studio"] * 80 + ["target"] * 20
    >>> model = ParameterTransfer().fit(pairs[:100], same[:100], domain=domain)
    >>> model.score(pairs[100:], same[100:])
    1.0
    """

    def __init__(self, *, metric: ITML | None = None, target: str = "target") -> None:
        self.metric = metric
        self.target = target

    def _transfer(self, pairs: Array, same: Array, is_target: Array) -> None:
        itml = clone(self.metric or ITML())
        if not isinstance(itml, ITML):
            raise InputError("parameter transfer needs the metric itml: it alone takes a prior")
        if not is_target.all():
            source = clone(itml).fit(pairs[~is_target], same[~is_target])
            itml.set_params(prior=source.get_mahalanobis_matrix())
        self.metric_ = itml.fit(pairs[is_target], same[is_target])
