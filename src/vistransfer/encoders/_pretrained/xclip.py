"""X-CLIP, the default encoder for video."""

from dataclasses import dataclass

import numpy as np

from vistransfer._typing import Array
from vistransfer._validation import check_choice
from vistransfer.encoders._base import Description, Encoder
from vistransfer.encoders._pretrained.hub import HubFile
from vistransfer.encoders._pretrained.network import PRECISIONS, Network
from vistransfer.encoders._pretrained.views import (
    QUALITIES,
    SIDE,
    centre_crops,
    even_exposure,
    stacked,
)
from vistransfer.media.clip import Clip, Look, even_positions
from vistransfer.solvers.linalg import unit_rows

CHECKPOINT = HubFile(
    "microsoft/xclip-base-patch32",
    "a2e27a78a2b5d802e894b8a1ef14f3a8ce490963",
    "model.safetensors",
    "abf286e8cdd0612761c3e42d3a55eca998382dfa67a04a0f3fdcdfa4f150cdbb",
)
N_FRAMES = 8


@dataclass(frozen=True, kw_only=True, eq=False)
class XClip(Encoder):
    """The video tower of X-CLIP (Ni et al., ECCV 2022): 512 values of unit length.

    Parameters
    ----------
    precision : {"int8", "float32"}, default="int8"
        "float32" takes twice as long, and matches the published network.
    quality : {"fast", "balanced", "best"}, default="fast"
        "fast" is the centre crop of 8 evenly spaced frames. "balanced" averages that with a
        mirrored crop that follows the motion. "best" adds the same crop unmirrored, the whole
        frame, and the middle half of the clip.
    """

    name = "xclip"
    weights = str(CHECKPOINT)
    reads_text = True
    prior_ignores = ("precision",)

    precision: str = "int8"
    quality: str = "fast"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("precision", self.precision, PRECISIONS)
        check_choice("quality", self.quality, QUALITIES)

    @property
    def n_features(self) -> int:
        return 512

    @property
    def input_size(self) -> int:
        return SIDE

    def _download(self) -> None:
        self._network.download()

    @property
    def _network(self) -> Network:
        return Network(CHECKPOINT, "towers:xclip_video", self.precision)

    def describe(self, clip: Clip) -> Description:
        views = [self._network.run(pixels=np.ascontiguousarray(view)) for view in self._views(clip)]
        return {"vector": unit_rows(unit_rows(np.vstack(views)).mean(axis=0))}

    def _views(self, clip: Clip) -> list[Array]:
        even = np.array(even_positions(1 if clip.item.is_image else N_FRAMES))
        later, middle = even + 0.5 / N_FRAMES - 1e-3, 0.25 + even / 2
        timings = {"fast": [even], "balanced": [even, later], "best": [even, later, middle]}
        sampled = clip.sample(np.concatenate(timings[self.quality]).tolist(), Look(self.input_size))
        frames, *others = np.split(stacked(even_exposure(sampled)), len(timings[self.quality]))
        if self.quality == "fast":
            return [centre_crops(frames)]

        from vistransfer.encoders._pretrained.motion_views import follow_motion, squeezed

        following, following_later = follow_motion(frames, others[0])
        views = [centre_crops(frames), following_later[:, :, ::-1]]
        if self.quality == "best":
            views += [following, squeezed(others[0]), centre_crops(others[1])[:, :, ::-1]]
        return views
