"""From deep and high-dynamic-range pixels to ordinary 8-bit ones."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from vistransfer._typing import Array

# FFmpeg's codes for the two transfer curves of ITU-R BT.2100.
PQ, HLG = 16, 18

# The share of pixels at each end that may be dead or hot.
_OUTLIERS = 0.0005
# A picture that uses less of a scale than this is stretched between its own extremes.
_LEAST_SHARE_OF_SCALE = 0.25
_MOST_VALUES = 2**18

_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], "f"
)
_BT2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], "f")
_WHITE_NITS = 203  # diffuse white, by ITU-R BT.2408
_HLG_PEAK_NITS = 1000
# Light up to this share of white is kept as it is, and all above is compressed into the rest.
_KNEE = 0.6


class Levels(NamedTuple):
    """The values that become black and white."""

    black: float
    white: float

    @classmethod
    def used_by(cls, pictures: Iterable[Array]) -> Self:
        """The scale of 8 to 16 bits, or of 0 to 1, that pictures fill, or else their own range."""
        samples = [p.ravel()[:: p.size // _MOST_VALUES | 1] for p in pictures]
        values = np.concatenate(samples)
        values = values[np.isfinite(values)]
        if not values.size:
            return cls(0, 1)
        low, high = np.quantile(values, [_OUTLIERS, 1 - _OUTLIERS], method="nearest").tolist()
        if low == high:
            low, high = float(values.min()), float(values.max())
        scales = [1] * (values.dtype.kind == "f") + [2**bits for bits in range(8, 17, 2)]
        scale = next((scale for scale in scales if high <= scale), high)
        if low == high or (low >= 0 and high - low >= _LEAST_SHARE_OF_SCALE * scale):
            return cls(0, scale)
        return cls(low, high)

    def apply(self, values: Array) -> Array:
        scaled = (values.astype(np.float64) - self.black) * (256 / (self.white - self.black))
        return np.nan_to_num(scaled).clip(0, 255).astype(np.uint8)


SIXTEEN_BITS = Levels(0, 2**16)


def tone_map(signal: Array, transfer: int) -> Array:
    """8-bit BT.709 from 16-bit BT.2020 RGB under the `PQ` or `HLG` curve."""
    light = _light_of_code(transfer)[signal]
    if transfer == HLG:  # its display raises the luminance to the power 1.2
        light *= (light @ _BT2020_LUMINANCE)[..., None] ** 0.2 * (_HLG_PEAK_NITS / _WHITE_NITS)
    light = np.maximum(light @ _BT2020_TO_BT709.T, 0)
    # Scaling a pixel's channels alike keeps its hue.
    peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
    excess = (peak - _KNEE) / (1 - _KNEE)
    light *= ((_KNEE + (1 - _KNEE) * excess / (1 + excess)) / peak)[..., None]
    return (255 * light ** (1 / 2.4) + 0.5).astype(np.uint8)


@cache
def _light_of_code(transfer: int) -> Array:
    """For each 16-bit code: PQ's light as a multiple of white, or HLG's scene light up to 1."""
    code = np.linspace(0, 1, 2**16)
    if transfer == HLG:
        bright = (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(code <= 0.5, code**2 / 3, bright).astype("f")
    root = code ** (1 / 78.84375)
    ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    return (10_000 / _WHITE_NITS * ratio ** (1 / 0.1593017578125)).astype("f")
