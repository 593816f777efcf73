"""Oracles for the maps of two views into one space."""

import numpy as np
import pytest
from scipy.linalg import block_diag, eigh
from sklearn.metrics import adjusted_rand_score

from tests.crossview.scenes import camera, performances, rotation
from vistransfer import stack_domains
from vistransfer.crossview import (
    BilingualWords,
    CorrespondenceFreeDictionaries,
    DictionaryPair,
    RidgeCCA,
    SplitFeatures,
)
from vistransfer.crossview._bilingual import co_cluster
from vistransfer.crossview._splits import max_margin_cut
from vistransfer.exceptions import InputError


@pytest.mark.parametrize("ridge", [0, 0.3])
def test_cca_solves_the_generalised_eigenproblem(rng, ridge):
    latent = performances(rng)[0]
    source, target = camera(rng, latent, 6, 1.0), camera(rng, latent, 4, 1.0)
    C = np.cov(np.hstack([source, target]).T, bias=True)
    own = C[:6, :6], C[6:, 6:]
    within = block_diag(*(B + ridge * np.sum(B * B) / B.trace() * np.eye(len(B)) for B in own))
    expected = eigh(C - block_diag(*own), within)[0][::-1][:4]
    cca = RidgeCCA(ridge=ridge, power=0).fit(source, target)
    np.testing.assert_allclose(cca.correlations_, expected, atol=1e-8)
    cross = cca.transform(source, "source").T @ cca.transform(target) / len(source)
    np.testing.assert_allclose(cross, np.diag(expected), atol=1e-8)


def test_only_kernel_cca_sees_a_curved_relation(rng):
    source = rng.uniform(-1, 1, (300, 1))

    def held_out_correlation(kernel):
        cca = RidgeCCA(kernel=kernel).fit(source[:200], source[:200] ** 2)
        both = cca.transform(source[200:], "source"), cca.transform(source[200:] ** 2)
        return np.corrcoef(both[0][:, 0], both[1][:, 0])[0, 1]

    assert held_out_correlation("linear") < 0.3 < 0.9 < held_out_correlation("gaussian")


def test_co_clustering_finds_the_blocks(rng):
    rows, columns = rng.permutation(np.arange(24) % 4), rng.permutation(np.arange(36) % 4)
    links = (rows[:, None] == columns) + 0.02 * rng.random((24, 36))
    found = co_cluster(links, 4, 0)
    assert adjusted_rand_score(np.r_[rows, columns], np.concatenate(found)) == 1


@pytest.mark.parametrize("affinity", ["gaussian", "co-occurrence"])
def test_bilingual_words_undo_a_permutation_and_keep_the_mass(rng, affinity):
    topics = np.repeat(np.eye(6), 5, axis=1)[np.arange(90) % 6]
    source = rng.poisson(6 * topics + 0.1).astype(float)
    target = source[:, rng.permutation(30)]
    words = BilingualWords(n_words=6, affinity=affinity).fit(source[:60], target[:60])
    shared = words.transform(target[60:])
    np.testing.assert_array_equal(words.transform(source[60:], "source"), shared)
    np.testing.assert_array_equal(shared.sum(axis=1), target[60:].sum(axis=1))
    assert shared.any(axis=0).all()


def test_a_word_that_never_occurs_is_in_no_cluster(rng):
    counts = rng.poisson(2, (30, 12)).astype(float)
    words = BilingualWords().fit(np.c_[np.zeros(30), counts], counts)
    assert words.clusters_[0][0] == -1 < words.clusters_[0][1:].min()


def test_a_rotated_view_gets_the_rotated_dictionary_and_the_same_codes(rng):
    source, turn = camera(rng, performances(rng)[0], 15), rotation(rng, 15)
    pair = DictionaryPair(n_atoms=20, n_nonzero=3).fit(source[:150], source[:150] @ turn)
    np.testing.assert_allclose(pair.atoms_[1], pair.atoms_[0] @ turn, atol=1e-8)
    codes = pair.transform(source[150:], "source")
    np.testing.assert_allclose(pair.transform(source[150:] @ turn), codes, atol=1e-7)
    assert set(np.count_nonzero(codes, axis=1)) == {3}
    assert pair.objective_[-1] < pair.objective_[0]


def test_labels_steer_the_dictionary_pair_only_by_their_weight(rng):
    latent, y = performances(rng)
    views = camera(rng, latent, 15, 1.0), camera(rng, latent, 12, 1.0)

    def atoms(weight, labels):
        pair = DictionaryPair(n_atoms=20, n_rounds=3, label_weight=weight)
        return pair.fit(*views, labels).atoms_[1]

    np.testing.assert_array_equal(atoms(0, y), atoms(0, None))
    np.testing.assert_allclose(atoms(1e-14, y), atoms(0, None), atol=1e-5)
    assert np.abs(atoms(1, y) - atoms(0, None)).max() > 0.01
    with pytest.raises(InputError, match="needs a label"):
        atoms(1, None)


@pytest.mark.parametrize("matching", ["nearest", "mutual", "one-to-one"])
def test_true_matches_give_the_unsupervised_dictionary_pair(rng, matching):
    source, order = rng.normal(size=(50, 20)), rng.permutation(50)
    target = source + rng.normal(0, 0.05, source.shape)
    X, _, domain = stack_domains({"source": (source, None), "target": (target[order], None)})
    free = CorrespondenceFreeDictionaries(matching=matching).fit(X, domain=domain)
    assert sorted(free.matches_.tolist()) == sorted(np.c_[order, 50 + np.arange(50)].tolist())
    expected = DictionaryPair().fit(source, target).transform(target)
    np.testing.assert_allclose(free.transform(target), expected, atol=1e-9)


def test_split_bits_cross_an_invertible_map(rng):
    source, y = performances(rng, per_class=80, noise=0.25)
    target = source @ (rotation(rng, 8) * np.linspace(0.5, 2, 8)) + 3
    splits = SplitFeatures(n_candidates=60, n_splits=20, ridge=1e-6)
    splits.fit(source[:300], target[:300], (source[:300], y[:300]))
    bits = splits.transform(source[300:], "source")
    assert np.mean(bits == splits.transform(target[300:])) > 0.95
    assert np.abs(bits.mean(axis=0)).max() < 0.5


def test_a_cut_is_balanced_even_beside_outliers(rng):
    Z = rng.normal(size=(100, 3))
    Z[:10, 0] += 30
    direction, cut = max_margin_cut(Z)
    assert 0.3 <= np.mean(Z @ direction > cut) <= 0.7


def test_unequal_sides_are_refused(rng):
    with pytest.raises(InputError, match="got 10 in the source view and 9"):
        RidgeCCA().fit(rng.random((10, 3)), rng.random((9, 4)))
