"""Names that were released in `tasks`, and live in `library`."""

from typing import Any

from vistransfer._faces import from_later_layer


def __getattr__(name: str) -> Any:
    if name not in ("Duplicate", "Hit", "Library"):
        raise AttributeError(name)
    return from_later_layer(name)
