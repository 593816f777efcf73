"""Estimators as earlier releases stored them, with what they gave then. They are never made again.

After adding an estimator or raising a state version: python -m tests.common.test_stored FOLDER
"""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator

import vistransfer
from tests.common.suite import CASES, PROBLEM, QUIET, fitted, for_cases, outputs
from vistransfer._storage import read_arrays, write_arrays
from vistransfer.classifier import LogisticClassifier
from vistransfer.exceptions import InputError
from vistransfer.tasks import load_estimator, save_estimator
from vistransfer.tasks._model_file import states

pytestmark = QUIET

STORED = sorted((Path(__file__).parents[1] / "fixtures").glob("estimators-*/*.model"))
METHODS = ("decision_function", "predict_proba", "transform", "predict", "pair_score")


def manifest_of(path):
    return json.loads(read_arrays(path)["manifest"].tobytes())


def fitted_states(packed):
    """The name, version and attributes of every fitted estimator in a manifest."""
    if isinstance(packed, dict) and packed.get("fitted"):
        yield packed["estimator"], packed.get("state", 1), set(packed["fitted"])
    if isinstance(packed, dict | list):
        for entry in packed.values() if isinstance(packed, dict) else packed:
            yield from fitted_states(entry)


def versions_in(paths):
    return {state[:2] for path in paths for state in fitted_states(manifest_of(path))}


def answer(estimator, name, X):
    if name.endswith("_"):
        return getattr(estimator, name)
    rows = X[:, 0] if name == "transform" and X.ndim == 3 else X
    return np.array(np.asarray(getattr(estimator, name)(rows)).tolist())


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_it_gives_the_outputs_that_it_gave(path):
    estimator = load_estimator(path)
    with np.load(path.with_name("outputs.npz")) as stored:
        keys = [key for key in stored if key.startswith(f"{path.stem}/")]
        expected = {key.partition("/")[2]: stored[key] for key in keys}
    X = expected.pop("X")
    assert expected
    for name, values in expected.items():
        if values.dtype.kind == "f":
            margin = 1e-4 * np.abs(values).max()
            np.testing.assert_allclose(answer(estimator, name, X), values, atol=margin)
        else:
            np.testing.assert_array_equal(answer(estimator, name, X), values)


def test_every_storable_class_has_a_fixture_of_its_present_version():
    present = {
        (name, getattr(entry.estimator_class, "_state_version", 1))
        for name, entry in states.storable_classes().items()
    }
    assert present - versions_in(STORED) == set()


def test_every_public_estimator_is_storable():
    packages = [getattr(vistransfer, name) for name in vistransfer.__all__]
    public = [getattr(one, name) for one in packages for name in getattr(one, "__all__", ())]
    estimators = {one for one in public if isinstance(one, type) and issubclass(one, BaseEstimator)}
    assert estimators - {e.estimator_class for e in states.storable_classes().values()} == set()


@for_cases("save")
def test_survives_the_model_file(case, tmp_path):
    save_estimator(fitted(case), path := tmp_path / "model")
    np.testing.assert_allclose(
        outputs(case, load_estimator(path)), outputs(case, fitted(case)), atol=1e-9
    )
    for name, _, attributes in fitted_states(manifest_of(path)):
        listed = "|".join(states.storable_classes()[name].attributes).replace("?", "").split("|")
        assert attributes <= set(listed), f"list what {name} stores in states.toml"


@pytest.fixture
def logistic(tmp_path):
    save_estimator(LogisticClassifier().fit(PROBLEM.X, PROBLEM.y), tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, change):
    manifest = manifest_of(path)
    change(manifest["content"]["dict"][0][1])
    text = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    write_arrays(path, read_arrays(path) | {"manifest": text})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state["fitted"].pop("coef_"), "damaged.*LogisticClassifier has no coef_"),
        (lambda state: state.update(state=99), "upgrade to open it"),
        (lambda state: state.update(estimator="tasks.Library"), "not an estimator"),
    ],
)
def test_a_state_that_cannot_work_is_refused_on_loading(logistic, change, message):
    rewrite(logistic, change)
    with pytest.raises(InputError, match=message):
        load_estimator(logistic)


def test_an_earlier_state_passes_through_each_upgrade(logistic, monkeypatch):
    def upgrade(version, options, fitted):
        fitted["steps_"] = [*fitted.get("steps_", []), version]

    stored = getattr(LogisticClassifier, "_state_version", 1)
    monkeypatch.setattr(LogisticClassifier, "_state_version", stored + 2, raising=False)
    monkeypatch.setattr(LogisticClassifier, "_upgrade_state", upgrade, raising=False)
    save_estimator(load_estimator(logistic), logistic)
    assert load_estimator(logistic).steps_ == [stored, stored + 1]


class Private(BaseEstimator):
    pass


def test_a_class_is_storable_once_it_is_listed_public_or_not(monkeypatch, tmp_path):
    (estimator := Private()).mean_ = 3.0
    with pytest.raises(InputError, match="cannot hold a Private"):
        save_estimator(estimator, tmp_path / "model")
    entry = states.Storable(__name__, "Private", ["mean_"])
    monkeypatch.setitem(states.storable_classes(), "metric.Private", entry)
    save_estimator(estimator, tmp_path / "model")
    assert load_estimator(tmp_path / "model").mean_ == 3.0


def store_what_is_new(folder):
    """Store each case that holds a class, or a version of one, that no fixture has."""
    folder.mkdir()
    known, expected = versions_in(STORED), {}
    for case in CASES:
        save_estimator(estimator := fitted(case), path := folder / f"{case.name}.model")
        if (versions := versions_in([path])) <= known:
            path.unlink()
            continue
        known |= versions
        X = expected[f"{case.name}/X"] = case.test_set(PROBLEM)[0][:8]
        for name in [name for name in METHODS if hasattr(estimator, name)] or ["weights_"]:
            expected[f"{case.name}/{name}"] = answer(estimator, name, X)
    np.savez_compressed(folder / "outputs.npz", **expected)


if __name__ == "__main__":
    store_what_is_new(Path(sys.argv[1]))
