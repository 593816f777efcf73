"""The library of `test_version_1.py` in format 2, with marks. Never make it again."""

import shutil
from pathlib import Path

from vistransfer.data import read_bouts, read_collection
from vistransfer.library import Library


def test_it_opens_whole(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("version-2"), tmp_path / "library")
    assert read_collection(folder).labels.tolist() == ["jump", None, None, "jump", "wave"]
    assert Library(folder).export_answers(tmp_path / "taught") == (2, 1)
    marks = read_bouts(folder)
    assert sorted(zip(marks.starts, marks.ends, marks.labels, marks.tracks, strict=True)) == [
        (0, 1.6, "wave", None),
        (1, 2, "seen", "camera"),
        (1.6, 3.2, "jump", None),
    ]
    assert set(marks.groups) == {"ann"}
