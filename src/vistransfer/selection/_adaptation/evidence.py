"""All that a classifier for the target can learn from, after the features are prepared."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from vistransfer._domains import UNLABELLED, stack_domains
from vistransfer._typing import Array
from vistransfer.classifier import SVM, LogisticClassifier


def class_codes(y: Array, classes: Array) -> Array:
    """Each label's index into `classes`; UNLABELLED for None and for any other class."""
    index = {name: code for code, name in enumerate(classes.tolist())}
    return np.array([index.get(label, UNLABELLED) for label in y], dtype=np.intp)


@dataclass(frozen=True, eq=False)
class SourceRows:
    """One source's rows and labels. Its classifiers are fitted when first needed."""

    X: Array
    y: Array
    classes: Array

    @cached_property
    def codes(self) -> Array:
        return class_codes(self.y, self.classes)

    @property
    def usable(self) -> tuple[Array, Array]:
        """The rows of the classes being learned, and their labels."""
        rows = self.codes != UNLABELLED
        return (self.X, self.y) if rows.all() else (self.X[rows], self.y[rows])

    @cached_property
    def model(self) -> Any:
        """Logistic regression on the usable rows, or on all if just one class is usable."""
        n_usable = len(set(self.codes.tolist()) - {UNLABELLED})
        if n_usable == 0 or len(set(self.y) - {None}) < 2:
            return None
        return LogisticClassifier().fit(*(self.usable if n_usable > 1 else (self.X, self.y)))

    @cached_property
    def svm(self) -> Any:
        """What the published methods expect of a source model."""
        return SVM().fit(self.X, self.y)


class SavedSource(NamedTuple):
    """A source known by its classifier alone, with a linear stand-in if it has one."""

    model: Any
    svm: Any


@dataclass(frozen=True, eq=False)
class Evidence:
    """The target's rows `X` with labels `y` (None where unknown), and the sources by name."""

    classes: Array
    X: Array
    y: Array
    target: str
    sources: Mapping[str, SourceRows | SavedSource] = field(default_factory=dict)
    class_shares: Array | None = None
    seed: int | None = 0

    @cached_property
    def codes(self) -> Array:
        return class_codes(self.y, self.classes)

    @property
    def is_labelled(self) -> Array:
        return self.codes != UNLABELLED

    @property
    def label_counts(self) -> Array:
        return np.bincount(self.codes[self.is_labelled], minlength=len(self.classes))

    @property
    def data(self) -> dict[str, SourceRows]:
        """The sources that came with their rows."""
        return {name: s for name, s in self.sources.items() if isinstance(s, SourceRows)}

    @property
    def models(self) -> dict[str, Any]:
        """A classifier for each source that has two classes to tell apart."""
        return {name: s.model for name, s in self.sources.items() if s.model is not None}

    def hiding(self, rows: Array) -> Self:
        """The same, with the labels of some target rows hidden."""
        y = self.y.copy()
        y[rows] = None
        return replace(self, y=y)

    def keeping(self, names: Collection[str]) -> Self:
        """The same, with only some of the sources."""
        return replace(self, sources={n: s for n, s in self.sources.items() if n in names})

    def stacked(self, *, every_class: bool = False) -> tuple[Array, Array, Array]:
        """X, y and domain, for a method that takes source data."""
        sources = {name: (s.X, s.y) if every_class else s.usable for name, s in self.data.items()}
        return stack_domains({**sources, self.target: (self.X, self.y)})


Learner: TypeAlias = Callable[[Evidence], Any]
