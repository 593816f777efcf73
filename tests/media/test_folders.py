"""A folder never drops a file that might be media without a word."""

import os
import shutil

import pytest
from PIL import Image

from tests.media.files import save, scene
from vistransfer.data import read_collection
from vistransfer.exceptions import VistransferWarning


def names(folder):
    return [item.path.relative_to(folder).as_posix() for item in read_collection(folder).items]


@pytest.mark.filterwarnings("error")
def test_recordings_are_found_whatever_their_suffix(tmp_path):
    save(tmp_path / "raw.h264", scene(4))
    shutil.copy(save(tmp_path / "ref.mp4", scene(4)), tmp_path / "no suffix")
    save(tmp_path / "cam.mpg", scene(4), "mpeg2video", rate=25).rename(tmp_path / "cam.MOD")
    for name in ("cam.MOI", "notes.txt", "._ref.mp4", "lib/library.sqlite", "lib/vectors-0.f32"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("not footage")
    assert names(tmp_path) == ["cam.MOD", "no suffix", "raw.h264", "ref.mp4"]


def test_what_is_left_out_is_named(tmp_path, rng):
    shutil.copy(save(tmp_path / "GX01.mp4", scene(4)), tmp_path / "GL01.LRV")
    for name in ["camera.sec", *(f"{number}.pts" for number in range(5))]:
        (tmp_path / name).write_bytes(rng.bytes(500))
    (tmp_path / "list.m3u8").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nGX01.mp4\n")
    with pytest.warns(VistransferWarning) as caught:
        assert names(tmp_path) == ["GX01.mp4"]
    assert [str(warning.message).partition("left out ")[2] for warning in caught] == [
        "0.pts, 1.pts, 2.pts and 2 more (not readable as video or image)",
        "GL01.LRV (a camera's small copies)",
        "camera.sec (not readable as video or image)",
        "list.m3u8 (not readable as video or image)",
    ]


def test_a_closed_subfolder_is_named(tmp_path, monkeypatch):
    def scandir(path, scandir=os.scandir):
        if str(path).endswith("private"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    (tmp_path / "private").mkdir()
    (tmp_path / "a.mp4").touch()
    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.warns(VistransferWarning, match="private: this folder is left out"):
        assert names(tmp_path) == ["a.mp4"]


def draw(folder, stems, widths=(8, 8, 8)):
    (folder / "wave" / "clip").mkdir(parents=True)
    for stem, width in zip(stems.split(), widths, strict=True):
        Image.new("RGB", (width, 8)).save(folder / "wave" / "clip" / f"{stem}.png")


@pytest.mark.parametrize(
    "stems",
    ["1 2 4", "f000 f005 f010", "cam2_8_left cam2_9_left cam2_11_left", "130.50 130.95 131.00"],
)
def test_frames_stay_one_clip_when_numbers_are_skipped(tmp_path, stems):
    draw(tmp_path, stems)
    with pytest.warns(VistransferWarning, match="read as one clip"):
        assert names(tmp_path) == ["wave/clip"]


@pytest.mark.parametrize(("stems", "widths"), [("a1 a2 b3", (8, 8, 8)), ("1 5 9", (8, 9, 8))])
def test_other_numbered_pictures_stay_apart(tmp_path, stems, widths):
    draw(tmp_path, stems, widths)
    assert len(names(tmp_path)) == 3
