import numpy as np
import pytest
from scipy.special import softmax

from vistransfer.selection._decision import Candidate, Judge, decide
from vistransfer.selection._stacking import stack_weights


def right_on(name, n_right):
    return Candidate(name, None, np.arange(100) < n_right)


@pytest.mark.parametrize(
    ("n_right", "margin", "winner"), [(50, 0, "a"), (52, 1, "b"), (52, 2, "a")]
)
def test_a_challenger_must_lead_by_the_margin(n_right, margin, winner):
    chosen = decide(right_on("a", 50), [right_on("b", n_right)], Judge(), margin=margin)
    assert chosen.name == winner


def test_the_largest_lead_wins_and_the_earlier_of_equals():
    challengers = [right_on("b", 60), right_on("c", 70), right_on("d", 70)]
    assert decide(right_on("a", 50), challengers, Judge(), margin=1).name == "c"


def test_a_lead_within_one_cluster_proves_nothing():
    holder, challenger = right_on("a", 50), right_on("b", 75)
    assert decide(holder, [challenger], Judge(), margin=2) is challenger
    assert decide(holder, [challenger], Judge(np.arange(100) // 25), margin=2) is holder


def test_merit_decides_and_accuracy_is_reported():
    holder = Candidate("a", None, np.ones(10), np.full(10, -0.2))
    challenger = Candidate("b", None, np.zeros(10), np.full(10, -0.1))
    assert decide(holder, [challenger], Judge(), margin=2) is challenger
    assert Judge().gain(challenger, holder).mean == -1


def test_the_stacker_recovers_the_weights_that_made_the_labels(rng):
    scores = rng.normal(size=(3, 4000, 3))
    chances = softmax(2 * scores[0] + scores[1], axis=1)
    codes = (chances.cumsum(axis=1) < rng.random((4000, 1))).sum(axis=1)
    np.testing.assert_allclose(stack_weights(scores, codes), [2, 1, 0], atol=0.15)
