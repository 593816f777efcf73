"""What a user of scikit-learn and pandas takes for granted."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import has_fit_parameter

from tests.classifier.cases import CASES as CLASSIFIERS
from tests.common.problem import FIT, make_problem
from tests.representation.cases import ADAPTERS
from vistransfer import classifier, semantic, stack_domains
from vistransfer import representation as rep
from vistransfer._domains import is_present
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.selection import TargetKFold

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

PROBLEM = make_problem()
CODES = np.unique(PROBLEM.y, return_inverse=True)[1]
IN_SOURCE = PROBLEM.domain != "target"
SOURCE = PROBLEM.X[IN_SOURCE], CODES[IN_SOURCE]
TARGET, TRUTH, HIDDEN = PROBLEM.X[~IN_SOURCE], CODES[~IN_SOURCE], PROBLEM.hidden[~IN_SOURCE]
COLUMNS = list("abcdefghijkl")


def stacked(target_labels=None, **options):
    labels = np.where(HIDDEN, None, TRUTH) if target_labels is None else target_labels
    return stack_domains({"source": SOURCE, "target": (TARGET, labels)}, **options)


@pytest.mark.parametrize("scoring", [None, "accuracy", "f1_macro", "neg_log_loss"])
def test_whole_number_labels_are_scored_as_their_names_are(scoring):
    X, y, domain = stacked()
    names = np.where(PROBLEM.hidden, None, PROBLEM.y.astype(object))
    options = {"cv": TargetKFold(domain), "scoring": scoring, "error_score": "raise"}
    numbered, named = (
        cross_val_score(classifier.Pooled(), X, labels, params={"domain": domain}, **options)
        for labels in (y, names)
    )
    np.testing.assert_allclose(numbered, named)
    search = GridSearchCV(rep.DomainPipeline(rep.CORAL()), {"adapter__ridge": [1, 9]}, **options)
    assert search.fit(X, y, domain=domain).predict(TARGET).dtype.kind == "i"
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()


def test_stacked_labels_still_behave_as_objects():
    _, y, _ = stacked()
    y[:2] = None, 7
    assert y[0] is None
    assert y[np.array([0, 1])].tolist() == [None, 7]
    assert y[1:3].dtype == y[y == 7].dtype == object
    assert type(y == 7) is np.ndarray


def test_score_leaves_out_unlabelled_rows():
    X, y, domain = stacked()
    model = classifier.SourceOnly().fit(X, y, domain)
    assert model.score(TARGET[:3], np.array([0, None, 1], dtype=object)) == 0.5


def test_minus_one_in_the_target_alone_warns_and_can_mean_unlabelled():
    marked = np.where(HIDDEN, -1, TRUTH)
    with pytest.warns(VistransferWarning, match="unlabelled=-1"):
        classifier.Pooled().fit(*stacked(marked))
    with pytest.warns(VistransferWarning, match="unlabelled=-1"):
        classifier.AdaptiveSVM(sources=[classifier.SVM().fit(*SOURCE)]).fit(TARGET, marked)
    assert stacked(marked, unlabelled=-1)[1].tolist() == stacked()[1].tolist()
    X, y, domain = stacked(TRUTH)
    with warnings.catch_warnings(action="error"):
        assert classifier.Pooled().fit(X, y - 1, domain).classes_.tolist() == [-1, 0, 1]


@pytest.mark.parametrize("dtype", ["Int64", "string", "category"])
def test_pandas_missing_values_are_unlabelled(dtype):
    X, y, domain = stacked()
    series = pd.Series(y.tolist(), dtype="Int64").astype(dtype)
    for model in (classifier.SVM(), rep.DomainPipeline(rep.TCA())):
        more = {"domain": pd.Series(domain)} if has_fit_parameter(model, "domain") else {}
        assert [str(c) for c in model.fit(X, series, **more).classes_] == ["0", "1", "2"]
    assert stacked(series[~IN_SOURCE])[1][-1] is None


def test_frames_are_matched_by_column_name_in_the_targets_order():
    source, target = (pd.DataFrame(X, columns=COLUMNS) for X in (SOURCE[0], TARGET))
    domains = {"source": (source[COLUMNS[::-1]], SOURCE[1]), "target": (target, None)}
    np.testing.assert_array_equal(stack_domains(domains)[0], PROBLEM.X)
    model = classifier.SourceOnly().fit(*stack_domains(domains, as_frame=True))
    assert model.feature_names_in_.tolist() == COLUMNS
    assert model.score(target, TRUTH) > 0.9
    with pytest.raises(InputError, match="the column 'a'"):
        stack_domains(domains | {"other": (source.rename(columns={"a": "z"}), None)})


ON_ROWS = [case for case in CLASSIFIERS if case.convention in ("labels", "domains", "models")]


@pytest.mark.parametrize("case", ON_ROWS, ids=lambda case: case.name)
def test_sparse_rows_give_what_dense_ones_give(case):
    options = {"n_rounds": 3} if "n_rounds" in case.build(PROBLEM).get_params() else {}
    problem = PROBLEM.map_features(lambda X: np.maximum(X - 3, 0))
    expected = case.fit(problem, **options).predict_proba(problem.X_test)
    thin = problem.map_features(sparse.csr_matrix)
    actual = case.fit(thin, **options).predict_proba(thin.X_test)
    np.testing.assert_allclose(actual, expected, atol=0.02)


@pytest.mark.parametrize(
    "model",
    [
        classifier.Pooled(estimator=classifier.SVM()),
        classifier.MixSVM(),
        rep.DomainPipeline(rep.FeatureReplication()),
    ],
    ids=repr,
)
def test_rows_too_wide_to_be_dense_stay_sparse(model, monkeypatch):
    monkeypatch.setattr("vistransfer._domains.MAX_DENSE_BYTES", 100)
    thin = sparse.csr_array(np.maximum(PROBLEM.X - 3, 0))
    X, y, domain = stack_domains(
        {"source": (thin[IN_SOURCE], SOURCE[1]), "target": (thin[~IN_SOURCE], TRUTH)}
    )
    assert model.fit(X, y, domain).score(X, y) > 0.9
    with pytest.raises(InputError, match="CORAL needs dense rows"):
        rep.CORAL().fit(X, y, domain)


def weighs(case):
    # A bandwidth is a median of the rows as given, and folds are dealt by row.
    return has_fit_parameter(case.build(PROBLEM), "sample_weight") and case.name in (
        "source-only target-only pooled a-svm a-svm-weight pmt-svm deformable-svm mktl "
        "dap iap label-mapping".split()
    )


class Weighted:
    def __init__(self, estimator, weights):
        self.estimator, self.weights = estimator, weights

    def fit(self, X, y, **more):
        return self.estimator.fit(X, y, sample_weight=self.weights(X), **more)


def repeats(X):
    return (100 * X[:, 0]).astype(int) % 3


@pytest.mark.parametrize("case", list(filter(weighs, ON_ROWS)), ids=lambda case: case.name)
def test_a_weight_counts_as_so_many_copies_of_its_row(case):
    estimator = case.build(PROBLEM)
    copies = PROBLEM.take(np.repeat(PROBLEM.row_id, repeats(PROBLEM.X)))
    expected = FIT[case.convention](clone(estimator), copies).predict_proba(PROBLEM.X_test)
    weighted = FIT[case.convention](Weighted(clone(estimator), repeats), PROBLEM)
    np.testing.assert_allclose(weighted.predict_proba(PROBLEM.X_test), expected, atol=5e-3)


@pytest.mark.parametrize(
    "model", [classifier.MultiKT, classifier.DASVM, classifier.MixSVM, classifier.AdaptiveMKL]
)
def test_light_rows_with_wrong_labels_do_no_harm(model):
    X, y, domain = stacked()
    wrong = np.where(is_present(y), np.roll(CODES, 1), None)
    X, y, domain = np.r_[X, X, X], np.r_[y, wrong, wrong], np.tile(domain, 3)
    fit = partial(model().fit, X, y, domain) if has_fit_parameter(model, "domain") else None
    fit = fit or partial(model(sources=[classifier.SVM().fit(*SOURCE)]).fit, X, y)
    assert fit().score(TARGET, TRUTH) < 0.5
    assert fit(sample_weight=np.repeat([1, 1e-3, 1e-3], 120)).score(TARGET, TRUTH) > 0.9


@pytest.mark.parametrize(
    "adapter",
    [
        *(rep.CORAL(), rep.LinearOT(), rep.OptimalTransport(entropy=0.1)),
        *(method(n_components=2) for method in (rep.GFK, rep.SubspaceAlignment, rep.TCA, rep.JDA)),
    ],
    ids=repr,
)
def test_weights_reach_an_adapter_and_its_classifier(adapter):
    X, y, domain = stacked()
    rows, pipeline = np.repeat(np.arange(len(X)), repeats(X)), rep.DomainPipeline(adapter)
    expected = pipeline.fit(X[rows], y[rows], domain[rows]).predict_proba(X)
    actual = pipeline.fit(X, y, domain, sample_weight=repeats(X)).predict_proba(X)
    np.testing.assert_allclose(actual, expected, atol=5e-3)


@pytest.mark.parametrize("name", ADAPTERS)
def test_adapters_can_return_frames(name):
    X, y, domain = stacked(as_frame=True)
    X.index += 1000
    adapter = clone(ADAPTERS[name]).set_output(transform="pandas")
    mapped = adapter.fit_transform(X, y, domain)
    assert mapped.columns.is_unique
    assert mapped.index.equals(X.index)
    assert adapter.transform(X).columns.tolist() == adapter.get_feature_names_out().tolist()


@pytest.mark.parametrize(
    "space", [semantic.CategorySpace(costs=[1]), semantic.DecorrelatedSpace(), rep.KSVD()], ids=repr
)
def test_spaces_take_sparse_rows_and_return_frames(space):
    expected = clone(space).fit_transform(*SOURCE)
    frame = space.set_output(transform="pandas").fit_transform(
        sparse.csr_array(SOURCE[0]), SOURCE[1]
    )
    np.testing.assert_allclose(frame.to_numpy(), expected)


def test_chained_adapters_equal_the_steps_taken_by_hand():
    X, y, domain = stacked()
    steps = [StandardScaler(), rep.CORAL(), rep.TCA(n_components=3)]
    scaler, coral, tca = clone(steps)
    mapped = tca.fit_transform(coral.fit_transform(scaler.fit_transform(X), y, domain), y, domain)
    expected = classifier.LogisticClassifier().fit(mapped, y).predict_proba(mapped[~IN_SOURCE])
    nested = rep.DomainPipeline(steps[:2], rep.DomainPipeline(steps[2]))
    with sklearn.config_context(enable_metadata_routing=True, transform_output="pandas"):
        routed = make_pipeline(*clone(steps), classifier.LogisticClassifier())
        for model in (rep.DomainPipeline(steps), nested, rep.DomainPipeline(routed[:-1]), routed):
            actual = model.fit(X, y, domain=domain).predict_proba(TARGET)
            np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_a_chain_can_weight_and_its_steps_can_be_searched():
    X, y, domain = stacked()
    chain = rep.DomainPipeline(make_pipeline(rep.TCA(), rep.KMM()))
    grid = {"adapter__tca__n_components": [1, 3]}
    best = GridSearchCV(chain, grid, cv=TargetKFold(domain)).fit(X, y, domain=domain)
    assert best.best_params_ == {"adapter__tca__n_components": 3}
    tca, kmm = best.best_estimator_.adapter_
    by_hand = classifier.LogisticClassifier().fit(tca.transform(X), y, kmm.weights_)
    np.testing.assert_allclose(best.best_estimator_.classifier_.coef_, by_hand.coef_, atol=1e-6)


def test_measurements_are_refused_as_classes_but_pass_through_an_adapter():
    X, _, domain = stacked()
    with pytest.raises(InputError, match="Unknown label type: continuous"):
        classifier.Pooled().fit(X, X[:, 0], domain)
    np.testing.assert_allclose(
        rep.CORAL().fit_transform(X, X[:, 0], domain), rep.CORAL().fit_transform(X, None, domain)
    )
