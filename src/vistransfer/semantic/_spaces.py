"""The three semantic spaces of Al-Halah, Rybok and Stiefelhagen (PRL 2015)."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from vistransfer._domains import UNLABELLED, canonical_order, check_labels, read_rows
from vistransfer._estimators import NumberedFeatures, RowEstimator
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.exceptions import InputError
from vistransfer.semantic._hierarchy import Tree, build_hierarchy, contrasts, insert_beside, leaves

_COSTS = (0.01, 0.1, 1.0, 10.0, 100.0)


class _Concept(NamedTuple):
    """One axis: the classes that have it against those that lack it."""

    name: Any
    positive: tuple[Any, ...]
    negative: tuple[Any, ...]


class _SemanticSpace(NumberedFeatures, RowEstimator, ABC):
    costs: Sequence[float]

    @abstractmethod
    def _define(self, classes: list[Any]) -> list[_Concept]: ...

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train one linear SVM for each axis.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The source's rows.
        y : array-like of shape (n_rows,)
            Each row's class, or None or NaN if it has none.
        """
        rows, labels = self._labelled(X, y, reset=True)
        classes = np.unique(labels).tolist()
        if len(classes) < 2:
            raise InputError("a semantic space needs two source classes or more; got 1 class")
        return self._train(rows, labels, self._define(classes), {})

    def transform(self, X: ArrayLike) -> Array:
        """Every SVM's score for each row, shape (n_rows, n_concepts)."""
        check_is_fitted(self)
        return read_rows(self, X, reset=False) @ self.coef_.T + self.intercept_

    @property
    def _n_features_out(self) -> int:
        return len(self.coef_)

    def _labelled(self, X: ArrayLike, y: ArrayLike, *, reset: bool) -> tuple[Array, Array]:
        rows = read_rows(self, X, reset=reset)
        classes, codes = check_labels(self, y, len(rows))
        return rows[codes != UNLABELLED], classes[codes[codes != UNLABELLED]]

    def _new_class(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array, Any]:
        check_is_fitted(self)
        rows, labels = self._labelled(X, y, reset=False)
        present, known = set(labels.tolist()), set(self.classes_.tolist())
        if not known < present or len(present - known) != 1:
            raise InputError("add_class needs the rows of every known class and of one new class")
        return rows, labels, (present - known).pop()

    def _extend(self, X: Array, y: Array, concepts: list[_Concept]) -> Self:
        kept = zip(self.concepts_, zip(self.coef_, self.intercept_, strict=True), strict=True)
        return self._train(X, y, concepts, dict(kept))

    def _train(self, X: Array, y: Array, concepts: list[_Concept], kept: Mapping[Any, Any]) -> Self:
        from vistransfer.semantic._concept_svm import ConceptTrainer  # transform needs no Numba

        for cost in np.ravel(self.costs):
            check_number("costs", cost, positive=True)
        classes, codes = np.unique(y, return_inverse=True)
        order = canonical_order(X, codes)
        trainer, y = ConceptTrainer(X[order], np.ravel(self.costs).tolist()), y[order]
        solved: dict[Any, Any] = {}

        def solve(name: Any, positive: Any, negative: Any) -> Any:
            if name in kept:
                return kept[name]
            if (negative, positive) in solved:  # siblings, or complementary attributes
                return tuple(-part for part in solved[negative, positive])
            if (positive, negative) not in solved:
                solved[positive, negative] = trainer.train(
                    np.isin(y, positive), np.isin(y, negative)
                )
            return solved[positive, negative]

        weights, biases = zip(*(solve(*concept) for concept in concepts), strict=True)
        self.classes_: Array = classes
        self.concepts_: list[Any] = [concept.name for concept in concepts]
        self.coef_: Array = np.array(weights)
        self.intercept_: Array = np.array(biases)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class CategorySpace(_SemanticSpace):
    """Describes a row by its score for each source class against the rest.

    Parameters
    ----------
    costs : sequence of float, default=(0.01, 0.1, 1, 10, 100)
        Each SVM takes the one that cross-validates best, for rows scaled to unit variance.

    Attributes
    ----------
    concepts_ : list
        The class of each axis.
    coef_ : ndarray of shape (n_classes, n_features)
        The weights of each axis's SVM.
    intercept_ : ndarray of shape (n_classes,)
        Their biases.
    classes_ : ndarray of shape (n_classes,)
        The source's classes.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from vistransfer.semantic import CategorySpace
    >>> X, y = load_digits(return_X_y=True)
    >>> space = CategorySpace(costs=[1]).fit(X[y < 3], y[y < 3])
    >>> space.concepts_, space.transform(X[y == 9]).shape
    ([0, 1, 2], (180, 3))
    """

    def __init__(self, *, costs: Sequence[float] = _COSTS) -> None:
        self.costs = costs

    def _define(self, classes: list[Any]) -> list[_Concept]:
        return [_Concept(c, (c,), tuple(other for other in classes if other != c)) for c in classes]

    def add_class(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train one more axis, for a new class.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows of every known class and of the new one.
        y : array-like of shape (n_rows,)
            Each row's class.
        """
        rows, labels, _ = self._new_class(X, y)
        return self._extend(rows, labels, self._define(np.unique(labels).tolist()))


class AttributeSpace(_SemanticSpace):
    """Describes a row by its score for each attribute of the source's classes.

    Parameters
    ----------
    attributes : mapping of class to array-like of 0 and 1
        Each class's attributes, as `AttributeTable.rows_for` gives them.
    costs : sequence of float, default=(0.01, 0.1, 1, 10, 100)
        Each SVM takes the one that cross-validates best, for rows scaled to unit variance.

    Attributes
    ----------
    concepts_ : list of int
        The attribute of each axis. One that is constant over the classes has no axis.
    attributes_ : dict of class to ndarray
        The attributes of each of the source's classes.
    coef_ : ndarray of shape (n_concepts, n_features)
        The weights of each axis's SVM.
    intercept_ : ndarray of shape (n_concepts,)
        Their biases.
    classes_ : ndarray of shape (n_classes,)
        The source's classes.
    """

    def __init__(
        self, *, attributes: Mapping[Any, ArrayLike] | None = None, costs: Sequence[float] = _COSTS
    ) -> None:
        self.attributes = attributes
        self.costs = costs

    def _define(self, classes: list[Any]) -> list[_Concept]:
        self.attributes_ = _attribute_rows(self.attributes, classes)
        return self._concepts()

    def _concepts(self) -> list[_Concept]:
        rows = self.attributes_
        concepts = [
            _Concept(
                j, tuple(c for c in rows if rows[c][j]), tuple(c for c in rows if not rows[c][j])
            )
            for j in range(len(next(iter(rows.values()))))
        ]
        concepts = [concept for concept in concepts if concept.positive and concept.negative]
        if not concepts:
            raise InputError("no attribute varies among the source's classes")
        return concepts

    def add_class(self, X: ArrayLike, y: ArrayLike, attributes: ArrayLike) -> Self:
        """Add a class, and train the attributes that were constant without it.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows of every known class and of the new one.
        y : array-like of shape (n_rows,)
            Each row's class.
        attributes : array-like of 0 and 1
            The new class's attributes.
        """
        rows, labels, name = self._new_class(X, y)
        extended = self.attributes_ | {name: attributes}
        self.attributes_ = _attribute_rows(extended, sorted(extended))
        return self._extend(rows, labels, self._concepts())


class HierarchySpace(_SemanticSpace):
    """Describes a row by its score at every node of a tree of classes, child against parent.

    Parameters
    ----------
    attributes : mapping of class to array-like of 0 and 1
        Each class's attributes. The tree is built from them, unless it is given.
    clustering : {"k-means", "agglomerative"}, default="k-means"
        How the tree is built; see :func:`build_hierarchy`.
    tree : nested tuples of classes, default=None
        A tree of your own, such as ``(("jump", "skip"), "wave")``.
    costs : sequence of float, default=(0.01, 0.1, 1, 10, 100)
        Each SVM takes the one that cross-validates best, for rows scaled to unit variance.

    Attributes
    ----------
    tree_ : nested tuples of classes
        The tree that was given or built.
    concepts_ : list of (tuple, tuple)
        For each axis, the node's classes and the rest of its parent's.
    attributes_ : dict of class to ndarray
        The attributes of each of the source's classes; empty if only a tree was given.
    coef_ : ndarray of shape (n_nodes - 1, n_features)
        The weights of each axis's SVM.
    intercept_ : ndarray of shape (n_nodes - 1,)
        Their biases.
    classes_ : ndarray of shape (n_classes,)
        The source's classes.

    Examples
    --------
    >>> from vistransfer.semantic import HierarchySpace
    >>> space = HierarchySpace(tree=(("jump", "skip"), "wave"), costs=[1])
    >>> space = space.fit([[0, 5], [1, 4], [5, 0]], ["jump", "skip", "wave"])
    >>> space.concepts_[0], space.transform([[1, 5]]).shape
    ((('jump', 'skip'), ('wave',)), (1, 4))
    """

    def __init__(
        self,
        *,
        attributes: Mapping[Any, ArrayLike] | None = None,
        clustering: str = "k-means",
        tree: Tree = None,
        costs: Sequence[float] = _COSTS,
    ) -> None:
        self.attributes = attributes
        self.clustering = clustering
        self.tree = tree
        self.costs = costs

    def _define(self, classes: list[Any]) -> list[_Concept]:
        tree_alone = self.tree is not None and self.attributes is None
        self.attributes_ = {} if tree_alone else _attribute_rows(self.attributes, classes)
        self.tree_ = self.tree or build_hierarchy(self.attributes_, self.clustering)
        if sorted(leaves(self.tree_)) != classes:
            raise InputError(f"the tree must have each of the classes {classes} as a leaf, once")
        return self._concepts()

    def _concepts(self) -> list[_Concept]:
        return [_Concept(sides, *sides) for sides in contrasts(self.tree_)]

    def add_class(self, X: ArrayLike, y: ArrayLike, attributes: ArrayLike) -> Self:
        """Put a new class beside the one with the nearest `attributes`, and retrain its path.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows of every known class and of the new one.
        y : array-like of shape (n_rows,)
            Each row's class.
        attributes : array-like of 0 and 1
            The new class's attributes.
        """
        rows, labels, name = self._new_class(X, y)
        known = self.classes_.tolist()
        table = _attribute_rows(self.attributes_ | {name: attributes}, [*known, name])
        sibling = min(known, key=lambda other: (table[other] != table[name]).sum())
        self.attributes_, self.tree_ = table, insert_beside(self.tree_, sibling, name)
        return self._extend(rows, labels, self._concepts())


def _attribute_rows(
    attributes: Mapping[Any, ArrayLike] | None, classes: list[Any]
) -> dict[Any, Any]:
    if attributes is None:
        raise InputError("this space needs the classes' attributes")
    if missing := [name for name in classes if name not in attributes]:
        raise InputError(f"there are no attributes for the class {missing[0]!r}")
    rows = {name: np.asarray(attributes[name]) for name in classes}
    if len({row.shape for row in rows.values()}) > 1 or not np.isin([*rows.values()], (0, 1)).all():
        raise InputError("every class needs the same number of attributes, each 0 or 1")
    return {name: row.astype(bool) for name, row in rows.items()}
