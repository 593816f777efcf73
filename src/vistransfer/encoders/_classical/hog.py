"""Histograms of oriented gradients on a grid of cells."""

from dataclasses import dataclass

import cv2
import numpy as np

from vistransfer._typing import Array
from vistransfer._validation import check_choice, check_number
from vistransfer.encoders._base import Description, Encoder
from vistransfer.encoders._classical.frames import key_frames
from vistransfer.encoders._classical.histograms import gradient
from vistransfer.exceptions import InputError
from vistransfer.media.clip import Clip, Look
from vistransfer.solvers.linalg import unit_rows

CELL, BINS, CLIP = 8, 9, 0.2
FORMS = {"cell": 36, "compact": 31, "block": 36}
_EPSILON = 1e-4


@dataclass(frozen=True, kw_only=True, eq=False)
class Hog(Encoder):
    """HOG (Dalal and Triggs, CVPR 2005; Felzenszwalb et al., TPAMI 2010) of the whole picture.

    ``vector.reshape(encoder.grid)`` gives back the rows and columns of cells.

    Parameters
    ----------
    width, height : int, default=64
        The window to which a picture is stretched, in multiples of the 8-pixel cell.
    form : {"cell", "compact", "block"}, default="cell"
        36 values a cell, Felzenszwalb's 31, or Dalal and Triggs's 36 for each block of 2 x 2 cells.
    frames : int, default=4
        How many frames of a video are averaged.
    """

    name = "hog"

    width: int = 64
    height: int = 64
    form: str = "cell"
    frames: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        for side, pixels in {"width": self.width, "height": self.height}.items():
            check_number(side, pixels, 2 * CELL, 1024, integer=True)
            if pixels % CELL:
                raise InputError(f"{side} must be a multiple of {CELL}; got {pixels}")
        check_choice("form", self.form, FORMS)
        check_number("frames", self.frames, 1, 256, integer=True)

    @property
    def grid(self) -> tuple[int, int, int]:
        """Rows, columns, and values at each place."""
        fewer = self.form == "block"
        return self.height // CELL - fewer, self.width // CELL - fewer, FORMS[self.form]

    def describe(self, clip: Clip) -> Description:
        size = self.width, self.height
        grids = [
            hog_grid(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), self.form)
            for picture in key_frames(clip, self.frames, Look(max(size)))
        ]
        return {"vector": unit_rows(np.mean(grids, axis=0, dtype=np.float32).ravel())}


def hog_grid(image: Array, form: str = "cell") -> Array:
    """The normalised histograms of a grey or colour image, as (rows, columns, values)."""
    signed = oriented_cells(image, CELL, 2 * BINS)
    cells = signed[..., :BINS] + signed[..., BINS:]
    if form == "block":
        blocks = np.concatenate(_corners(cells), axis=2)
        return _normalised(np.minimum(_normalised(blocks), CLIP))

    energy = np.pad((cells**2).sum(axis=2, keepdims=True), ((1, 1), (1, 1), (0, 0)), mode="edge")
    norms = np.array(_corners(np.sqrt(sum(_corners(energy), np.float32(_EPSILON)))))
    clipped = np.minimum(cells / norms, CLIP)
    if form == "cell":
        return np.concatenate(clipped, axis=2)
    directions = [np.minimum(signed / norms, CLIP).sum(axis=0) / 2, clipped.sum(axis=0) / 2]
    return np.dstack([*directions, *(clipped.sum(axis=3) / BINS**0.5)])


def oriented_cells(image: Array, cell: int, bins: int) -> Array:
    """Gradient magnitudes, each split between two directions of a full turn and four cells."""
    x, y = (np.atleast_3d(part) for part in gradient(image))
    strongest = (x**2 + y**2).argmax(axis=2, keepdims=True)
    magnitude, angle = cv2.cartToPolar(*(np.take_along_axis(g, strongest, 2) for g in (x, y)))
    position = angle * np.float32(bins / (2 * np.pi))
    low = position.astype(np.intp)
    share = (position - np.floor(position)) * magnitude
    votes = np.zeros((*magnitude.shape, bins), np.float32)
    for index, weight in ((low, magnitude - share), (low + 1, share)):
        np.put_along_axis(votes, index[..., None] % bins, weight[..., None], axis=2)
    down, across = (_tents(side, cell) for side in magnitude.shape)
    return across @ np.tensordot(down, votes, 1)


def _tents(pixels: int, cell: int) -> Array:
    """Each cell's weight on each pixel, falling to 0 at its neighbours' centres."""
    apart = (np.arange(pixels) + 0.5) / cell - (np.arange(pixels // cell)[:, None] + 0.5)
    return np.maximum(1 - np.abs(apart), 0).astype(np.float32)


def _corners(grid: Array) -> list[Array]:
    return [grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]]


def _normalised(blocks: Array) -> Array:
    return blocks / np.sqrt((blocks**2).sum(axis=2, keepdims=True) + _EPSILON)
