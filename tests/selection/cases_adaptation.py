import numpy as np

from tests.common.problem import Case
from vistransfer.classifier import LogisticClassifier
from vistransfer.selection import ClassifierGuard, FeaturePreparation, ScoreBlend, SelfTraining


def source_models(problem):
    return [LogisticClassifier().fit(*problem.rows_of(name)) for name in ("s1", "s2")]


def on_all_target_rows(estimator, p):
    own = p.domain == "target"
    return estimator.fit(p.X[own], np.where(p.hidden, None, p.y.astype(object))[own])


def without_target_labels(estimator, p):
    return estimator.fit(p.X, np.where(p.domain == "target", None, p.y.astype(object)), p.domain)


CASES = [
    Case("classifier-guard", ClassifierGuard(), "domains"),
    Case("label-free-guard", ClassifierGuard(), without_target_labels),
    Case("feature-preparation", FeaturePreparation(), "domains"),
    Case("score-blend", lambda p: ScoreBlend(sources=source_models(p)), "models"),
    Case("self-training", lambda p: SelfTraining(sources=source_models(p)), on_all_target_rows),
]
