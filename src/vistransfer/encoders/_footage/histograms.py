"""Histograms of directions, pooled in soft cells."""

from functools import cache

import cv2
import numpy as np

from vistransfer._typing import Array

N_DIRECTIONS = 8

_ANGLES = 2 * np.pi * np.arange(N_DIRECTIONS) / N_DIRECTIONS
_AXES = np.array(
    [np.cos(_ANGLES), np.sin(_ANGLES), np.full(N_DIRECTIONS, -np.cos(_ANGLES[1]))], np.float32
).T


def directions(across: Array, down: Array) -> Array:
    """A field of vectors as one map for each direction, shape (8, height, width).

    A vector counts for the two directions beside it, in proportion to its length.
    """
    # Not cv2.magnitude: its rounding depends on where its result lies in memory.
    length = np.sqrt(across * across + down * down)
    field = np.stack([across, down, length]).reshape(3, -1)
    return np.maximum(_AXES @ field, 0).reshape(N_DIRECTIONS, *across.shape)


def gradient(picture: Array) -> tuple[Array, Array]:
    """The change of grey level across and down."""
    across, down = (cv2.Sobel(picture, cv2.CV_32F, *axis, ksize=1) for axis in [(1, 0), (0, 1)])
    return across, down


def pooled(maps: Array, rows: int, columns: int) -> Array:
    """The means of maps in a grid of overlapping cells, shape (..., rows, columns)."""
    height, width = maps.shape[-2:]
    return _cells(rows, height) @ maps @ _cells(columns, width).T


@cache
def _cells(count: int, pixels: int) -> Array:
    places = (np.arange(pixels) + 0.5) * count / pixels - 0.5
    weights = np.maximum(1 - np.abs(places - np.arange(count)[:, None]), 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
