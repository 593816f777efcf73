"""The scorers that need no target labels, and their folds."""

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV

from vistransfer import selection, stack_domains
from vistransfer.classifier import LogisticClassifier, SourceOnly
from vistransfer.exceptions import InputError
from vistransfer.representation import CORAL, TCA, DomainPipeline
from vistransfer.selection import DomainKFold

LABELS = np.arange(90) % 3


@pytest.fixture
def data(rng):
    source, target = 4 * np.eye(3)[LABELS] + rng.normal(size=(2, 90, 3))
    return stack_domains({"source": (source, LABELS), "target": (target, None)})


def test_folds_hold_out_source_labels_and_unlabelled_target_rows_once(data):
    X, y, domain = data
    y[0], y[90:93] = None, LABELS[:3]
    tests = [test for _, test in DomainKFold(domain).split(X, y)]
    assert sorted(np.concatenate(tests)) == [*range(1, 90), *range(93, 180)]
    assert [np.sum(test >= 90) for test in tests] == [29, 29, 29]


def test_importance_weighting_estimates_the_accuracy_on_a_shifted_target(rng):
    source, target = rng.normal(0, 1, (1000, 1)), rng.normal(0.7, 0.6, (1000, 1))
    truth = [np.abs(X[:, 0]) < 1 for X in (source, target)]
    model = LogisticClassifier().fit([[-2], [0]], [False, True])  # right on the left side only
    X, y, _ = stack_domains({"source": (source, truth[0]), "target": (target, None)})
    assert model.score(source, truth[0]) > model.score(target, truth[1]) + 0.1
    estimate = selection.importance_weighted_score(model, X, y)
    assert estimate == pytest.approx(model.score(target, truth[1]), abs=0.04)


def test_source_rows_are_mapped_as_the_sources(data):
    X, y, domain = data
    X[90:, 0] += 20
    model = DomainPipeline(CORAL()).fit(X, y, domain)
    assert selection.importance_weighted_score(model, X, y) > 0.9 > model.score(X, y)


def test_the_reverse_score_is_the_swapped_fit(data):
    X, y, domain = data
    X[90:] = X[90:, [1, 0, 2]] * [1, 0, 1]  # the first class is lost, and the second looks like it
    model = SourceOnly(target="here").fit(X, y, np.where(domain == "target", "here", "there"))
    expected = LogisticClassifier().fit(X[90:], model.predict(X[90:])).score(X[:90], LABELS)
    assert selection.reverse_score(model, X, y) == expected < 0.95
    constant = SourceOnly(estimator=DummyClassifier()).fit(X, y, domain)
    assert selection.reverse_score(constant, X, y) == pytest.approx(1 / 3)


def test_entropy_and_density_follow_their_formulas(data):
    X, y, _ = data
    model = SourceOnly().fit(*data)
    p = model.predict_proba(X[90:])
    assert selection.entropy_score(model, X, y) == pytest.approx(-entropy(p, axis=1).mean())
    p /= np.linalg.norm(p, axis=1, keepdims=True)
    expected = np.mean([entropy(np.exp(np.delete(p @ p[i], i) / 0.05)) for i in range(90)])
    assert selection.neighbourhood_density_score(model, X[90:]) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["importance_weighted_score", "reverse_score", "entropy_score"])
def test_a_search_finds_the_better_option_without_target_labels(data, name):
    X, y, domain = data
    grid, scorer = {"adapter__n_components": [1, 2]}, getattr(selection, name)
    search = GridSearchCV(DomainPipeline(TCA()), grid, cv=DomainKFold(domain), scoring=scorer)
    assert search.fit(X, y, domain=domain).best_params_ == {"adapter__n_components": 2}
    with pytest.raises(InputError, match="DomainKFold"):
        scorer(search.best_estimator_, X[:90], LABELS)
