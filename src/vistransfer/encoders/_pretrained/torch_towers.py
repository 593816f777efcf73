"""The pinned networks through transformers, for a GPU."""

from pathlib import Path
from typing import Any

import numpy as np

from vistransfer._typing import Array
from vistransfer.encoders._pretrained.torch_network import Tower, torch_network
from vistransfer.encoders._pretrained.views import IMAGENET


def _vjepa(model: Any, batch: Any) -> Any:
    # transformers takes the grid of its rotary positions from the configuration, not the input.
    for layer in model.vjepa2.encoder.layer:
        layer.attention.grid_size = batch.shape[-1] // model.config.patch_size
    return model.pooler(model.vjepa2.encoder(batch).last_hidden_state)


# For each graph builder: how transformers gives the same, and the least frames of one clip, to
# which a single picture is repeated. A model of images has None.
TOWERS = {
    "towers:xclip_video": (Tower(standardise=IMAGENET), 8),
    "towers:dinov2": (Tower(standardise=IMAGENET), None),
    "vjepa_tower:vjepa": (Tower("VJEPA2ForVideoClassification", _vjepa, IMAGENET), 2),
}


def run_tower(folder: Path, builder: str, pixels: Array) -> Array:
    """What the builder's ONNX graph gives for RGB bytes of shape (frames, side, side, 3)."""
    tower, n_frames = TOWERS[builder]
    planes = pixels.transpose(0, 3, 1, 2)
    if n_frames:
        planes = np.broadcast_to(planes, (1, max(n_frames, len(planes)), *planes.shape[1:]))
    return torch_network(folder, "float16", tower).run(planes)
