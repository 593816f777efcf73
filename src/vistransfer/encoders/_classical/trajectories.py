"""Dense trajectories, with and without compensation for the camera's motion."""

from collections.abc import Iterator
from dataclasses import dataclass

from vistransfer._validation import check_choice, check_number
from vistransfer.encoders._base import Description, coding_option
from vistransfer.encoders._classical.frames import MIN_SIDE, working_frames
from vistransfer.encoders._classical.local import LocalEncoder
from vistransfer.encoders._classical.tracking import TIME_CELLS, Tracking, dense_trajectories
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
        Steps in a track, a multiple of 3. A clip needs one frame more.
    tube : int, default=32
        The width, in pixels of its scale, of what is described around a track.
    compensate : bool, default=False
        Whether the camera's motion is taken out of the flow.
    channels : str, default="shape,hog,hof,mbhx,mbhy"
        "mbh" is the last two joined.
    coding, words, power, max_descriptors : default "bow", 4000, 0.5, 3000
    """

    name = "trajectories"
    known_channels = ("shape", "hog", "hof", "mbhx", "mbhy", "mbh")

    size: int = 120
    scales: int = 8
    length: int = 15
    tube: int = 32
    compensate: bool = False
    channels: str = coding_option("shape,hog,hof,mbhx,mbhy")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("size", self.size, MIN_SIDE, 480, integer=True)
        check_number("scales", self.scales, 1, 8, integer=True)
        check_number("length", self.length, integer=True)
        check_choice("length", self.length, range(TIME_CELLS, 31, TIME_CELLS))
        check_number("tube", self.tube, 4, 128, integer=True)
        check_choice("compensate", self.compensate, (True, False))

    def _batches(self, clip: Clip) -> Iterator[Description]:
        settings = Tracking(self.length, self.tube, self.scales, self.compensate)
        return dense_trajectories(working_frames(clip, self.size), settings)


@dataclass(frozen=True, kw_only=True, eq=False)
class ImprovedTrajectories(Trajectories):
    """Trajectories less the camera's motion, as Fisher vectors (Wang and Schmid, ICCV 2013)."""

    name = "improved-trajectories"

    compensate: bool = True
    coding: str = coding_option("fisher")
