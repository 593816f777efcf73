"""CPU time and peak memory of the `adapt` command as the data grow, on one thread.

    python benchmarks/adapt_scale.py

The rows are synthetic: 10 overlapping classes in 512 features, and a target that has moved.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from processes import vistransfer

N_CLASSES, WIDTH = 10, 512
RUNS = [  # source rows, target rows, target labels a class, arguments
    (1_000, 1_000, 3, []),
    (1_000, 1_000, 0, []),
    (10_000, 10_000, 3, []),
    (10_000, 10_000, 0, []),
    (100_000, 1_000, 3, []),
    (100_000, 1_000, 3, ["--method", "pooled", "--no-validate"]),
]


def write_rows(path, n_rows, n_labelled, seed):
    means = np.random.default_rng(0).normal(0, 0.12, (N_CLASSES, WIDTH))
    rng = np.random.default_rng(seed)
    means += rng.normal(0, 0.06, means.shape) + rng.normal(0, 0.3, WIDTH)
    codes = np.arange(n_rows) % N_CLASSES
    X = rng.standard_normal((n_rows, WIDTH), dtype="f4")
    X += means.astype("f4")[codes]
    np.savez(path, X=X, label=np.where(np.arange(n_rows) < n_labelled, codes.astype("U2"), ""))


def measure(folder, n_source, n_target, per_class, arguments):
    source, target, model = (Path(folder, name) for name in ("source.npz", "target.npz", "model"))
    write_rows(source, n_source, n_source, 1)
    write_rows(target, n_target, per_class * N_CLASSES, 2)
    command = ["adapt", "--source", source, "--target", target, "-o", model, *arguments]
    used = vistransfer(*command, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    return used.cpu_seconds, used.megabytes / 1024, model.stat().st_size / 2**20


if __name__ == "__main__":
    print("| source rows | target rows | labels a class | method | CPU-s | peak GiB | model MiB |")
    for run in RUNS:
        with TemporaryDirectory() as folder:
            seconds, peak, size = measure(folder, *run)
        sizes, method = " | ".join(f"{n:,}" for n in run[:3]), " ".join(run[3][1:]) or "auto"
        print(f"| {sizes} | `{method}` | {seconds:.0f} | {peak:.2f} | {size:.1f} |", flush=True)
