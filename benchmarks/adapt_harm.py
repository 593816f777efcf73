"""Whether `adapt` does harm: every data set, in every situation, with 0 to 10 labels a class.

    python benchmarks/adapt_harm.py [--seed N] [--rows FILE]

The baseline is logistic regression on the source, which never sees the target. Hidden target rows
are passed without their labels and then tested, so the figures are transductive.
"""

import argparse
import json
import warnings
from collections import defaultdict
from dataclasses import astuple

import adapt_data as data
import numpy as np
from adapt import header, row
from adapt_situations import SITUATIONS
from sklearn.metrics import balanced_accuracy_score

from vistransfer.tasks import AdaptedClassifier

MOST_ROWS, LABELS, AT_RANDOM = 500, (0, 1, 3, 10), "5 at random"
LARGE_LOSS = 3


def domain_pairs():
    """Each pair's name, whether its domains differ, the source and the target."""
    shifted = {
        "office-surf": data.office_pairs()[::3],
        "digits": data.digit_pairs(),
        "text": data.text_pairs()[:1],
        "office-images": data.image_pairs()[:1],
        "skeletons": data.skeleton_views()[:1],
    }
    halved = {
        "office-surf": data.surf("amazon"),
        "digits": data.digit_pairs()[0][0],
        "text": data.text_pairs()[0][0],
        "mfeat": data.mfeat("fou"),
        "caltech256": data.caltech256(),
        "jhmdb": data.actions("jhmdb"),
        "ucf101": data.actions("ucf101"),
    }
    for name, pairs in shifted.items():
        yield from ((name, True, *pair) for pair in pairs)
    for name, rows in halved.items():
        yield name, False, *data.halves(rows)[0]


def problems(seed):
    for number, (name, is_shifted, *pair) in enumerate(domain_pairs()):
        for index, situation in enumerate(SITUATIONS):
            rng = np.random.default_rng([seed, number, index])
            source, target = (
                rows.take(np.sort(rng.permutation(len(rows))[:MOST_ROWS]))
                for rows in situation(*pair, rng)
            )
            taught = np.isin(target.labels, source.labels)
            if len(set(source.labels)) < 2 or taught.sum() < 12:
                continue
            about = {"data": name, "shifted": is_shifted, "situation": situation.__name__}
            for labels in LABELS:
                shown = data.drawn(source, target.take(taught), labels, rng).shown
                problem = data.Problem([source], target, np.flatnonzero(taught)[shown])
                if len(problem.test) >= 10:
                    yield about | {"labels": labels}, problem
            if index == 0:
                shown = rng.permutation(len(target))[:5]
                yield about | {"labels": AT_RANDOM}, data.Problem([source], target, shown)


def measure(problem):
    model, test = AdaptedClassifier.fit(problem.sources, problem.given), problem.test
    untouched = AdaptedClassifier.fit(
        problem.sources, problem.given, method="source-only", validate=False
    )
    found = {**model.baseline_predictions(test), "auto": model.predict(test)}
    found["source-only"] = untouched.predict(test)
    scores = {name: 100 * np.mean(labels == test.labels) for name, labels in found.items()}
    own, plain = (balanced_accuracy_score(test.labels, found[n]) for n in ("auto", "source-only"))
    told, over = model.gain, scores["auto"] - scores.get(model.estimator.baseline_, np.nan)
    return {
        "method": model.method,
        "baseline": scores["source-only"],
        "gain": scores["auto"] - scores["source-only"],
        "balanced": 100 * (own - plain),
        "overconfidence": 100 * model.predict_proba(test).max(axis=1).mean() - scores["auto"],
        "covered": told and bool(told.low <= over / 100 <= told.high),
        "false claim": bool(told and told.low > 0 and over < -LARGE_LOSS),
        "tested": len(test),
        "told": told and [100 * own for own in astuple(told)],
        "over its baseline": over,
    }


def table(results, key):
    groups = defaultdict(list)
    for result in results:
        groups[result[key]].append(result)
    columns = ["baseline", "gain", "balanced", "overconfidence"]
    header(key, "fits", *columns, "worst", f"over {LARGE_LOSS} lost", "false claims", "covered")
    for name, own in {**groups, "all": results}.items():
        gains = np.array([result["gain"] for result in own])
        covered = [result["covered"] for result in own if result["covered"] is not None]
        row(
            str(name).replace("_", " "),
            len(own),
            *(np.mean([result[column] for result in own]) for column in columns),
            gains.min(),
            np.count_nonzero(gains < -LARGE_LOSS),
            sum(result["false claim"] for result in own),
            f"{sum(covered)} of {len(covered)}" if covered else "-",
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2, help="the rules were shaped on 0 and 1")
    parser.add_argument("--rows", type=argparse.FileType("w"), help="for each fit, a line of JSON")
    arguments, results = parser.parse_args(), []
    for about, problem in problems(arguments.seed):
        results.append(about | measure(problem))
        if arguments.rows:
            print(json.dumps(results[-1]), file=arguments.rows, flush=True)
    for key in ("situation", "labels", "shifted"):
        table(results, key)
