"""SIFT for images and key frames: words of key points, and sparse codes of a dense grid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.encoders._base import Description, Encoder, Vocabulary, coding_option
from vistransfer.encoders._classical.frames import MIN_SIDE, key_frames, working_size
from vistransfer.encoders._classical.local import LocalEncoder, nothing_found
from vistransfer.encoders._classical.reservoir import sample_rows
from vistransfer.media.clip import Clip, Look
from vistransfer.solvers.linalg import unit_rows
from vistransfer.solvers.sparse import lasso_codes, learn_lasso_dictionary

PATCH, STRIDE = 16, 8
_SIZE_TO_PATCH = 6  # OpenCV's descriptor has 4 cells of 1.5 key-point sizes
_MIN_CONTRAST = 2.0  # grey levels; SIFT scales a flatter patch's noise up to full length
_PATCHES_PER_ATOM, _ROUNDS, _MAX_PATCHES = 20, 8, 4000


@dataclass(frozen=True, kw_only=True, eq=False)
class SiftWords(LocalEncoder):
    """OpenCV's SIFT (Lowe, IJCV 2004) at its own key points, as RootSIFT.

    Parameters
    ----------
    size : int, default=240
        The short side, in pixels, to which pictures are scaled.
    frames : int, default=4
        How many frames of a video are pooled.
    coding, words, power, max_descriptors : default "bow", 1000, 0.5, 3000
    """

    name = "sift"
    known_channels = ("sift",)
    default_words = 1000

    size: int = 240
    frames: int = 4
    channels: str = coding_option("sift")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("size", self.size, MIN_SIDE, 1080, integer=True)
        check_number("frames", self.frames, 1, 256, integer=True)

    def _batches(self, clip: Clip) -> Iterator[Description]:
        for picture in _pictures(clip, self.frames, self.size):
            yield _described(picture, *cv2.SIFT_create().detectAndCompute(picture, None))


@dataclass(frozen=True, kw_only=True, eq=False)
class SparsePyramid(Encoder):
    """Sparse codes of dense SIFT, max-pooled in a spatial pyramid (Yang et al., CVPR 2009).

    Parameters
    ----------
    size : int, default=160
        The short side, in pixels, to which pictures are scaled.
    frames : int, default=4
        How many frames of a video are pooled.
    words : int, default=512
        Atoms in the dictionary; fewer if patches are few.
    penalty : float, default=0.3
        The weight of ``sum|code|`` against the squared error of a unit descriptor.
    levels : int, default=3
        Pooling is over 1, 4, 16, ... cells.
    """

    name = "sparse-pyramid"

    size: int = 160
    frames: int = 4
    words: int = coding_option(512)
    penalty: float = coding_option(0.3)
    levels: int = coding_option(3)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("size", self.size, MIN_SIDE, 480, integer=True)
        check_number("frames", self.frames, 1, 256, integer=True)
        check_number("words", self.words, 1, 2048, integer=True)
        check_number("penalty", self.penalty, 0, 1, positive=True)
        check_number("levels", self.levels, 1, 4, integer=True)

    @property
    def uses_vocabulary(self) -> bool:
        return True

    def describe(self, clip: Clip) -> Description:
        return sample_rows(map(dense_sift, _pictures(clip, self.frames, self.size)), _MAX_PATCHES)

    def vector(self, description: Description) -> Array:
        assert self.vocabulary is not None
        codes = lasso_codes(description["sift"], self.vocabulary["atoms"], self.penalty, tol=1e-3)
        pooled = pyramid_maxima(np.abs(codes), description["points"], self.levels)
        return unit_rows(pooled.ravel()).astype(np.float32)

    def _learn_vocabulary(self, descriptions: Sequence[Description], seed: int) -> Vocabulary:
        X = sample_rows(descriptions, _PATCHES_PER_ATOM * self.words, seed)["sift"]
        if not len(X):
            raise nothing_found(self)
        count = min(self.words, max(len(X) // 10, 2))
        learned = learn_lasso_dictionary(
            X, count, self.penalty, n_rounds=_ROUNDS, random_state=seed
        )
        return {"atoms": learned.atoms.astype(np.float32)}


def dense_sift(picture: Array) -> Description:
    """Upright descriptors of the 16-pixel patches of a grid, less the flat ones."""
    rows, columns = (range(0, side - PATCH + 1, STRIDE) for side in picture.shape)
    points = [
        cv2.KeyPoint(x + PATCH / 2, y + PATCH / 2, PATCH / _SIZE_TO_PATCH, 0)
        for y in rows
        for x in columns
        if picture[y : y + PATCH, x : x + PATCH].std() > _MIN_CONTRAST
    ]
    return _described(
        picture, *(cv2.SIFT_create().compute(picture, points) if points else ((), None))
    )


def pyramid_maxima(codes: Array, points: Array, levels: int) -> Array:
    """Each column's maximum in every cell of grids of 1, 2, 4, ... a side over the unit square."""
    grids = []
    for side in 2 ** np.arange(levels):
        x, y = np.minimum(points * side, side - 1).astype(int).T
        grids += [codes[y * side + x == cell].max(axis=0, initial=0) for cell in range(side**2)]
    return np.array(grids)


def _pictures(clip: Clip, count: int, size: int) -> Iterator[Array]:
    for picture in key_frames(clip, count, Look(size, grey=True)):
        yield cv2.resize(picture, working_size(picture, size), interpolation=cv2.INTER_AREA)


def _described(picture: Array, points: Sequence[cv2.KeyPoint], found: Array | None) -> Description:
    places = np.reshape([point.pt for point in points], (-1, 2)) / picture.shape[::-1]
    root = unit_rows(np.sqrt(np.empty((0, 128)) if found is None else found))
    return {"points": places.astype(np.float32), "sift": root.astype(np.float16)}
