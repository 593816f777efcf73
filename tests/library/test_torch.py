"""Models from transformers, and the code for GPUs, which runs here on the CPU."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.library.colours import wait_for
from vistransfer.data import Item
from vistransfer.encoders import embed, get_encoder
from vistransfer.encoders._pretrained import torch_network
from vistransfer.encoders._pretrained.device import Batcher, DeviceExecutor, for_device
from vistransfer.exceptions import InputError
from vistransfer.media.clip import Look, even_positions
from vistransfer.media.opening import open_clip
from vistransfer.tasks import Library

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TINY = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}
SEEING = TINY | {"image_size": 16, "patch_size": 8}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Tiny models with random weights: a classifier, an image-text model and a video model."""
    t, root = transformers, tmp_path_factory.mktemp("models")
    torch.manual_seed(0)
    square = {"height": 16, "width": 16}
    text = TINY | {"vocab_size": 8, "bos_token_id": 0, "eos_token_id": 1}
    made = {
        "vit": t.ViTForImageClassification(t.ViTConfig(**SEEING)),
        "siglip": t.SiglipModel(t.SiglipConfig(vision_config=SEEING, text_config=text)),
        "videomae": t.VideoMAEModel(t.VideoMAEConfig(**SEEING, num_frames=6)),
    }
    for name, model in made.items():
        model.eval().save_pretrained(root / name)
        kind = {"vit": "ViT", "siglip": "Siglip", "videomae": "VideoMAE"}[name]
        settings = {"image_processor_type": f"{kind}ImageProcessor", "size": square}
        settings |= {"crop_size": square, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
        (root / name / "preprocessor_config.json").write_text(json.dumps(settings))
    return root, made


@pytest.mark.parametrize("name", ["vit", "siglip", "videomae"])
def test_vectors_are_the_model_s_own(models, footage, name):
    root, made = models
    item = Item(footage / "long.mp4")
    frames = open_clip(item).sample(even_positions(6 if name == "videomae" else 4), Look())
    processor = transformers.AutoImageProcessor.from_pretrained(root / name, backend="pil")
    pixels = processor(frames, return_tensors="pt")["pixel_values"]
    with torch.no_grad():
        features = {
            "vit": lambda model: model.vit(pixels).last_hidden_state[:, 0],
            "siglip": lambda model: model.vision_model(pixels).pooler_output,
            "videomae": lambda model: model(pixels).last_hidden_state.mean(dim=1),
        }[name](made[name])
    unit = torch.nn.functional.normalize
    expected = unit(unit(features).mean(dim=0, keepdim=True))
    np.testing.assert_allclose(embed(item, f"hf:{root / name}").X, expected, atol=1e-5)


def test_a_library_restores_its_model_and_notices_other_weights(models, footage, tmp_path, cli):
    folder = shutil.copytree(models[0] / "vit", tmp_path / "model")
    cli("index", footage, "-o", tmp_path / "l", "--encoder", f"hf:{folder}")
    assert Library(tmp_path / "l").search(footage / "red/0.mp4")[1].label in ("red", None)
    shutil.copy(models[0] / "siglip/model.safetensors", folder)
    assert "hf v1" in cli("search", tmp_path / "l", "--like", footage / "red/0.mp4", status=2)


def test_pickles_and_a_model_s_own_code_are_refused(models, footage, tmp_path):
    pickled = shutil.copytree(models[0] / "vit", tmp_path / "pickled")
    (pickled / "model.safetensors").rename(pickled / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors"):
        embed(footage / "long.mp4", f"hf:{pickled}")
    custom = shutil.copytree(models[0] / "vit", tmp_path / "custom")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (custom / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    (custom / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="cannot load it"):
        embed(footage / "long.mp4", f"hf:{custom}")
    assert not (tmp_path / "ran").exists()


def test_calls_that_arrive_while_the_network_is_busy_share_a_batch():
    sizes, release = [], threading.Event()

    def network(rows):
        sizes.append(len(rows))
        release.wait()
        return 1 / rows if rows.all() else 1 / 0

    batcher = Batcher(network)
    with ThreadPoolExecutor(4) as pool:
        results = [pool.submit(batcher, np.full((1, 1), 1.0))]
        wait_for(lambda: sizes)
        results += [pool.submit(batcher, np.full((n, 1), n)) for n in (2, 4, 5)]
        wait_for(lambda: len(batcher._waiting) == 3)
        release.set()
    assert sizes == [1, 11]
    assert [result.result().ravel().tolist() for result in results] == [
        [1 / n] * n for n in (1, 2, 4, 5)
    ]
    with pytest.raises(ZeroDivisionError):
        batcher(np.zeros((1, 1)))


def test_a_batch_that_runs_out_of_memory_is_halved():
    sizes, release = [], threading.Event()

    def network(rows):
        sizes.append(len(rows))
        release.wait()
        if len(rows) > 2:
            raise MemoryError
        return rows

    batcher = Batcher(network)
    with ThreadPoolExecutor(6) as pool:
        results = [pool.submit(batcher, np.array([0]))]
        wait_for(lambda: sizes)
        results += [pool.submit(batcher, np.array([n])) for n in range(1, 6)]
        wait_for(lambda: len(batcher._waiting) == 5)
        release.set()
    assert sizes == [1, 5, 2, 2, 1]
    assert [result.result()[0] for result in results] == list(range(6))
    with pytest.raises(MemoryError):
        batcher(np.arange(3))


@pytest.mark.parametrize(
    ("error", "kind", "cause"),
    [
        (torch.OutOfMemoryError("CUDA out of memory"), MemoryError, "no room"),
        (RuntimeError("CUDA error: an illegal memory access"), InputError, "the GPU .* failed"),
        (RuntimeError("cuDNN error: CUDNN_STATUS_NOT_INITIALIZED"), InputError, "the GPU"),
        (TypeError("input_ids is missing"), InputError, "pixels alone"),
    ],
)
def test_a_fault_of_the_gpu_is_not_blamed_on_the_model(models, error, kind, cause):
    def forward(*_):
        raise error

    tower = torch_network.Tower(forward=forward)
    network = torch_network.TorchNetwork(models[0] / "vit", "float32", "cpu", tower)
    with pytest.raises(kind, match=cause):
        network.run(np.zeros((1, 3, 16, 16), np.float32))


def test_without_a_gpu_half_precision_is_computed_in_full(models, footage):
    name, clip = f"hf:{models[0] / 'vit'}", footage / "red/0.mp4"
    half = embed(clip, get_encoder(name, precision="float16"))
    np.testing.assert_array_equal(half.X, embed(clip, name).X)


def half_and_full(name, source):
    """Vectors by the GPU's route, taken on the CPU, and by the usual one in full precision."""
    with ThreadPoolExecutor(3) as pool:
        half = for_device(get_encoder(name), "cuda")
        on_device = embed(source, half, jobs=3, executor=DeviceExecutor("cpu", pool))
    return on_device.X, embed(source, get_encoder(name, precision="float32"), jobs=1).X


def test_half_precision_agrees(models, footage):
    half, full = half_and_full(f"hf:{models[0] / 'siglip'}", footage)
    assert 0 < np.abs(half - full).max() < 5e-3


@pytest.mark.parametrize("name", ["xclip", "dinov2"])
def test_the_default_encoders_agree_in_half_precision(hub, workspace, name, monkeypatch):
    def as_on_a_gpu(function):
        """Summed in full precision and then rounded, which is also far sooner on a CPU."""
        return lambda *given: function(
            *(x.float() if torch.is_tensor(x) else x for x in given)
        ).half()

    for layer in ("linear", "conv2d"):
        monkeypatch.setattr(
            torch.nn.functional, layer, as_on_a_gpu(getattr(torch.nn.functional, layer))
        )
    before = torch_network._loaded.cache_info().currsize
    half, full = half_and_full(name, workspace / "clips/wave/0.mp4")
    assert torch_network._loaded.cache_info().currsize == before + 1
    torch_network._loaded.cache_clear()
    assert half[0] @ full[0] > 0.999


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
@pytest.mark.parametrize("command", ["embed", "index"])
def test_a_missing_gpu_is_refused_before_any_work(footage, tmp_path, cli, command):
    out = tmp_path / "out.npz"
    assert "no such GPU" in cli(command, footage, "-o", out, "--device", "cuda", status=2)
    assert not out.exists()
