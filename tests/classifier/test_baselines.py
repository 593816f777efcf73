import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC

from tests.classifier.oracles import assert_same_scores, two_classes
from tests.common.problem import make_problem
from vistransfer import stack_domains
from vistransfer.classifier import (
    SVM,
    LogisticClassifier,
    MixSVM,
    NearestNeighbor,
    Pooled,
    SourceOnly,
    TargetOnly,
)


@pytest.mark.parametrize(
    ("kernel", "n_rows", "gap"),
    [("linear", 60, 0.5), ("rbf", 60, 0.5), ("rbf", 600, 0.5), ("rbf", 600, 2)],
    ids=["linear", "whole", "chunks given up", "chunks"],
)
def test_svm_is_libsvm(rng, kernel, n_rows, gap):
    X, y = two_classes(rng, n_rows, gap=gap)
    weights = rng.uniform(0.5, 2, n_rows)
    ours = SVM(kernel=kernel, C=2, bandwidth=40, tol=1e-7).fit(X, y, weights)
    theirs = SVC(kernel=kernel, C=2, gamma=1 / 40, tol=1e-7).fit(X, y, weights)
    assert_same_scores(ours, theirs, X, atol=1e-3)


def test_a_large_linear_svm_is_liblinear_on_centred_rows(rng):
    X, y = two_classes(rng, 2500)
    centred = X - X.mean(axis=0)
    spread = np.sqrt(centred.var(axis=0).sum())
    theirs = LinearSVC(loss="hinge", C=0.01, intercept_scaling=spread, tol=1e-6, max_iter=10**6)
    np.testing.assert_allclose(
        SVM(C=0.01, tol=1e-8).fit(X + 50, y).decision_function(X + 50),
        theirs.fit(centred, y).decision_function(centred),
        atol=1e-3,
    )


def test_logistic_and_neighbours_are_scikit_learns(rng):
    X, y, new = rng.normal(3, 2, (60, 4)), np.arange(60) % 3, rng.normal(3, 2, (40, 4))
    np.testing.assert_allclose(
        LogisticClassifier(C=0.5).fit(X, y).predict_proba(new),
        LogisticRegression(C=0.5, tol=1e-8).fit(X, y).predict_proba(new),
        atol=5e-3,
    )
    ours, theirs = NearestNeighbor(n_neighbors=5), KNeighborsClassifier(5)
    assert list(ours.fit(X, y % 2).predict(new)) == list(theirs.fit(X, y % 2).predict(new))


@pytest.mark.parametrize(
    ("baseline", "domains"),
    [(SourceOnly, ["s1", "s2"]), (TargetOnly, ["target"]), (Pooled, ["s1", "s2", "target"])],
)
def test_a_baseline_sees_its_own_rows_alone(baseline, domains):
    p = make_problem()
    model = baseline(estimator=SVM()).fit(p.X, np.where(p.hidden, None, p.y), domain=p.domain)
    rows = np.isin(p.domain, domains) & ~p.hidden
    assert_same_scores(model, SVM().fit(p.X[rows], p.y[rows]), p.X_test)


def test_the_mixture_weighs_two_svms(rng):
    source, target = two_classes(rng), two_classes(rng)
    model = MixSVM(source_share=0.3).fit(*stack_domains({"s": source, "target": target}))
    first, second = (SVM().fit(*data).decision_function(target[0]) for data in (source, target))
    np.testing.assert_allclose(model.decision_function(target[0]), 0.3 * first + 0.7 * second)


def test_the_mixture_leaves_a_reversed_source(rng):
    (X, y), target = two_classes(rng, gap=1), two_classes(rng, gap=1)
    model = MixSVM().fit(*stack_domains({"s": (X, -y), "target": target}))
    assert model.source_share_ < 0.5
    assert model.score(X, y) > 0.85
