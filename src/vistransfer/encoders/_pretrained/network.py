"""Fetching a checkpoint, building its graph on first use, and running it."""

import hashlib
import importlib
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from vistransfer._typing import Array
from vistransfer.encoders._cache import cached
from vistransfer.encoders._pretrained.device import current_device
from vistransfer.exceptions import InputError

PRECISIONS = ("int8", "float16", "float32")

_loading = threading.Lock()


@dataclass(frozen=True)
class HubFile:
    """A file on the model hub, pinned by its content."""

    repository: str
    filename: str
    sha256: str

    def __str__(self) -> str:
        return f"{self.repository}@{self.sha256[:12]}"

    def fetch(self) -> Path:
        """The local copy, downloaded if it is missing or damaged."""
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        local = try_to_load_from_cache(self.repository, self.filename)
        if isinstance(local, str) and self._matches(Path(local)):
            return Path(local)
        try:
            path = hf_hub_download(self.repository, self.filename, force_download=bool(local))
        except Exception as error:  # which errors come through depends on the hub's HTTP client
            raise InputError(
                f"{self.repository} is needed on first use, and could not be downloaded from "
                f"huggingface.co ({type(error).__name__}). Connect once, or use an encoder that "
                "needs no download, such as stip"
            ) from error
        if not self._matches(Path(path)):
            raise InputError(f"{self.repository}: {self.filename} is not the file that is expected")
        return Path(path)

    def _matches(self, path: Path) -> bool:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


@dataclass(frozen=True)
class Network:
    """A checkpoint, and the ``module:function`` of this package that builds its graph."""

    checkpoint: HubFile
    builder: str
    precision: str

    def run(self, **inputs: Array) -> Array:
        """One pass, on one core. int8 scales by the whole input, so pass one clip at a time."""
        if self.precision == "float16":
            from vistransfer.encoders._pretrained.torch_towers import TOWERS, run_tower

            if self.builder in TOWERS and current_device.get():
                return run_tower(self, inputs["pixels"])
            # Equal but for rounding, so what a GPU made can be used without one, or PyTorch.
            return replace(self, precision="float32").run(**inputs)
        with _loading:
            session = _session(self)
        return session.run(None, inputs)[0]

    def _build(self) -> dict[str, Array]:
        from vistransfer.encoders._pretrained.graph import Checkpoint

        module, _, function = self.builder.partition(":")
        build = getattr(importlib.import_module(f"{__package__}.{module}"), function)
        return build(Checkpoint(self.checkpoint.fetch()), self.precision)


@cache
def _session(network: Network) -> Any:
    key = f"{network.checkpoint} {network.builder} {network.precision} with weights apart"
    return open_session(cached("networks", key, network._build))


def open_session(built: Mapping[str, Array]) -> Any:
    """An ONNX Runtime session, on one core, for what `Graph.serialise` returned."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    names = [name for name in built if name != "graph"]
    weights = [onnxruntime.OrtValue.ortvalue_from_numpy(built[name]) for name in names]
    options.add_external_initializers(names, weights)
    graph = built["graph"].tobytes()
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
