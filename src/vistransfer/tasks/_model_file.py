"""The model file: an ``.npz`` archive of plain arrays and one JSON manifest.

An estimator is stored as its public name, its options and its fitted attributes. Loading can
therefore build only this package's public estimators, and depends on no module path.
"""

import importlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from vistransfer import __version__
from vistransfer._storage import read_arrays, write_arrays
from vistransfer._typing import Array, StrPath
from vistransfer.exceptions import InputError

FORMAT = "vistransfer-model"
FORMAT_VERSION = 1

_ESTIMATOR_PACKAGES = (
    "encoders",
    "semantic",
    "metric",
    "classifier",
    "representation",
    "crossview",
    "selection",
)


def write_model(path: StrPath, kind: str, content: Mapping[str, Any]) -> None:
    """Store `content`: arrays, plain values, containers of them and vistransfer estimators."""
    arrays: dict[str, Array] = {}
    manifest = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "kind": kind,
        "content": _pack(dict(content), arrays),
    }
    text = np.frombuffer(json.dumps(manifest).encode(), dtype=np.uint8)
    write_arrays(path, {"manifest": text, **arrays})


def read_model(path: StrPath, kind: str | None = None) -> tuple[str, dict[str, Any]]:
    """A model file's kind and content. With `kind`, any other kind of model is refused."""
    arrays = read_arrays(path)
    try:
        manifest = json.loads(arrays["manifest"].tobytes())
        if manifest["format"] != FORMAT:
            raise ValueError(f"its format is {manifest['format']!r}")
        if manifest["version"] > FORMAT_VERSION:
            raise InputError(f"written by vistransfer {manifest['written_by']}; upgrade to open it")
        if kind not in (None, manifest["kind"]):
            raise InputError(f"this is a {manifest['kind']} model, and a {kind} model is needed")
        return manifest["kind"], dict(_unpack(manifest["content"], arrays))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a vistransfer model, or damaged ({error!r})") from error


def save_estimator(estimator: Any, path: StrPath) -> None:
    """Save any fitted vistransfer estimator, in a file that runs no code when it is loaded."""
    write_model(path, "estimator", {"estimator": estimator})


def load_estimator(path: StrPath) -> Any:
    """Load what :func:`save_estimator` wrote."""
    return read_model(path, "estimator")[1]["estimator"]


def _is_fitted_attribute(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _estimator_class(public_name: str) -> Any:
    from sklearn.base import BaseEstimator

    package, _, name = public_name.partition(".")
    if package in _ESTIMATOR_PACKAGES:
        module = importlib.import_module(f"vistransfer.{package}")
        found = getattr(module, name) if name in module.__all__ else None
        if isinstance(found, type) and issubclass(found, BaseEstimator):
            return found
    raise InputError(f"{public_name} is not an estimator of vistransfer {__version__}")


def _pack(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": _pack(value.tolist(), arrays)}
        name = next((key for key, held in arrays.items() if held is value), str(len(arrays)))
        arrays[name] = value
        return {"array": name}
    if isinstance(value, list):
        return [_pack(entry, arrays) for entry in value]
    if type(value) is tuple:
        return {"tuple": _pack(list(value), arrays)}
    if isinstance(value, Mapping):
        return {"dict": [_pack(list(entry), arrays) for entry in value.items()]}
    return _pack_estimator(value, arrays)


def _pack_estimator(estimator: Any, arrays: dict[str, Array]) -> Any:
    from sklearn.frozen import FrozenEstimator

    if isinstance(estimator, FrozenEstimator):
        return {"frozen": _pack(estimator.estimator, arrays)}
    cls = type(estimator)
    if not cls.__module__.startswith("vistransfer."):
        raise InputError(f"a model file cannot hold a {cls.__name__}: it is not vistransfer's own")
    public_name = f"{cls.__module__.split('.')[1]}.{cls.__name__}"
    _estimator_class(public_name)
    options = estimator.get_params(deep=False)
    fitted = {name: value for name, value in vars(estimator).items() if _is_fitted_attribute(name)}
    return {
        "estimator": public_name,
        "options": {name: _pack(value, arrays) for name, value in options.items()},
        "fitted": {name: _pack(value, arrays) for name, value in fitted.items()},
    }


def _unpack(packed: Any, arrays: Mapping[str, Array]) -> Any:
    match packed:
        case list():
            return [_unpack(entry, arrays) for entry in packed]
        case {"array": name}:
            return arrays[name]
        case {"objects": entries}:
            return np.array(_unpack(entries, arrays), dtype=object)
        case {"tuple": entries}:
            return tuple(_unpack(entries, arrays))
        case {"dict": entries}:
            return dict(_unpack(entries, arrays))
        case {"frozen": estimator}:
            from sklearn.frozen import FrozenEstimator

            return FrozenEstimator(_unpack(estimator, arrays))
        case {"estimator": name, "options": options, "fitted": fitted}:
            estimator = _estimator_class(name)(
                **{key: _unpack(value, arrays) for key, value in options.items()}
            )
            for key, value in fitted.items():
                if not _is_fitted_attribute(key):
                    raise ValueError(f"{key!r} is not a fitted attribute")
                setattr(estimator, key, _unpack(value, arrays))
            return estimator
        case dict():
            raise ValueError(f"unknown entry {sorted(packed)}")
    return packed
