"""Running tasks on several cores, and showing how far they have got."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import ContextVar
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from vistransfer.exceptions import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

# The command sets this to a function like rich.progress.track; the library alone is silent.
progress_display: ContextVar[Callable[..., Iterable[Any]] | None] = ContextVar(
    "progress_display", default=None
)


def track(steps: Iterable[Task], total: int, description: str) -> Iterable[Task]:
    """Pass `steps` through, under a progress bar if the caller has asked for one."""
    display = progress_display.get()
    return display(steps, total=total, description=description) if display and total else steps


def worker_count(jobs: int | None) -> int:
    """`jobs`, or for None and -1 the number of cores that this process may use."""
    if jobs is None or jobs == -1:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    if jobs < 1:
        raise InputError(f"jobs must be at least 1, or -1 for all cores; got {jobs}")
    return jobs


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Iterator[Result]:
    """Yield ``function(task)`` in the tasks' order, with at most ``4 * jobs`` in flight.

    The default executor is a pool of threads: the decoder, ONNX Runtime, OpenCV, BLAS and the
    compiled solvers all release the interpreter lock, and threads share one copy of a network.
    """
    workers = worker_count(jobs)
    in_flight: deque[Future[Result]] = deque()
    with ExitStack() as stack:
        if executor is None:
            if workers > 1:
                stack.enter_context(threadpool_limits(1))
            executor = ThreadPoolExecutor(workers)
            stack.callback(executor.shutdown, wait=False)
        stack.callback(lambda: [future.cancel() for future in in_flight])
        for task in tasks:
            in_flight.append(executor.submit(function, task))
            if len(in_flight) >= 4 * workers:
                yield in_flight.popleft().result()
        while in_flight:
            yield in_flight.popleft().result()
