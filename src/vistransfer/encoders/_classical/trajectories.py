"""Dense trajectories, with and without compensation for the camera's motion."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vistransfer._typing import Array
from vistransfer._validation import check_choice, check_number
from vistransfer.encoders._base import Description, coding_option
from vistransfer.encoders._classical.frames import MIN_SIDE, working_frames
from vistransfer.encoders._classical.local import LocalEncoder
from vistransfer.encoders._classical.tracking import (
    TIME_CELLS,
    Tracking,
    dense_trajectories,
    mirror,
)
from vistransfer.media.clip import Clip


@dataclass(frozen=True, kw_only=True, eq=False)
class Trajectories(LocalEncoder):
    """Dense trajectories (Wang et al., CVPR 2011).

    A description holds "shape" (n, 2 * length), "hog" (n, 96), "hof" (n, 108), "mbhx" and "mbhy"
    (n, 96) and "points" (n, 4): the track's middle as shares of the picture's width and height, its
    middle frame, and by how much its scale shrinks the picture.

    Parameters
    ----------
    size : int, default=120
        The short side, in pixels, to which frames are scaled.
    scales : int, default=8
        Each is 1/sqrt(2) of the last. Those under 32 pixels are left out.
    length : int, default=15
        Steps in a track, a multiple of 3. A clip needs ``length * stride + 1`` frames.
    stride : int, default=1
        Frames in a step.
    tube : int, default=32
        The width, in pixels of its scale, of what is described around a track.
    compensate : bool, default=False
        Whether the camera's motion is taken out of the flow.
    mirror : bool, default=False
        Whether each track also counts as seen in a mirror, so that left and right do not matter.
    channels : str, default="shape,hog,hof,mbhx,mbhy"
        "mbh" is the last two joined.
    coding, words, power, max_descriptors : default "bow", 4000, 0.5, 3000
    """

    name = "trajectories"
    known_channels = ("shape", "hog", "hof", "mbhx", "mbhy", "mbh")

    size: int = 120
    scales: int = 8
    length: int = 15
    stride: int = 1
    tube: int = 32
    compensate: bool = False
    mirror: bool = coding_option(False)
    channels: str = coding_option("shape,hog,hof,mbhx,mbhy")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("size", self.size, MIN_SIDE, 480, integer=True)
        check_number("scales", self.scales, 1, 8, integer=True)
        check_number("length", self.length, integer=True)
        check_choice("length", self.length, range(TIME_CELLS, 31, TIME_CELLS))
        check_number("stride", self.stride, 1, 8, integer=True)
        check_number("tube", self.tube, 4, 128, integer=True)
        check_choice("compensate", self.compensate, (True, False))
        check_choice("mirror", self.mirror, (True, False))

    def _batches(self, clip: Clip) -> Iterator[Description]:
        settings = Tracking(self.length, self.tube, self.scales, self.compensate, self.stride)
        return dense_trajectories(working_frames(clip, self.size), settings)

    def _rows(self, description: Description, part: str) -> Array:
        rows = description[part]
        return np.vstack([rows, mirror(part, rows)]) if self.mirror else rows


@dataclass(frozen=True, kw_only=True, eq=False)
class ImprovedTrajectories(Trajectories):
    """Trajectories less the camera's motion, as Fisher vectors (Wang and Schmid, ICCV 2013)."""

    name = "improved-trajectories"

    compensate: bool = True
    coding: str = coding_option("fisher")


@dataclass(frozen=True, kw_only=True, eq=False)
class Motion(ImprovedTrajectories):
    """Short improved trajectories on small frames: the most accurate of the fast settings."""

    name = "motion"
    default_gaussians = 64

    size: int = 96
    scales: int = 2
    length: int = 6
    stride: int = 2
    tube: int = 24
    mirror: bool = coding_option(True)
    channels: str = coding_option("hog,hof,mbh")
