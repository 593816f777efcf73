"""Containers: CPU quotas, and users with no writable folder."""

import os
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from numba.core import caching

from tests.media.files import save, scene
from vistransfer import _parallel
from vistransfer._parallel import run_tasks, warn_caller, worker_count
from vistransfer._storage import cache_directory
from vistransfer.exceptions import InputError
from vistransfer.media import scanning
from vistransfer.media.item import Item
from vistransfer.media.windows import span_of
from vistransfer.solvers.compiling import compiled


@pytest.fixture
def quota_of_three_cores(tmp_path, monkeypatch):
    """A host with 64 cores, seen from ``docker run --cpus 2.5``."""
    (limit := tmp_path / "cpu.max").write_text("250000 100000\n")

    def redirected(function):
        return lambda path, *args, **kwargs: function(
            limit if path == "/sys/fs/cgroup/cpu.max" else path, *args, **kwargs
        )

    monkeypatch.setattr("builtins.open", redirected(open))
    monkeypatch.setattr(os.path, "exists", redirected(os.path.exists))
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(os, "environ", {})


def test_a_cpu_quota_limits_the_workers(quota_of_three_cores):
    assert (worker_count(None), worker_count(8)) == (3, 8)


@pytest.mark.parametrize(("chosen", "expected"), [({}, [3]), ({"OMP_NUM_THREADS": "8"}, [])])
def test_a_cpu_quota_limits_blas_unless_the_user_chose(
    quota_of_three_cores, monkeypatch, chosen, expected
):
    os.environ.update(chosen)
    monkeypatch.setattr(_parallel, "threadpool_limits", (limits := []).append)
    _parallel.keep_blas_within_quota()
    assert limits == expected
    assert os.environ["OMP_NUM_THREADS"] == chosen.get("OMP_NUM_THREADS", "3")


def test_loops_compile_where_no_folder_is_writable(monkeypatch):
    def refuse(locator):
        raise PermissionError

    def double(x):
        return 2 * x

    assert compiled()(double).stats.cache_path
    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert compiled()(double).stats.cache_path is None
    assert compiled()(double).py_func(2) == 4


def test_every_loop_is_compiled_that_way():
    source = Path(_parallel.__file__).parent
    direct = [path.name for path in source.rglob("*.py") if b"cache=True" in path.read_bytes()]
    assert direct == ["compiling.py"]


def test_a_user_with_no_home_can_name_the_cache(monkeypatch):
    monkeypatch.setattr(os.path, "expanduser", str)  # what it does for an unknown user
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("VISTRANSFER_CACHE", "/data/cache")
    assert cache_directory() == Path("/data/cache")
    monkeypatch.delenv("VISTRANSFER_CACHE")
    with pytest.raises(InputError, match="set VISTRANSFER_CACHE"):
        cache_directory()


def test_threads_scan_videos_at_the_same_time(tmp_path, monkeypatch):
    both_are_reading, read = threading.Barrier(2, timeout=10), scanning._read

    def meeting(*arguments):
        both_are_reading.wait()
        return read(*arguments)

    monkeypatch.setattr(scanning, "_read", meeting)
    items = [Item(save(tmp_path / name, scene(12))) for name in ("a.mp4", "b.ts")]
    assert list(run_tasks(span_of, items, jobs=2)) == [pytest.approx((0, 1))] * 2


def test_a_task_warns_in_the_callers_thread():
    threads = []
    with warnings.catch_warnings(), ThreadPoolExecutor(1) as elsewhere:
        warnings.showwarning = lambda *_: threads.append(threading.current_thread())
        list(run_tasks(warn_caller, [UserWarning("careful")], executor=elsewhere))
    assert threads == [threading.current_thread()]
