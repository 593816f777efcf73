"""Each zero-shot and one-shot method against an independent statement of it."""

from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from scipy.special import multigammaln, softmax
from sklearn.svm import SVC

from vistransfer import stack_domains
from vistransfer.exceptions import InputError
from vistransfer.semantic import (
    DAP,
    IAP,
    AttributeTopicModel,
    BayesianOneShot,
    LabelMapping,
    NameMatcher,
    TextSpace,
)
from vistransfer.semantic._attribute_prediction import class_scores
from vistransfer.semantic._one_shot import NormalWishart
from vistransfer.solvers.linalg import unit_rows

CODES = np.array(list(product([False, True], repeat=4)))[1:]
ATTRIBUTES = dict(enumerate(CODES))
UNSEEN = [2, 5, 8, 11]


def draw(rng, centres, n, noise):
    y = np.repeat(np.arange(len(centres)), n)
    return centres[y] + noise * rng.normal(size=(len(y), centres.shape[1])), y


def test_text_space_scores_cosines_to_centred_phrases(rng):
    vectors, X = unit_rows(rng.normal(1, 1, (6, 5))), rng.normal(size=(4, 5))
    expected = 1 - cdist(X, vectors - vectors.mean(axis=0), "cosine")
    space = TextSpace(vectors=vectors, phrases=list("abcdef")).fit()
    np.testing.assert_allclose(space.transform(X), expected)
    assert list(space.get_feature_names_out()) == list("abcdef")
    shares = space.set_params(sharpness=3).fit(X).transform(X)
    np.testing.assert_allclose(shares, softmax(3 * expected, axis=1))


def test_names_alone_are_a_softmax_of_cosines(rng):
    names, X = rng.normal(size=(3, 8)), rng.normal(size=(9, 8))
    matcher = NameMatcher(names=dict(zip("abc", names, strict=True))).fit()
    expected = softmax(100 * (1 - cdist(X, names, "cosine")), axis=1)
    np.testing.assert_allclose(matcher.predict_proba(X), expected, atol=1e-12)


def test_examples_reach_the_convex_optimum(rng):
    y, weights = np.array([0, 0, 0, 1, 1, 2]), np.array([2 / 3] * 3 + [1, 1, 2])
    names = unit_rows(rng.normal(size=(3, 8)))
    X = unit_rows(names[y] + 0.2 * rng.normal(size=(6, 8)))
    matcher = NameMatcher(names=dict(enumerate(names)), sharpness=5, trust=0.5, C=3).fit(X, y)
    W = cp.Variable((3, 8))
    scores = (X - 0.75 * np.average(X, axis=0, weights=weights)) @ W.T
    loss = cp.log_sum_exp(scores, axis=1) - cp.sum(cp.multiply(np.eye(3)[y], scores), axis=1)
    cp.Problem(cp.Minimize(cp.sum_squares(W - 2.5 * names) / 2 + 3 * weights @ loss)).solve()
    np.testing.assert_allclose(matcher.coef_, W.value, atol=1e-3)


def test_examples_overrule_misleading_names(rng):
    X, y = draw(rng, np.eye(3, 8), 10, 0.05)
    names = dict(enumerate(0.1 * np.eye(3, 8)[[1, 2, 0]] + np.eye(8)[7]))
    assert NameMatcher(names=names).fit().score(X, y) == 0
    taught = NameMatcher(names=names).fit(X[::10], y[::10])
    assert (taught.trust_, taught.score(X, y)) == (0, 1)


def test_trust_is_the_likeliest_weight_of_the_names():
    """Names that are right three times in four, by a margin m, earn a weight of log(3) / m."""
    X, y = np.repeat([[1.0], [-1.0]], 4, axis=0), np.array([0, 0, 0, 1, 1, 1, 1, 0])
    matcher = NameMatcher(names={0: [1], 1: [-1]}, sharpness=10)
    assert matcher.fit(X, y).trust_ == pytest.approx(np.log(3) / 20)
    assert matcher.fit(X, np.sort(y)).trust_ == matcher.trust


