"""Values to and from the manifest's JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vistransfer._typing import Array
from vistransfer.tasks._model_file.states import State


def pack(value: Any, arrays: dict[str, Array]) -> Any:
    """`value` in JSON's types. Its arrays are added to `arrays`, and referred to by name."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": pack(value.tolist(), arrays)}
        name = next((key for key, held in arrays.items() if held is value), str(len(arrays)))
        arrays[name] = value
        return {"array": name}
    if isinstance(value, list):
        return [pack(entry, arrays) for entry in value]
    if type(value) is tuple:
        return {"tuple": pack(list(value), arrays)}
    if isinstance(value, Mapping):
        return {"dict": [pack(list(entry), arrays) for entry in value.items()]}
    return _pack_estimator(value, arrays)


def _pack_estimator(estimator: Any, arrays: dict[str, Array]) -> Any:
    from sklearn.frozen import FrozenEstimator

    if isinstance(estimator, FrozenEstimator):
        return {"frozen": pack(estimator.estimator, arrays)}
    state = State.of(estimator)
    return {
        "estimator": state.name,
        "state": state.version,
        "options": {name: pack(value, arrays) for name, value in state.options.items()},
        "fitted": {name: pack(value, arrays) for name, value in state.fitted.items()},
    }


def unpack(packed: Any, arrays: Mapping[str, Array]) -> Any:
    """The inverse of `pack`."""
    match packed:
        case list():
            return [unpack(entry, arrays) for entry in packed]
        case {"array": name}:
            return arrays[name]
        case {"objects": entries}:
            return np.array(unpack(entries, arrays), dtype=object)
        case {"tuple": entries}:
            return tuple(unpack(entries, arrays))
        case {"dict": entries}:
            return dict(unpack(entries, arrays))
        case {"frozen": estimator}:
            from sklearn.frozen import FrozenEstimator

            return FrozenEstimator(unpack(estimator, arrays))
        case {"estimator": name, "options": options, "fitted": fitted}:
            options, fitted = (
                {key: unpack(value, arrays) for key, value in part.items()}
                for part in (options, fitted)
            )
            return State(name, packed.get("state", 1), options, fitted).restore()
        case dict():
            raise ValueError(f"unknown entry {sorted(packed)}")
    return packed
