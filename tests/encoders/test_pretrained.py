"""The ONNX towers against transformers, with its own cropping and standardisation."""

import numpy as np
import pytest
from PIL import Image

from tests.media.files import sample, save
from vistransfer.data import Collection, read_collection
from vistransfer.encoders import embed, get_encoder
from vistransfer.encoders._pretrained import dinov2, network, xclip
from vistransfer.encoders._pretrained.graph import Affine, Graph, _quantise
from vistransfer.experiments._drawing import draw_clip
from vistransfer.solvers.linalg import row_dots, unit_rows


@pytest.fixture(scope="module")
def transformers(hub):
    pytest.importorskip("torch")
    return pytest.importorskip("transformers")


def vectors(paths, name, **options):
    return embed(Collection.from_items(paths), get_encoder(name, **options)).X


def eight_frames(path):
    """As the decoder scales them: Pillow's filter is softer, and the network notices."""
    return list(sample(path, 224).astype(np.uint8))


def test_xclip_matches_transformers_on_real_clips(transformers, real_data):
    paths = [item.path for item in read_collection(real_data / "actions/jhmdb.csv").items[::120]]
    model = transformers.XCLIPModel.from_pretrained(xclip.CHECKPOINT.repository)
    prepare = transformers.AutoImageProcessor.from_pretrained(xclip.CHECKPOINT.repository)
    model.requires_grad_(False)
    outputs = (
        model.get_video_features(prepare(eight_frames(path), return_tensors="pt").pixel_values)
        for path in paths
    )
    expected = unit_rows(np.vstack([output.pooler_output.numpy() for output in outputs]))
    assert row_dots(vectors(paths, "xclip", precision="float32"), expected).min() > 0.999
    assert np.median(row_dots(vectors(paths, "xclip"), expected)) > 0.99


def test_dinov2_matches_transformers_on_real_images(transformers, real_data):
    paths = [item.path for item in read_collection(real_data / "office-images/webcam").items[::60]]
    model = transformers.AutoModel.from_pretrained(dinov2.CHECKPOINT.repository)
    prepare = transformers.AutoImageProcessor.from_pretrained(dinov2.CHECKPOINT.repository)
    images = prepare([Image.open(path).convert("RGB") for path in paths], return_tensors="pt")
    expected = unit_rows(model.requires_grad_(False)(**images).pooler_output.numpy())
    assert row_dots(vectors(paths, "dinov2", precision="float32"), expected).min() > 0.999
    assert np.median(row_dots(vectors(paths, "dinov2"), expected)) > 0.99


def test_int8_sums_cannot_overflow(rng):
    """The largest inputs on large weights, which saturate x86's 16-bit sums unless scaled down."""
    weight = rng.uniform(0.5, 1, (16, 64))
    graph = Graph(precision="int8", epsilon=0, activation="")
    output = graph.linear(graph.input("x", "float32", [16, 64]), Affine(weight, np.zeros(16)))
    session = network.open_session(graph.serialise(output))
    found = session.run(None, {"x": np.ones((16, 64), "f")})[0]
    np.testing.assert_allclose(found[0], weight.sum(axis=1), rtol=0.01)
    assert np.abs(_quantise(weight.T)[0].reshape(32, 2, 16).sum(axis=1)).max() <= 128


def test_qualities_are_different_encoders_that_mostly_agree(hub, workspace):
    clip = [workspace / "clips/wave/0.mp4"]
    encoders = [get_encoder("xclip", quality=quality) for quality in xclip.QUALITIES]
    assert len({encoder.fingerprint for encoder in encoders}) == 3
    fast, *others = (embed(Collection.from_items(clip), encoder).X[0] for encoder in encoders)
    assert all(0.8 < fast @ other < 0.9999 for other in others)


def test_a_dark_copy_stays_nearest_to_its_original(hub, workspace, tmp_path, rng):
    frames = list(draw_clip("star", rng))
    light, dark = (
        save(tmp_path / "a.mp4", frames),
        save(tmp_path / "b.mp4", [f // 10 for f in frames]),
    )
    X = vectors([dark, light, workspace / "clips/squat/0.mp4"], "xclip")
    assert X[0] @ X[1] > X[0] @ X[2]
