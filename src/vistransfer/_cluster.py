"""A Dask cluster as an ordinary executor."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from typing import Any

from vistransfer import __version__
from vistransfer._extras import import_extra
from vistransfer.exceptions import InputError, VistransferWarning

_CONNECT_SECONDS = 10


class ClusterExecutor(Executor):
    """Runs tasks on a cluster's workers. A task whose worker dies runs again on another."""

    def __init__(self, client: Any) -> None:
        self.threads = sum(client.nthreads().values())
        # Dask would merge equal calls, and hash their arguments to find them.
        self._executor = client.get_executor(pure=False)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._executor.submit(function, *args, **kwargs)


@contextmanager
def connect(address: str | None) -> Iterator[Executor | None]:
    """An executor for the Dask scheduler at `address`, or None for None."""
    if address is None:
        yield None
        return
    distributed = import_extra("distributed", "`cluster`")
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("`cluster` takes a scheduler's address, such as tcp://127.0.0.1:8786")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error})") from error
    with client:
        if not client.nthreads():
            message = f"{address} has no workers; waiting for one (dask worker {address})"
            warnings.warn(message, VistransferWarning, stacklevel=3)
            client.wait_for_workers(1)
        _check_versions(client)
        try:
            yield ClusterExecutor(client)
        except distributed.KilledWorker as error:
            cause = "one task ended every worker that tried it; they may be short of memory"
            raise InputError(f"{address}: {cause}") from error
        except (CancelledError, distributed.client.ClosedClientError) as error:
            cause = "the scheduler has gone; finished work is kept, so run this again"
            raise InputError(f"{address}: {cause}") from error


def jobs_for(executor: Executor | None, jobs: int | None) -> int | None:
    """The `jobs` to give `run_tasks`: the caller's choice, or else the cluster's threads."""
    return executor.threads if jobs is None and isinstance(executor, ClusterExecutor) else jobs


def _check_versions(client: Any) -> None:
    def installed() -> str:  # a local function travels whole, so it runs without vistransfer
        try:
            import vistransfer
        except ImportError:
            return "no vistransfer"
        return f"vistransfer {vistransfer.__version__}"

    for worker, found in client.run(installed, on_error="ignore").items():
        if found != f"vistransfer {__version__}":
            raise InputError(f"the worker {worker} has {found}; install {__version__} there")
