import numpy as np
import pytest
from PIL import ExifTags, Image

from tests.media.files import assert_same_pictures, sample, scene
from vistransfer.exceptions import UnreadableMediaError

PIXELS = scene()[5]
IMAGE = Image.fromarray(PIXELS)


@pytest.mark.parametrize(
    ("name", "mode"), [("a.JPG", "RGB"), ("a.jpg", "CMYK"), ("a.png", "RGBA"), ("a.tif", "RGB")]
)
def test_colour_modes(tmp_path, name, mode):
    IMAGE.convert(mode).save(tmp_path / name, **({"quality": 95} if "j" in name.lower() else {}))
    assert_same_pictures(sample(tmp_path / name), [PIXELS] * 8)


def test_the_orientation_tag_is_applied(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    IMAGE.rotate(90, expand=True).save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert_same_pictures(sample(tmp_path / "a.jpg"), [PIXELS] * 8)


def test_sixteen_bits_are_scaled_not_clipped(tmp_path):
    Image.fromarray(PIXELS[..., 0].astype(np.uint16) * 257).save(tmp_path / "a.png")
    np.testing.assert_array_equal(sample(tmp_path / "a.png")[0, ..., 1], PIXELS[..., 0])


def test_what_is_transparent_is_white(tmp_path):
    Image.new("RGBA", (64, 64), (9, 9, 9, 0)).save(tmp_path / "a.png")
    assert sample(tmp_path / "a.png").min() == 255


def test_a_folder_of_numbered_frames_is_a_clip(tmp_path):
    for number, frame in enumerate(scene()):
        Image.fromarray(frame).save(tmp_path / f"frame{number}.png")
    (tmp_path / "._frame1.png").write_bytes(b"resource fork")
    np.testing.assert_array_equal(sample(tmp_path), scene()[1::3])


def test_a_truncated_image_is_named(tmp_path):
    IMAGE.save(tmp_path / "a.png")
    (tmp_path / "a.png").write_bytes((tmp_path / "a.png").read_bytes()[:300])
    with pytest.raises(UnreadableMediaError, match=r"a\.png.*truncated"):
        sample(tmp_path / "a.png")
