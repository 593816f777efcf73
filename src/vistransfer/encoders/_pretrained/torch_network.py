"""A transformers model on a device, as a function from batches of pixels to vectors."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from vistransfer._extras import import_extra
from vistransfer._typing import Array
from vistransfer.encoders._pretrained.device import Batcher, current_device
from vistransfer.exceptions import InputError

# Weights come from safetensors only, and code from transformers only.
SAFELY: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}

_loading = threading.Lock()


class TorchNetwork:
    """`run` takes pixels of shape (n, 3, h, w), or (n, frames, 3, h, w) for a video model.

    With `standardise`, a mean and a spread for each channel, it takes bytes, which are a quarter
    as much to send to the device.
    """

    def __init__(
        self, folder: Path, precision: str, device: str, standardise: tuple[Any, Any] | None
    ) -> None:
        torch = import_extra("torch", "this encoder")
        self.folder, self.device, self.dtype = folder, device, getattr(torch, precision)
        self.standardise = standardise and [
            torch.tensor(values, device=device)[:, None, None] for values in standardise
        ]
        with loading(folder) as transformers:
            model, report = transformers.AutoModel.from_pretrained(
                folder, use_safetensors=True, dtype=self.dtype, output_loading_info=True, **SAFELY
            )
        # A missing weight is drawn at random, and would give other vectors in every run.
        missing = sorted(report["missing_keys"])
        self.has_pooler = not any("pooler" in name for name in missing)
        if needed := [name for name in missing if "pooler" not in name and "norm" not in name]:
            raise InputError(f"{folder}: its weights lack {needed[0]}")
        self.model = model.to(device).eval()
        self.run = Batcher(self._vectors)

    def _vectors(self, pixels: Array) -> Array:
        import torch

        model = self.model
        with torch.inference_mode():
            batch = torch.from_numpy(pixels).to(self.device)
            if self.standardise:
                batch = (batch - self.standardise[0]) / self.standardise[1]
            tower = "get_video_features" if batch.ndim == 5 else "get_image_features"
            try:
                output = getattr(model, tower, model)(batch.to(self.dtype))
            except torch.OutOfMemoryError as error:
                raise MemoryError(f"on {self.device}; fewer --jobs make smaller batches") from error
            except (RuntimeError, TypeError, ValueError) as error:
                cause = f"it does not turn pixels alone into a vector ({first_line(error)})"
                raise InputError(f"{self.folder}: {cause}") from error
            vectors = self._pool(output).float()
            if not vectors.isfinite().all():
                raise InputError(f"{self.folder}: its output is not finite in {self.dtype}")
            return vectors.cpu().numpy()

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


def torch_network(
    folder: Path, precision: str, standardise: tuple[Any, Any] | None = None
) -> TorchNetwork:
    """The one copy in this process, on the current task's device."""
    with _loading:
        return _loaded(folder, precision, current_device.get() or "cpu", standardise)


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
