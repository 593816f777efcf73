import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from vistransfer import representation as rep
from vistransfer import stack_domains
from vistransfer.classifier import SourceOnly
from vistransfer.exceptions import InputError
from vistransfer.solvers.linalg import unit_rows


def test_the_classifier_sees_only_labelled_rows_each_mapped_for_its_domain(shifted):
    X, y, domain = shifted
    renamed = np.where(domain == "target", "t", "s")
    for pipeline in (
        rep.DomainPipeline(rep.CORAL(target="t"), LogisticRegression()),
        rep.DomainPipeline(rep.CORAL(), LogisticRegression(), target="t"),
    ):
        pipeline.fit(X, y, renamed)
        expected = LogisticRegression().fit(pipeline.adapter_.transform(X[:60], "s"), list(y[:60]))
        np.testing.assert_allclose(pipeline.predict_proba(X), expected.predict_proba(X))


def test_weights_reach_the_classifier(shifted):
    X, y, domain = shifted
    pipeline = rep.DomainPipeline(rep.KMM(), LogisticRegression()).fit(X, y, domain)
    expected = LogisticRegression().fit(X[:60], list(y[:60]), pipeline.adapter_.weights_[:60])
    np.testing.assert_allclose(pipeline.classifier_.coef_, expected.coef_)
    with pytest.raises(InputError, match="weighted"):
        rep.DomainPipeline(rep.KMM(), KNeighborsClassifier()).fit(X, y, domain)


def test_an_ordinary_transformer_is_fitted_on_all_rows(shifted):
    X, y, domain = shifted
    pipeline = rep.DomainPipeline(PCA(3), KNeighborsClassifier()).fit(X, y, domain)
    assert pipeline.adapter_.n_samples_ == 105
    assert not hasattr(pipeline, "decision_function")


@pytest.mark.parametrize("adapter", [rep.SelfTaught(), rep.SparsePrototypes()])
def test_unrelated_source_classes_are_not_predicted(shifted, adapter):
    X, y, domain = shifted
    with pytest.raises(InputError, match="target labels"):
        rep.DomainPipeline(adapter).fit(X, y, domain)
    y[60:62] = 7, 8
    assert list(rep.DomainPipeline(adapter).fit(X, y, domain).classes_) == [7, 8]


def test_scl_without_weight_is_the_plain_classifier(shifted):
    X, y, domain = shifted
    scl = rep.DomainPipeline(rep.SCL(weight=0)).fit(X, y, domain)
    plain = SourceOnly().fit(X, y, domain)
    np.testing.assert_allclose(scl.predict_proba(X), plain.predict_proba(X), atol=1e-6)


def test_pseudo_labelling_without_rounds_is_the_nearest_source_mean(shifted):
    X, y, domain = shifted
    model = rep.PseudoLabelling(n_rounds=0).fit(X, y, domain)
    Z = unit_rows((X - model.mean_) @ model.axes_.T) @ model.projection_
    Z = unit_rows(Z - Z.mean(axis=0))
    means = unit_rows(np.array([Z[y == code].mean(axis=0) for code in range(3)]))
    np.testing.assert_array_equal(model.predict(X), (Z @ means.T).argmax(axis=1))


def test_pseudo_labelling_follows_clusters_that_have_moved(rng):
    y = np.arange(300) % 3
    centres = 4 * np.eye(3, 10)
    moved = 0.55 * centres + 0.45 * np.roll(centres, 1, axis=0) + 5 * np.eye(3, 10, 5)
    source, target = (rng.normal(size=(300, 10)) + means[y] for means in (centres, moved))
    data = stack_domains({"source": (source, y), "target": (target, None)})
    assert rep.PseudoLabelling(n_rounds=0).fit(*data).score(target, y) < 0.8
    assert rep.PseudoLabelling().fit(*data).score(target, y) > 0.95


def test_pseudo_labelling_learns_a_class_that_only_the_target_labels(shifted):
    X, y, domain = shifted
    y[y == 2], y[[62, 65]] = None, 2
    assert rep.PseudoLabelling().fit(X, y, domain).score(X[60:], np.arange(45) % 3) > 0.8
