"""Every family's cases, from ``tests/*/cases*.py``, and one shared fit of each."""

import importlib
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from tests.common.problem import make_problem

CASES = [
    case
    for path in sorted(Path(__file__).parents[1].glob("*/cases*.py"))
    for case in importlib.import_module(f"tests.{path.parent.name}.{path.stem}").CASES
]
PROBLEM = make_problem()
QUIET = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning",
    "ignore::vistransfer.exceptions.VistransferWarning",
)
_BY_NAME = {case.name: case for case in CASES}


def for_cases(check, applies=lambda case: True):
    chosen = [case for case in CASES if check not in case.exempt and applies(case)]
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case.name)


def fitted(case):
    """The case fitted on the plain problem. Tests must not change it."""
    return _fit_once(case.name)


@cache
def _fit_once(name):
    return _BY_NAME[name].fit(PROBLEM)


def output_method(estimator):
    names = ("decision_function", "predict_proba", "transform", "predict")
    return next(getattr(estimator, name) for name in names if hasattr(estimator, name))


def outputs(case, estimator, problem=PROBLEM):
    return np.asarray(output_method(estimator)(case.test_set(problem)[0]), dtype=float)
