"""What a method draws from its source: accuracy with the real one, and with Gaussian noise for it.

    python benchmarks/related_or_noise.py [METHOD...]

Office-Caltech's first split: 20 or 8 source rows and 3 target labels a class. "Three sources"
adapts each domain from the other three.
"""

import sys
import warnings

import numpy as np
from adapt_data import OFFICE, office_splits
from sklearn.preprocessing import normalize, scale

from vistransfer import stack_domains
from vistransfer.representation import DomainPipeline
from vistransfer.selection import get_method

METHODS = ("target-only", "source-only", "pooled", "dcddl", "self-taught", "task-tradaboost")


def prepared(X):
    return normalize(scale(np.sqrt(X / X.sum(axis=1, keepdims=True))))


def accuracy(model, problem, sources, noise):
    rng, target = np.random.default_rng(0), prepared(problem.target.vectors)
    domains = {"target": (target, problem.given.labels)}
    for source in sources:
        rows = normalize(rng.normal(size=source.X.shape)) if noise else prepared(source.vectors)
        domains[source.name] = rows, source.labels
    model.fit(*stack_domains(domains))
    return model.score(np.delete(target, problem.shown, axis=0), problem.test.labels)


def main(*names):
    problems = list(office_splits([0]))
    one = [(problem, problem.sources) for problem in problems]
    by_target = ([p for p in problems if p.target.name == name] for name in OFFICE)
    three = [(own[0], [problem.sources[0] for problem in own]) for own in by_target]
    print("| method | one source | noise | three sources |\n|---|---|---|---|")
    for name in names or METHODS:
        model = get_method(name).build()
        model = model if hasattr(model, "predict") else DomainPipeline(model)
        means = (
            np.mean([accuracy(model, *case, noise) for case in cases])
            for cases, noise in ((one, False), (one, True), (three, False))
        )
        print(f"| `{name}` |", *(f"{100 * mean:.1f} |" for mean in means), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
