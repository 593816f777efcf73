"""What every method promises about its source models, and about sizes that it cannot fit."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV

from tests.common.problem import make_problem
from vistransfer import classifier
from vistransfer.classifier import SVM
from vistransfer.exceptions import InputError, VistransferWarning

PROBLEM = make_problem()
SOURCE, TARGET, TEST = PROBLEM.rows_of("s1"), PROBLEM.rows_of("target"), PROBLEM.X_test
ON_SCORES = [classifier.AdaptiveSVM, classifier.MultiKT, classifier.MKTL]
ON_WEIGHTS = [classifier.AdaptiveWeightSVM, classifier.PMTSVM]


def without(label, X, y):
    return X[y != label], y[y != label]


@pytest.mark.parametrize("method", ON_SCORES + ON_WEIGHTS)
@pytest.mark.parametrize("lacking", ["source", "target"])
def test_either_side_may_lack_a_class(method, lacking):
    source = without("jump", *SOURCE) if lacking == "source" else SOURCE
    target = without("jump", *TARGET) if lacking == "target" else TARGET
    model = method(sources=[SVM().fit(*source)]).fit(*target)
    known = np.isin(PROBLEM.y_test, target[1])
    assert model.score(TEST[known], PROBLEM.y_test[known]) == 1


@pytest.mark.parametrize("method", ON_SCORES)
def test_any_fitted_classifier_is_a_source_and_survives_a_search(method):
    forest = RandomForestClassifier(5, random_state=0).fit(*SOURCE)
    search = GridSearchCV(method(sources=[forest]), {"C": [0.1, 1]}, cv=2).fit(*TARGET)
    assert clone(search.best_estimator_).sources[0] is forest
    assert search.score(TEST, PROBLEM.y_test) > 0.9


@pytest.mark.parametrize("method", [classifier.MultiKT, classifier.MKTL, classifier.DSM])
def test_source_weights_point_to_the_good_source(rng, method):
    sources = [SVM().fit(SOURCE[0], rng.permutation(SOURCE[1])) for _ in range(3)]
    sources.insert(2, SVM().fit(*SOURCE))
    rows = PROBLEM.domain == "target"
    labels = np.where(PROBLEM.hidden, None, PROBLEM.y)[rows]
    assert method(sources=sources).fit(PROBLEM.X[rows], labels).source_weights_.argmax() == 2


@pytest.mark.parametrize(
    ("method", "sources", "message"),
    [
        (classifier.AdaptiveSVM, None, "needs a list of fitted classifiers"),
        (classifier.MultiKT, [SVM()], r"sources\[0\] is not a fitted classifier"),
        (classifier.AdaptiveSVM, [SVM().fit(*SOURCE)] * 2, "takes one source"),
        (classifier.PMTSVM, [SVM(kernel="gaussian").fit(*SOURCE)], "needs a linear source"),
        (classifier.PMTSVM, [SVM().fit(SOURCE[0][:, :5], SOURCE[1])], "has 5 features"),
        (classifier.PMTSVM, [SVM().fit(0 * SOURCE[0], SOURCE[1])], "no source weights"),
        (classifier.DeformableSVM, [SVM().fit(*SOURCE)], "grid must be"),
        (classifier.DAM, [SVM().fit(*SOURCE)], "needs unlabelled target rows"),
    ],
)
def test_what_is_missing_is_named(method, sources, message):
    with pytest.raises(InputError, match=message):
        method(sources=sources).fit(*TARGET)


def test_a_source_of_other_classes_is_reported():
    stranger = SVM().fit(SOURCE[0], np.char.upper(SOURCE[1]))
    with pytest.warns(VistransferWarning, match="shares no class"):
        classifier.AdaptiveSVM(sources=[stranger]).fit(*TARGET)


@pytest.mark.parametrize(
    "model",
    [
        SVM(kernel="gaussian"),
        classifier.AdaptiveSVM(sources=[SVM().fit(*SOURCE)], kernel="gaussian"),
        classifier.MKTL(sources=[SVM().fit(*SOURCE)]),
        classifier.DAM(sources=[SVM().fit(*SOURCE)], max_unlabelled=10**6),
        classifier.DASVM(kernel="gaussian"),
        classifier.SimpleMKL(),
        classifier.DTSVM(),
        classifier.AdaptiveMKL(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_too_large_a_kernel_is_refused_with_the_linear_alternative(rng, model):
    X, y = rng.normal(size=(20_000, 12)), np.tile(["run", "wave"] * 4 + ["run", None], 2000)
    domain = [np.repeat(["source", "target"], 10_000)] if hasattr(model, "target") else []
    with pytest.raises(InputError, match=r"GiB.*linear"):
        model.fit(X, y, *domain)
