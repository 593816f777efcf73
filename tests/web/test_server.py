"""The page's routes, and the teaching behind them."""

import json
import socket
from subprocess import PIPE

import numpy as np
import pytest

from tests.library.colours import paint
from vistransfer.data import Collection, read_collection, read_pairs
from vistransfer.selection._similarity.questions import sampling_bias
from vistransfer.tasks import Library, SimilarityModel

pytest.importorskip("fastapi")
httpx = pytest.importorskip("httpx")


def client_of(library, host="127.0.0.1"):
    from fastapi.testclient import TestClient

    from vistransfer.web.app import create_app

    return TestClient(create_app(library, host=host), base_url="http://127.0.0.1:8000")


@pytest.fixture
def client(library):
    return client_of(library)


@pytest.fixture
def clips(footage, tmp_path):
    """A library in which every window has a label, from which to simulate answers."""
    (footage / "long.mp4").unlink()
    return Library.index(footage, tmp_path / "clips", encoder="colour")


def answer(client, pair, same):
    response = client.post("/api/answer", json={"a": pair[0], "b": pair[1], "same": same})
    return response.raise_for_status().json()


def teach(client, count):
    pair, asked = client.get("/api/question").json()["pair"], []
    while pair and len(asked) < count:
        asked.append(frozenset((clip["file"], clip["window"]) for clip in pair))
        pair = answer(client, pair, pair[0]["label"] == pair[1]["label"])["pair"]
    return asked


def test_answers_give_a_model_and_tables_that_commands_take(clips, footage, tmp_path, cli):
    client = client_of(clips)
    assert client.get("/download/similarity.model").status_code == 400
    teach(client, 10)
    assert client.get("/api/estimate").json()["fitted"]
    teach(client, 4)
    for clip in client.get("/api/clips").json()["clips"]:
        client.post("/api/label", json={"clip": clip, "label": f"={clip['label']}"})
    for name in ("pairs.csv", "labels.csv", "similarity.model"):
        (tmp_path / name).write_bytes(client.get(f"/download/{name}").raise_for_status().content)

    model = SimilarityModel.load(tmp_path / "similarity.model")
    rows = read_collection(clips.folder)
    assert ((model.log_odds(rows.X, rows.X[:1]) > 0) == (rows.labels == "=blue")).all()
    assert cli(
        "compare",
        *(footage / "red").glob("[01].mp4"),
        "--model",
        tmp_path / "similarity.model",
        "--json",
    )["same"]
    assert ",'=red," in (tmp_path / "labels.csv").read_text()
    cli("fit", tmp_path / "pairs.csv", "--clips", clips.folder, "-o", tmp_path / "m")
    target = ("--target", tmp_path / "labels.csv", "--method", "target-only")
    cli("adapt", "--source", clips.folder, *target, "-o", tmp_path / "c")
    exported = cli("serve", clips.folder, "--export", tmp_path / "out", "--json")
    assert (exported["pairs"], exported["labels"]) == (len(read_pairs(tmp_path / "pairs.csv")), 12)


def test_nothing_is_asked_twice_nor_when_it_follows(clips):
    asked = teach(client_of(clips), 66)
    # Twelve clips have 66 pairs; nine "same" and three "not same" answers could settle them all.
    assert 12 <= len(asked) == len(set(asked)) < 40


def test_pairs_cross_files_unless_there_is_only_one(library, footage, tmp_path):
    assert all(len({file for file, _ in pair}) == 2 for pair in teach(client_of(library), 8))
    single = Library.index(footage / "long.mp4", tmp_path / "one", window=2, encoder="colour")
    assert all(abs(a - b) > 2 for (_, a), (_, b) in teach(client_of(single), 8))


def test_the_bias_of_chosen_pairs_is_undone(rng):
    # Scores are N(2, 1) for the 5% that are same and else N(0, 1): even odds are at 1.
    scores = rng.normal(size=100_000) + 2 * (rng.random(100_000) < 0.05)
    even_odds, answers = 2 * (scores - 1), np.arange(10_000) % 2 == 0
    fitted_on_half_same = even_odds + np.log(5 / 95)
    assert sampling_bias(fitted_on_half_same, answers) == pytest.approx(np.log(95 / 5), abs=0.05)


