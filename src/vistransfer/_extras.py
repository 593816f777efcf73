"""Packages that only an extra installs."""

import importlib
from typing import Any

from vistransfer.exceptions import InputError

_EXTRA_OF = {
    "distributed": "cluster",
    "fastapi": "web",
    "torch": "torch",
    "transformers": "torch",
    "uvicorn": "web",
}


def import_extra(module: str, wanted_for: str) -> Any:
    """The module, or an error that says how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        extra = _EXTRA_OF[module]
        raise InputError(
            f'{wanted_for} needs the extra "{extra}" ({error}); '
            f'in vistransfer\'s folder, run: pip install ".[{extra}]"'
        ) from error
