from itertools import product

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from vistransfer.solvers.chains import best_path, stage_weights
from vistransfer.temporal import BoutDecoder, ContextClassifier
from vistransfer.temporal._context import in_context
from vistransfer.temporal._steps import Steps


def random_chain(rng, n_stages, n_steps=6):
    first, total = np.r_[0, np.cumsum(n_stages)], sum(n_stages)
    order = rng.random((len(n_stages),) * 2) * (1 - np.eye(len(n_stages)))
    order /= order.sum(axis=1, keepdims=True)
    evidence, stay, start = rng.random((n_steps, total)), rng.random(total), rng.random(total)
    return evidence, first, stay, order, start, rng.uniform(0.5, 2, n_steps)


def every_path(evidence, first, stay, order, start, change):
    """Each sequence of stages with its weight, straight from the model's definition."""
    label = np.repeat(range(len(order)), np.diff(first))

    def move(old, new, step):
        if old + 1 in first and new in first and new != old:
            return (1 - stay[old]) * order[label[old], label[new]] * change[step]
        is_next = new == old + 1 and label[new] == label[old]
        return stay[old] if new == old else (1 - stay[old]) * is_next

    for path in product(range(len(stay)), repeat=len(evidence)):
        moves = [move(path[step - 1], path[step], step) for step in range(1, len(path))]
        yield path, start[path[0]] * np.prod(moves) * evidence[range(len(path)), path].prod()


@pytest.mark.parametrize("n_stages", [(1, 1, 1), (2, 1, 1), (1, 3)])
def test_decoding_equals_enumeration(rng, n_stages):
    chain = random_chain(rng, n_stages)
    paths, weights = map(np.array, zip(*every_path(*chain), strict=True))
    assert best_path(*chain).tolist() == paths[weights.argmax()].tolist()
    expected = np.array([np.bincount(stages, weights) for stages in paths.T]) / weights.sum()
    found = stage_weights(*chain)
    np.testing.assert_allclose(found / found.sum(axis=1, keepdims=True), expected)


def test_with_uniform_transitions_each_step_gets_its_best_class(rng):
    evidence, order = rng.random((50, 4)), (1 - np.eye(4)) / 3
    chain = evidence, np.arange(5), np.full(4, 0.25), order, np.ones(4), np.ones(50)
    assert np.array_equal(best_path(*chain), evidence.argmax(axis=1))


def test_the_marks_order_settles_what_the_pictures_cannot():
    y = np.tile(np.repeat([0, 1, 2, 3], 10), 8)
    scores = 2.0 * np.eye(4)[y]
    scores[y % 2 == 1] = [0, 2, 0, 2]  # classes 1 and 3 look alike
    decoder = BoutDecoder().fit(scores, y)
    assert np.array_equal(decoder.predict(scores), y)
    assert np.array_equal(decoder.decode(scores), y)
    np.testing.assert_allclose(decoder.lengths_, 10)


def test_marks_that_do_not_touch_give_lengths_and_no_order():
    y = ["a"] * 4 + [None] + ["b"] * 30 + [None] + ["c"] * 12 + [None]
    decoder = BoutDecoder().fit(np.zeros((len(y) * 3, 3)), y * 3)
    np.testing.assert_allclose(decoder.order_, (1 - np.eye(3)) / 2, atol=1e-9)
    assert decoder.lengths_.argsort().tolist() == [0, 2, 1]


def test_without_context_it_is_linear_discriminant_analysis(rng):
    y = np.repeat([0, 1, 2], 400)
    X = rng.normal(size=(3, 5))[y] + rng.normal(size=(len(y), 5)) @ rng.normal(size=(5, 5))
    own = ContextClassifier(width=0, n_context=0, n_phases=1, shrinkage=0).fit(X, y)
    assert np.mean(own.predict(X) == LinearDiscriminantAnalysis().fit(X, y).predict(X)) > 0.99


def test_context_stays_within_a_shot_however_it_is_chunked(rng, monkeypatch):
    X = rng.normal(size=(300, 2))

    def joined(X, cuts=None):
        return np.vstack([own for _, own in in_context(X, Steps.of(len(X), None, cuts), 1.5, 3)])

    apart = np.vstack([joined(X[:100]), joined(X[100:])])
    monkeypatch.setattr("vistransfer.temporal._context._CHUNK_ROWS", 37)
    np.testing.assert_allclose(joined(X, np.arange(300) == 100), apart)
