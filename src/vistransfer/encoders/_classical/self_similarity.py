"""The temporal self-similarity descriptor (Junejo et al., ECCV 2008), from one vector a frame."""

from functools import cache

import numpy as np

from vistransfer._typing import Array

BINS, SECTORS = 8, 5
REGIONS = 1 + 2 * SECTORS


def distance_band(vectors: Array, reach: int) -> Array:
    """``band[t, k] = |f_t - f_(t+k)|`` for k up to `reach`; NaN past the last frame."""
    band = np.full((len(vectors), reach + 1), np.nan)
    for lag in range(min(reach + 1, len(vectors))):
        count = len(vectors) - lag
        band[:count, lag] = np.linalg.norm(vectors[lag:] - vectors[:count], axis=1)
    return band


def self_similarity_descriptors(vectors: Array, radius: int = 14) -> Array:
    """For each frame, 11 histograms of the gradient of the matrix of distances between frames.

    Parameters
    ----------
    vectors : ndarray of shape (n_frames, n_features)
    radius : int
        Of the half disc that lies on the matrix's diagonal, in frames.

    Returns
    -------
    ndarray of shape (n_frames, 88)
        Each region's 8 bins sum to 1, or are 0 if it is flat or lies outside the matrix.
    """
    votes = _gradient_votes(distance_band(np.asarray(vectors, dtype=float), 2 * radius + 1))
    votes = np.pad(votes, ((radius, radius), (0, 0), (0, 0)))
    histograms = np.zeros((len(vectors), REGIONS, BINS))
    for row, lag, region in _half_disc(radius):
        histograms[:, region] += votes[radius + row :][: len(vectors), lag - 1]
    totals = histograms.sum(axis=2, keepdims=True)
    return (histograms / np.where(totals > 0, totals, 1)).reshape(-1, REGIONS * BINS)


def _gradient_votes(band: Array) -> Array:
    """Each bin's share of the gradient at (t, t + k), for k from 1. The matrix's rim has none."""
    padded = np.pad(band, ((1, 1), (0, 0)), constant_values=np.nan)
    along_rows = band[:, 2:] - band[:, :-2]
    along_columns = padded[2:, :-2] - padded[:-2, 2:]
    gradient = np.nan_to_num(along_rows + 1j * along_columns)
    position = np.angle(gradient)[..., None] * BINS / (2 * np.pi)
    apart = np.abs((position - np.arange(BINS) + BINS / 2) % BINS - BINS / 2)
    return np.abs(gradient)[..., None] * np.maximum(1 - apart, 0)


@cache
def _half_disc(radius: int) -> list[tuple[int, int, int]]:
    """(row offset, lag, region) of the entries above the diagonal: a centre, then two rings."""
    entries = []
    for row in range(-radius, radius + 1):
        for column in range(row + 1, radius + 1):
            distance = np.hypot(row, column)
            sector = int(np.arctan2(column - row, column + row) / np.pi * SECTORS)
            if distance <= radius / 4:
                entries.append((row, column - row, 0))
            elif distance <= radius:
                entries.append((row, column - row, 1 + sector + SECTORS * (distance > radius / 2)))
    return entries
