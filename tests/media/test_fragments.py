import numpy as np
import pytest
from PIL import Image

from vistransfer.exceptions import InputError
from vistransfer.media.clip import Look
from vistransfer.media.item import Item
from vistransfer.media.opening import open_clip
from vistransfer.media.times import parse_time


@pytest.mark.parametrize(
    "text",
    "90.5|90,5| 90.5 |9.05e1|1:30.5|01:30,500|0:01:30.5|0:1:30.5|1m30.5s|1 min 30.5 s|90.5s"
    "|0 days 00:01:30.500000".split("|"),
)
def test_spellings_of_one_time(text):
    assert parse_time(text) == 90.5


def test_long_times():
    assert parse_time("75:00") == parse_time("1:15:00") == parse_time("1h15m") == 4500
    assert parse_time("1 day, 1:00:00") == parse_time("25:00:00") == 90000


@pytest.mark.parametrize(
    "text", ["", "-1", "nan", "inf", "1e999", "1:75", "1:5", "1:75:00", "1.2.3", "0:01:30:12", "s"]
)
def test_what_is_no_time(text):
    with pytest.raises(InputError, match=r"not a time|counts frames"):
        parse_time(text)


@pytest.mark.parametrize(
    ("fragment", "plain"),
    [
        ("t=1:30,1:45", "t=90,105"),
        ("t=npt:0:01:30,105.5", "t=90,105.5"),
        ("t=npt:,20", "t=0,20"),
        ("t=1:30", "t=90"),
        ("t=npt%3A10%2C20", "t=10,20"),
        ("t=1,2&t=3,4&", "t=3,4"),
        ("t=smpte:0:02:00,0:02:01:15", "t=120,121.5"),
        ("t=smpte-25:0:00:01:05", "t=1.2"),
        ("t=smpte-30-drop:0:01:00:02,0:10:00:00", "t=60.06,599.9994"),
        ("xywh=pixel:1,2,3,4&t=5", "t=5&xywh=1,2,3,4"),
        ("xywh=percent:25,25,50,50", "xywh=percent:25,25,50,50"),
    ],
)
def test_media_fragments(fragment, plain):
    assert str(Item.parse(f"a.mp4#{fragment}")) == f"a.mp4#{plain}"


@pytest.mark.parametrize(
    "fragment", ["t=1,5,2,5", "t=1:45,1:30", "t=smpte-25:0:00:01:25", "xywh=percent:60,0,50,50"]
)
def test_bad_fragments(fragment):
    with pytest.raises(InputError, match=r"a\.mp4#"):
        Item.parse(f"a.mp4#{fragment}")


def test_a_region_in_percent(tmp_path, rng):
    pixels = rng.integers(256, size=(20, 40, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    item = Item.parse("a.png#xywh=percent:25,50,50,50", tmp_path)
    assert item != Item.parse("a.png#xywh=25,50,50,50", tmp_path)
    np.testing.assert_array_equal(open_clip(item).sample([0], Look())[0], pixels[10:, 10:30])
