"""The default encoders' networks through transformers, for a GPU."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vistransfer._typing import Array
from vistransfer.encoders._pretrained.hub_model import model_folder
from vistransfer.encoders._pretrained.torch_network import torch_network

if TYPE_CHECKING:
    from vistransfer.encoders._pretrained.network import HubFile, Network

# For each graph builder, the frames that its model takes as one clip; None for single images.
TOWERS = {"towers:xclip_video": 8, "towers:dinov2": None}

_IMAGENET = (
    tuple(255 * mean for mean in (0.485, 0.456, 0.406)),
    tuple(255 * spread for spread in (0.229, 0.224, 0.225)),
)


def run_tower(network: "Network", pixels: Array) -> Array:
    """What the network's ONNX graph gives for RGB bytes of shape (frames, side, side, 3)."""
    planes = pixels.transpose(0, 3, 1, 2)
    if n_frames := TOWERS[network.builder]:
        planes = np.broadcast_to(planes, (1, n_frames, *planes.shape[1:]))
    return torch_network(_folder(network.checkpoint), network.precision, _IMAGENET).run(planes)


@cache
def _folder(checkpoint: "HubFile") -> Path:
    checkpoint.fetch()  # checks the weights against their pinned digest
    return model_folder(checkpoint.repository)