@pytest.mark.parametrize("labels", [[0, 1, 1], [0, 0, None]])
def test_a_class_without_examples_keeps_the_probability_of_its_name(rng, labels):
    matcher = NameMatcher(names=dict(enumerate(rng.normal(size=(4, 8)))), sharpness=5)
    X = rng.normal(size=(20, 8))
    alone = matcher.fit().predict_proba(X)
    taught = matcher.fit(X[:3], labels).predict_proba(X)
    np.testing.assert_allclose(taught[:, 2:], alone[:, 2:])


def test_an_example_needs_a_name():
    with pytest.raises(InputError, match="'c'"):
        NameMatcher(names={"a": [1, 0], "b": [0, 1]}).fit(np.eye(2), ["a", "c"])


def test_exact_attribute_probabilities_are_always_right(rng):
    scores = class_scores(CODES.astype(float), CODES, rng.uniform(0.1, 0.9, 4))
    assert list(scores.argmax(axis=1)) == list(range(len(CODES)))


def test_hard_attributes_and_even_priors_rank_by_hamming_distance(rng):
    predicted, table = rng.random((30, 9)) < 0.5, rng.random((5, 9)) < 0.5
    scores = class_scores(predicted.astype(float), table, np.full(9, 0.5))
    distances = 9 * cdist(predicted, table, "hamming")
    np.testing.assert_allclose(
        scores, 9 * np.log(2 - 2e-6) - np.log(1e6 - 1) * distances, atol=1e-6
    )


@pytest.mark.parametrize(("method", "least"), [(DAP, 0.95), (IAP, 0.7)])
def test_attributes_carry_over_to_unseen_classes(rng, method, least):
    X, y = draw(rng, CODES @ np.eye(4, 10), 20, 0.15)
    unseen = np.isin(y, UNSEEN)
    constant = {name: [*row, True] for name, row in ATTRIBUTES.items()}
    model = method(attributes=constant).fit(X[~unseen], y[~unseen])
    assert list(model.classes_) == UNSEEN
    assert list(model.used_) == [0, 1, 2, 3]
    assert model.predict_attributes(X).shape == (len(X), 4)
    assert model.score(X[unseen], y[unseen]) > least


@pytest.mark.parametrize("method", [DAP, IAP, AttributeTopicModel])
def test_a_class_without_attributes_is_named(method):
    with pytest.raises(InputError, match="'hop'"):
        method(attributes={"a": [1], "b": [0]}, classes=["a", "hop"]).fit(np.eye(2), ["a", "b"])


@pytest.fixture
def corpus(rng):
    """Word counts drawn from the author-topic model itself."""
    words = rng.dirichlet(np.full(6, 0.2), 4) @ rng.dirichlet(np.full(40, 0.2), 6)
    y = np.repeat(np.arange(len(CODES)), 15)
    X = rng.multinomial(200, (CODES / CODES.sum(axis=1, keepdims=True) @ words)[y])
    return X, y, np.isin(y, UNSEEN)


def test_topics_are_distributions_that_recognise_unseen_classes(corpus):
    X, y, unseen = corpus
    model = AttributeTopicModel(attributes=ATTRIBUTES, n_topics=8, n_words=None)
    model.fit(X[~unseen], y[~unseen])
    for rows in (model.attribute_topics_, model.topic_words_, model.class_words_):
        np.testing.assert_allclose(rows.sum(axis=1), 1)
    assert len(model.objective_) > 10
    assert np.diff(model.objective_).min() > -1e-8
    assert model.score(X[unseen], y[unseen]) > 0.8


def test_examples_with_no_prior_give_the_empirical_multinomial(corpus):
    X, y, unseen = corpus
    model = AttributeTopicModel(attributes=ATTRIBUTES, n_topics=8, n_words=None, strength=0)
    model.fit(X, y, domain=np.where(unseen, "target", "source"))
    counts = np.array([X[y == name].sum(axis=0) for name in UNSEEN])
    np.testing.assert_allclose(model.class_words_, counts / counts.sum(axis=1, keepdims=True))


def test_negative_counts_are_refused():
    with pytest.raises(InputError, match="non-negative"):
        AttributeTopicModel(attributes=ATTRIBUTES).fit(-np.eye(2), [0, 1])


@pytest.fixture
def belief(rng):
    factor = rng.normal(size=(3, 5))
    return NormalWishart(rng.normal(size=3), 0.7, 7.0, factor @ factor.T)


