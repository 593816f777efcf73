"""Checks of options and labels that estimators in every package share."""

import warnings
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from vistransfer.exceptions import InputError


def check_number(
    name: str,
    value: Any,
    low: float = 0,
    high: float = np.inf,
    *,
    integer: bool = False,
    positive: bool = False,
) -> None:
    """Refuse an option that is not a number in [low, high], or is 0 when it must be `positive`."""
    is_number = isinstance(value, Integral if integer else Real) and not isinstance(value, bool)
    if not is_number or not low <= value <= high or (positive and value == 0):
        kind = "a whole number" if integer else "a number"
        floor = "above 0" if positive and low == 0 else f"of at least {low:g}"
        ceiling = f" and at most {high:g}" if high < np.inf else ""
        raise InputError(f"{name} must be {kind} {floor}{ceiling}; got {value!r}")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse an option that is not one of `choices`."""
    if value not in list(choices):
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}; got {value!r}")


def warn_not_converged(method: str, max_iter: int) -> None:
    """Say that a solver stopped at its iteration cap."""
    from sklearn.exceptions import ConvergenceWarning  # encoders need no scikit-learn

    warnings.warn(
        f"{method} stopped at max_iter={max_iter} before converging",
        ConvergenceWarning,
        stacklevel=3,
    )


def check_non_negative(lowest: float, method: str) -> None:
    """Refuse features whose `lowest` value is below 0, in the words that scikit-learn uses."""
    if lowest < 0:
        raise InputError(
            f"Negative values in data: {method} needs non-negative features, such as word counts"
        )
