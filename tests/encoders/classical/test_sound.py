import wave

import numpy as np
import pytest

from vistransfer.data import Collection
from vistransfer.encoders import embed, fit_vocabulary
from vistransfer.encoders._classical.mfcc import RATE, cepstral_descriptors, mel_filters
from vistransfer.exceptions import UnreadableMediaError, VistransferWarning
from vistransfer.media.item import Item
from vistransfer.media.opening import open_clip
from vistransfer.media.sound import sound_blocks


def write_tones(path, pitches, rate=22_050):
    """A second of each pitch, in stereo."""
    time = np.arange(rate) / rate
    samples = np.concatenate([np.sin(2 * np.pi * pitch * time) for pitch in pitches])
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, rate, 0, "NONE", ""))
        file.writeframes((8000 * samples).astype("<i2").repeat(2).tobytes())
    return path


def descriptors(*blocks):
    return np.concatenate(list(cepstral_descriptors(blocks)))


@pytest.mark.parametrize(("start", "pitch"), [(0, 300), (1, 400), (4, 700)])
def test_a_span_of_sound_is_cut_and_resampled(tmp_path, start, pitch):
    path = write_tones(tmp_path / "tones.wav", [300, 400, 500, 600, 700, 800])
    samples = np.concatenate(list(sound_blocks(open_clip(Item(path, start, start + 1)), RATE)))
    assert len(samples) == RATE
    power = np.abs(np.fft.rfft(samples)) ** 2
    assert power[pitch] > 0.99 * power.sum()


def test_mel_filters_share_out_the_spectrum_and_widen():
    filters = mel_filters()
    np.testing.assert_allclose(filters.sum(axis=0)[3:235], 1)
    assert filters[-1].sum() > 8 * filters[0].sum()


def test_volume_and_block_size_change_nothing(rng):
    noise = rng.normal(size=3 * RATE).astype(np.float32) / 10
    whole = descriptors(noise)
    assert whole.shape == (294, 39)
    np.testing.assert_allclose(descriptors(*np.array_split(noise / 20, 47)), whole, atol=1e-4)
    assert descriptors(noise * 0).shape == descriptors(noise[:500]).shape == (0, 39)


def test_like_sounds_are_alike_and_a_silent_video_is_zero(tmp_path, workspace):
    tunes = {"a": [300, 900], "b": [900, 300], "c": [2000, 4000]}
    paths = [write_tones(tmp_path / f"{name}.wav", tune) for name, tune in tunes.items()]
    items = Collection.from_items([*paths, workspace / "clips/wave/0.mp4"])
    with pytest.warns(VistransferWarning, match="0.mp4: nothing to describe"):
        a, b, c, silent = embed(items, fit_vocabulary("mfcc", items)).X
    assert a @ b > 0.9 > 0.1 > a @ c
    assert not silent.any()


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "bad.mp4").write_bytes(b"not a film")
    with pytest.raises(UnreadableMediaError, match=r"bad\.mp4"):
        list(sound_blocks(open_clip(Item(tmp_path / "bad.mp4")), RATE))
