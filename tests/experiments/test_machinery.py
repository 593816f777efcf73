import csv
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from vistransfer.exceptions import InputError
from vistransfer.experiments import (
    Findings,
    HeldOutScore,
    LearningCurves,
    Runner,
    learning_curves,
    nested_subsets,
)

CALLS = []
SIZES = [2, 4, 8, 16, 32, 64, 128, 256]


def scaled_sum(data, factor):
    CALLS.append(factor)
    if factor < 0:
        raise KeyboardInterrupt
    return {"sum": factor * data.sum(axis=0)}


def test_finished_trials_are_kept_and_changed_data_is_not_mistaken_for_them(tmp_path):
    runner, data = Runner(tmp_path, jobs=1), np.ones((50_000, 2))
    with pytest.raises(KeyboardInterrupt):
        runner.map(partial(scaled_sum, data), [1, 2, -1])
    CALLS.clear()
    results = runner.map(partial(scaled_sum, data.copy()), [3, 2, 1])
    assert (results, CALLS) == ([{"sum": [5e4 * k] * 2} for k in (3, 2, 1)], [3])
    data[25_000, 1] = 2
    assert runner.map(partial(scaled_sum, data), [1]) == [{"sum": [50_000, 50_001]}]


def test_a_damaged_trial_runs_again_on_the_executor(tmp_path):
    function = partial(scaled_sum, np.ones(2))
    Runner(tmp_path).map(function, [1])
    next((tmp_path / "trials").iterdir()).write_text('{"resu')
    with ThreadPoolExecutor(2) as executor:
        assert Runner(tmp_path, executor=executor).map(function, [1]) == [{"sum": 2}]


def test_subsets_are_nested_and_stratified():
    y = np.repeat(["a", "b", "rare"], [60, 30, 2])
    subsets = nested_subsets(y, [0, 3, 31, 92], random_state=1)
    assert [len(rows) for rows in subsets] == [0, 3, 31, 92]
    assert set(subsets[1]) < set(subsets[2]) < set(subsets[3])
    assert sorted(y[subsets[1]]) == ["a", "b", "rare"]
    assert np.unique(y[subsets[2]], return_counts=True)[1].tolist() == [20, 10, 1]
    for sizes in ([93], [4, 4], []):
        with pytest.raises(InputError, match="size"):
            nested_subsets(y, sizes)


def three_criteria(transfer, baseline, sizes=SIZES):
    benefit = LearningCurves(sizes, {"t": transfer, "b": baseline}).benefit("t", "b")
    return np.array([benefit.start.mean, benefit.slope.mean, benefit.asymptote.mean])


def test_start_slope_and_asymptote(rng):
    B, T = rng.random((2, 10, len(SIZES)))
    np.testing.assert_allclose(three_criteria(B, B), 0)
    np.testing.assert_allclose(three_criteria(B + 0.1, B), [0.1, 0, 0.1], atol=1e-12)
    np.testing.assert_allclose(three_criteria(T, B), -three_criteria(B, T))
    slope = np.polyfit(np.log(SIZES[:4]), (T - B).mean(axis=0)[:4], 1)[0]
    np.testing.assert_allclose(three_criteria(T, B)[1:], [slope, (T - B)[:, -2:].mean()])
    assert three_criteria(B + 0.01 * np.arange(8), B, range(8))[1] == pytest.approx(0.01)


def test_intervals_are_paired_and_show_where_transfer_is_negative(rng):
    baseline = rng.random((10, 3))
    transfer = baseline + np.array([0.02, -0.0001, -0.02]) + 0.001 * np.c_[[1, -1] * 5]
    benefit = LearningCurves([1, 2, 3], {"t": transfer, "b": baseline}).benefit("t", "b")
    assert benefit.start.high - 0.02 == pytest.approx(2.262 * 0.001 / 3, rel=1e-3)
    assert (benefit.negative_at, benefit.clearly_negative_at) == ([2, 3], [3])


def test_curves_of_a_classifier_reach_the_report(rng, tmp_path):
    y = np.arange(400) % 2
    X = rng.normal(size=(400, 10)) + 0.8 * y[:, None]
    method = HeldOutScore(LogisticRegression(), X[:100], y[:100], X[100:], y[100:])
    curves = learning_curves({"one": method, "twin": method}, y[:100], [2, 100], n_repeats=3)
    assert curves.mean("one")[0] < 0.8 < curves.mean("one")[1]
    np.testing.assert_array_equal(curves.scores["one"], curves.scores["twin"])

    findings = Findings("Curves")
    findings.add_csv("curves", curves.records())
    findings.add_table(["<b>", "n"], [["x", 1]])
    findings.add_plots({"effect": ("Effect", curves.plot_effect({"twin": "one"}))})
    assert "&lt;b&gt;" in findings.write(tmp_path).read_text()
    assert len(list(csv.DictReader((tmp_path / "curves.csv").read_text().splitlines()))) == 12
    assert (tmp_path / "effect.png").read_bytes().startswith(b"\x89PNG")


def test_a_plot_that_is_changed_after_it_was_added_is_written_as_changed(tmp_path):
    findings, figure = Findings("plots"), LearningCurves([1, 2], {"a": [[0.5, 0.6]]}).plot()
    findings.add_plots({"curve": ("A curve", figure)})
    findings.write(tmp_path / "before")
    figure.axes[0].set_xlabel("another label")
    findings.write(tmp_path / "after")
    assert len({path.read_bytes() for path in tmp_path.glob("*/curve.png")}) == 2
