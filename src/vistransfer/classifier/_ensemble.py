"""The locally weighted ensemble: trust a source where its classes follow the target's clusters."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.cluster import KMeans

from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.classifier._base import ScoreClassifier
from vistransfer.classifier._sources import (
    SourceModelMixin,
    own_scores,
    same_classes,
    shares,
    target_rows,
)
from vistransfer.solvers.kernels import nearest_rows


def count_tables(probabilities: Array, clusters: Array, n_clusters: int) -> Array:
    """For each model, how many rows of each cluster it puts in each class."""
    n_models, _, n_classes = probabilities.shape
    counts = np.zeros((n_models, n_clusters, n_classes))
    np.add.at(counts, (np.arange(n_models)[:, None], clusters, probabilities.argmax(axis=2)), 1)
    return counts


def local_agreement(counts: Array, probabilities: Array, clusters: Array, counted: bool) -> Array:
    """For each model and row, the Jaccard overlap of the row's classmates and its clustermates.

    `counted` says that the rows are those in `counts`, and so must not count themselves.
    """
    models, predicted = np.arange(len(counts))[:, None], probabilities.argmax(axis=2)
    both = counts[models, clusters, predicted]
    either = counts.sum(axis=2)[models, clusters] + counts.sum(axis=1)[models, predicted] - both
    return (both - counted) / np.maximum(either - counted, 1)


def _average(probabilities: Array, agreement: Array) -> tuple[Array, Array]:
    weights = np.where(agreement.any(axis=0), agreement, 1)
    weights = weights / weights.sum(axis=0)
    return np.einsum("si,sic->ic", weights, probabilities), weights


def _cluster_means(fused: Array, clusters: Array, trusted: Array, n_clusters: int) -> Array:
    """The mean prediction of each cluster's trusted rows; zeros if it has none."""
    members = (clusters == np.arange(n_clusters)[:, None]) & trusted
    return members @ fused / np.maximum(members.sum(axis=1, keepdims=True), 1)


def _defer(fused: Array, fallback: Array, trusted: Array) -> Array:
    return np.where((trusted | ~fallback.any(axis=1))[:, None], fused, fallback)


class LocallyWeightedEnsemble(SourceModelMixin, ScoreClassifier):
    """The locally weighted ensemble, after Gao, Fan, Jiang and Han (KDD 2008).

    The target is clustered. At a row, each source's probabilities weigh as much as the rows that
    it puts in that row's class overlap the row's cluster. Where the mean overlap is below
    `delta`, the row takes the mean prediction of its cluster's trusted rows. A new row joins the
    nearest cluster. The method assumes that clusters follow classes, and cannot notice a source
    whose class names are permuted.

    Parameters
    ----------
    sources : list of fitted classifiers
        The source models. Classes are matched by name.
    n_clusters : int, default=None
        The clusters that k-means finds in the target. None is the number of classes.
    delta : float, default=0.5
        The mean overlap, from 0 to 1, that a row needs for the sources to be trusted there.
    random_state : int, default=0
        Seeds k-means.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sources' classes.
    source_weights_ : ndarray of shape (n_sources,)
        Each source's mean weight over the target.
    centres_ : ndarray of shape (n_clusters, n_features)
        The centres of the target's clusters.
    counts_ : ndarray of shape (n_sources, n_clusters, n_classes)
        How many rows of each cluster each source puts in each class.
    cluster_probabilities_ : ndarray of shape (n_clusters, n_classes)
        The mean prediction of each cluster's trusted rows; zeros if it has none.
    sources_ : list of classifiers
        The source models, as they were given.
    """

    def __init__(
        self,
        *,
        sources: Sequence[Any] | None = None,
        n_clusters: int | None = None,
        delta: float = 0.5,
        random_state: int | None = 0,
    ) -> None:
        self.sources = sources
        self.n_clusters = n_clusters
        self.delta = delta
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Cluster the target's rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The target's rows.
        y : array-like of shape (n_rows,), default=None
            Not used.
        """
        check_number("delta", self.delta, 0, 1)
        self.sources_ = self._check_sources()
        X, _ = target_rows(self, X, None)
        wanted = len(self.classes_) if self.n_clusters is None else self.n_clusters
        check_number("n_clusters", wanted, 1, integer=True)
        n_clusters = min(wanted, len(X))
        kmeans = KMeans(n_clusters, n_init=3, random_state=self.random_state).fit(X)
        self.centres_, clusters = kmeans.cluster_centers_, kmeans.labels_
        probabilities = self._probabilities(X)
        self.counts_ = count_tables(probabilities, clusters, n_clusters)
        agreement = local_agreement(self.counts_, probabilities, clusters, counted=True)
        fused, weights = _average(probabilities, agreement)
        trusted = agreement.mean(axis=0) >= self.delta
        self.cluster_probabilities_ = _cluster_means(fused, clusters, trusted, n_clusters)
        self.source_weights_ = shares(weights.sum(axis=1))
        return self

    def _probabilities(self, X: Array) -> Array:
        return np.stack(
            [_predict_proba(m, X) @ same_classes(m.classes_, self.classes_) for m in self.sources_]
        )

    def _scores(self, X: Array) -> Array:
        probabilities, clusters = self._probabilities(X), nearest_rows(X, self.centres_)[:, 0]
        agreement = local_agreement(self.counts_, probabilities, clusters, counted=False)
        fused = _defer(
            _average(probabilities, agreement)[0],
            self.cluster_probabilities_[clusters],
            agreement.mean(axis=0) >= self.delta,
        )
        return np.log(np.maximum(fused, 1e-12))


def _predict_proba(model: Any, X: Array) -> Array:
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    scores = own_scores(model, X)
    return softmax(np.pad(scores, ((0, 0), (len(model.classes_) - scores.shape[1], 0))), axis=1)
