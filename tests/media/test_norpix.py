import io
import struct

import numpy as np
import pytest
from PIL import Image

from vistransfer.data import read_collection
from vistransfer.exceptions import UnreadableMediaError
from vistransfer.media.clip import Look
from vistransfer.media.item import Item
from vistransfer.media.opening import open_clip


def sequence(levels, padding=0, codec=201):
    header = struct.pack("<I", 0xFEED) + "Norpix seq  ".encode("utf-16-le")
    header += struct.pack("<iI512x9Id", 3, 1024, 32, 24, 24, 8, 0, codec, len(levels), 0, 0, 10)
    parts = [header.ljust(1024, b"\0")]
    for level in levels:
        Image.new("RGB", (32, 24), (level,) * 3).save(jpeg := io.BytesIO(), "JPEG")
        parts += [struct.pack("<I", jpeg.tell() + 4), jpeg.getvalue(), b"\1" * 8, bytes(padding)]
    return b"".join(parts)


@pytest.mark.parametrize("padding", [0, 8])
def test_frames_and_spans(tmp_path, padding):
    (tmp_path / "vault").mkdir()
    path = tmp_path / "vault" / "abcdefghijk_00010_00013.seq"
    path.write_bytes(sequence([0, 50, 100, 150], padding))
    frames = open_clip(read_collection(tmp_path).items[0]).frames(Look())
    found = [(time, pixels.mean()) for time, pixels in frames]
    np.testing.assert_allclose(found, [(0, 0), (0.1, 50), (0.2, 100), (0.3, 150)])
    last, first = open_clip(Item(path, 0.1, 0.3)).sample([1, 0], Look(12, grey=True))
    assert (first.shape, first.mean(), last.mean()) == ((12, 16), 50, 100)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "not a Norpix"), (sequence([0], codec=700), "JPEG"), (sequence([0])[:-30], "trunc")],
    ids=["empty", "another codec", "cut"],
)
def test_unreadable_sequences(tmp_path, content, cause):
    (tmp_path / "a.seq").write_bytes(content)
    with pytest.raises(UnreadableMediaError, match=cause):
        open_clip(Item(tmp_path / "a.seq")).sample([0], Look())
