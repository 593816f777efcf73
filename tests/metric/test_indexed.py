import tracemalloc

import numpy as np
import pytest

from tests.common.suite import PROBLEM, QUIET, fitted, for_cases
from vistransfer.data import Collection, PairList
from vistransfer.metric._indexed import IndexedPairs
from vistransfer.tasks import SimilarityModel

pytestmark = QUIET


@for_cases("indexed", lambda case: case.takes_pairs)
def test_rows_and_an_index_score_as_whole_pairs_do(case, rng):
    pairs = IndexedPairs(PROBLEM.X_test, rng.integers(20, size=(50, 2)))
    scores = fitted(case).decision_function(pairs)
    np.testing.assert_allclose(scores, fitted(case).decision_function(np.asarray(pairs)), atol=1e-6)


@pytest.mark.parametrize("n_pairs", [5, 50])
def test_the_factor_has_the_scatter_of_the_differences(n_pairs, rng):
    X, index = rng.normal(size=(20, 8)), rng.integers(20, size=(n_pairs, 2))
    V, differences = IndexedPairs(X, index).difference_factor(), X[index[:, 0]] - X[index[:, 1]]
    assert len(V) <= 8
    np.testing.assert_allclose(V.T @ V, differences.T @ differences, atol=1e-9)


def test_a_fit_never_holds_the_vectors_of_every_pair(rng):
    classes, index = np.arange(200) % 4, rng.integers(200, size=(20_000, 2))
    clips = Collection.from_vectors(rng.normal(size=(200, 128)), classes)
    pairs = PairList(clips, index, classes[index[:, 0]] == classes[index[:, 1]])
    tracemalloc.start()
    SimilarityModel.fit(pairs, method="cosine", jobs=1).score(pairs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < clips.vectors[index].nbytes / 2
