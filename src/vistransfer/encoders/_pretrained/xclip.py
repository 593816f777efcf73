"""X-CLIP, the default encoder for video."""

from dataclasses import dataclass

from vistransfer._validation import check_choice
from vistransfer.encoders._base import Description, Encoder
from vistransfer.encoders._pretrained.network import PRECISIONS, HubFile, Network
from vistransfer.encoders._pretrained.views import SIDE, centre_crops
from vistransfer.media.clip import Clip, Look, even_positions
from vistransfer.solvers.linalg import unit_rows

CHECKPOINT = HubFile(
    "microsoft/xclip-base-patch32",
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
    """

    name = "xclip"
    weights = str(CHECKPOINT)

    precision: str = "int8"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("precision", self.precision, PRECISIONS)

    def describe(self, clip: Clip) -> Description:
        frames = clip.sample(even_positions(1 if clip.item.is_image else N_FRAMES), Look(SIDE))
        network = Network(CHECKPOINT, "towers:xclip_video", self.precision)
        return {"vector": unit_rows(network.run(pixels=centre_crops(frames))[0])}
