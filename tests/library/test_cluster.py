"""A real scheduler and workers, as separate processes on loopback."""

import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from subprocess import DEVNULL

import numpy as np
import pytest

from tests.library.colours import paint, wait_for
from vistransfer import _cluster
from vistransfer.data import read_collection
from vistransfer.tasks import Library

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(processes, tmp_path):
    """The address, the scheduler, and two workers with their own cache and working directory."""
    (home := tmp_path / "elsewhere").mkdir()
    options = {"module": "dask", "cwd": home, "stderr": DEVNULL}
    options["env"] = {"VISTRANSFER_CACHE": str(home / "cache")}
    flags = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    card = home / "scheduler.json"
    scheduler = processes("scheduler", *flags, "--port", 0, "--scheduler-file", card, **options)
    wait_for(lambda: card.exists() and card.read_text().endswith("}"))
    address = json.loads(card.read_text())["address"]
    flags += ["--nthreads", 1, "--no-nanny", "--local-directory", home]
    workers = [processes("worker", address, *flags, **options) for _ in range(2)]
    with distributed.Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=180)
    return address, scheduler, {str(worker.pid): worker for worker in workers}


def test_losing_a_worker_changes_nothing(cluster, library, footage, tmp_path, cli, monkeypatch):
    address, scheduler, workers = cluster
    monkeypatch.chdir(tmp_path)
    (footage / "long.hold").touch()

    def kill_the_worker_in_mid_task():
        [held] = wait_for(lambda: list(footage.glob("long.held-*")))
        workers[held.suffix.removeprefix(".held-")].kill()

    flags = ("--encoder", "colour", "--cluster", address)
    with ThreadPoolExecutor(1) as pool:
        killing = pool.submit(kill_the_worker_in_mid_task)
        cli("index", footage, "-o", "remote", "--window", 2, *flags)
        killing.result()
    assert sorted(worker.poll() is None for worker in workers.values()) == [False, True]
    local, remote = read_collection(library.folder), read_collection("remote")
    for column in ("ids", "labels", "groups", "X"):
        np.testing.assert_array_equal(getattr(remote, column), getattr(local, column))
    assert Library("remote").search(local.ids[0]) == library.search(local.ids[0])

    (footage / "red/broken.mp4").write_bytes(b"no video")
    cli("embed", "footage/red", "-o", "red.npz", *flags, status=3)
    np.testing.assert_array_equal(read_collection("red.npz").X, local.X[local.labels == "red"])

    local.take(local.is_labelled).save("clips.npz")
    trials = ("experiment", "few-shot", "clips.npz", "--ways", 2, "--shots", 1, "--episodes", 3)
    trials += ("--methods", "nearest-mean", "--json")
    here, there = cli(*trials, "-o", "here"), cli(*trials, "-o", "there", "--cluster", address)
    assert here["shots"] == there["shots"]

    # Losing the scheduler ends the command, with a message.
    paint(footage / "new.mp4", [("grey", 1)]).with_suffix(".hold").touch()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: wait_for(lambda: list(footage.glob("new.held-*"))) and scheduler.kill())
        assert "scheduler has gone" in cli("index", footage, "-o", "remote", *flags, status=2)
    assert len(Library("remote")) == len(library)


def test_an_absent_scheduler_is_reported(footage, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(_cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        message = cli("index", footage, "-o", tmp_path / "l", "--cluster", address, status=2)
    assert "no Dask scheduler answers" in message


@pytest.mark.parametrize(
    ("module", "extra", "flags"),
    [("distributed", "cluster", ["--cluster", "x"]), ("torch", "torch", ["--device", "cuda"])],
)
def test_a_missing_extra_is_named(footage, tmp_path, cli, monkeypatch, module, extra, flags):
    monkeypatch.setitem(sys.modules, module, None)
    message = cli("embed", footage, "-o", tmp_path / "f.npz", *flags, status=2)
    assert f'pip install ".[{extra}]"' in message
