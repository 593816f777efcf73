"""DINOv2, the default encoder for still images."""

from dataclasses import dataclass

import numpy as np

from vistransfer._validation import check_choice, check_number
from vistransfer.encoders._base import Description, Encoder
from vistransfer.encoders._pretrained.hub import HubFile
from vistransfer.encoders._pretrained.network import PRECISIONS, Network
from vistransfer.encoders._pretrained.views import centre_crops, even_exposure
from vistransfer.media.clip import Clip, Look, even_positions
from vistransfer.solvers.linalg import unit_rows

CHECKPOINT = HubFile(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "model.safetensors",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class DinoV2(Encoder):
    """DINOv2-small's class token (Oquab et al., TMLR 2024): 384 values of unit length.

    Parameters
    ----------
    precision : {"int8", "float32"}, default="int8"
        "float32" takes twice as long, and matches the published network.
    frames : int, default=4
        How many frames of a video are averaged.
    """

    name = "dinov2"
    weights = str(CHECKPOINT)
    prior_ignores = ("precision", "frames")

    precision: str = "int8"
    frames: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("precision", self.precision, PRECISIONS)
        check_number("frames", self.frames, 1, 256, integer=True)

    @property
    def n_features(self) -> int:
        return 384

    @property
    def input_size(self) -> int:
        return 256

    def _download(self) -> None:
        self._network.download()

    @property
    def _network(self) -> Network:
        return Network(CHECKPOINT, "towers:dinov2", self.precision)

    def describe(self, clip: Clip) -> Description:
        frames = clip.sample(
            even_positions(1 if clip.item.is_image else self.frames), Look(self.input_size)
        )
        crops = centre_crops(even_exposure(frames))
        tokens = np.vstack([self._network.run(pixels=crop[None]) for crop in crops])
        return {"vector": unit_rows(unit_rows(tokens).mean(axis=0))}
