"""DINOv2, the default encoder for still images."""

from dataclasses import dataclass

import numpy as np

from vistransfer._validation import check_choice, check_number
from vistransfer.encoders._base import Description, Encoder
from vistransfer.encoders._pretrained.network import PRECISIONS, HubFile, Network
from vistransfer.encoders._pretrained.views import centre_crops, even_exposure
from vistransfer.media.clip import Clip, Look, even_positions
from vistransfer.solvers.linalg import unit_rows

CHECKPOINT = HubFile(
    "facebook/dinov2-small",
    "model.safetensors",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class DinoV2(Encoder):
    """DINOv2-small's class token (Oquab et al., TMLR 2024): 384 values of unit length.

    Parameters
    ----------
    precision : {"int8", "float32"}, default="int8"
    frames : int, default=4
        How many frames of a video are averaged.
    """

    name = "dinov2"
    weights = str(CHECKPOINT)

    precision: str = "int8"
    frames: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("precision", self.precision, PRECISIONS)
        check_number("frames", self.frames, 1, 256, integer=True)

    def describe(self, clip: Clip) -> Description:
        frames = clip.sample(even_positions(1 if clip.item.is_image else self.frames), Look(256))
        network = Network(CHECKPOINT, "towers:dinov2", self.precision)
        crops = centre_crops(even_exposure(frames))
        tokens = np.vstack([network.run(pixels=crop[None]) for crop in crops])
        return {"vector": unit_rows(unit_rows(tokens).mean(axis=0))}
