from itertools import combinations, product

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from vistransfer import stack_domains
from vistransfer.exceptions import InputError
from vistransfer.representation import MixturePrior
from vistransfer.solvers.boxes import best_boxes


def test_box_search_equals_brute_force(rng):
    scores = rng.normal(-0.2, size=(9, 3, 2))
    spans = [[slice(*ends) for ends in combinations(range(n + 1), 2)] for n in scores.shape]
    left, expected = list(product(*spans)), []
    while left and scores[best := max(left, key=lambda box: scores[box].sum())].sum() > 0:
        expected.append((pytest.approx(scores[best].sum()), best))
        left = [b for b in left if b[0].stop <= best[0].start or b[0].start >= best[0].stop]
    assert len(expected) > 1
    assert list(best_boxes(scores)) == expected


def test_empty_cells_pad_no_box():
    scores = np.zeros((5, 3, 3))
    assert list(best_boxes(scores)) == []
    scores[2, 1, 1] = 1
    assert list(best_boxes(scores)) == [(1, (slice(2, 3), slice(1, 2), slice(1, 2)))]


def log_densities(model, rows, means):
    return np.log(model.weights_) + norm.logpdf(rows[:, None], means, model.deviations_).sum(axis=2)


@pytest.fixture
def descriptors(rng):
    y = np.arange(300) % 2
    source = rng.normal(size=(300, 3)) + 2 * np.eye(3)[y]
    return stack_domains({"source": (source, y), "target": (rng.normal(size=(50, 3)), None)})


def test_infinite_relevance_returns_the_prior(descriptors):
    model = MixturePrior(relevance=np.inf, target_relevance=np.inf).fit(*descriptors)
    np.testing.assert_allclose(model.action_means_, [model.background_means_] * 2)


def test_no_relevance_is_an_em_step_and_scores_are_likelihood_ratios(descriptors):
    X, y, domain = descriptors
    model = MixturePrior(relevance=0, n_rounds=0, adapt_background=False).fit(X, y, domain)
    rows = (X - model.mean_) @ model.components_.T
    shares = softmax(log_densities(model, rows[y == 1], model.background_means_), axis=1)
    expected = shares.T @ rows[y == 1] / shares.sum(axis=0)[:, None]
    np.testing.assert_allclose(model.action_means_[1], expected, atol=1e-8)
    first, second = (logsumexp(log_densities(model, rows, m), axis=1) for m in model.action_means_)
    np.testing.assert_allclose(model.decision_function(X), second - first, atol=1e-3)


def test_finds_a_planted_action_in_a_shifted_video(rng):
    y = np.array(["kick", "wave", None] * 400)
    source = rng.normal(size=(1200, 4)) + 3 * np.eye(4)[np.arange(1200) % 3]
    points = rng.random((4000, 3)) * (1, 1, 100)
    inside = (points[:, 0] > 0.5) & (points[:, 1] < 0.25) & (np.abs(points[:, 2] - 50) < 10)
    video = rng.normal(size=(4000, 4)) + 3 * np.eye(4)[np.where(inside, 1, 2)] + 0.3
    X, y, domain = stack_domains({"source": (source, y), "target": (video, None)})
    model = MixturePrior(n_gaussians=4).fit(X, y, domain, np.r_[np.zeros((1200, 3)), points])
    best = next(box for box in model.detect(video, points) if box.label == "wave")
    assert (best.start, best.end) == pytest.approx((40, 60), abs=model.time_step)
    assert (best.left, best.top, best.right, best.bottom) == (0.5, 0, 1, 0.25)
    with pytest.raises(InputError, match="from 0 to 1"):
        model.detect(video, points * 100)
