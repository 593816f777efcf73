"""CPU time and peak memory of the `adapt` command as the data grow, on one thread.

    python benchmarks/adapt_scale.py

The rows are synthetic: 10 overlapping classes in 512 features, and a target that has moved. Last,
500 classes in 128 features, beside one logistic regression of scikit-learn on the same rows.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from processes import measure as measure_process
from processes import vistransfer

N_CLASSES, WIDTH = 10, 512
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
PEER = """import sys, time, numpy as np
from sklearn.linear_model import LogisticRegression
X, y = (np.concatenate([np.load(path)[key] for path in sys.argv[1:]]) for key in ("X", "label"))
start = time.process_time()
LogisticRegression(max_iter=1000).fit(X, y)
print(time.process_time() - start)"""
RUNS = [  # source rows, target rows, target labels a class, arguments
    (1_000, 1_000, 3, []),
    (1_000, 1_000, 0, []),
    (10_000, 10_000, 3, []),
    (10_000, 10_000, 0, []),
    (100_000, 1_000, 3, []),
    (100_000, 1_000, 3, ["--method", "pooled", "--no-validate"]),
]


def write_rows(path, n_rows, n_labelled, seed, n_classes=N_CLASSES, width=WIDTH, apart=0.12):
    means = np.random.default_rng(0).normal(0, apart, (n_classes, width))
    rng = np.random.default_rng(seed)
    means += rng.normal(0, 0.06, means.shape) + rng.normal(0, 0.3, width)
    codes = np.arange(n_rows) % n_classes
    X = rng.standard_normal((n_rows, width), dtype="f4")
    X += means.astype("f4")[codes]
    np.savez(path, X=X, label=np.where(np.arange(n_rows) < n_labelled, codes.astype("U3"), ""))


def measure(folder, n_source, n_target, per_class, arguments):
    source, target, model = (Path(folder, name) for name in ("source.npz", "target.npz", "model"))
    write_rows(source, n_source, n_source, 1)
    write_rows(target, n_target, per_class * N_CLASSES, 2)
    command = ["adapt", "--source", source, "--target", target, "-o", model, *arguments]
    used = vistransfer(*command, **ONE_THREAD)
    return used.cpu_seconds, used.megabytes / 1024, model.stat().st_size / 2**20


def many_classes(folder):
    """Both are whole processes. The peer gets every row's label."""
    source, target, whole = (Path(folder, f"{name}.npz") for name in ("source", "target", "whole"))
    shape = {"n_classes": 500, "width": 128, "apart": 0.4}
    write_rows(source, 4000, 4000, 1, **shape)
    write_rows(whole, 4000, 4000, 2, **shape)
    peer = measure_process(sys.executable, "-c", PEER, source, whole, **ONE_THREAD)
    print(f"scikit-learn: {peer.cpu_seconds:.1f} CPU-s, of which {float(peer.output):.1f} in fit")
    for per_class in (0, 3):
        write_rows(target, 4000, 500 * per_class, 2, **shape)
        command = ["adapt", "--source", source, "--target", target, "-o", Path(folder, "model")]
        used = vistransfer(*command, **ONE_THREAD)
        print(f"adapt, {per_class} labels a class: {used.cpu_seconds:.1f} CPU-s")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        many_classes(folder)
    print("| source rows | target rows | labels a class | method | CPU-s | peak GiB | model MiB |")
    for run in RUNS:
        with TemporaryDirectory() as folder:
            seconds, peak, size = measure(folder, *run)
        sizes, method = " | ".join(f"{n:,}" for n in run[:3]), " ".join(run[3][1:]) or "auto"
        print(f"| {sizes} | `{method}` | {seconds:.0f} | {peak:.2f} | {size:.1f} |", flush=True)
