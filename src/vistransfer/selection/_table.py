"""The method table, read from ``methods/*.toml``: one file a family, one entry a method."""

import difflib
import importlib
import inspect
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from vistransfer.exceptions import InputError


@dataclass(frozen=True)
class Method:
    """One row of the method table.

    Attributes
    ----------
    name : str
        Lower case with hyphens, as typed after `command`.
    family : str
        The group of methods that it belongs to, such as "metric".
    estimator : str
        The class's public name under ``vistransfer``, such as "metric.ITML".
    summary : str
        What it does, in one line.
    needs : tuple of str
        The kinds of data that it cannot do without, such as "target labels".
    cost : str
        How the time to fit grows.
    citation : str
        Who published it, and where; empty for a plain baseline.
    command : str
        The command and flag that take `name`; empty if it is reached from Python alone.
    reconstruction : bool
        True when only the idea is known to be the cited authors', and the details are ours.
    options : mapping
        The constructor's arguments that make the class this method.
    departure : str
        How the method, with its defaults, knowingly differs from the published one.
    auto : mapping
        Empty, unless ``adapt`` blends this method by default. "prior" is then its weight before any
        label is held out, and the other entries are its options there.
    """

    name: str
    family: str
    estimator: str
    summary: str
    needs: tuple[str, ...]
    cost: str
    citation: str = ""
    command: str = ""
    reconstruction: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)
    departure: str = ""
    auto: Mapping[str, Any] = field(default_factory=dict)

    @property
    def estimator_class(self) -> Any:
        """The class that `estimator` names."""
        package, _, name = self.estimator.partition(".")
        return getattr(importlib.import_module(f"vistransfer.{package}"), name)

    @property
    def option_names(self) -> list[str]:
        """The names that `build` accepts."""
        return list(inspect.signature(self.estimator_class).parameters)

    def build(self, **options: Any) -> Any:
        """An unfitted estimator.

        Parameters
        ----------
        **options
            Arguments of the class, which take the place of the table's.
        """
        if unknown := sorted(set(options) - set(self.option_names)):
            known = ", ".join(self.option_names) or "none"
            raise InputError(f"{self.name} has no option {unknown[0]!r}; it has: {known}")
        return self.estimator_class(**{**self.options, **options})


@cache
def _read_table() -> tuple[Method, ...]:
    return tuple(
        Method(name=name, family=path.stem, **{**entry, "needs": tuple(entry["needs"])})
        for path in sorted(Path(__file__).with_name("methods").glob("*.toml"))
        for name, entry in tomllib.loads(path.read_text(encoding="utf-8")).items()
    )


def list_methods(command: str | None = None) -> list[Method]:
    """The rows of the method table.

    Parameters
    ----------
    command : str, default=None
        Keep those that this command and flag take, such as ``"fit --metric"``. None keeps all.

    Returns
    -------
    methods : list of Method
        By family, and within it in the table's order.
    """
    return [method for method in _read_table() if command in (None, method.command)]


def get_method(name: str, command: str | None = None) -> Method:
    """One row of the method table.

    Parameters
    ----------
    name : str
        The method's name, in any letter case.
    command : str, default=None
        Look only among those that this command and flag take.

    Returns
    -------
    method : Method
        Its `build` makes the estimator.

    Examples
    --------
    >>> from vistransfer.selection import get_method
    >>> get_method("tca").build(n_components=5)
    TCA(n_components=5)
    """
    methods = {method.name: method for method in list_methods(command)}
    if name.lower() not in methods:
        close = difflib.get_close_matches(name.lower(), methods, n=3)
        hint = f"did you mean {' or '.join(close)}?" if close else f"try {', '.join(methods)}"
        raise InputError(f"there is no method {name!r}; {hint}")
    return methods[name.lower()]
