"""Small synthetic scenes whose motion is known."""

import cv2
import numpy as np


def texture(height, width, seed=0):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random((height, width)), None, 1.5)
    return cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)


def pan(n_frames, height=64, width=80):
    """A still texture that moves one pixel to the right in each frame."""
    wide = texture(height, width + n_frames)
    return [wide[:, n_frames - t :][:, :width].copy() for t in range(n_frames)]


def bouncing_square(n_frames=31, left=16, top=24, side=64):
    """A white 16-pixel square that goes right for 15 frames, comes back, and so on."""
    frames = np.zeros((n_frames, side, side), np.uint8)
    for t, frame in enumerate(frames):
        x = left + 15 - abs(t % 30 - 15)
        frame[top : top + 16, x : x + 16] = 255
    return frames


def joined(batches):
    batches = list(batches)
    return {key: np.concatenate([b[key] for b in batches]).astype(float) for key in batches[0]}
