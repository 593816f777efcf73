import numpy as np
import pytest
from PIL import Image, ImageDraw

from vistransfer.media.writing import write_video

# Each class has its own outline, and goes back and forth along its own line.
SHAPES = {
    "ball": ("ellipse", (16, 16), (1, 0)),
    "post": ("rectangle", (6, 26), (0, 1)),
    "plank": ("rectangle", (26, 6), (1, 1)),
    "box": ("rectangle", (16, 16), (1, -1)),
}


def moving_shape(name, rng):
    outline, size, direction = SHAPES[name]
    centre, shade = rng.uniform(28, 36, 2), int(rng.integers(170, 255))
    for step in range(16):
        corner = centre - np.divide(size, 2) + np.multiply(direction, 3 * abs(step % 6 - 3) - 4)
        picture = Image.new("RGB", (64, 64))
        getattr(ImageDraw.Draw(picture), outline)([*corner, *corner + size], (shade,) * 3)
        yield np.asarray(picture)


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """Small clips whose class shows both in one frame and in their motion; four a class."""
    folder, rng = tmp_path_factory.mktemp("shapes"), np.random.default_rng(0)
    for name in SHAPES:
        for number in range(4):
            write_video(folder / name / f"{number}.mp4", moving_shape(name, rng))
    return folder
