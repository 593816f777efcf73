"""Words of sound: mel-frequency cepstral coefficients."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from vistransfer._typing import Array
from vistransfer.encoders._base import Description, coding_option
from vistransfer.encoders._classical.local import LocalEncoder
from vistransfer.media.clip import Clip
from vistransfer.media.sound import sound_blocks

RATE, WINDOW, HOP, FFT_SIZE = 16_000, 400, 160, 512  # windows of 25 ms, every 10 ms
BANDS, COEFFICIENTS = 40, 13
SILENCE = 1e-4  # root mean square, of full scale
_CONTEXT = 2  # windows on each side that the differences read
_DYNAMIC_RANGE = 1e-8


@dataclass(frozen=True, kw_only=True, eq=False)
class Mfcc(LocalEncoder):
    """A clip's sound as 13 cepstral coefficients with their first and second differences.

    The coefficient of loudness is left out, so the volume of a recording does not matter.

    Parameters
    ----------
    words, max_descriptors : int, default 1000, 6000
        A minute of sound has 6,000 descriptors.
    coding, power : default "bow", 0.5
    """

    name = "mfcc"
    known_channels = ("mfcc",)
    default_words = 1000

    max_descriptors: int = 6000
    channels: str = coding_option("mfcc")

    def _batches(self, clip: Clip) -> Iterator[Description]:
        for rows in cepstral_descriptors(sound_blocks(clip, RATE)):
            yield {"mfcc": rows.astype(np.float16)}


def cepstral_descriptors(blocks: Iterable[Array]) -> Iterator[Array]:
    """Rows of 39 values for every window that is not silent, from samples in blocks of any size."""
    pending = np.empty(0, np.float32)
    for block in blocks:
        pending = np.concatenate([pending, block])
        if len(pending) > RATE:
            yield _with_differences(pending)
            pending = pending[((len(pending) - WINDOW) // HOP + 1 - 2 * _CONTEXT) * HOP :]
    yield _with_differences(pending)


def cepstra(windows: Array) -> Array:
    """Coefficients 1 to 13 of the cosine transform of each window's log mel spectrum."""
    power = np.abs(fft.rfft(windows * np.hamming(WINDOW), FFT_SIZE)) ** 2
    bands = power @ mel_filters().T
    floor = _DYNAMIC_RANGE * bands.max(axis=1, keepdims=True) + 1e-20
    return fft.dct(np.log(bands + floor), norm="ortho")[:, 1 : COEFFICIENTS + 1]


@cache
def mel_filters() -> Array:
    """Triangles over the spectrum's bins, evenly spaced in ``log(1 + hertz / 700)``."""
    edges = 700 * np.expm1(np.linspace(0, np.log1p(RATE / 2 / 700), BANDS + 2))
    hertz = fft.rfftfreq(FFT_SIZE, 1 / RATE)
    return np.array([np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)])


def _with_differences(samples: Array) -> Array:
    if len(samples) < WINDOW + 2 * _CONTEXT * HOP:
        return np.empty((0, 3 * COEFFICIENTS))
    windows = sliding_window_view(samples, WINDOW)[::HOP]
    level = cepstra(windows)
    slope = (level[2:] - level[:-2]) / 2
    rows = np.hstack([level[2:-2], slope[1:-1], (slope[2:] - slope[:-2]) / 2])
    return rows[windows[_CONTEXT:-_CONTEXT].std(axis=1) > SILENCE]
