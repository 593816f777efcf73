"""Oracles for the sparse, low-rank and non-negative methods."""

import cvxpy as cp
import numpy as np
import pytest
from sklearn.svm import LinearSVC

from vistransfer import representation as rep
from vistransfer import stack_domains
from vistransfer.exceptions import InputError
from vistransfer.representation import _dcddl
from vistransfer.representation._prototypes import joint_sparse_svm
from vistransfer.solvers.linalg import unit_rows
from vistransfer.solvers.low_rank import rebuild
from vistransfer.solvers.sparse import stacked_ksvd


@pytest.mark.parametrize("non_negative", [False, True])
def test_self_taught_codes_solve_the_lasso_on_the_sources_atoms(shifted, non_negative):
    X, _, domain = shifted
    model = rep.SelfTaught(penalty=0.2, non_negative=non_negative).fit(X, domain=domain)
    codes, atoms = model.transform(X), model.components_
    slopes = 2 * (unit_rows(X - model.origin_) - codes @ atoms) @ atoms.T
    np.testing.assert_allclose(slopes[codes != 0], 0.2 * np.sign(codes[codes != 0]), atol=1e-3)
    assert (codes.min() >= 0) == non_negative
    moved = np.where((domain == "target")[:, None], -X, X)
    np.testing.assert_allclose(model.fit(moved, domain=domain).components_, atoms)


def test_self_taught_codes_do_not_empty_as_the_rows_widen(rng):
    rows = rng.normal(size=(80, 1000))
    model = rep.SelfTaught(n_rounds=2).fit(rows, domain=np.repeat(["source", "target"], 40))
    assert model.penalty_ == pytest.approx(0.4 / np.sqrt(1000), rel=0.35)
    assert np.mean(model.transform(rows[40:]) != 0) > 0.5


def prototype_problem(rng, n_tasks):
    F = rng.normal(size=(40, 10))
    F -= F.mean(axis=0)
    signs = np.sign(F[:, :3] @ rng.normal(size=(3, n_tasks)) + rng.normal(0.3, size=(40, n_tasks)))
    lam = 0.3 * np.abs(2 * F.T @ signs / 40).sum(axis=1).max()
    return F, signs, lam, joint_sparse_svm(F, signs, 0.3, 5000, 1e-8)[0]


def test_prototype_weights_equal_a_convex_solvers(rng):
    F, signs, lam, found = prototype_problem(rng, 3)
    W = cp.Variable((11, 3))
    losses = cp.pos(1 - cp.multiply(signs, np.c_[F, np.ones(40)] @ W))
    objective = cp.sum_squares(losses) / 40 + lam * cp.sum(cp.max(cp.abs(W[:-1]), axis=1))
    best = cp.Problem(cp.Minimize(objective)).solve(cp.CLARABEL)
    W.value = found
    assert objective.value == pytest.approx(best, rel=1e-6)
    assert 0 < np.count_nonzero(found[:-1].any(axis=1)) < 10


def test_one_prototype_task_is_an_l1_svm(rng):
    F, signs, lam, found = prototype_problem(rng, 1)
    svm = LinearSVC(penalty="l1", C=1 / (40 * lam), intercept_scaling=1e3, tol=1e-8, max_iter=10**5)
    np.testing.assert_allclose(found[:-1].T, svm.fit(F, signs[:, 0]).coef_, atol=1e-3)


def test_dcddl_minimises_its_four_terms(shifted, monkeypatch):
    X, _, domain = shifted
    seen = []

    def watched(blocks, *arguments, **options):
        seen.append((blocks, stacked_ksvd(blocks, *arguments, **options)))
        return seen[0][1]

    monkeypatch.setattr(_dcddl, "stacked_ksvd", watched)
    model = rep.DCDDL(atoms_per_class=3, n_nonzero=2).fit(X, np.arange(105) % 3, domain)
    [((target, partners, Q, labels), (atoms, whole))] = seen
    blocks = (target, model.target_atoms_), (partners, model.source_atoms_), (Q, atoms[2])
    errors = [np.sum((Y - whole.codes @ D) ** 2) for Y, D in (*blocks, (labels, model.coef_.T))]
    assert model.errors_[-1] == pytest.approx(np.dot([1, 1, 4, 2], errors))
    assert model.errors_[-1] < model.errors_[0]


