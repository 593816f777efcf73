"""What is stored of an estimator, and how a state from an earlier release is brought up to date.

A class whose options or fitted attributes change meaning raises its ``_state_version`` (1 by
default), and defines the hook that turns each earlier version into the next::

    @classmethod
    def _upgrade_state(cls, version, options, fitted):
        if version == 1:
            fitted["scale_"] = 1.0
"""

import importlib
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from vistransfer import __version__
from vistransfer.exceptions import InputError

_TABLE = Path(__file__).with_name("states.toml")


class Storable(NamedTuple):
    """An entry of ``states.toml``, which explains the fields."""

    module: str
    class_name: str
    attributes: list[str]

    @property
    def estimator_class(self) -> Any:
        return getattr(importlib.import_module(self.module), self.class_name)

    def missing_from(self, fitted: dict[str, Any]) -> list[str]:
        required = (entry for entry in self.attributes if not entry.endswith("?"))
        return [entry for entry in required if fitted.keys().isdisjoint(entry.split("|"))]


@cache
def storable_classes() -> dict[str, Storable]:
    """By the name that stands for each in a model file."""
    found = {}
    for package, classes in tomllib.loads(_TABLE.read_text(encoding="utf-8")).items():
        for name, entry in classes.items():
            entry = entry if isinstance(entry, dict) else {"attributes": entry}
            module = f"vistransfer.{entry.get('module', package)}"
            found[f"{package}.{name}"] = Storable(module, name, entry["attributes"].split())
    return found


class State(NamedTuple):
    """One estimator as it is stored. An unfitted one, such as another's option, has no `fitted`."""

    name: str
    version: int
    options: dict[str, Any]
    fitted: dict[str, Any]

    @classmethod
    def of(cls, estimator: Any) -> Self:
        kind = type(estimator)
        names = [
            name
            for name, entry in storable_classes().items()
            if entry.class_name == kind.__name__ and entry.estimator_class is kind
        ]
        if not names:
            raise InputError(
                f"a model file cannot hold a {kind.__name__}: it is not vistransfer's own"
            )
        fitted = {name: value for name, value in vars(estimator).items() if _is_fitted(name)}
        state = cls(names[0], _version_of(kind), estimator.get_params(deep=False), fitted)
        if missing := state._missing():
            raise InputError(f"this {kind.__name__} is only partly fitted: it has no {missing}")
        return state

    def restore(self) -> Any:
        """The estimator, upgraded to its present version."""
        if self.name not in storable_classes():
            raise InputError(f"{self.name} is not an estimator of vistransfer {__version__}")
        kind = storable_classes()[self.name].estimator_class
        if self.version > _version_of(kind):
            raise InputError(f"its {self.name} is from a later vistransfer; upgrade to open it")
        for version in range(self.version, _version_of(kind)):
            # An unfitted estimator has only options to upgrade, and must stay unfitted.
            kind._upgrade_state(version, self.options, self.fitted or {})
        if missing := self._missing():
            raise InputError(f"damaged: its {self.name} has no {missing}")
        estimator = kind(**self.options)
        for name, value in self.fitted.items():
            if not _is_fitted(name):
                raise ValueError(f"{name!r} is not a fitted attribute")
            setattr(estimator, name, value)
        return estimator

    def _missing(self) -> str:
        entry = storable_classes()[self.name]
        return ", ".join(entry.missing_from(self.fitted)) if self.fitted else ""


def _version_of(kind: type) -> int:
    return getattr(kind, "_state_version", 1)


def _is_fitted(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