def test_the_predictive_density_is_scipys_student_t(belief, rng):
    X, freedom = rng.normal(size=(5, 3)), belief.nu - 2
    scale = belief.scatter * (belief.kappa + 1) / (belief.kappa * freedom)
    expected = stats.multivariate_t(belief.mean, scale, df=freedom).logpdf(X)
    np.testing.assert_allclose(belief.log_density(X), expected)


def test_the_predictive_density_is_a_ratio_of_marginal_likelihoods(belief, rng):
    def log_evidence(X):  # up to the prior's own normaliser
        after = belief.updated(X)
        spread = after.nu * np.linalg.slogdet(after.scatter)[1] + 3 * np.log(after.kappa)
        return multigammaln(after.nu / 2, 3) - (spread + X.size * np.log(np.pi)) / 2

    X = rng.normal(size=(5, 3))
    predicted = belief.updated(X[:4]).log_density(X[4:])
    np.testing.assert_allclose(predicted, log_evidence(X) - log_evidence(X[:4]))


def test_one_example_at_a_time_equals_the_batch(belief, rng):
    X, stepwise = rng.normal(size=(4, 3)), belief
    for row in X:
        stepwise = stepwise.updated(row[None])
    for actual, expected in zip(stepwise, belief.updated(X), strict=True):
        np.testing.assert_allclose(actual, expected)


def test_many_examples_give_the_fitted_gaussian(belief, rng):
    X = rng.normal(2, [1, 2, 3], (100_000, 3))
    expected = stats.multivariate_normal(X.mean(axis=0), np.cov(X.T)).logpdf(X[:9])
    np.testing.assert_allclose(belief.updated(X).log_density(X[:9]), expected, atol=5e-3)


def test_the_prior_learns_which_directions_matter(rng):
    X, y = draw(rng, rng.normal(size=(16, 6)) * [1, 1, 1, 0, 0, 0], 30, np.r_[[0.1] * 3, [3] * 3])
    source, shots, query = y < 12, np.arange(360, 480, 30), y >= 12
    domains = {"source": (X[source], y[source]), "target": (X[shots], y[shots])}
    model = BayesianOneShot().fit(*stack_domains(domains))
    nearest = y[shots][cdist(X[query], X[shots]).argmin(axis=1)]
    assert model.score(X[query], y[query]) > 0.9 > 0.6 > np.mean(nearest == y[query])

    domains["target"] = (X[shots[:1]], y[shots[:1]])
    ratio = BayesianOneShot().fit(*stack_domains(domains)).log_ratio(X[query])[:, 0]
    assert np.median(ratio[y[query] == 12]) > 0 > np.median(ratio[y[query] != 12])


def test_a_permutation_gives_the_ordinary_classifier_renamed(rng):
    X, y = draw(rng, rng.normal(size=(3, 4)), 15, 1.0)
    descriptions = dict(zip("012bca", np.vstack([np.eye(3)] * 2), strict=True))
    model = LabelMapping(descriptions=descriptions, C=0.5).fit(X, y.astype(str))
    machines = [SVC(kernel="linear", C=0.5, tol=1e-8).fit(X, y == code) for code in (2, 0, 1)]
    np.testing.assert_allclose(model.coef_, np.vstack([m.coef_ for m in machines]), atol=1e-2)


@pytest.mark.parametrize("similarity", ["cosine", "mmd"])
def test_documents_map_source_classes_to_like_targets(rng, similarity):
    descriptions = {
        "mop": ["wash the floor", "floor, water and bucket"],
        "fry": "heat food in a pan",
        "sweep": ["clean the floor", "floor and broom"],
        "boil": ["heat food", "a pot of food"],
        "zzz": "nothing shared here",
    }
    X, y = draw(rng, np.eye(2), 10, 0.1)
    model = LabelMapping(descriptions=descriptions, similarity=similarity, n_targets=1)
    model.fit(X, np.array(["mop", "fry"])[y])
    assert list(model.predict(X)) == ["sweep"] * 10 + ["boil"] * 10
    assert not model.predict_proba(100 * rng.normal(size=(50, 2)))[:, 2].any()
