"""The SVM solvers beside scikit-learn's LIBSVM and LIBLINEAR, and the methods on a large source.

    python benchmarks/svm.py speed
    python benchmarks/svm.py scale [METHOD ...]

Times are CPU seconds on one thread. The rows are drawn: Gaussian classes at unit length.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

from vistransfer.classifier import SVM
from vistransfer.exceptions import InputError
from vistransfer.selection import list_methods
from vistransfer.solvers.svm import solve_kernel_svm, solve_linear_svm

REPEATS = 3
N_SOURCE, N_TARGET, N_LABELLED, WIDTH, N_CLASSES = 100_000, 1000, 30, 512, 3


def draw(n_rows, width, n_classes, gap):
    """Rows whose class means are `gap` standard deviations apart."""
    X = np.random.default_rng(0).standard_normal((n_rows, width))
    y = np.arange(n_rows) % n_classes
    X[np.arange(n_rows), y] += gap / np.sqrt(2)
    X /= np.sqrt(np.einsum("ij,ij->i", X, X))[:, None]
    return X, y


def timed(function):
    start = time.process_time()
    result = function()
    return time.process_time() - start, result


def race(name, ours, peer, objectives):
    """Print the best time of each, run in turn, and the ratio of the objectives they reached."""
    runs = [(timed(ours), timed(peer)) for _ in range(REPEATS)]
    mine, theirs = (min(run[side][0] for run in runs) for side in (0, 1))
    reached, wanted = objectives(runs[0][0][1], runs[0][1][1])
    print(f"| {name} | {mine:.3f} | {theirs:.3f} | {mine / theirs:.2f} | {reached / wanted:.4f} |")


def primal(squared_norm, scores, signs, C):
    return squared_norm / 2 + C * np.maximum(1 - signs * scores, 0).sum()


def race_libsvm(n_rows, width, gap, C):
    X, y = draw(n_rows, width, 2, gap)
    K, signs, size = (
        rbf_kernel(X, gamma=0.5),
        2.0 * y - 1,
        f"{n_rows:,} x {width}, gap {gap}, C = {C}",
    )

    def objectives(ours, peer):
        if isinstance(ours, SVM):
            dual, support = ours.dual_coef_[0], ours.support_vectors_
            mine = dual @ rbf_kernel(support, gamma=0.5) @ dual, ours.decision_function(X)
        else:
            dual = ours.alpha * signs
            mine = dual @ K @ dual, K @ dual + ours.bias
        fitted = K[:, peer.support_] @ peer.dual_coef_[0]
        theirs = fitted[peer.support_] @ peer.dual_coef_[0], fitted + peer.intercept_
        return primal(*mine, signs, C), primal(*theirs, signs, C)

    ours, peer = SVM(kernel="gaussian", bandwidth=2, C=C), SVC(gamma=0.5, C=C)
    given = partial(SVC(kernel="precomputed", C=C).fit, K, y)
    race(f"Gram matrix given, {size}", partial(solve_kernel_svm, K, signs, C), given, objectives)
    race(f"Gaussian `SVM`, {size}", partial(ours.fit, X, y), partial(peer.fit, X, y), objectives)


def race_liblinear(n_rows, width, gap, C):
    X, y = draw(n_rows, width, 2, gap)
    signs = 2.0 * y - 1
    peer = LinearSVC(loss="hinge", C=C, tol=0.1, max_iter=100_000, random_state=0)

    def objectives(ours, peer):
        planes = (ours.weights, ours.bias), (peer.coef_[0], peer.intercept_[0])
        return [primal(w @ w + b * b, X @ w + b, signs, C) for w, b in planes]

    ours = partial(solve_linear_svm, X, signs, C, tol=0.1)
    race(
        f"linear, {n_rows:,} x {width}, gap {gap}, C = {C}",
        ours,
        partial(peer.fit, X, y),
        objectives,
    )


def speed():
    print("| problem | ours | scikit-learn | time ratio | objective ratio |\n|---|---|---|---|---|")
    overlapping = [(500, 64, 2, 1), (4000, 8, 2, 100), (4000, 64, 2, 10), (3000, 512, 4, 10)]
    for problem in [*overlapping, (4000, 8, 8, 10), (4000, 64, 8, 10)]:
        race_libsvm(*problem)
    for problem in [(5000, 16, 2, 10), (20_000, 128, 2, 1), (50_000, 512, 5, 1)]:
        race_liblinear(*problem)


def fit_large(method):
    """Fit one method to two large sources, and describe the outcome. Runs in its own process."""
    X, y = draw(N_SOURCE + N_TARGET, WIDTH, N_CLASSES, 6)
    labels = np.where(np.arange(len(X)) < N_SOURCE + N_LABELLED, y, None)
    domain = np.repeat(["a", "b", "target"], [N_SOURCE // 2, N_SOURCE // 2, N_TARGET])
    estimator = method.build()

    def fit():
        if "source models" not in method.needs:
            return estimator.fit(X, labels, domain=domain)
        n_sources = 2 if "several sources" in method.needs else 1
        rows, classes = (np.split(array[:N_SOURCE], n_sources) for array in (X, y))
        sources = [SVM().fit(*source) for source in zip(rows, classes, strict=True)]
        given = {"sources": sources, "source_rows": rows, "grid": (4, 4)}
        estimator.set_params(**{name: given[name] for name in given.keys() & method.option_names})
        return estimator.fit(X[N_SOURCE:], labels[N_SOURCE:])

    start = time.process_time()
    try:
        outcome = f"{100 * fit().score(X[-900:], y[-900:]):.1f}% right"
    except InputError as error:
        outcome = f"refused: {error}"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return f"| `{method.name}` | {time.process_time() - start:.1f} | {peak:.2f} | {outcome} |"


def scale(*names):
    print("| method | CPU-s | peak GB | outcome |\n|---|---|---|---|")
    for method in list_methods():
        if method.family == "classifier" and method.command and (method.name in names or not names):
            with ProcessPoolExecutor(1, initializer=threadpool_limits, initargs=(1,)) as pool:
                print(pool.submit(fit_large, method).result(), flush=True)


if __name__ == "__main__":
    command, *arguments = sys.argv[1:] or ["speed"]
    with threadpool_limits(1):
        {"speed": speed, "scale": scale}[command](*arguments)
