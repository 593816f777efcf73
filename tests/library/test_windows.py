import io
from dataclasses import replace

import av
import numpy as np
import pytest
from PIL import Image

from tests.media.test_norpix import sequence
from vistransfer.media.clip import Look, even_positions
from vistransfer.media.decoding import Decoder
from vistransfer.media.item import Item
from vistransfer.media.opening import open_clip
from vistransfer.media.preview import preview, thumbnail
from vistransfer.media.windows import span_of, window_clips, window_times
from vistransfer.media.writing import write_video


@pytest.fixture(scope="module")
def noise(tmp_path_factory):
    """Twenty seconds in which no two frames are alike."""
    path = tmp_path_factory.mktemp("noise") / "noise.mp4"
    write_video(path, np.random.default_rng(0).integers(0, 255, (500, 16, 24, 3), dtype=np.uint8))
    return Item(path)


@pytest.mark.parametrize(
    ("end", "expected"),
    [
        (1, [[0, 1]]),
        (4.9, [[0, 4.9]]),
        (5.2, [[0, 4], [2, 5.2]]),
        (8.5, [[0, 4], [2, 6], [4, 8.5]]),
    ],
)
def test_windows_cover_the_span(end, expected):
    assert window_times(0, end, 4, 2).tolist() == expected


@pytest.mark.parametrize("part", [{}, {"start": 7.3, "end": 15.0}, {"region": (4, 2, 12, 12)}])
def test_a_window_shows_what_its_span_shows(noise, part):
    item = replace(noise, **part)
    times = window_times(*span_of(item), 1.7, 0.6)
    positions = [1, *even_positions(8), 0]
    for number, clip in enumerate(window_clips(item, times)):
        alone = open_clip(clip.item)
        assert [clip.item.start, clip.item.end] == times[number].tolist()
        # The last request differs in every window, so it cannot have been foreseen.
        for asked in (positions, [number / len(times)]):
            np.testing.assert_array_equal(clip.sample(asked, Look(8)), alone.sample(asked, Look(8)))
        for own, other in zip(*(c.frames(Look(grey=True)) for c in (clip, alone)), strict=True):
            assert own.time == other.time
            np.testing.assert_array_equal(own.pixels, other.pixels)
    assert number == len(times) - 1


def test_overlap_does_not_multiply_the_decoding(noise, monkeypatch):
    decoded, decode = [], Decoder.frames

    def counting(decoder, start=0):
        for time, frame in decode(decoder, start):
            decoded.append(time)
            yield time, frame

    monkeypatch.setattr(Decoder, "frames", counting)
    for clip in window_clips(noise, window_times(0, 20, 2, 0.25)):
        clip.sample(even_positions(8), Look(8))
    assert 500 <= len(decoded) <= 500 + 50


def test_a_folder_of_frames_has_windows(tmp_path):
    for i in range(50):
        Image.new("RGB", (8, 8), (i, 0, 0)).save(tmp_path / f"{i}.png")
    clips = window_clips(Item(tmp_path), window_times(*span_of(Item(tmp_path)), 1, 1))
    assert [clip.sample([0], Look())[0][0, 0, 0] for clip in clips] == [0, 25]


def test_a_norpix_sequence_has_windows(tmp_path):
    (path := tmp_path / "a.seq").write_bytes(sequence(range(0, 200, 10)))
    times = window_times(*span_of(Item(path)), 1, 1)
    assert times.tolist() == [[0, 1], [1, 2]]
    assert [c.sample([0], Look())[0].mean() for c in window_clips(Item(path), times)] == [0, 100]


def test_a_preview_is_the_span_in_a_codec_for_browsers(noise):
    item = replace(noise, start=11, end=13, region=(0, 0, 15, 11))
    with av.open(io.BytesIO(preview(item))) as container:
        frames = list(container.decode(video=0))
        assert container.streams.video[0].codec_context.name == "h264"
    assert (len(frames), frames[0].format.name) == (50, "yuv420p")
    assert frames[-1].time == pytest.approx(1.96)
    assert Image.open(io.BytesIO(thumbnail(item))).size == (15, 11)
