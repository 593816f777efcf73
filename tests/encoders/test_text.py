import numpy as np
import pytest

from vistransfer.encoders._pretrained import text
from vistransfer.encoders._pretrained.text import embed_text, name_in_words
from vistransfer.exceptions import InputError

TEXTS = ["archery", "Push  Ups!", "two people shake hands in a café", "a dog, " * 25, "golf"]


def test_text_tower_matches_transformers(hub):
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    model = transformers.XCLIPModel.from_pretrained(text.CHECKPOINT.repository)
    tokenizer = transformers.AutoTokenizer.from_pretrained(text.CHECKPOINT.repository)
    with torch.no_grad():
        pooled = model.text_model(**tokenizer(TEXTS, padding=True, return_tensors="pt"))[1]
        expected = torch.nn.functional.normalize(model.text_projection(pooled)).numpy()
    assert (embed_text(TEXTS) * expected).sum(axis=1).min() > 0.99999


def test_a_vector_does_not_depend_on_its_neighbours(hub):
    alone = np.vstack([embed_text(one) for one in TEXTS])
    np.testing.assert_allclose(embed_text(TEXTS), alone, atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(alone, axis=1), 1, atol=1e-5)


def test_texts_are_read_once(hub, monkeypatch):
    first = embed_text(["a kite", "a river"])
    monkeypatch.delattr(text, "_run_tower")
    np.testing.assert_array_equal(embed_text(["a kite", "a river"]), first)


@pytest.mark.parametrize(
    ("bad", "cause"), [(" ", "empty"), ("a dog " * 40, "too long"), ("x" * 2000, "too long")]
)
def test_unusable_text_is_refused(hub, bad, cause):
    with pytest.raises(InputError, match=cause):
        embed_text(["fine", bad])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("PushUps", "push ups"),
        ("push_ups", "push ups"),
        (" PUSH  UPS ", "push ups"),
        ("push-ups", "push ups"),
        ("BMXRiding", "bmx riding"),
        ("ÉpéeFencing", "épée fencing"),
        ("4x100Relay", "4x100 relay"),
    ],
)
def test_names_read_as_words(name, words):
    assert name_in_words(name) == words
