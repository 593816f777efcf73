"""V-JEPA 2 with tiny random weights. benchmarks/vjepa_speed.py checks the real ones."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from tests.media.files import save
from vistransfer.encoders import embed, get_encoder
from vistransfer.encoders._pretrained import network, torch_towers, vjepa_tower
from vistransfer.encoders._pretrained.graph import Checkpoint
from vistransfer.encoders._pretrained.subject_view import subject_view
from vistransfer.encoders._pretrained.views import IMAGENET, lift_shadows
from vistransfer.exceptions import InputError
from vistransfer.media.item import Item
from vistransfer.media.opening import open_clip
from vistransfer.solvers.linalg import unit_rows

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
TINY = {"hidden_size": 128, "num_attention_heads": 2, "num_hidden_layers": 2, "mlp_ratio": 1}
TINY |= {"num_pooler_layers": 1, "pred_num_hidden_layers": 0}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    torch, transformers = map(pytest.importorskip, ["torch", "transformers"])
    torch.manual_seed(0)
    model = transformers.VJEPA2ForVideoClassification(transformers.VJEPA2Config(**TINY))
    with torch.no_grad():
        for name, weight in model.named_parameters():
            # Sharp attention, so that positions matter.
            is_gain = weight.ndim == 1 and "weight" in name
            weight.normal_(is_gain, 0.02 if "patch_embeddings" in name else 0.15)
        block = model.vjepa2.encoder.layer[1]
        block.mlp.fc1.weight[:40] = 0  # idle neurons
        block.norm1.bias[0], block.attention.value.weight[:, 0] = 300, 0.001  # a huge channel
        block.attention.query.weight[:, 0] = block.attention.key.weight[:, 0] = 0
    model.save_pretrained(folder := tmp_path_factory.mktemp("vjepa"))
    return folder


def reference(folder, size):
    from transformers import VJEPA2ForVideoClassification

    model = VJEPA2ForVideoClassification.from_pretrained(folder, crop_size=size)
    return model.requires_grad_(False)


def pooled(model, pixels):
    import torch

    mean, spread = np.array(IMAGENET, np.float32)
    batch = torch.from_numpy((pixels - mean) / spread).permute(0, 3, 1, 2)[None]
    return model.pooler(model.vjepa2(batch, skip_predictor=True).last_hidden_state).numpy()


def session(folder, precision, statistics=None):
    weights = Checkpoint(folder / "model.safetensors")
    return network.open_session(vjepa_tower.vjepa(weights, precision, statistics))


@pytest.mark.parametrize(("frames", "size"), [(2, 32), (8, 80), (4, 160)])
def test_both_routes_match_transformers_on_any_grid(folder, rng, frames, size):
    pixels = rng.integers(256, size=(frames, size, size, 3), dtype=np.uint8)
    expected = pooled(reference(folder, size), pixels)
    found = session(folder, "float32").run(None, {"pixels": pixels})[0]
    np.testing.assert_allclose(found, expected, atol=2e-3)
    in_half = torch_towers.run_tower(folder, "vjepa_tower:vjepa", pixels)
    assert unit_rows(in_half[0]) @ unit_rows(expected[0]) > 0.999


def test_int8_leaves_out_idle_neurons_and_bears_a_huge_channel(folder, rng):
    model = reference(folder, 64)
    *clips, pixels = rng.integers(256, size=(4, 4, 64, 64, 3), dtype=np.uint8)
    statistics = runpy.run_path(BENCHMARKS / "vjepa_statistics.py")["statistics"](model, clips)
    assert len(statistics["vjepa2.encoder.layer.1.idle"]) == 32
    found = session(folder, "int8", statistics).run(None, {"pixels": pixels})[0]
    assert unit_rows(found[0]) @ unit_rows(pooled(model, pixels)[0]) > 0.995


@pytest.mark.parametrize(("quality", "n_views"), [("fast", 1), ("balanced", 2), ("best", 4)])
def test_options_shape_the_views(monkeypatch, tmp_path, empty_cache, quality, n_views):
    seen = []
    monkeypatch.setattr(network.Network, "download", lambda _: None)
    monkeypatch.setattr(network.Network, "run", lambda _, pixels: seen.append(pixels) or [[3, 4]])
    clip = save(tmp_path / "a.mp4", list(scene(range(10, 200, 10))))
    X = embed(clip, get_encoder("vjepa", quality=quality, frames=4, size=64)).X
    np.testing.assert_allclose(X, [[0.6, 0.8]])
    assert [view.shape for view in seen] == [(4, 64, 64, 3)] * n_views


@pytest.mark.parametrize("options", [{"frames": 7}, {"size": 100}, {"size": 4096}])
def test_a_grid_that_the_network_cannot_take_is_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        get_encoder("vjepa", **options)


def scene(lefts):
    """A red block of 20 by 40 pixels at each of these places, on a still texture."""
    ground = np.random.default_rng(0).integers(80, 120, (30, 60, 1), dtype=np.uint8)
    frames = np.tile(ground.repeat(4, axis=0).repeat(4, axis=1), (len(lefts), 1, 1, 3))
    for frame, left in zip(frames, lefts, strict=True):
        frame[40:80, left : left + 20] = 255, 200, 200
    return frames


def block_columns(view):
    return np.array([np.flatnonzero((frame[..., 0] > 240).any(axis=0)).mean() for frame in view])


def test_a_small_subject_is_enlarged_and_the_ground_stands_still():
    view = subject_view(scene([180, 190] * 4), scene([186, 184] * 4), 120).frames
    assert (view[0, ..., 0] > 240).sum() > 2 * 20 * 40
    assert (view[:, :10] == view[0, :10]).all()


def test_a_travelling_subject_is_followed():
    lefts = np.arange(40, 200, 20)
    for view in subject_view(scene(lefts), scene(lefts + 10), 120)[:2]:
        assert np.abs(block_columns(view) - 60).max() < 20


@pytest.mark.parametrize("mirror", [True, False])
def test_a_subject_that_heads_left_is_turned_unless_left_and_right_matter(tmp_path, mirror):
    leftward = Item(save(tmp_path / "a.mp4", list(scene(range(116, 100, -1)))))
    [view] = get_encoder("vjepa", size=64, mirror=mirror)._views(open_clip(leftward))
    columns = block_columns(view)
    assert (columns[-1] > columns[0]) == mirror


def test_dark_frames_are_lifted_even_beside_a_lamp_and_others_are_left():
    frames = scene([100, 110])
    assert lift_shadows(frames) is frames
    assert np.median(lift_shadows(frames // 10)) > 60
    lit = frames // 6
    lit[:, :20, :20] = 255
    assert np.median(lift_shadows(lit)[0][40:80, 100:120]) > 1.5 * np.median(lit[0, 40:80, 100:120])
