"""A transformers model on a device, as a function from batches of pixels to vectors."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vistransfer._extras import import_extra
from vistransfer._typing import Array
from vistransfer.encoders._pretrained.device import Batcher, current_device
from vistransfer.exceptions import InputError

# Weights come from safetensors only, and code from transformers only.
SAFELY: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}

_loading = threading.Lock()


class Tower(NamedTuple):
    """How vectors are had from a model.

    `loader` is the class of transformers that loads it. `forward` maps the model and a batch to
    vectors; None is the model's own summary. With `standardise`, a mean and a spread for each
    channel, pixels are bytes, which are a quarter as much to send to the device.
    """

    loader: str = "AutoModel"
    forward: Callable[[Any, Any], Any] | None = None
    standardise: tuple[Any, Any] | None = None


class TorchNetwork:
    """`run` takes pixels of shape (n, 3, h, w), or (n, frames, 3, h, w) for a video model."""

    def __init__(self, folder: Path, precision: str, device: str, tower: Tower) -> None:
        torch = import_extra("torch", "this encoder")
        self.folder, self.device, self.tower = folder, device, tower
        self.dtype = getattr(torch, precision)
        with loading(folder) as transformers:
            model, report = getattr(transformers, tower.loader).from_pretrained(
                folder, use_safetensors=True, dtype=self.dtype, output_loading_info=True, **SAFELY
            )
        # A missing weight is drawn at random, and would give other vectors in every run.
        missing = sorted(report["missing_keys"])
        self.has_pooler = not any("pooler" in name for name in missing)
        if needed := [name for name in missing if "pooler" not in name and "norm" not in name]:
            raise InputError(f"{folder}: its weights lack {needed[0]}")
        with self._blaming_the_device():
            self.model = model.to(device).eval()
        self.run = Batcher(self._vectors)

    def _vectors(self, pixels: Array) -> Array:
        import torch

        try:
            with torch.inference_mode(), self._blaming_the_device():
                batch = torch.from_numpy(pixels).to(self.device)
                if self.tower.standardise:
                    mean, spread = torch.tensor(self.tower.standardise, device=self.device)
                    batch = (batch - mean[:, None, None]) / spread[:, None, None]
                forward = self.tower.forward or self._summary
                vectors = forward(self.model, batch.to(self.dtype)).float().cpu().numpy()
        except InputError:
            raise
        except (RuntimeError, TypeError, ValueError) as error:
            cause = f"it does not turn pixels alone into a vector ({first_line(error)})"
            raise InputError(f"{self.folder}: {cause}") from error
        if not np.isfinite(vectors).all():
            raise InputError(f"{self.folder}: its output is not finite in {self.dtype}")
        return vectors

    @contextmanager
    def _blaming_the_device(self) -> Iterator[None]:
        import torch

        try:
            yield
        except torch.OutOfMemoryError as error:
            raise MemoryError(f"{self.device} has no room for the model and one clip") from error
        except RuntimeError as error:
            # PyTorch has no class for the faults of CUDA's libraries; its messages name them.
            if re.search("CUDA|cuDNN|cuBLAS|NVML", str(error), re.IGNORECASE):
                raise InputError(f"the GPU {self.device} failed ({first_line(error)})") from error
            raise

    def _summary(self, model: Any, batch: Any) -> Any:
        tower = "get_video_features" if batch.ndim == 5 else "get_image_features"
        return self._pool(getattr(model, tower, model)(batch))

    def _pool(self, output: Any) -> Any:
        """The model's own summary, or else its class token, or else the mean of its features."""
        pooled = getattr(output, "pooler_output", None) if self.has_pooler else None
        features = getattr(output, "last_hidden_state", output) if pooled is None else pooled
        if features.ndim == 4:
            return features.mean(dim=(2, 3))
        if features.ndim == 3:
            has_class_token = hasattr(getattr(self.model, "embeddings", None), "cls_token")
            return features[:, 0] if has_class_token else features.mean(dim=1)
        return features


def torch_network(folder: Path, precision: str, tower: Tower | None = None) -> TorchNetwork:
    """The one copy in this process, on the current task's device."""
    with _loading:
        return _loaded(folder, precision, current_device.get() or "cpu", tower or Tower())


@contextmanager
def loading(folder: Path) -> Iterator[Any]:
    """transformers, silent about the parts of a model that are not used, and failing as we do."""
    transformers = import_extra("transformers", "this encoder")
    logging = transformers.utils.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield transformers
    except Exception as error:  # each architecture fails in its own way
        raise InputError(f"{folder}: transformers cannot load it ({first_line(error)})") from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def first_line(error: Exception) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


_loaded = cache(TorchNetwork)
