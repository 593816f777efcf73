"""What ``auto`` blends, and how much it trusts each part before any row is held out."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vistransfer._typing import Array
from vistransfer.classifier import SVM, LogisticClassifier
from vistransfer.classifier.internal import same_classes
from vistransfer.selection._adaptation.blend import ScoreBlend, class_scores
from vistransfer.selection._adaptation.building import baselines, normalised, target_only
from vistransfer.selection._adaptation.evidence import Evidence, Learner, class_codes
from vistransfer.selection._adaptation.self_training import SelfTraining
from vistransfer.selection._adaptation.smoothing import across_classes, score_spread

SELF_TRAINING = "self-training"
_POOLED_ROWS, _KERNEL_ROWS = 5000, 1500
_LEAST_UNLABELLED = 20


@dataclass(frozen=True)
class Candidate:
    """A way to learn, its prior weight, and how that weight divides among the sources."""

    learn: Learner
    prior: float
    sources: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Choice:
    """The guard's answer: a fitted classifier, and its parts' and sources' shares in it."""

    name: str
    estimator: Any
    parts: dict[str, float]
    sources: dict[str, float]


def candidates(evidence: Evidence) -> dict[str, Candidate]:
    """Those that the labels allow. Each source is one, so that it can be weighed by itself."""
    found = {}
    if "target-only" in baselines(evidence):
        found["target-only"] = Candidate(target_only, 0.3)
    rows = {name: len(source.usable[1]) for name, source in evidence.data.items()}
    if rows and evidence.is_labelled.any():
        found["pooled"] = Candidate(_pooled, 0.35, normalised(rows))
    if found:
        found["gaussian-svm"] = Candidate(_gaussian, 0.15, normalised(rows))
    for name in (models := evidence.models):
        found[f"source {name}"] = Candidate(
            lambda evidence, name=name: evidence.sources[name].model,  # type: ignore[misc]
            0.2 / len(models),
            {name: 1.0},
        )
    return found


class Committee:
    """The candidates fitted to one set of labels."""

    def __init__(self, members: dict[str, Candidate], evidence: Evidence) -> None:
        self.members, self.evidence = members, evidence
        self.models = [member.learn(evidence) for member in members.values()]
        self.prior = np.array([member.prior for member in members.values()])
        self.prior /= self.prior.sum()
        self.knows = np.array(
            [same_classes(model.classes_, evidence.classes).sum(axis=0) for model in self.models]
        )
        # A member that lacks a class leaves it to the others, so that the class is not outvoted.
        self.stand_in = self.prior[:, None] * self.knows
        self.stand_in /= np.maximum(self.stand_in.sum(axis=0), 1e-12)

    def own_scores(self, X: Array) -> Array:
        """Each member's scores, of shape (n_members, n_rows, n_classes)."""
        return np.stack([class_scores(model, X, self.evidence.classes) for model in self.models])

    def completed(self, scores: Array) -> Array:
        """Scores at unit spread, with a stand-in's where a member lacks the class."""
        return scores + (1 - self.knows[:, None]) * (self.stand_in[:, None] * scores).sum(axis=0)

    def blend(self, weights: Array, spreads: Array) -> ScoreBlend:
        """The classifier that scores ``weights @ completed(own_scores / spreads)``."""
        by_class = weights[:, None] * self.knows + weights @ (1 - self.knows) * self.stand_in
        used = np.flatnonzero(by_class.any(axis=1))
        return ScoreBlend(
            sources=[self.models[index] for index in used],
            weights=by_class[used] / spreads[used, None],
            classes=self.evidence.classes,
        ).fit(self.evidence.X[:1])

    def prior_blend(self) -> ScoreBlend:
        """The blend for when no label can be held out, as confident as its members are."""
        spreads = np.array([score_spread(own) for own in self.own_scores(self.evidence.X)])
        return self.blend(self.prior * (self.prior @ spreads), spreads)


def describe(members: dict[str, Candidate], weights: Array, estimator: Any) -> Choice:
    """The choice of a blend with these weights."""
    parts = normalised({name: w for name, w in zip(members, weights, strict=True) if w > 0})
    drawn: dict[str, float] = {}
    for name, weight in parts.items():
        for source, share in members[name].sources.items():
            drawn[source] = drawn.get(source, 0) + weight * share
    if all(name.startswith("source ") for name in parts):
        return Choice("source-only", estimator, parts, normalised(drawn))
    name = "blend" if len(parts) > 1 else next(iter(parts))
    return Choice(name, estimator, parts, normalised(drawn))


def can_self_train(evidence: Evidence) -> bool:
    """Whether there are enough unlabelled rows for the classes to show as clusters."""
    return bool((~evidence.is_labelled).sum() >= max(_LEAST_UNLABELLED, 3 * len(evidence.classes)))


def self_trained(model: Any, evidence: Evidence) -> SelfTraining:
    """`model`, corrected by the target's rows."""
    return SelfTraining(
        sources=[model], class_shares=evidence.class_shares, random_state=evidence.seed
    ).fit(evidence.X, evidence.y)


def _pooled(evidence: Evidence) -> Any:
    return LogisticClassifier().fit(*_weighted_pool(evidence, _POOLED_ROWS))


def _gaussian(evidence: Evidence) -> Any:
    return SVM(kernel="gaussian", C=2.0).fit(*_weighted_pool(evidence, _KERNEL_ROWS))


def _weighted_pool(evidence: Evidence, most: int) -> tuple[Array, Array, Array]:
    """Up to `most` labelled rows a side, weighted so that the source cannot drown the target."""
    sides = [(evidence.X[evidence.is_labelled], evidence.y[evidence.is_labelled])]
    sides += [source.usable for source in evidence.data.values()]
    limits = [most] + [most // max(len(sides) - 1, 1)] * (len(sides) - 1)
    taken = [
        across_classes(class_codes(y, evidence.classes), limit, evidence.seed)
        for (_, y), limit in zip(sides, limits, strict=True)
    ]
    X, y = (
        np.concatenate([side[part][rows] for side, rows in zip(sides, taken, strict=True)])
        for part in (0, 1)
    )
    n_target = len(taken[0])
    weights = np.ones(len(y))
    weights[n_target:] = min(1, 2 * n_target / max(len(y) - n_target, 1))
    codes = class_codes(y, evidence.classes)
    weights /= np.bincount(codes, weights)[codes]
    return X, y, weights / weights.mean()
