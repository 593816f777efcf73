"""How packages reach each other.

A package with a public face, ``__init__.pyi``, has an inner one for its neighbours,
``internal.pyi``. Both import a name's module on first use, so a command loads only what it runs.
"""

import ast
import importlib
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Released calls that need a later layer than their own. This list must not grow.
_LATER_LAYERS = {
    # data.read_collection takes a library's folder.
    "read_library": "vistransfer.library.internal",
    # data.read_bouts takes one too.
    "read_library_marks": "vistransfer.library.internal",
    # tasks.SimilarityEvaluation.write_report draws a page.
    "similarity_page": "vistransfer.report.similarity",
    # These were released in tasks.
    "Duplicate": "vistransfer.library",
    "Hit": "vistransfer.library",
    "Library": "vistransfer.library",
}


def from_later_layer(name: str) -> Any:
    """One of the few names that a released call needs from a later layer."""
    return pkgutil.resolve_name(f"{_LATER_LAYERS[name]}:{name}")


def inner_face(face: str, file: str) -> Callable[[str], Any]:
    """The ``__getattr__`` of a package's `internal` module, from the stub beside its `file`.

    `lazy_loader` would also put each name on the package itself, where it would look public.
    """
    package = face.rpartition(".")[0]
    stub = ast.parse(Path(file).with_suffix(".pyi").read_text(encoding="utf-8"))
    imports = (node for node in stub.body if isinstance(node, ast.ImportFrom))
    module_of = {alias.name: node.module for node in imports for alias in node.names}

    def get(name: str) -> Any:
        if name not in module_of:
            raise AttributeError(f"{face} has no {name!r}; its names are listed in internal.pyi")
        return getattr(importlib.import_module(f"{package}.{module_of[name]}"), name)

    return get
