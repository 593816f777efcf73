"""Choosing and measuring with no target label to hold out."""

from dataclasses import replace
from typing import Any

import numpy as np

from vistransfer._domains import stack_domains
from vistransfer._typing import Array
from vistransfer.representation import KMM, PseudoLabelling
from vistransfer.selection._adaptation.blend import class_scores
from vistransfer.selection._adaptation.candidates import (
    SELF_TRAINING,
    Choice,
    Committee,
    can_self_train,
    candidates,
    describe,
    self_trained,
)
from vistransfer.selection._adaptation.evidence import Evidence, Learner, SourceRows
from vistransfer.selection._adaptation.smoothing import (
    Ridge,
    across_classes,
    neighbour_agreement,
    neighbour_count,
    neighbour_graph,
    some_rows,
    votes,
)
from vistransfer.selection._gain import Gain, cautious_gain
from vistransfer.selection._target_split import deal_folds

_TARGET_ROWS, _SOURCE_ROWS, _TRAINING_ROWS = 2000, 1000, 5000
_ON_SOURCE_ROWS = ("circular", "importance_weighted")


class LabelFree:
    """Stand-ins for accuracy on the target, each much weaker than a held-out label.

    "circular" (Bruzzone and Marconcini, 2010) learns back from the labels that a model gives the
    target, and tests on held-out source rows. "importance_weighted" (Sugiyama et al., 2007) tests
    the model itself on those rows, weighted to resemble the target. Both favour a model that stays
    with the source. "agreement" is with another candidate, which favours one that follows the
    target. "neighbours" is Cohen's kappa between the classes of neighbouring target rows.
    """

    def __init__(self, evidence: Evidence, judge: Learner) -> None:
        rows = some_rows(len(evidence.X), _TARGET_ROWS, evidence.seed)
        self.classes, self.target = evidence.classes, evidence.X[rows]
        self.graph = neighbour_graph(self.target, neighbour_count(len(rows), len(self.classes)))
        self.folds = [fold for half in range(2) if (fold := _without_half(evidence, half))]
        self.measures: dict[str, dict[str, float]] = {}
        self.hits: dict[str, list[Array]] = {}
        if not self.folds:
            return
        self.back = Ridge(self.target)
        tested = np.vstack([X for _, X, _ in self.folds])
        X, _, domain = stack_domains({"source": (tested, None), "target": (self.target, None)})
        self.weights = KMM(ridge=1.0).fit(X, domain=domain).weights_[: len(tested)] + 1e-9
        sample = replace(evidence, X=self.target, y=evidence.y[rows])
        self.verdict = class_scores(judge(sample), self.target, self.classes).argmax(axis=1)

    def test(self, name: str, learn: Learner, model: Any) -> None:
        """Measure a learner, of which `model` is the fit to all the evidence."""
        scores = class_scores(model, self.target, self.classes)
        self.measures[name] = {"neighbours": neighbour_agreement(self.graph, scores)}
        if not self.folds:
            return
        circular, direct = [], []
        for rest, X, codes in self.folds:
            fitted = learn(rest)
            labels = votes(class_scores(fitted, self.target, self.classes))
            weights = self.back.weights(labels / np.maximum(labels.sum(axis=0), 1))
            circular.append(((X - self.back.centre) @ weights).argmax(axis=1) == codes)
            direct.append(class_scores(fitted, X, self.classes).argmax(axis=1) == codes)
        agrees = scores.argmax(axis=1) == self.verdict
        self.hits[name] = [np.hstack(circular).astype(float), agrees.astype(float)]
        self.measures[name] |= {
            "circular": float(np.hstack(circular).mean()),
            "importance_weighted": float(np.average(np.hstack(direct), weights=self.weights)),
            "agreement": float(agrees.mean()),
        }

    def gain(self, name: str, baseline: str) -> Gain | None:
        """Midway between the circular gain and that in agreement, whose biases are opposite.

        The interval spans both of theirs. None when there are no source rows to test on.
        """
        if not self.hits:
            return None
        pairs = zip(self.hits[name], self.hits[baseline], strict=True)
        first, second = (cautious_gain(own - other) for own, other in pairs)
        low, high = min(first.low, second.low), max(first.high, second.high)
        return Gain((first.mean + second.mean) / 2, low, high)

    def objection(self, name: str, baseline: str) -> str | None:
        """Why a learner should not replace the baseline, if there is a reason."""
        own, other = self.measures[name], self.measures[baseline]
        if own["neighbours"] <= other["neighbours"]:
            return "neighbouring target rows agree no better under it"
        if any(own.get(key, 0) < other.get(key, 0) / 2 for key in _ON_SOURCE_ROWS):
            return "it loses over half of the accuracy on held-out source rows"
        if (gain := self.gain(name, baseline)) and gain.high < 0:
            return "circular validation and another candidate both speak against it"
        return None


def pseudo_labelled(evidence: Evidence) -> Any:
    """A judge that shares no step with self-training."""
    X, y, domain = evidence.stacked()
    return PseudoLabelling(n_rounds=5, target=evidence.target).fit(X, y, domain=domain)


def choose_without_labels(
    evidence: Evidence, validation: LabelFree, baseline: str
) -> tuple[Choice, str | None]:
    """The prior blend, self-trained unless there is an objection. Measured as "chosen"."""

    def blend(evidence: Evidence) -> Any:
        return Committee(candidates(evidence), evidence).prior_blend()

    committee = Committee(candidates(evidence), evidence)
    choice = describe(committee.members, committee.prior, committee.prior_blend())
    chosen, objection = baseline, None
    if len(committee.members) > 1:
        validation.test(chosen := "blend", blend, choice.estimator)
    if can_self_train(evidence):
        trained = self_trained(choice.estimator, evidence)
        validation.test(SELF_TRAINING, lambda rest: self_trained(blend(rest), rest), trained)
        if not (objection := validation.objection(SELF_TRAINING, chosen)):
            chosen = SELF_TRAINING
            choice = replace(choice, name=f"{choice.name}+{chosen}", estimator=trained)
    validation.measures["chosen"] = validation.measures[chosen]
    if validation.hits:
        validation.hits["chosen"] = validation.hits[chosen]
    return choice, objection


def _without_half(evidence: Evidence, half: int) -> tuple[Evidence, Array, Array] | None:
    """The evidence less up to half of each source's rows; those rows; and their classes."""
    sources, rows, codes = dict(evidence.sources), [], []
    for name, source in evidence.data.items():
        folds = deal_folds(source.codes, 2, seed=evidence.seed)
        if len(folds) == 2:
            most = _SOURCE_ROWS // (2 * len(sources)) + 1
            test = folds[half][some_rows(len(folds[half]), most, evidence.seed)]
            rest = np.delete(np.arange(len(source.X)), test)
            rest = rest[across_classes(source.codes[rest], _TRAINING_ROWS, evidence.seed)]
            sources[name] = SourceRows(source.X[rest], source.y[rest], source.classes)
            rows.append(source.X[test])
            codes.append(source.codes[test])
    if not rows:
        return None
    return replace(evidence, sources=sources), np.vstack(rows), np.concatenate(codes)
