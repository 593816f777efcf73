"""The two studies that train on all pairs: whitening, and the full scale."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from vistransfer._typing import Array
from vistransfer.experiments._curves import standard_error
from vistransfer.experiments._findings import Findings, percent
from vistransfer.experiments._study.claims import Claim, judge, leads
from vistransfer.experiments._study.trials import METRICS, Method, Trials


def whitening(findings: Findings, trials: Trials) -> list[Claim]:
    findings.add_heading("Whitening")
    findings.add_text("Accuracy (%) after training on all pairs, without and with whitening (dns).")
    spaces = list(product((*trials.semantic_spaces, "raw"), ("", " dns")))
    scores = {
        (space + suffix, metric): trials.on_all_pairs(Method(space, metric, dns=bool(suffix)))
        for (space, suffix), metric in product(spaces, METRICS)
    }
    _record(findings, "whitening", ("space", "metric"), scores, trials.target.tested)
    rows = [space + suffix for space, suffix in spaces]
    findings.add_table(
        ["space", *METRICS],
        ([row, *(percent(scores[row, metric][:, 0].mean()) for metric in METRICS)] for row in rows),
    )

    accuracy = _accuracies(scores)
    gains = np.array(
        [scores[f"{row} dns", m][:, 0] - scores[row, m][:, 0] for row in rows[::2] for m in METRICS]
    )
    helped = (gains.mean(axis=1) > 0).sum()
    best = "hierarchy dns ldml"
    rival = max(set(accuracy) - {best}, key=lambda name: (accuracy[name].mean(), name))
    return [
        judge(
            "Whitening helps on average (in the paper, in 22 of 24 cells)",
            {f"helps in {helped} of {len(gains)} cells; mean": gains.mean(axis=0)},
        ),
        judge("The whitened hierarchy with LDML is best", leads(accuracy, [(best, rival)])),
    ]


def full_scale(
    findings: Findings,
    trials: Trials | None,
    baselines: Mapping[tuple[str, str], Array],
) -> list[Claim]:
    findings.add_heading("Full scale")
    findings.add_text("Accuracy ± its standard error over the folds (ROC area), in %.")
    transfer = {}
    if trials:
        spaces = (*trials.semantic_spaces, "raw")
        transfer = {("ldml", space): trials.on_all_pairs(Method(space)) for space in spaces}
        findings.add_table(
            ["representation from the source", *(f"{space} dns" for space in spaces)],
            [["ldml", *map(_cell, transfer.values())]],
        )
    systems, columns = (list(dict.fromkeys(names)) for names in zip(*baselines, strict=True))
    findings.add_table(
        ["representation from the target", *columns],
        ([system, *(_cell(baselines[system, column]) for column in columns)] for system in systems),
    )
    scores = {**transfer, **baselines}
    folds = [str(k + 1) for k in range(len(baselines[systems[0], columns[0]]))]
    names = trials.target.tested if trials else folds
    _record(findings, "full-scale", ("method", "representation"), scores, names)

    own, carried = (
        _accuracies(baselines),
        {space: s[:, :1, None] for (_, space), s in transfer.items()},
    )
    accuracy = own | carried
    best_own = max(own, key=lambda name: own[name].mean())
    return [
        judge(
            "The spaces rank hierarchy, category, attribute",
            leads(accuracy, [("hierarchy", "category"), ("category", "attribute")]),
        ),
        judge("The hierarchy beats whitened raw features", leads(accuracy, [("hierarchy", "raw")])),
        judge(
            "The hierarchy is within 2 points of the best in-target system (in the paper, 1.7)",
            leads(accuracy, [("hierarchy", best_own)]),
            above=-0.02,
        ),
    ]


def _accuracies(scores: Mapping[tuple[str, str], Array]) -> dict[str, Array]:
    return {" ".join(key): values[:, :1, None] for key, values in scores.items()}


def _cell(scores: Array) -> str:
    accuracy, auc = scores.T
    return f"{percent(accuracy.mean(), float(standard_error(accuracy)))} ({percent(auc.mean())})"


def _record(
    findings: Findings,
    study: str,
    headings: tuple[str, str],
    scores: Mapping[tuple[str, str], Array],
    folds: list[str],
) -> None:
    findings.summary[study] = []
    for key, values in scores.items():
        names = dict(zip(headings, key, strict=True))
        rows = zip(folds, values.tolist(), strict=True)
        findings.add_csv(
            study, (names | {"fold": f, "accuracy": a, "auc": b} for f, (a, b) in rows)
        )
        accuracy, auc = values.mean(axis=0).tolist()
        findings.summary[study].append(names | {"accuracy": accuracy, "auc": auc})
