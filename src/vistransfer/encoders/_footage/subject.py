"""A description that follows the subject, for an animal or person that roams."""

from collections.abc import Mapping
from functools import cache

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from vistransfer._typing import Array
from vistransfer.encoders._footage.histograms import N_DIRECTIONS, directions, gradient, pooled

_SIDE = 40  # pixels across the window that follows the subject
_GRID, _RINGS, _SECTORS, _HARMONICS = 4, 3, 8, 3
_BACKGROUND_FRAMES = 15
_NOISE = 10  # grey levels
_SPREADS = 5.5  # the window's side, in standard deviations of the subject along its longer axis
_LEAST_SPREAD = 2.0  # pixels


def describe_subject(grey: Array) -> Mapping[str, Array]:
    """Blocks of values for each frame of one shot, given as an array (n_frames, height, width).

    "upright" blocks keep up and down but not left and right, for a view from the side. "turned"
    blocks do not change as the subject turns, for a view from above. "path" is how it travels.
    """
    foreground = _foreground(grey)
    mass, centres, spreads = _follow(foreground)
    lengths = np.sqrt(np.linalg.eigvalsh(spreads).clip(0)) + _LEAST_SPREAD
    sides = _SPREADS * _steadied(lengths[:, 1], mass, 5)
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(0)
    upright, turned = [], []
    for now, side in enumerate(sides):
        before = max(now - 1, 0)
        seen, seen_before = (_window(grey[i], centres[i], side) for i in (now, before))
        inside = _window(foreground[now], centres[now] / 2, side / 2).astype(np.float32) / 255
        near = np.minimum(3 * cv2.blur(inside, (7, 7)), 1) + 0.05
        moved = flow.calc(seen, seen_before, None)
        fields = [near * np.array(gradient(seen)), near * moved.transpose(2, 0, 1)]
        plain = np.stack([inside, near * cv2.absdiff(seen, seen_before) / 255])
        maps = np.concatenate([*(directions(*field) for field in fields), plain])
        upright.append(pooled(maps, _GRID, _GRID))
        maps = np.concatenate([*(directions(*_outwards(field)) for field in fields), plain])
        turned.append(maps.reshape(len(maps), -1) @ _polar_cells())
    blocks = {"path": _path(mass, centres, spreads, lengths, sides)}
    for kind, maps in _by_kind(np.array(upright)).items():
        blocks[f"upright {kind}"] = _either_hand(maps)
    for kind, maps in _by_kind(np.array(turned)).items():
        around = np.fft.rfft(maps.reshape(*maps.shape[:2], _RINGS, _SECTORS), norm="ortho")
        blocks[f"turned {kind}"] = np.abs(around[..., :_HARMONICS])
    return {name: block.reshape(len(grey), -1) for name, block in blocks.items()}


def _foreground(grey: Array) -> Array:
    """Where each frame differs from the background near recent motion, at half size, 0 to 255."""
    small = np.array([cv2.pyrDown(frame) for frame in grey])
    some = small[np.unique(np.linspace(0, len(small) - 1, _BACKGROUND_FRAMES).astype(int))]
    background = np.sort(some, axis=0)[len(some) // 2]
    found = np.empty_like(small)
    for now, frame in enumerate(small):
        around = small[max(now - 3, 0) : now + 4]
        stirred = cv2.blur(_above_noise(around.max(axis=0) - around.min(axis=0)), (15, 15))
        # What differs with no motion near it may be the hole that a resting subject has left.
        trust = np.minimum(8 * stirred, 1) + 0.1
        found[now] = 230 * trust * _above_noise(cv2.absdiff(frame, background))
    return found


def _above_noise(difference: Array) -> Array:
    """From 0 for noise to 1 for a clear difference. A change of all the light counts for none."""
    floor = _NOISE + 2 * float(np.median(difference[::4, ::4]))
    return np.clip((difference.astype(np.float32) - floor) / (2 * _NOISE), 0, 1)


def _follow(foreground: Array) -> tuple[Array, Array, Array]:
    """The foreground's area, centre (x, y) and covariance in each frame, in full-size pixels."""
    height, width = foreground.shape[1:]
    across, down = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)
    found = np.zeros((len(foreground), 7))
    found[:, 1:3] = width / 2, height / 2
    for row, frame in zip(found, foreground, strict=True):
        weights = frame.astype(np.float32) / 255
        near = weights
        for _ in range(3):  # each round discounts specks far from the rest
            m = cv2.moments(near)
            if m["m00"] < 1e-3:
                break
            spread = np.array([m["mu20"], m["mu11"], m["mu11"], m["mu02"]]) / m["m00"]
            row[:] = m["m00"], m["m10"] / m["m00"], m["m01"] / m["m00"], *spread
            reach = 6 * (spread[0] + spread[3] + 1)
            along = [
                np.exp(-np.square(a - c) / reach) for a, c in [(down, row[2]), (across, row[1])]
            ]
            near = weights * np.outer(*along).astype(np.float32)
    mass = 4 * found[:, 0]
    # Where the subject has faded into the background, the window stays where it was last seen.
    is_seen = mass >= 0.1 * np.quantile(mass, 0.9)
    held = np.maximum.accumulate(np.where(is_seen, np.arange(len(mass)), is_seen.argmax()))
    return mass, 2 * found[held, 1:3], 4 * found[held, 3:].reshape(-1, 2, 2)


