"""V-JEPA 2, the pretrained encoder that sees motion."""

from dataclasses import dataclass

import numpy as np

from vistransfer._typing import Array
from vistransfer._validation import check_choice, check_number
from vistransfer.encoders._base import Description, Encoder
from vistransfer.encoders._pretrained.hub import HubFile
from vistransfer.encoders._pretrained.network import PRECISIONS, Network
from vistransfer.encoders._pretrained.views import (
    QUALITIES,
    even_exposure,
    lift_shadows,
    stacked,
)
from vistransfer.exceptions import InputError
from vistransfer.media.clip import Clip, Look, even_positions
from vistransfer.solvers.linalg import unit_rows

CHECKPOINT = HubFile(
    "facebook/vjepa2-vitl-fpc16-256-ssv2",
    "4aa02df83918538fc21cfaf576382fa20e489a80",
    "model.safetensors",
    "35aeab96e8513d9cc60ee08c1642dd121c86452c926ce3599b3317896a320396",
)
# Motion to and fro has a heading near 0, whose sign is chance and must not decide the mirroring.
_HEADS_LEFT = -0.2


@dataclass(frozen=True, kw_only=True, eq=False)
class VJepa(Encoder):
    """V-JEPA 2 (Assran et al., 2025), pooled for Something-Something: 1,024 values of unit length.

    Parameters
    ----------
    precision : {"int8", "float32"}, default="int8"
        "float32" takes twice as long, and matches the published network.
    quality : {"fast", "balanced", "best"}, default="fast"
        "fast" is one view, cropped to whatever moves. "balanced" averages that with a view of the
        frames between, mirrored. "best" adds the mirror images of both.
    frames : int, default=8
        How many evenly spaced frames a view has: an even number up to 64.
    size : int, default=160
        The side of a view in pixels: a multiple of 16 up to 384.
    mirror : bool, default=True
        Whether left and right are the same action. The network was trained to tell them apart, so
        a subject that heads left is shown to it mirrored. With False no view is mirrored.
    """

    name = "vjepa"
    weights = str(CHECKPOINT)
    prior_ignores = ("precision", "quality")

    precision: str = "int8"
    quality: str = "fast"
    frames: int = 8
    size: int = 160
    mirror: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("precision", self.precision, PRECISIONS)
        check_choice("quality", self.quality, QUALITIES)
        check_number("frames", self.frames, 2, 64, integer=True)
        check_number("size", self.size, 64, 384, integer=True)
        if self.frames % 2 or self.size % 16:
            raise InputError("vjepa needs an even number of frames, and a size that 16 divides")

    @property
    def n_features(self) -> int:
        return 1024

    @property
    def input_size(self) -> int:
        return 2 * self.size  # so that a crop of the subject is still scaled down

    def describe(self, clip: Clip) -> Description:
        views = [self._network.run(pixels=np.ascontiguousarray(v)) for v in self._views(clip)]
        return {"vector": unit_rows(unit_rows(np.vstack(views)).mean(axis=0))}

    def _download(self) -> None:
        self._network.download()

    @property
    def _network(self) -> Network:
        return Network(CHECKPOINT, "vjepa_tower:vjepa", self.precision)

    def _views(self, clip: Clip) -> list[Array]:
        from vistransfer.encoders._pretrained.subject_view import subject_view

        even = np.array(even_positions(2 if clip.item.is_image else self.frames))
        look = Look(self.input_size, deinterlace=True)
        sampled = clip.sample([*even, *(even + 0.5 / len(even) - 1e-3)], look)
        exposed = stacked(even_exposure(lift_shadows(sampled)), self.input_size)
        frames, later, heading = subject_view(exposed[: len(even)], exposed[len(even) :], self.size)
        if self.mirror and heading < _HEADS_LEFT:
            frames, later = frames[:, :, ::-1], later[:, :, ::-1]
        views = [frames, later]
        if self.mirror:
            views = [frames, later[:, :, ::-1], frames[:, :, ::-1], later]
        return views[: {"fast": 1, "balanced": 2, "best": 4}[self.quality]]
