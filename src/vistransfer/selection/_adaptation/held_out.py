"""Choosing and measuring on held-out target labels."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from vistransfer._typing import Array
from vistransfer.selection._adaptation.blend import ScoreBlend, class_scores
from vistransfer.selection._adaptation.candidates import (
    SELF_TRAINING,
    Choice,
    Committee,
    can_self_train,
    candidates,
    describe,
    self_trained,
)
from vistransfer.selection._adaptation.evidence import Evidence, Learner
from vistransfer.selection._adaptation.smoothing import score_spread
from vistransfer.selection._gain import Gain, cautious_gain, cluster_ids
from vistransfer.selection._stacking import stack_weights
from vistransfer.selection._target_split import deal_folds

_FOLDS = 3
_TRUST_IN_SELF_TRAINING = np.array([0.15, 0.85])


class HeldOut:
    """Folds over the target's labels. `correct` gathers each candidate's record on their rows."""

    def __init__(self, evidence: Evidence, folds: list[Array], clusters: Array | None) -> None:
        self.folds, self.rows = folds, np.concatenate(folds)
        self.codes = evidence.codes[self.rows]
        self.clusters = None if clusters is None else clusters[self.rows]
        self.fold_of = np.repeat(np.arange(len(folds)), [len(fold) for fold in folds])
        self.correct: dict[str, Array] = {}
        self.recorded: dict[str, Array] = {}

    @classmethod
    def of(cls, evidence: Evidence, groups: Array | None) -> Self | None:
        """None if the labels miss a class, or under half of them can be held out.

        Groups are kept together where that leaves enough to test on.
        """
        if not evidence.label_counts.all():
            return None
        for grouping in (None,) if groups is None else (groups, None):
            folds = deal_folds(evidence.codes, _FOLDS, grouping, evidence.seed)
            if len(folds) > 1 and 2 * sum(map(len, folds)) >= evidence.is_labelled.sum():
                return cls(evidence, folds, None if grouping is None else cluster_ids(grouping))
        return None

    def test(self, name: str, learn: Learner, evidence: Evidence) -> None:
        """Refit a learner without each fold, and record which rows it gets right."""
        fixed = learn(evidence) if name == "source-only" else None
        models = [fixed or learn(evidence.hiding(fold)) for fold in self.folds]
        self.record(name, self.scores(models, evidence))

    def scores(self, models: list[Any], evidence: Evidence) -> Array:
        """The scores that each fold's model gives to that fold."""
        parts = zip(models, self.folds, strict=True)
        return np.vstack([class_scores(m, evidence.X[fold], evidence.classes) for m, fold in parts])

    def record(self, name: str, scores: Array) -> None:
        self.recorded[name] = scores
        self.correct[name] = (scores.argmax(axis=1) == self.codes).astype(float)

    def accuracy(self, name: str) -> float:
        return float(self.correct[name].mean())

    def slope(self, name: str) -> float:
        """The factor that makes a candidate's scores good log-odds."""
        scores = self.recorded[name]
        spread = score_spread(scores)
        return float(stack_weights(scores[None] / spread, self.codes, np.ones(1))[0] / spread)

    def gain(self, name: str, baseline: str) -> Gain:
        return cautious_gain(self.correct[name] - self.correct[baseline], self.clusters)

    def stack(self, scores: Array, prior: Array) -> tuple[Array, list[Array]]:
        """Blending weights from all the rows, and for each fold from the other folds' rows."""
        others = (self.fold_of != index for index in range(len(self.folds)))
        apart = [stack_weights(scores[:, rows], self.codes[rows], prior) for rows in others]
        return stack_weights(scores, self.codes, prior), apart


def choose_with_labels(evidence: Evidence, held_out: HeldOut) -> Choice:
    """Blend the candidates, then blend that with its self-trained form. Recorded as "chosen"."""
    members = candidates(evidence)
    committees = [Committee(members, evidence.hiding(fold)) for fold in held_out.folds]
    final = Committee(members, evidence)
    by_fold = zip(committees, held_out.folds, strict=True)
    scores = np.hstack([committee.own_scores(evidence.X[fold]) for committee, fold in by_fold])
    spreads = np.array([score_spread(own) for own in scores])
    for name, own in zip(members, scores, strict=True):
        held_out.record(name, own)

    weights, apart = held_out.stack(final.completed(scores / spreads[:, None, None]), final.prior)
    blends = [committee.blend(w, spreads) for committee, w in zip(committees, apart, strict=True)]
    blended = held_out.scores(blends, evidence)
    choice = describe(members, weights, final.blend(weights, spreads))
    held_out.record("blend", blended)
    held_out.record("chosen", blended)
    if not can_self_train(evidence):
        return choice

    trained = [self_trained(b, c.evidence) for b, c in zip(blends, committees, strict=True)]
    scores = np.stack([blended, held_out.scores(trained, evidence)])
    spreads = np.array([score_spread(own) for own in scores])
    scores /= spreads[:, None, None]
    weights, apart = held_out.stack(scores, _TRUST_IN_SELF_TRAINING)
    held_out.record(SELF_TRAINING, scores[1])
    held_out.record("chosen", np.einsum("im,mic->ic", np.array(apart)[held_out.fold_of], scores))
    both = [choice.estimator, self_trained(choice.estimator, evidence)][: 1 + bool(weights[1])]
    estimator = ScoreBlend(sources=both, weights=(weights / spreads)[: len(both)]).fit(evidence.X)
    name = f"{choice.name}+{SELF_TRAINING}" if weights[1] else choice.name
    return replace(choice, name=name, estimator=estimator)
