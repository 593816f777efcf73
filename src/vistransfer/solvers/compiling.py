"""Compiling loops with Numba."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's `njit`, releasing the interpreter lock and keeping the machine code between runs."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(function, cache=True, nogil=True, **options)
        except RuntimeError:  # neither the package's folder nor the home is writable
            return njit(function, nogil=True, **options)

    return decorate
