import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.svm import SVC

from vistransfer.exceptions import InputError
from vistransfer.semantic import (
    AttributeSpace,
    CategorySpace,
    DecorrelatedSpace,
    HierarchySpace,
    _concept_svm,
    build_hierarchy,
)
from vistransfer.semantic._hierarchy import contrasts, leaves

BLOCKS = {
    "a": [1, 1, 1, 0, 0, 0, 1, 0, 0],
    "b": [1, 1, 1, 0, 0, 0, 0, 0, 0],
    "c": [0, 0, 0, 1, 1, 1, 0, 1, 0],
    "d": [0, 0, 0, 1, 1, 1, 0, 0, 0],
}
NEW = [1, 1, 1, 0, 0, 0, 1, 0, 1]


@pytest.fixture
def five_classes(rng):
    y = np.repeat(list("abcde"), 12)
    return rng.normal(size=(60, 8)) + 2 * np.repeat(rng.normal(size=(5, 8)), 12, axis=0), y


@pytest.fixture
def data(five_classes):
    return five_classes[0][:48], five_classes[1][:48]


def test_identity_attributes_and_a_flat_tree_give_the_category_space(data):
    expected = CategorySpace().fit_transform(*data)
    identity = dict(zip("abcd", np.eye(4), strict=True))
    np.testing.assert_allclose(AttributeSpace(attributes=identity).fit_transform(*data), expected)
    np.testing.assert_allclose(HierarchySpace(tree=tuple("abcd")).fit_transform(*data), expected)


def test_an_axis_equals_a_separately_trained_svm(data):
    X, y = data
    peer = SVC(kernel="linear", C=1 / X.var(axis=0).sum(), class_weight="balanced", tol=1e-6)
    expected = peer.fit(X, y == "b").decision_function(X)
    np.testing.assert_allclose(
        CategorySpace(costs=[1]).fit_transform(X, y)[:, 1], expected, atol=0.02
    )


def test_many_rows_need_no_gram_matrix(data, monkeypatch):
    monkeypatch.setattr(_concept_svm, "_MOST_ROWS_FOR_GRAM", 10)
    space = CategorySpace().fit(*data)
    assert np.mean(space.classes_[space.transform(data[0]).argmax(axis=1)] == data[1]) > 0.9


def test_constant_attributes_have_no_axis(data):
    assert AttributeSpace(attributes=BLOCKS).fit(*data).concepts_ == list(range(8))


def test_a_class_without_attributes_is_named(five_classes):
    with pytest.raises(InputError, match="'e'"):
        HierarchySpace(attributes=BLOCKS).fit(*five_classes)


@pytest.mark.parametrize("clustering", ["k-means", "agglomerative"])
def test_planted_blocks_are_recovered(clustering):
    tree = build_hierarchy(BLOCKS, clustering)
    assert {frozenset(child) for child in tree} == {frozenset("ab"), frozenset("cd")}


@pytest.mark.parametrize("clustering", ["k-means", "agglomerative"])
@pytest.mark.parametrize("density", [0, 0.5])
def test_every_class_is_one_leaf_even_with_equal_rows(rng, clustering, density):
    tree = build_hierarchy(dict(enumerate(rng.random((20, 6)) < density)), clustering)
    assert sorted(leaves(tree)) == list(range(20))
    assert len(list(contrasts(tree))) == 2 * 20 - 2


def test_sibling_scores_sum_to_zero(data):
    space = HierarchySpace(attributes=BLOCKS).fit(*data)
    scores = dict(zip(space.concepts_, space.transform(data[0]).T, strict=True))
    for (own, rest), score in scores.items():
        np.testing.assert_array_equal(score, -scores[rest, own])


def test_inserting_a_class_retrains_only_its_path(data, five_classes):
    space = HierarchySpace(attributes=BLOCKS).fit(*data)
    before = dict(zip(space.concepts_, space.coef_, strict=True))
    space.add_class(*five_classes, NEW)
    assert space.tree_ == ((("a", "e"), "b"), ("c", "d"))
    off_path = space.concepts_.index((("c",), ("d",)))
    np.testing.assert_array_equal(space.coef_[off_path], before[("c",), ("d",)])
    afresh = HierarchySpace(tree=space.tree_).fit_transform(*five_classes)
    np.testing.assert_allclose(space.transform(five_classes[0]), afresh, atol=0.02)


def test_adding_a_class_adds_only_new_axes(data, five_classes):
    for space, extra in ((CategorySpace(), ()), (AttributeSpace(attributes=BLOCKS), (NEW,))):
        before = space.fit(*data).coef_
        np.testing.assert_array_equal(space.add_class(*five_classes, *extra).coef_[:-1], before)


def test_dns_whitens_then_normalises(data):
    X, _ = data
    whitened = DecorrelatedSpace(normalize=False).fit_transform(X)
    np.testing.assert_allclose(np.cov(whitened.T, bias=True), np.eye(8), atol=1e-9)
    np.testing.assert_allclose(np.linalg.norm(DecorrelatedSpace().fit_transform(X), axis=1), 1)


def test_dns_undoes_any_invertible_map(data, rng):
    X, _ = data
    plain, mixed = (DecorrelatedSpace().fit_transform(Z) for Z in (X, X @ rng.normal(size=(8, 8))))
    np.testing.assert_allclose(pdist(mixed), pdist(plain), atol=1e-7)


def test_dns_drops_the_null_directions_of_a_hierarchy(data):
    scores = HierarchySpace(attributes=BLOCKS).fit_transform(*data)
    assert DecorrelatedSpace().fit_transform(scores).shape == (48, 3)