def test_undo_asks_again(client):
    first = client.get("/api/question").json()["pair"]
    assert answer(client, first, None)["pair"] != first
    undone = client.post("/api/undo", json={}).json()
    assert (undone["pair"], undone["counts"]["skipped"]) == (first, 0)
    assert client.post("/api/undo", json={}).status_code == 200


def test_answers_follow_their_footage(clips, footage, tmp_path):
    teach(client_of(clips), 5)
    moved = footage.rename(tmp_path / "moved")
    Library.index(paint(tmp_path / "other.mp4", [("grey", 1)]), clips.folder, prune=True)
    assert clips.export_answers(tmp_path) == (0, 0)
    Library.index(moved, clips.folder)
    assert clips.export_answers(tmp_path) == (5, 0)
    assert all(
        moved in item.path.parents for item in read_pairs(tmp_path / "pairs.csv").clips.items
    )


def test_a_class_name_is_spelled_one_way_and_can_be_cleared(client):
    clip = {"file": 9, "window": 3}
    for given, kept in ((" RED ", "red"), ("High  Five", "High Five"), ("", "")):
        assert (
            client.post("/api/label", json={"clip": clip, "label": given}).json()["label"] == kept
        )
    assert client.post("/api/label", json={"clip": clip, "label": "x" * 101}).status_code == 400


def test_a_library_of_one_vector_has_no_question(tmp_path):
    client = client_of(Library.index(Collection.from_vectors([[1, 2]]), tmp_path / "l"))
    assert client.get("/api/question").json()["pair"] is None
    assert client.get("/api/clips").json()["clips"][0]["end"] is None
    assert client.get("/api/thumbnail?file=1&first=0&last=0").status_code == 400


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "other.invalid:8000"}, 403),
        ({"Host": "127.0.0.1.other.invalid"}, 403),
        ({"Origin": "http://other.invalid"}, 403),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_other_sites_cannot_answer(client, headers, status):
    body = {"a": {"file": 1, "window": 0}, "b": {"file": 2, "window": 0}, "same": True}
    assert client.post("/api/answer", json=body, headers=headers).status_code == status
    assert client.get("/api/library").json()["counts"]["same"] == (status == 200)


def test_only_the_library_is_served(client):
    for route in ("/library.sqlite", "/..%2Fapp.py", "/download/..%2Fx", "/docs", "/openapi.json"):
        assert client.get(route).status_code == 404
    assert client.get("/api/preview?file=99&first=0&last=0").status_code == 404
    assert client.get("/api/preview?file=1&first=0&last=1").status_code == 404
    assert client.get("/api/preview?file=app.py&first=0&last=0").status_code == 422
    assert client.post("/api/undo", json={"padding": "x" * 5000}).status_code == 413
    assert "<title>" in client.get("/").text
    assert "default-src 'self'" in client.get("/").headers["Content-Security-Policy"]


def test_a_port_in_use_is_reported(library, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        message = cli("serve", library.folder, "--port", taken.getsockname()[1], status=2)
    assert "another --port" in message


def test_killing_serve_loses_no_answer(library, processes, tmp_path):
    process = processes("serve", library.folder, "--port", 0, "--json", stdout=PIPE)
    url = json.loads(process.stdout.readline())["url"]
    assert url.startswith("http://127.0.0.1:")
    with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
        client.post("/api/label", json={"clip": {"file": 9, "window": 3}, "label": "wait"})
        teach(client, 3)
        process.kill()
    process.wait()
    assert library.export_answers(tmp_path) == (3, 1)


def test_true_answers_search_no_worse_than_none(rng, tmp_path):
    actions = np.arange(120) % 8
    X = rng.normal(size=(8, 32))[actions] + rng.normal(size=(120, 32))
    X += 2 * rng.normal(size=(120, 2)) @ rng.normal(size=(2, 32))  # such as the lighting
    client = client_of(Library.index(Collection.from_vectors(X, actions), tmp_path / "l"))
    teach(client, 40)

    def precision(taught):
        queries = ({"file": file, "taught": taught} for file in range(1, 17))
        found = (client.get("/api/search", params=query).json()["clips"] for query in queries)
        return np.mean([c["label"] == clips[0]["label"] for clips in found for c in clips[:15]])

    assert precision(True) > precision(False)
