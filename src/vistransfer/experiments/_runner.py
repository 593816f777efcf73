"""Running an experiment's trials in parallel, and keeping those that have finished."""

import hashlib
import json
import pickle
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from vistransfer import __version__
from vistransfer._cluster import jobs_for
from vistransfer._parallel import run_tasks, track
from vistransfer._storage import write_text
from vistransfer._typing import StrPath

Task = TypeVar("Task")


@dataclass(frozen=True)
class Runner:
    """Where an experiment's trials run, and where their results are kept.

    Parameters
    ----------
    out : str or Path, default=None
        The output folder. Each finished trial is kept under ``out/trials`` and is not run again
        while its data, its options and the version of vistransfer stay the same. None keeps none.
    jobs : int, default=None
        Trials run at once. None uses every core.
    executor : concurrent.futures.Executor, default=None
        Runs the trials in place of local threads.
    """

    out: StrPath | None = None
    jobs: int | None = None
    executor: Executor | None = None

    def map(
        self, function: Callable[[Task], Any], tasks: Iterable[Task], description: str = "Trials"
    ) -> list[Any]:
        """``function(task)`` for each task, in order, as JSON gives it back: arrays become lists.

        The pickled form of `function` and of the task identifies a trial. Bind the data with
        ``functools.partial``, as arrays and not as file names, and put the seed in the task.

        Parameters
        ----------
        function : callable
            Runs one trial.
        tasks : iterable
            The argument of each trial.
        description : str, default="Trials"
            The label of the progress bar.
        """
        tasks = list(tasks)
        paths = self._paths(function, tasks)
        results = {index: kept for index, path in enumerate(paths) if (kept := _read(path))}
        missing = [index for index in range(len(tasks)) if index not in results]
        jobs = jobs_for(self.executor, self.jobs)
        fresh = run_tasks(function, (tasks[i] for i in missing), jobs=jobs, executor=self.executor)
        for result, index in zip(track(fresh, len(missing), description), missing, strict=True):
            text = json.dumps({"result": result}, default=lambda array: array.tolist())
            if paths:
                write_text(paths[index], text)
            results[index] = json.loads(text)
        return [results[index]["result"] for index in range(len(tasks))]

    def _paths(self, function: Callable[..., Any], tasks: list[Any]) -> list[Path]:
        if self.out is None:
            return []
        shared = _digest((__version__, function))
        return [Path(self.out, "trials", f"{_digest((shared, task))}.json") for task in tasks]


def _digest(value: Any) -> str:
    digest = hashlib.sha256()
    pickler = pickle.Pickler(SimpleNamespace(write=digest.update), protocol=5)
    pickler.fast = True  # no memo: equal values hash alike whether or not they are one object
    pickler.dump(value)
    return digest.hexdigest()[:32]


def _read(path: Path) -> dict[str, Any] | None:
    try:
        return {"result": json.loads(path.read_bytes())["result"]}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
