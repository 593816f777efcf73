"""X-CLIP, the default encoder for video."""

from dataclasses import dataclass

import numpy as np

from vistransfer._typing import Array
from vistransfer._validation import check_choice
from vistransfer.encoders._base import Description, Encoder
from vistransfer.encoders._pretrained.network import PRECISIONS, HubFile, Network
from vistransfer.encoders._pretrained.views import SIDE, centre_crops, even_exposure, stacked
from vistransfer.media.clip import Clip, Look, even_positions
from vistransfer.solvers.linalg import unit_rows

CHECKPOINT = HubFile(
    "microsoft/xclip-base-patch32",
    "model.safetensors",
    "abf286e8cdd0612761c3e42d3a55eca998382dfa67a04a0f3fdcdfa4f150cdbb",
)
N_FRAMES = 8
QUALITIES = ("fast", "balanced", "best")


@dataclass(frozen=True, kw_only=True, eq=False)
class XClip(Encoder):
    """The video tower of X-CLIP (Ni et al., ECCV 2022): 512 values of unit length.

    Parameters
    ----------
    precision : {"int8", "float32"}, default="int8"
    quality : {"fast", "balanced", "best"}, default="fast"
        "fast" is the centre crop of 8 evenly spaced frames. "balanced" averages that with a
        mirrored crop that follows the motion. "best" adds the same crop unmirrored, the whole
        frame, and the middle half of the clip.
    """

    name = "xclip"
    weights = str(CHECKPOINT)

    precision: str = "int8"
    quality: str = "fast"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("precision", self.precision, PRECISIONS)
        check_choice("quality", self.quality, QUALITIES)

    def describe(self, clip: Clip) -> Description:
        network = Network(CHECKPOINT, "towers:xclip_video", self.precision)
        views = [network.run(pixels=np.ascontiguousarray(view)) for view in self._views(clip)]
        return {"vector": unit_rows(unit_rows(np.vstack(views)).mean(axis=0))}

    def _views(self, clip: Clip) -> list[Array]:
        even = np.array(even_positions(1 if clip.item.is_image else N_FRAMES))
        later, middle = even + 0.5 / N_FRAMES - 1e-3, 0.25 + even / 2
        timings = {"fast": [even], "balanced": [even, later], "best": [even, later, middle]}
        sampled = clip.sample(np.concatenate(timings[self.quality]).tolist(), Look(SIDE))
        frames, *others = np.split(stacked(even_exposure(sampled)), len(timings[self.quality]))
        if self.quality == "fast":
            return [centre_crops(frames)]

        from vistransfer.encoders._pretrained.motion_views import follow_motion, squeezed

        following, following_later = follow_motion(frames, others[0])
        views = [centre_crops(frames), following_later[:, :, ::-1]]
        if self.quality == "best":
            views += [following, squeezed(others[0]), centre_crops(others[1])[:, :, ::-1]]
        return views