def _steadied(values: Array, weights: Array, sigma: float) -> Array:
    weights = weights + 1e-3
    return gaussian_filter1d(values * weights, sigma) / gaussian_filter1d(weights, sigma)


def _window(picture: Array, centre: Array, side: float) -> Array:
    size = max(round(side), 2)
    patch = cv2.getRectSubPix(picture, (size, size), centre.tolist())
    return cv2.resize(patch, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA if size > _SIDE else 1)


@cache
def _polar() -> Array:
    """Each pixel of the window as a complex number, of modulus 1 at the middle of an edge."""
    steps = (np.arange(_SIDE) + 0.5) * 2 / _SIDE - 1
    return steps + 1j * steps[:, None]


def _outwards(field: Array) -> tuple[Array, Array]:
    """Vectors as their parts away from the window's centre, and around it."""
    cosine, sine = _radial()
    return field[0] * cosine + field[1] * sine, field[1] * cosine - field[0] * sine


@cache
def _radial() -> Array:
    unit = _polar() / np.abs(_polar())
    return np.array([unit.real, unit.imag], np.float32)


@cache
def _polar_cells() -> Array:
    place = _polar().reshape(-1, 1, 1)
    rings = 1 - np.abs((_RINGS + 0.5) * np.abs(place) - 0.5 - np.arange(_RINGS)[:, None])
    turn = np.angle(place * np.exp(-2j * np.pi * np.arange(_SECTORS) / _SECTORS))
    sectors = 1 - np.abs(turn) * _SECTORS / (2 * np.pi)
    cells = (rings.clip(0) * sectors.clip(0)).reshape(_SIDE**2, -1)
    return (cells / cells.sum(axis=0)).astype(np.float32)


def _by_kind(cells: Array) -> dict[str, Array]:
    edges, flow, outline = np.split(np.sqrt(cells), [N_DIRECTIONS, 2 * N_DIRECTIONS], axis=1)
    contrast = np.sqrt(np.square(edges).reshape(len(edges), -1).mean(axis=1)) + 0.1
    return {"edges": (edges.T / contrast).T, "flow": flow, "outline": outline}


def _either_hand(cells: Array) -> Array:
    """What cells (n, maps, rows, columns) and their mirror image have in common."""
    mirrored = cells[..., ::-1]
    if cells.shape[1] == N_DIRECTIONS:
        mirrored = mirrored[:, (N_DIRECTIONS // 2 - np.arange(N_DIRECTIONS)) % N_DIRECTIONS]
    left = np.s_[..., : _GRID // 2]
    return np.concatenate([(cells + mirrored)[left], np.abs(cells - mirrored)[left]], axis=-1)


def _path(mass: Array, centres: Array, spreads: Array, lengths: Array, sides: Array) -> Array:
    """Size, shape, speed and turning, each on a scale on which 1 is a large change."""
    steps = np.diff(centres @ [1, 1j], prepend=centres[0] @ [1, 1j]) * _SPREADS / sides
    speed, earlier = np.abs(steps), np.r_[steps[:1], steps[:-1]]
    # Angles are doubled, since a body's axis has no head.
    size = spreads[:, 0, 0] + spreads[:, 1, 1] + _LEAST_SPREAD**2
    axis = (spreads[:, 0, 0] - spreads[:, 1, 1] + 2j * spreads[:, 0, 1]) / size
    headlong = steps**2 * axis.conj() / (speed**2 + 0.01)
    onward = steps * earlier.conj() / (speed * np.abs(earlier) + 0.01)
    rates = [speed, steps.real, steps.imag, steps - earlier, np.diff(axis, prepend=axis[0])]
    shape = [np.abs(axis), axis.real, headlong.real, np.abs(headlong.imag)]
    sizes = [np.log(mass + 10) / 2, *np.log(lengths).T, np.log(lengths[:, 1] / sides)]
    turning = [onward.real, np.abs(onward.imag), np.log(speed + 0.03) / 2]
    return np.array([*np.sqrt(np.abs(rates)), *shape, *sizes, *turning]).T
