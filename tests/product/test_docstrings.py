"""Every public name is described in full, and every example in a docstring gives what it shows."""

import doctest
import inspect
import re
from pathlib import Path

import pytest

import vistransfer
from tests.common.suite import QUIET
from vistransfer.tasks._model_file.states import storable_classes

pytestmark = QUIET

SOURCE = Path(vistransfer.__file__).parent
# scikit-learn's glossary describes these, and each estimator's `fit` says what differs.
CONVENTIONAL_METHODS = {
    *"fit_transform get_feature_names_out score".split(),
    *"decision_function predict predict_proba transform".split(),
}
CONVENTIONAL_ATTRIBUTES = {"n_features_in_", "feature_names_in_"}


def public_objects():
    for name in vistransfer.__all__:
        value = getattr(vistransfer, name)
        members = [getattr(value, inner) for inner in getattr(value, "__all__", ())] or [value]
        yield from (member for member in members if callable(member))


PUBLIC = list(dict.fromkeys(public_objects()))


def described(text):
    """The names in a numpydoc text that have an indented description under them."""
    entries = re.findall(r"^([\w*, ]+?)(?: : .*)?\n(?: {8,}.*\n)* {4}\S", text or "", re.MULTILINE)
    return {name.strip(" *") for entry in entries for name in entry.split(",")}


def parameters_of(function):
    try:
        names = inspect.signature(function).parameters
    except ValueError:  # an exception's constructor
        return set()
    return {name for name in names if name not in ("self", "cls") and name[0] != "_"}


def undescribed(public):
    is_class, text = inspect.isclass(public), inspect.getdoc(public)
    if not public.__doc__:
        yield "itself"
    yield from sorted(parameters_of(public) - described(text))
    if not is_class:
        return
    stored = [entry for entry in storable_classes().values() if entry.estimator_class is public]
    attributes = {name for entry in stored for name in re.findall(r"\w+", str(entry.attributes))}
    yield from sorted(attributes - CONVENTIONAL_ATTRIBUTES - described(text))
    for name, method in inspect.getmembers(public, callable):
        is_ours = (getattr(method, "__module__", None) or "").startswith("vistransfer")
        if is_ours and not name.startswith(("_", "set_")) and name not in CONVENTIONAL_METHODS:
            missing = parameters_of(method) - described(inspect.getdoc(method))
            yield from (f"{name}({parameter})" for parameter in sorted(missing))


def test_every_parameter_and_attribute_is_described():
    missing = {public.__name__: list(undescribed(public)) for public in PUBLIC}
    assert {name: entries for name, entries in missing.items() if entries} == {}


def test_a_bare_entry_is_no_description():
    assert described("a, b : int\n    Both.\nc : float\nd : str\n    One.") == {"a", "b", "d"}


def modules_with_examples():
    paths = (path for path in SOURCE.rglob("*.py") if ">>> " in path.read_text(encoding="utf-8"))
    return sorted(".".join(path.relative_to(SOURCE.parent).with_suffix("").parts) for path in paths)


@pytest.mark.parametrize("module", modules_with_examples())
def test_examples_give_what_they_show(module, workspace_copy):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    result = doctest.testmod(pytest.importorskip(module), optionflags=flags)
    assert result.attempted
    assert not result.failed


if __name__ == "__main__":
    for public in PUBLIC:
        if entries := list(undescribed(public)):
            print(public.__module__, public.__name__, *entries)
