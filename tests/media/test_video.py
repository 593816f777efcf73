import http.server
import struct
import threading
import wave
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

from tests.media.files import assert_same_pictures, sample, save, scene
from vistransfer.exceptions import InputError, UnreadableMediaError
from vistransfer.media import clip
from vistransfer.media.clip import Look
from vistransfer.media.item import Item
from vistransfer.media.opening import open_clip

FRAMES = scene()
EXPECTED = FRAMES[1::3]
QUIET = {"x265-params": "log-level=none"}


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "options"),
    [
        ("h264.mp4", "libx264", "yuv420p", {}),
        ("full range.MOV", "libx264", "yuvj420p", {}),
        ("hevc.mp4", "libx265", "yuv420p", QUIET),
        ("ten bits.mkv", "libx265", "yuv420p10le", QUIET),
        ("vp9.webm", "libvpx-vp9", "yuv420p", {}),
        ("av1.mp4", "libsvtav1", "yuv420p", {"b": "0", "crf": "10"}),
        ("no frame count.ts", "libx264", "yuv420p", {}),
        ("reordered.avi", "mpeg4", "yuv420p", {"bf": "2"}),
        ("h264.avi", "libx264", "yuv420p", {}),
        ("café 12:30 100%d #1.mp4", "libx264", "yuv420p", {}),
    ],
)
def test_codecs_containers_and_names_give_the_same_frames(tmp_path, name, codec, pixels, options):
    path = save(tmp_path / name, FRAMES, codec, pixels, options=options)
    assert_same_pictures(sample(path), EXPECTED)
    assert len(list(open_clip(Item(path)).frames(Look()))) == len(FRAMES)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_rotation_flag_is_applied(tmp_path, turns):
    stored = [np.rot90(frame, -turns) for frame in FRAMES]
    path = save(
        tmp_path / "phone.mp4", stored, prepare=lambda s: s.set_display_rotation(90 * turns)
    )
    assert_same_pictures(sample(path), EXPECTED)


def test_a_variable_frame_rate_is_sampled_by_time(tmp_path):
    times = [*range(12), 13, 16, 19, 22, 23]
    path = save(tmp_path / "vfr.mkv", [FRAMES[t] for t in times], times=times)
    assert_same_pictures(sample(path), EXPECTED)


@pytest.mark.parametrize("count", [0, 7, 500])
def test_a_wrong_frame_count_is_ignored(tmp_path, count):
    path = save(tmp_path / "a.avi", FRAMES, "mpeg4")
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.index(b"avih") + 24, count)
    struct.pack_into("<I", content, content.index(b"strh") + 40, count)
    path.write_bytes(content)
    assert_same_pictures(sample(path), EXPECTED)


def test_metadata_need_not_be_utf8(tmp_path):
    path = save(tmp_path / "a.avi", FRAMES, "mpeg4")
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"\xe9\xff\xfe\xe8"))
    assert_same_pictures(sample(path), EXPECTED)


def test_non_square_pixels_are_stretched(tmp_path):
    def wide_pixels(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    assert_same_pictures(
        sample(save(tmp_path / "a.mp4", scene(width=48), prepare=wide_pixels)), EXPECTED
    )


def test_odd_sizes(tmp_path):
    path = save(tmp_path / "a.mkv", scene(width=97, height=65), "ffv1")
    assert_same_pictures(sample(path), EXPECTED)


def test_4k_is_scaled_as_it_is_decoded(tmp_path):
    large = np.asarray(Image.fromarray(FRAMES[0]).resize((3840, 2560)))
    path = save(tmp_path / "a.mp4", [large], options={"preset": "ultrafast"})
    assert_same_pictures(sample(path), [FRAMES[0]] * 8)


def test_grey(tmp_path):
    grey = [np.asarray(Image.fromarray(frame).convert("L").convert("RGB")) for frame in FRAMES]
    assert_same_pictures(sample(save(tmp_path / "a.mkv", grey, "ffv1", "gray")), grey[1::3])


def test_too_few_frames_are_repeated(tmp_path):
    path = save(tmp_path / "a.mp4", FRAMES[::12])
    assert_same_pictures(sample(path), [FRAMES[0]] * 4 + [FRAMES[12]] * 4)


def test_gif(tmp_path):
    first, *rest = map(Image.fromarray, FRAMES)
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=80)
    assert_same_pictures(sample(tmp_path / "a.gif"), EXPECTED, tolerance=3.5)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".avi"])
def test_spans_and_seeking_give_the_frames_of_a_plain_read(tmp_path, suffix):
    path = save(tmp_path / f"long{suffix}", FRAMES * 17, options={"g": "20"})
    every = [frame.pixels for frame in open_clip(Item(path)).frames(Look())]
    np.testing.assert_array_equal(sample(path), every[25::51])
    np.testing.assert_array_equal(sample(f"{path}#t=21,23"), every[253:276:3])
    span = [frame.pixels for frame in open_clip(Item(path, 21, 23)).frames(Look())]
    np.testing.assert_array_equal(span, every[252:276])


def test_a_region(tmp_path):
    path = save(tmp_path / "a.mp4", FRAMES)
    assert_same_pictures(
        sample(f"{path}#xywh=10,20,60,40", 40), [f[20:60, 10:70] for f in EXPECTED]
    )
    with pytest.raises(UnreadableMediaError, match="outside the 96x64"):
        sample(f"{path}#xywh=90,0,60,40")


def test_a_span_past_the_end_is_refused(tmp_path):
    with pytest.raises(UnreadableMediaError, match=r"ends at 2\.0 s"):
        sample(f"{save(tmp_path / 'a.mp4', FRAMES)}#t=5,6")


@pytest.mark.parametrize("span", ["t=5,2", "t=-1,2", "t=a,b", "t=nan", "t=1&q=2", "xywh=1,2"])
def test_a_malformed_span_is_refused(span):
    with pytest.raises(InputError, match=r"a\.mp4"):
        Item.parse(f"a.mp4#{span}")


def test_an_mp4_file_that_lost_its_index_is_named(tmp_path):
    path = save(tmp_path / "a.mp4", FRAMES, "mpeg4")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UnreadableMediaError, match=r"a\.mp4.*truncated before its index"):
        sample(path)


def test_empty_and_audio_only_files_are_named(tmp_path):
    (tmp_path / "empty.mp4").touch()
    with pytest.raises(UnreadableMediaError, match="is empty"):
        sample(tmp_path / "empty.mp4")
    with wave.open(str(tmp_path / "talk.mp4"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    with pytest.raises(UnreadableMediaError, match="sound only"):
        sample(tmp_path / "talk.mp4")


def test_frames_over_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(clip, "MAX_PIXELS", 1000)
    with pytest.raises(UnreadableMediaError, match="96x64 is over"):
        sample(save(tmp_path / "a.mp4", FRAMES))


def test_neither_a_path_nor_a_playlist_opens_a_url(tmp_path):
    requests = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.ts"
        save(tmp_path / "local.mp4", FRAMES)
        playlists = {
            "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{url}\n#EXT-X-ENDLIST\n",
            "remote.mp4": f"ffconcat version 1.0\nfile '{url}'\n",
            "nearby.mp4": "ffconcat version 1.0\nfile local.mp4\n",
        }
        for name, text in playlists.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(UnreadableMediaError):
                sample(tmp_path / name)
        with pytest.raises(InputError, match="only local files"):
            sample(url)
        server.shutdown()
    assert requests == []
