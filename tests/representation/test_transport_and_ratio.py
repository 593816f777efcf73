"""Oracles for optimal transport and for the density ratio."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.exceptions import ConvergenceWarning

from vistransfer import stack_domains
from vistransfer.exceptions import InputError
from vistransfer.representation import ULSIF, OptimalTransport


def unlabelled(source, target):
    return stack_domains({"source": (source, None), "target": (target, None)})


def test_exact_transport_between_equal_samples_is_the_best_assignment(rng):
    source, target = rng.normal(size=(2, 20, 3))
    costs = cdist(source, target, "sqeuclidean")
    rows, partners = linear_sum_assignment(costs)
    model = OptimalTransport().fit(*unlabelled(source, target))
    np.testing.assert_allclose(model.transform(source, "source"), target[partners], atol=1e-9)
    np.testing.assert_allclose(model.transform(source + 0.01, "source"), target[partners] + 0.01)
    assert model.cost_ == pytest.approx(costs[rows, partners].mean())


def test_entropic_transport_equals_a_convex_solver(rng):
    source, target, weights = rng.normal(size=(6, 2)), rng.normal(size=(5, 2)), 1 + rng.random(11)
    supply, demand = (part / part.sum() for part in (weights[:6], weights[6:]))
    costs, plan = cdist(source, target, "sqeuclidean"), cp.Variable((6, 5))
    objective = cp.sum(cp.multiply(plan, costs / costs.max()) - 0.05 * cp.entr(plan))
    margins = [cp.sum(plan, axis=1) == supply, cp.sum(plan, axis=0) == demand]
    cp.Problem(cp.Minimize(objective), margins).solve(cp.CLARABEL)
    mapped = OptimalTransport(entropy=0.05).fit_transform(*unlabelled(source, target), weights)
    np.testing.assert_allclose(mapped[:6], plan.value @ target / supply[:, None], atol=1e-3)


def test_the_class_penalty_gives_the_plan_of_pots_own_solver(rng):
    import ot

    (source, target), y = rng.normal(size=(2, 12, 2)), np.arange(12) % 2
    costs, even = cdist(source, target, "sqeuclidean"), np.full(12, 1 / 12)
    plan = ot.da.sinkhorn_lpl1_mm(even, y, even, costs / costs.max(), 0.1, eta=0.05)
    data = stack_domains({"source": (source, y), "target": (target, None)})
    mapped = OptimalTransport(entropy=0.1, class_penalty=0.05).fit_transform(*data)
    np.testing.assert_allclose(mapped[:12], 12 * plan @ target, atol=1e-3)
    assert np.abs(mapped - OptimalTransport(entropy=0.1).fit_transform(*data)).max() > 0.1


def test_target_labels_keep_classes_from_crossing():
    data = stack_domains({"source": ([[0], [1]], ["a", "b"]), "target": ([[5], [6]], ["b", "a"])})
    assert OptimalTransport().fit_transform(*data)[:2, 0].tolist() == [6, 5]


@pytest.mark.filterwarnings("ignore")
def test_too_little_entropy_is_refused_or_reported(rng):
    with pytest.raises(InputError, match="needs an entropy"):
        OptimalTransport(class_penalty=1).fit(*unlabelled(*rng.normal(size=(2, 9, 2))))
    with pytest.warns(ConvergenceWarning):
        OptimalTransport(entropy=1e-7).fit(*unlabelled(*rng.normal(size=(2, 30, 2))))


@pytest.mark.parametrize("share", [0.0, 0.3])
def test_ulsif_is_the_clipped_minimum_of_its_objective(rng, share):
    source, target = rng.normal(size=(40, 2)), rng.normal(1, size=(30, 2))
    model = ULSIF(n_centres=8, bandwidth=2, ridge=0.01, target_share=share)
    model.fit(*unlabelled(source, target))
    coef = cp.Variable(8)
    ours, theirs = (np.exp(-(cdist(X, model.centres_) ** 2) / 2) @ coef for X in (source, target))
    squares = (1 - share) * cp.mean(ours**2) + share * cp.mean(theirs**2)
    cp.Problem(cp.Minimize(squares / 2 - cp.mean(theirs) + 0.005 * cp.sum_squares(coef))).solve()
    np.testing.assert_allclose(model.coef_, np.maximum(coef.value, 0), atol=1e-5)
    ratios = model.density_ratio(source)
    np.testing.assert_allclose(model.weights_, np.r_[ratios / ratios.mean(), np.ones(30)])


def test_ulsif_recovers_the_ratio_of_two_gaussians(rng):
    source, target = rng.normal(0, 1, (1000, 1)), rng.normal(0.7, 0.6, (1000, 1))
    truth = (norm.pdf(source, 0.7, 0.6) / norm.pdf(source))[:, 0]
    weights = ULSIF().fit(*unlabelled(source, target)).weights_[:1000]
    assert np.mean((weights - truth) ** 2) < 0.05 * truth.var()


def test_ulsif_leaves_equal_domains_nearly_unweighted(rng):
    assert ULSIF().fit(*unlabelled(*rng.normal(size=(2, 300, 10)))).effective_size_ > 270
