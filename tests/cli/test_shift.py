import numpy as np
import pytest
from PIL import Image

from tests.selection.domains import domain
from vistransfer.data import Collection
from vistransfer.tasks import measure_shift

rows = Collection.from_vectors


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    for name, n_rows, move in (("own", 80, 0), ("same", 12, 0), ("near", 300, 0.3), ("far", 50, 2)):
        np.save(name, rng.normal(move, 1, (n_rows, 20)))


def test_sources_are_ranked_whatever_their_sizes(cli):
    result = cli("shift", "own.npy", "far.npy", "same.npy", "near.npy", "-o", "s.png", "--json")
    ranking = [(entry["source"], entry["verdict"]) for entry in result["ranking"]]
    assert ranking == [("same.npy", "none found"), ("near.npy", "moderate"), ("far.npy", "large")]
    assert (result["mmd"], result["p_value"]) == tuple(result["ranking"][0].values())[1:3]
    with Image.open("s.png") as picture:
        assert picture.width > 2 * picture.height


def test_two_inputs_can_be_given_in_either_order(cli):
    one = cli("shift", "own.npy", "near.npy", "--json")
    other = cli("shift", "near.npy", "own.npy", "--json")
    assert one["mmd"] == pytest.approx(other["mmd"])
    assert one["p_value"] == other["p_value"] == 0.001


def test_a_change_of_spread_alone_is_found(rng):
    (shift,) = measure_shift("own.npy", rows(rng.normal(0, 2, (80, 20))))
    assert shift.p_value < 0.01


def test_wide_noise_is_no_shift(rng):
    found = [measure_shift(*map(rows, rng.normal(size=(2, 15, 300))))[0] for _ in range(20)]
    assert sum(shift.p_value <= 0.05 for shift in found) <= 3
    assert np.mean([shift.separability for shift in found]) < 0.6


def test_labels_show_what_the_rows_alone_cannot():
    X, y = domain(1)
    sources = [
        rows(X, y, name="good"),
        rows(X, np.roll(y, 1), name="swapped"),
        rows(X, name="bare"),
    ]
    accuracy = {shift.source: shift.accuracy for shift in measure_shift(rows(*domain(2)), sources)}
    assert accuracy["good"] > 0.7
    assert accuracy["swapped"] < 0.2
    assert accuracy["bare"] is None


@pytest.mark.parametrize(
    ("shape", "arguments", "message"),
    [
        ((1, 20), [], "two at least"),
        ((9, 7), [], "width 7"),
        ((9, 20), ["-o", "own.npy"], ".png"),
        ((9, 20), ["--set", "colour=red"], "colour"),
    ],
)
def test_bad_input_is_refused(cli, shape, arguments, message):
    np.save("odd", np.ones(shape))
    assert message in cli("shift", "own.npy", "odd.npy", *arguments, status=2)
