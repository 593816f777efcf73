import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight

from tests.classifier.oracles import two_classes
from vistransfer import stack_domains
from vistransfer.classifier import MultiSourceTrAdaBoost, TaskTrAdaBoost, TrAdaBoost
from vistransfer.solvers.stumps import best_stump, sort_columns


def fit(method, target, *sources, **options):
    domains = {f"source {index}": source for index, source in enumerate(sources)}
    return method(**{"learner": "stump"} | options).fit(
        *stack_domains(domains | {"target": target})
    )


def member_signs(model, X):
    return np.where(model.planes_ @ X.T + model.biases_[:, None] >= 0, 1, -1)


def least_stump_error(X, y, weights):
    errors = [weights @ ((column >= cut) != (y > 0)) for column in X.T for cut in column]
    return min(min(errors), weights.sum() - max(errors))


def test_the_stump_is_the_best_of_all(rng):
    X, y = two_classes(rng, 40)
    X, weights = X.round(), rng.random(40) * (rng.random(40) < 0.8)
    plane, bias = best_stump(X, sort_columns(X), y * weights)
    error = weights @ (np.sign(X @ plane + bias) != y)
    assert error == pytest.approx(least_stump_error(X, y, weights))


def test_the_rounds_follow_the_published_updates(rng):
    source, target = two_classes(rng, 40), two_classes(rng, 30)
    every = fit(MultiSourceTrAdaBoost, target, source, n_rounds=6)
    X, y, is_target = np.r_[source[0], target[0]], np.r_[source[1], target[1]], np.arange(70) >= 40
    weights, discount = np.full(70, 1 / 70), 1 / (1 + np.sqrt(2 * np.log(40) / 6))
    assert len(every.votes_) == 6
    for wrong, vote in zip(member_signs(every, X) != y, every.votes_, strict=True):
        assert weights @ wrong == pytest.approx(least_stump_error(X, y, weights))
        error = np.average(wrong, weights=weights * is_target)
        assert vote == pytest.approx(np.log((1 - error) / error) / 2)
        weights[wrong] *= np.where(is_target, (1 - error) / error, discount)[wrong]
        weights /= weights.sum()
    np.testing.assert_allclose(every.sample_weights_[:, 0], weights)
    assert np.average(wrong, weights=every.sample_weights_[:, 0] * is_target) == pytest.approx(0.5)

    half = fit(TrAdaBoost, target, source, n_rounds=6)
    np.testing.assert_allclose(half.sample_weights_, every.sample_weights_)
    vote = np.average(member_signs(every, X)[2:], axis=0, weights=every.votes_[2:])
    np.testing.assert_allclose(half.decision_function(X), vote, atol=1e-12)


@pytest.mark.parametrize("learner", ["stump", "svm"])
def test_flipped_source_rows_end_lighter(rng, learner):
    X, y = two_classes(rng, 100, gap=1)
    y[:25] *= -1
    model = fit(TrAdaBoost, two_classes(rng, gap=1), (X, y), learner=learner, n_rounds=20)
    assert model.sample_weights_[:25].mean() < model.sample_weights_[25:100].mean() / 3


@pytest.mark.parametrize("learner", ["stump", "svm"])
def test_a_round_keeps_the_source_with_the_lowest_target_error(rng, learner):
    (X, y), good, target = (two_classes(rng, n_rows, gap=1) for n_rows in (100, 100, 20))
    model = fit(MultiSourceTrAdaBoost, target, (X, -y), good, learner=learner, n_rounds=1)
    assert model.source_weights_.tolist() == [0, 1]


def test_in_task_boosting_a_relevant_source_outvotes_random_labels(rng):
    (X, y), good, target = (two_classes(rng, n_rows, 20, gap=0.4) for n_rows in (100, 100, 20))
    model = fit(TaskTrAdaBoost, target, (X, rng.permutation(y)), good, learner="svm", n_rounds=10)
    assert model.source_weights_.argmax() == 1


def test_task_boosting_obeys_the_training_error_bound(rng):
    target = two_classes(rng, 60)
    model = fit(TaskTrAdaBoost, target, two_classes(rng, 100), two_classes(rng, 100))
    errors = 1 / (1 + np.exp(2 * model.votes_))
    bound = np.prod(2 * np.sqrt(errors * (1 - errors)))
    margins = target[1] * (model.votes_ @ member_signs(model, target[0]))
    first = compute_sample_weight("balanced", target[1])
    assert np.average(np.exp(-margins), weights=first) == pytest.approx(bound)
    assert 1 - model.score(*target, first) <= bound < 0.7


@pytest.mark.parametrize("learner", ["stump", "svm"])
def test_task_boosting_goes_on_after_a_perfect_member(rng, learner):
    target, noise, source = (two_classes(rng, gap=gap) for gap in (6, 0, 6))
    model = fit(TaskTrAdaBoost, target, noise, source, learner=learner, n_rounds=10)
    np.testing.assert_allclose(model.votes_, np.full(10, np.log(2 * len(target[1])) / 2))
    assert model.score(*target) == 1


def test_any_learner_follows_the_published_updates(rng):
    source, target = two_classes(rng, 40), two_classes(rng, 30)
    model = fit(TrAdaBoost, target, source, learner=GaussianNB(), n_rounds=4, voting="hard")
    X, y, is_target = np.r_[source[0], target[0]], np.r_[source[1], target[1]], np.arange(70) >= 40
    weights, discount, votes = np.ones(70), 1 / (1 + np.sqrt(2 * np.log(40) / 4)), []
    for _ in range(4):
        predicted = GaussianNB().fit(X, y, weights).predict(X)
        error = np.average(predicted != y, weights=weights * is_target)
        weights *= np.where(predicted != y, np.where(is_target, 1 / error - 1, discount), 1)
        votes.append(np.log(1 / error - 1) * predicted)
    expected = np.sum(votes[1:], axis=0) / np.abs(votes[1:]).sum(axis=0)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-9)


@pytest.mark.parametrize("method", [TrAdaBoost, MultiSourceTrAdaBoost, TaskTrAdaBoost])
@pytest.mark.parametrize("learner", [DecisionTreeClassifier(max_depth=3), KNeighborsClassifier(3)])
def test_a_learner_that_is_not_linear_learns_a_ring(rng, method, learner):
    source, target, test = (
        (X, np.linalg.norm(X, axis=1) < 1.2)
        for X in (rng.normal(size=(n, 2)) for n in (150, 20, 200))
    )
    assert fit(method, target, source, learner=learner, n_rounds=6).score(*test) > 0.8


def test_weights_are_the_first_rounds(rng):
    (X, y), target = two_classes(rng, 40, gap=2), two_classes(rng, 10, gap=2)
    data = stack_domains({"a": (X, y), "b": (X, -y), "target": target})
    for trusted, side in (("a", 1), ("b", -1)):
        weights = np.where(data[2] == trusted, 1, 1e-3)
        assert TrAdaBoost(n_rounds=1).fit(*data, sample_weight=weights).score(X, side * y) > 0.9


def test_task_boosting_is_blind_to_a_reversed_source(rng):
    (X, y), target = two_classes(rng, 60), two_classes(rng)
    straight, reverse = (fit(TaskTrAdaBoost, target, (X, sign * y)) for sign in (1, -1))
    np.testing.assert_allclose(straight.decision_function(X), reverse.decision_function(X))
