"""Downloads, against a mock of the hub's client."""

import errno
import hashlib
import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import huggingface_hub
import pytest

from vistransfer.encoders import embed
from vistransfer.encoders._pretrained.hub import HubFile
from vistransfer.exceptions import InputError

FILE = HubFile("some/model", "a" * 40, "weights", hashlib.sha256(b"whole").hexdigest())


@pytest.fixture
def mock_hub(tmp_path, monkeypatch):
    """Each download gives the last of `answers`: bytes, or an error to raise."""
    hub = SimpleNamespace(local=tmp_path / "weights", answers=[], calls=[])

    def download(*_, revision, **__):
        hub.calls.append((revision, threading.current_thread()))
        answer = hub.answers.pop() if hub.answers else ConnectionError("no network")
        if isinstance(answer, BaseException):
            raise answer
        hub.local.write_bytes(answer)
        return str(hub.local)

    def look_up(*_, **__):
        return str(hub.local) if hub.local.exists() else None

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", look_up)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    return hub


def test_no_network_on_first_use_is_explained(mock_hub):
    with pytest.raises(InputError, match=r"could not be downloaded.*stip"):
        FILE.fetch()


def test_a_cut_download_is_never_used_and_is_mended_from_the_pinned_commit(mock_hub):
    mock_hub.answers += [b"whole", b"who"]
    with pytest.raises(InputError, match="not the file that is expected"):
        FILE.fetch()
    assert FILE.fetch().read_bytes() == b"whole"
    assert FILE.fetch() == mock_hub.local  # with no network
    assert [revision for revision, _ in mock_hub.calls] == [FILE.revision] * 2


@pytest.mark.parametrize("code", [errno.EACCES, errno.EROFS, errno.ENOSPC, errno.ENOTDIR])
def test_an_unwritable_cache_is_not_called_a_network_fault(mock_hub, code):
    mock_hub.answers.append(OSError(code, os.strerror(code), "blobs"))
    with pytest.raises(InputError, match=rf"cannot be written here \({os.strerror(code)}.*HF_HOME"):
        FILE.fetch()


def test_a_download_runs_where_ctrl_c_reaches_it(mock_hub, empty_cache, workspace):
    """The hub's client removes its partial file on an exception, which a worker never gets."""
    mock_hub.answers.append(KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        embed(workspace / "clips/wave", "xclip", jobs=2)
    assert [thread for _, thread in mock_hub.calls] == [threading.current_thread()]


def test_what_a_killed_download_left_is_removed(mock_hub, tmp_path):
    blobs = tmp_path / "models--some--model/blobs"
    blobs.mkdir(parents=True)
    for name in ("killed.incomplete", "running.incomplete", "whole"):
        (blobs / name).touch()
        if name != "running.incomplete":
            os.utime(blobs / name, (0, 0))
    mock_hub.answers.append(b"whole")
    FILE.fetch()
    assert sorted(path.name for path in blobs.iterdir()) == ["running.incomplete", "whole"]


def test_telemetry_is_off_before_its_libraries_are_imported():
    program = (
        "import os, sys, vistransfer.encoders._pretrained\n"
        "assert not {'onnxruntime', 'huggingface_hub'} & set(sys.modules)\n"
        "assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'\n"
        "from huggingface_hub.constants import HF_HUB_DISABLE_TELEMETRY as off; assert off"
    )
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
