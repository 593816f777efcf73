"""Running networks on a GPU: many threads decode, and their frames go through in batches."""

import re
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import numpy as np

from vistransfer._extras import import_extra
from vistransfer._parallel import worker_count
from vistransfer._typing import Array
from vistransfer.encoders._base import Encoder
from vistransfer.encoders._combined import CombinedEncoder, parts_of
from vistransfer.exceptions import InputError

BATCH_CLIPS = 16

# PyTorch's name for the device on which this task runs its networks.
current_device: ContextVar[str | None] = ContextVar("current_device", default=None)


class Batcher:
    """Joins the calls that threads make while the network is busy into its next batch.

    A batch that runs out of memory is tried again in halves, and later ones stay that small.
    """

    def __init__(self, network: Callable[[Array], Array]) -> None:
        self._network = network
        self._waiting: deque[tuple[Array, Future[Array]]] = deque()
        self._most = BATCH_CLIPS
        self._busy = threading.Lock()

    def __call__(self, rows: Array) -> Array:
        result: Future[Array] = Future()
        self._waiting.append((rows, result))
        while not result.done():
            with self._busy:
                if not result.done():
                    self._run_batch()
        return result.result()

    def _run_batch(self) -> None:
        batch = [self._waiting.popleft()]
        shape = batch[0][0].shape[1:]
        while self._waiting and len(batch) < self._most and self._waiting[0][0].shape[1:] == shape:
            batch.append(self._waiting.popleft())
        inputs, results = zip(*batch, strict=True)
        try:
            outputs = self._network(np.concatenate(inputs))
            shares = np.split(outputs, np.cumsum(list(map(len, inputs)))[:-1])
        except BaseException as error:  # every caller in the batch is waiting for an outcome
            if isinstance(error, MemoryError) and len(batch) > 1:
                self._most = len(batch) // 2
                self._waiting.extendleft(reversed(batch))
                return
            for result in results:
                result.set_exception(error)
        else:
            for result, share in zip(results, shares, strict=True):
                result.set_result(share)


class DeviceExecutor(Executor):
    """Another executor, whose tasks run their networks on `device`."""

    def __init__(self, device: str, executor: Executor) -> None:
        self.device, self.executor = device, executor

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self.executor.submit(_call_on, self.device, function, *args, **kwargs)


@contextmanager
def on_device(
    device: str, jobs: int | None, executor: Executor | None
) -> Iterator[tuple[int | None, Executor | None]]:
    """The `jobs` and `executor` that run tasks on `device`, here or on `executor`'s workers."""
    if device == "cpu":
        yield jobs, executor
    elif not re.fullmatch(r"cuda(:[0-9]+)?", device):
        raise InputError(f"the device must be cpu, cuda or cuda:N; got {device!r}")
    elif executor:
        executor.submit(check_device, device).result()
        yield jobs, DeviceExecutor(device, executor)
    else:
        check_device(device)
        # A thread waits while its clip is in a batch, so these come on top of the decoding ones.
        threads = worker_count(jobs) + BATCH_CLIPS
        pool = ThreadPoolExecutor(threads)
        try:
            yield threads, DeviceExecutor(device, pool)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def check_device(device: str) -> None:
    torch = import_extra("torch", f"`device` {device}")
    import_extra("transformers", f"`device` {device}")
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if int(device.partition(":")[2] or 0) >= count:
        cause = f"finds {count or 'no'} GPU" if torch.version.cuda else "was built without CUDA"
        raise InputError(f"`device` {device}: no such GPU; PyTorch {torch.__version__} {cause}")


def for_device(encoder: Encoder, device: str) -> Encoder:
    """For a GPU, the encoder with its networks in half precision."""
    if device == "cpu":
        return encoder
    if not any(hasattr(part, "precision") for part in parts_of(encoder)):
        raise InputError(f"`device` {device}: only xclip, vjepa, dinov2 and hf:NAME run on a GPU")
    half: dict[str, Any] = {"precision": "float16"}
    parts = [replace(p, **half) if hasattr(p, "precision") else p for p in parts_of(encoder)]
    return (
        replace(encoder, parts=tuple(parts)) if isinstance(encoder, CombinedEncoder) else parts[0]
    )


def check_runs_on(encoder: Encoder, device: str, owner: object) -> None:
    """Refuse a GPU for a stored encoder whose vectors it would not reproduce."""
    if for_device(encoder, device).fingerprint != encoder.fingerprint:
        raise InputError(
            f"{owner}: its vectors are not of half precision, as those from a GPU are; "
            "leave `device` out, or start afresh with it"
        )


def _call_on(device: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    token = current_device.set(device)
    try:
        return function(*args, **kwargs)
    finally:
        current_device.reset(token)
