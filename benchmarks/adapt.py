"""The accuracy of `adapt`, as Markdown tables. Needs $VISTRANSFER_DATA.

    python benchmarks/adapt.py [labels | bad-sources | no-labels | methods [NAME...] | shift]

Hidden target rows are passed without their labels and then tested, so figures are transductive.
"""

import sys
import time
import warnings
from collections import defaultdict
from dataclasses import replace

import numpy as np
from adapt_data import OFFICE, Problem, drawn, office_pairs, office_splits, spoiled, surf
from scipy.stats import spearmanr

from vistransfer import stack_domains
from vistransfer.exceptions import InputError
from vistransfer.selection import ClassifierGuard, FeaturePreparation, get_method, list_methods
from vistransfer.selection._adaptation.assembling import RawEvidence
from vistransfer.selection._adaptation.building import COMMAND, fit_method
from vistransfer.selection._adaptation.preparation import check_optional_sources
from vistransfer.tasks import AdaptedClassifier, measure_shift

TRIALS = range(3)
BASELINES = ["source-only", "target-only", "pooled"]
COLUMNS = [*BASELINES, "auto", "confidence"]
UNLABELLED_COLUMNS = ["source-only", "auto", "confidence"]


def row(*cells):
    print("| " + " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in cells) + " |")
    sys.stdout.flush()


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def run(problem):
    """The model that `auto` makes, and its accuracy and its baselines' in percent."""
    model, test = AdaptedClassifier.fit(problem.sources, problem.given), problem.test
    found = {"auto": model.predict_proba(test), **model.baseline_probabilities(test)}
    classes = np.array(model.classes)
    scores = {n: 100 * np.mean(classes[p.argmax(1)] == test.labels) for n, p in found.items()}
    return model, scores | {"confidence": 100 * found["auto"].max(axis=1).mean()}


def mean(results, name):
    values = [scores[name] for scores in results if name in scores]
    return np.mean(values) if len(values) == len(results) else "-"


def covers(model, scores):
    """Whether the interval that the user is told holds the gain on the test rows."""
    gain = (scores["auto"] - scores[model.estimator.baseline_]) / 100
    return model.gain.low <= gain <= model.gain.high


def labels():
    """Office-Caltech with 3 target labels a class."""
    by_pair, covered = defaultdict(list), []
    for problem in office_splits(TRIALS):
        model, scores = run(problem)
        by_pair[f"{problem.sources[0].name} to {problem.target.name}"].append(scores)
        covered.append(covers(model, scores))
    by_pair["mean"] = [scores for results in by_pair.values() for scores in results]
    header("pair", *COLUMNS)
    for pair, results in by_pair.items():
        row(pair, *(mean(results, name) for name in COLUMNS))
    print(f"\nThe reported interval held the test gain in {sum(covered)} of {len(covered)} fits.")


def bad_sources():
    """The same, with sources that have nothing to teach."""
    rng, results = np.random.default_rng(0), defaultdict(list)
    for problem in office_splits(TRIALS[:2]):
        (good,) = problem.sources
        other = surf(next(n for n in OFFICE if n not in (good.name, problem.target.name)))
        other = other.take(rng.permutation(len(other))[: len(good)])
        kinds = ("shuffled labels", "swapped classes", "shuffled features")
        bad = [spoiled(other, how, rng) for how in kinds]
        settings = {
            "shuffled labels": replace(problem, sources=[spoiled(good, kinds[0], rng)]),
            "one good, three bad": replace(problem, sources=[*bad, good]),
            "the same, no labels": Problem([*bad, good], problem.target, problem.shown[:0]),
        }
        for name, setting in settings.items():
            model, scores = run(setting)
            shares = model.source_shares
            scores |= {
                "dropped": 100
                * np.mean([s in model.estimator.dropped_ for s in shares if s in kinds]),
                "first": 100.0 * (shares.get(good.name, 0) > max(shares.get(s, 0) for s in kinds)),
                "share": 100 * shares.get(good.name, 0),
            }
            results[name].append(scores)
    header("sources", "target-only", "auto", "bad dropped", "good one first", "its share")
    for name, own in results.items():
        row(name, *(mean(own, key) for key in ("target-only", "auto", "dropped", "first", "share")))


def no_labels():
    """Office-Caltech with all of the source's labels, and none of the target's."""
    header("pair", *UNLABELLED_COLUMNS)
    results = []
    for source, target in office_pairs():
        results.append(run(drawn(source, target, 0, np.random.default_rng(0)))[1])
        row(f"{source.name} to {target.name}", *(results[-1][key] for key in UNLABELLED_COLUMNS))
    row("mean", *(mean(results, key) for key in UNLABELLED_COLUMNS))


def prepared(problem, standardise):
    """What `adapt` hands to a named method, made once for all of them."""
    domains = {source.name: (source.vectors, source.labels) for source in problem.sources}
    stacked = stack_domains({**domains, "target": (problem.target.vectors, problem.given.labels)})
    data = check_optional_sources(ClassifierGuard(), *stacked)
    raw = RawEvidence(data, {}, {}, "target", 0)
    preparation = raw.fitted(FeaturePreparation(standardise=standardise), data.classes)
    evidence = raw.under(preparation, data.classes)
    return evidence, preparation.transform(problem.test.vectors), problem.test.labels


def three_sources():
    """Each Office domain from the other three."""
    for target in OFFICE:
        own = [problem for problem in office_splits([0]) if problem.target.name == target]
        yield replace(own[0], sources=[problem.sources[0] for problem in own])


def methods(*names):
    """Every `--method` with its defaults, as with `--no-validate`, on the first split."""
    chosen = [get_method(name) for name in names] or list_methods(COMMAND)
    one, three = list(office_splits([0])), list(three_sources())
    cases = {
        (n, kind): [prepared(problem, kind) for problem in problems]
        for n, problems in ((1, one), (3, three))
        for kind in ("domain", "scale")
    }
    header("method", "one source", "three sources", "CPU-s a fit")
    for method in (method for method in chosen if method.family != "crossview"):
        kind = "scale" if "non-negative features" in method.needs else "domain"
        several = "several sources" in method.needs or method.name in BASELINES
        start = time.process_time()
        try:
            first = accuracy(method, cases[1, kind])
        except InputError as error:
            row(f"`{method.name}`", error, "", "")
            continue
        seconds = (time.process_time() - start) / len(one)
        second = accuracy(method, cases[3, kind]) if several else ""
        row(f"`{method.name}`", first, second, f"{seconds:.2f}")
    if not names:
        row("`auto`", *(mean([run(p)[1] for p in each], "auto") for each in (one, three)), "")


def accuracy(method, cases):
    return 100 * np.mean([np.mean(fit_method(method, {}, e).predict(X) == y) for e, X, y in cases])


def shift():
    """Whether the ranking follows the sources' accuracy, and how often halves of one set differ."""
    header("target", "source", "MMD", "separability", "accuracy")
    found = []
    for target in OFFICE:
        for own in measure_shift(surf(target), [surf(name) for name in OFFICE if name != target]):
            row(target, own.source, f"{own.mmd:.4f}", f"{own.separability:.2f}", 100 * own.accuracy)
            found.append((own.mmd, own.accuracy))
    print(f"\nRank correlation of MMD and accuracy: {spearmanr(found).statistic:.2f}")
    rng, rows, alarms = np.random.default_rng(0), surf("amazon"), 0
    rows = replace(rows, labels=np.full(len(rows), None))
    for _ in range(200):
        a, b = np.split(rng.permutation(len(rows))[:100], [40])
        alarms += measure_shift(rows.take(a), rows.take(b))[0].verdict != "none found"
    print(f"Shifts found between 40 and 60 rows of amazon: {alarms} in 200 draws")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {
        f.__name__.replace("_", "-"): f for f in (labels, bad_sources, no_labels, methods, shift)
    }
    for part in sys.argv[1:2] or parts:
        parts[part](*sys.argv[2:])
