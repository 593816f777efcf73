"""CPU time and peak memory of the methods between domains, on one thread.

    python benchmarks/representation_scale.py growth        # every method, as the rows grow
    python benchmarks/representation_scale.py large         # 100,000 + 100,000 rows of 800
    python benchmarks/representation_scale.py peer PYTHON   # TCA beside skada's, in PYTHON's venv

Each measurement is a new process. Its time is that of fitting and of mapping or labelling every
row. Its memory is the whole process's, with the interpreter and the float32 input.
"""

import multiprocessing
import resource
import subprocess
import sys
import time
import warnings
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

N_CLASSES = 10
GROWTH_ROWS, GROWTH_WIDTH = (500, 5_000, 50_000), 256
CPU_LIMIT = 20
PEER_SHAPE = 2000, 800


class Cost(NamedTuple):
    seconds: float
    gigabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def make_domains(n_rows, width):
    """Non-negative rows of ten overlapping classes. Ten rows a class of the target have labels."""
    rng = np.random.default_rng(0)
    codes = np.arange(2 * n_rows) % N_CLASSES
    X = rng.random((2 * n_rows, width), dtype=np.float32)
    X *= rng.gamma(2, 0.5, width).astype(np.float32)
    for code in range(N_CLASSES):
        X[code::N_CLASSES] += 0.5 * rng.random(width, dtype=np.float32)
    X[n_rows:] *= rng.uniform(0.7, 1.3, width).astype(np.float32)
    y = np.where(np.arange(len(X)) < n_rows + 10 * N_CLASSES, codes, None)
    return X, y, np.repeat(["source", "target"], n_rows)


def measure(job, n_rows, width):
    job(*make_domains(120, 20))  # loads the compiled loops
    data = make_domains(n_rows, width)
    start = time.process_time()
    job(*data)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(seconds, peak * 1024 / 1e9)


def in_new_process(job, n_rows, width, cpu_limit=600):
    """The cost from `measure`, or in words why there is none."""
    from vistransfer.exceptions import InputError

    def work():
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_limit, cpu_limit))
        try:
            sender.send(measure(job, n_rows, width))
        except InputError:
            sender.send("refused")

    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join()
    if process.exitcode > 0:
        sys.exit("the measurement failed")
    return receiver.recv() if receiver.poll() else f"over {cpu_limit} s"


def jobs():
    """Every method of the family by name, and the forms that an option chooses."""
    from sklearn.utils.validation import has_fit_parameter

    from vistransfer.representation import TCA, mmd
    from vistransfer.selection import list_methods

    def run(estimator, X, y, domain):
        given = {"domain": domain} if has_fit_parameter(estimator, "domain") else {}
        if hasattr(estimator, "fit_transform"):
            return estimator.fit_transform(X, y, **given)
        estimator.fit(X, y, **given)
        return estimator.predict(X) if hasattr(estimator, "predict") else estimator.weights_

    estimators = {m.name: m.build() for m in list_methods() if m.family == "representation"}
    estimators["tca, gaussian"] = TCA(kernel="gaussian")
    found = {name: partial(run, estimator) for name, estimator in estimators.items()}
    return {**found, "mmd": lambda X, y, domain: mmd(*np.split(X, 2))}


def growth(*names):
    print("| rows a domain |", " | ".join(f"{n_rows:,}" for n_rows in GROWTH_ROWS), "|")
    for name, job in sorted(jobs().items()):
        if names and name not in names:
            continue
        cells = ["not run"] * len(GROWTH_ROWS)
        for column, n_rows in enumerate(GROWTH_ROWS):
            result = in_new_process(job, n_rows, GROWTH_WIDTH, CPU_LIMIT)
            cells[column] = str(result)
            if isinstance(result, str) or 10 * result.seconds > CPU_LIMIT:
                break
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


def large():
    for name in ("tca", "tca, gaussian", "mmd", "coral", "gfk"):
        print(f"{name}: {in_new_process(jobs()[name], 100_000, 800)}", flush=True)


def peer(python):
    for name in ("tca", "tca, gaussian"):
        print(f"{name}: {in_new_process(jobs()[name], *PEER_SHAPE)}", flush=True)
    subprocess.run([python, __file__, "skada"], check=True)


def skada():
    from skada import TransferComponentAnalysisAdapter

    def job(X, y, domain):
        tca = TransferComponentAnalysisAdapter(n_components=30)
        return tca.fit_transform(X, sample_domain=np.where(domain == "source", 1, -1))

    print(f"skada's TCA, gaussian: {measure(job, *PEER_SHAPE)}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (growth, large, peer, skada)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    with threadpool_limits(1):
        parts[sys.argv[1]](*sys.argv[2:])