def test_dcddl_on_equal_domains_learns_equal_dictionaries(rng):
    rows = rng.normal(size=(30, 6)), np.arange(30) % 3
    model = rep.DCDDL(atoms_per_class=3, n_nonzero=2, atom_weight=0, label_weight=0)
    model.fit(*stack_domains({"source": rows, "target": rows}))
    np.testing.assert_allclose(model.source_atoms_, model.target_atoms_, atol=1e-9)


def test_low_rank_rotation_is_orthogonal_and_the_constraint_holds(rng):
    source, target = rng.normal(size=(20, 5)), rng.normal(size=(3, 5))
    found = rebuild(source, target, 1.0, 1000, 1e-7)
    assert found.converged
    assert np.abs(found.rotation - np.eye(5)).max() > 0.05
    np.testing.assert_allclose(found.rotation @ found.rotation.T, np.eye(5), atol=1e-9)
    np.testing.assert_allclose(source @ found.rotation, found.rebuilt + found.errors, atol=1e-6)


@pytest.mark.parametrize("n_target", [3, 9])
def test_low_rank_without_rotation_equals_a_convex_solver(rng, n_target):
    source, target = rng.normal(size=(10, 5)), rng.normal(size=(n_target, 5))
    Z = cp.Variable((10, n_target))
    objective = cp.normNuc(Z) + 0.3 * cp.sum(cp.norm(source - Z @ target, axis=1))
    found = rebuild(source, target, 0.3, 5000, 1e-7, hold=5000, max_mu=10)
    assert found.objective == pytest.approx(cp.Problem(cp.Minimize(objective)).solve(), rel=1e-3)


def test_low_rank_rebuilds_each_class_from_its_own_target_rows(shifted):
    X, y, domain = shifted
    y[60:62] = 0, 1
    model = rep.LowRankReconstruction()
    Z = model.fit_transform(X, y, domain)
    for code in (0, 1):
        assert np.linalg.matrix_rank(Z[y == code], tol=1e-8) == 1
    np.testing.assert_allclose(Z[y == 2], model.transform(X[y == 2]), atol=1e-12)
    with pytest.raises(InputError, match="cannot map new source rows"):
        model.transform(X, "source")


def test_low_rank_puts_a_class_on_the_side_of_its_target_rows(rng):
    y, centres = np.arange(40) % 2, np.array([[3.0, 0, 0], [-3, 0, 0]])
    source = rng.normal(size=(40, 3)) - centres[y]  # each class lies opposite its target rows
    X, labels, domain = stack_domains({"source": (source, y), "target": (centres, [0, 1])})
    Z = rep.LowRankReconstruction().fit_transform(X, labels, domain)
    assert all(Z[:40][y == code].mean(axis=0) @ Z[40 + code] > 0 for code in (0, 1))


def test_tri_factorisation_descends_and_stays_non_negative(shifted):
    X, y, domain = shifted
    model = rep.TriFactorisation(n_clusters=5).fit(np.abs(X), y, domain)
    assert (np.diff(model.objective_) <= 1e-9).all()
    assert min(part.min() for part in (model.clusters_, model.links_, model.memberships_)) >= 0
    assert np.mean(model.transduction_[60:] == np.arange(45) % 3) > 0.8
    pinned = model.set_params(label_weight=1e7).fit(np.abs(X), y, domain).memberships_[:60]
    np.testing.assert_allclose(pinned, np.eye(3)[np.arange(60) % 3], atol=1e-5)
    with pytest.raises(InputError, match="non-negative"):
        model.fit(X, y, domain)
