"""The survey's two experiments on video with both static and space-time features."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.metrics import average_precision_score

from vistransfer._domains import stack_domains
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.classifier import DAM, DASVM, DSM, DTSVM, SVM, AdaptiveMKL, AdaptiveSVM, SimpleMKL
from vistransfer.data import Collection
from vistransfer.exceptions import InputError
from vistransfer.experiments._curves import mean_interval, standard_error
from vistransfer.experiments._episodes import draw_episode, group_codes
from vistransfer.experiments._features_or_classifiers import teaching_rows
from vistransfer.experiments._findings import Findings, percent
from vistransfer.experiments._runner import Runner
from vistransfer.report.style import new_plot

ClassMap = Mapping[str, Sequence[str]] | None
FEATURES = ("static", "space-time", "both")


@dataclass(frozen=True)
class _Rows:
    """Labelled rows whose first `n_static` columns are static features, and the rest not."""

    X: Array
    y: Array
    groups: Array
    n_static: int

    @classmethod
    def of(cls, *parts: Collection) -> Self:
        """The labelled rows that all descriptions have, matched by id."""
        first = parts[0].take(parts[0].is_labelled)
        for part in parts[1:]:
            first = first.take(np.isin(first.ids.astype(str), part.ids.astype(str)))
        if not len(first):
            raise InputError(f"{parts[0].name}: no row has a label and all descriptions, by id")
        blocks = [first.vectors]
        for part in parts[1:]:
            position = {name: row for row, name in enumerate(part.ids)}
            blocks.append(part.vectors[[position[name] for name in first.ids]])
        X = np.hstack(blocks, dtype=np.float64)
        return cls(X, first.labels.astype(str), group_codes(first.groups), blocks[0].shape[1])

    def take(self, rows: Array, labels: Array | None = None) -> Self:
        y = self.y[rows] if labels is None else labels.astype(str)
        return type(self)(self.X[rows], y, self.groups[rows], self.n_static)

    def deal(self, n_hands: int, rng: np.random.Generator) -> list[Self]:
        """The groups, shared out evenly and class by class."""
        _, first, member = np.unique(self.groups, return_index=True, return_inverse=True)
        turn = np.argsort(np.lexsort((rng.random(len(first)), self.y[first]))) % n_hands
        hands = [self.take(turn[member] == hand) for hand in range(n_hands)]
        if any(set(hand.y) != set(self.y) for hand in hands):
            raise InputError(f"some class has too few groups of clips to split {n_hands} ways")
        return hands


def _shared_classes(
    target: _Rows, sources: list[_Rows], class_map: ClassMap
) -> tuple[_Rows, list[_Rows]]:
    """Keep the classes that the target and every source have, under the target's names."""
    taught = [each.take(*teaching_rows(each.y, target.y, class_map)) for each in sources]
    classes = sorted(set(target.y).intersection(*(each.y for each in taught)))
    if len(classes) < 2:
        raise InputError("the sources and the target have under two classes in common")
    for each in sources:
        if each.n_static != target.n_static or each.X.shape[1] not in (
            each.n_static,
            target.X.shape[1],
        ):
            raise InputError(
                "the sources and the target must be described alike; the widths differ"
            )
    target, *taught = (each.take(np.isin(each.y, classes)) for each in (target, *taught))
    return target, taught


def _mean_precision(models: Sequence[Any], X: Array, y: Array) -> float:
    """The mean average precision of the models' summed scores."""
    scores = np.sum([model.decision_function(X) for model in models], axis=0)
    scores = scores if scores.ndim == 2 else np.c_[-scores, scores]
    return float(average_precision_score(y[:, None] == models[0].classes_, scores))


def image_to_video(
    static: Collection,
    space_time: Collection,
    images: Sequence[Collection],
    *,
    class_map: ClassMap = None,
    n_domains: int = 3,
    n_repeats: int = 10,
    random_state: int = 0,
    runner: Runner | None = None,
) -> Findings:
    """Label videos from labelled images alone, by SVM, DASVM, DAM, DSM_sim and DSM.

    As published, it is transductive: the tested videos are the unlabelled target. SVM, DASVM and
    DAM use static features; DSM_sim learns on the space-time ones, and DSM on both.

    Parameters
    ----------
    static, space_time : Collection
        Two descriptions of the videos, matched by id. Labels are for scoring only.
    images : sequence of Collection
        The source domains, described like `static`. A single one is dealt into `n_domains`. If it
        has the videos' own ids, it holds frames of them: half of the groups are then the source,
        and the others the target.
    class_map : mapping of source class to list of target classes, default=None
    n_domains : int, default=3
    n_repeats : int, default=10
        Deals. Several given domains involve no chance, and run once.
    random_state : int, default=0
    runner : Runner, default=None
    """
    check_number("n_domains", n_domains, 1, integer=True)
    check_number("n_repeats", n_repeats, 1, integer=True)
    if not images:
        raise InputError("image_to_video needs at least one collection of images")
    own_frames = (
        len(images) == 1 and images[0].items is not None and images[0].items == static.items
    )
    if own_frames:
        videos, frames = _Rows.of(static, space_time), _Rows.of(static, space_time, images[0])
        sources = [
            _Rows(frames.X[:, videos.X.shape[1] :], frames.y, frames.groups, frames.n_static)
        ]
    else:
        videos, sources = _Rows.of(static, space_time), [_Rows.of(each) for each in images]
    videos, sources = _shared_classes(videos, sources, class_map)
    seeds = [[random_state, repeat] for repeat in range(n_repeats if len(images) == 1 else 1)]
    trial = partial(_image_trial, videos, sources, own_frames, n_domains)
    results = (runner or Runner()).map(trial, seeds, "Images to video")
    findings = Findings("From images to video")
    findings.add_text(
        f"Mean average precision in % over the classes {', '.join(np.unique(videos.y))}, with no "
        "target labels. The tested videos are the unlabelled target, so this is transductive."
    )
    findings.summary = _report(findings, "image-to-video", "", results, "SVM")
    return findings


def _image_trial(
    videos: _Rows, sources: list[_Rows], own_frames: bool, n_domains: int, seed: list[int]
) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    if own_frames:
        videos = videos.deal(2, rng)[0]
        sources = [sources[0].take(~np.isin(sources[0].groups, videos.groups))]
    domains = sources[0].deal(n_domains, rng) if len(sources) == 1 else sources
    width, kernel = videos.n_static, "gaussian"
    static, models = videos.X[:, :width], [SVM(kernel=kernel).fit(d.X, d.y) for d in domains]
    stacks = (stack_domains({"source": (d.X, d.y), "target": (static, None)}) for d in domains)
    machine = DAM(sources=models, source_rows=[d.X for d in domains], kernel=kernel).fit(static)
    results = {
        "SVM": _mean_precision(models, static, videos.y),
        "DASVM": _mean_precision([DASVM(kernel=kernel).fit(*s) for s in stacks], static, videos.y),
        "DAM": _mean_precision([machine], static, videos.y),
    }
    for name, use_scores in (("DSM_sim", False), ("DSM", True)):
        selector = DSM(sources=models, use_scores=use_scores, source_features=width, kernel=kernel)
        results[name] = _mean_precision([selector.fit(videos.X)], videos.X, videos.y)
    return results


def feature_kinds(
    target: tuple[Collection, Collection],
    source: tuple[Collection, Collection] | None = None,
    *,
    class_map: ClassMap = None,
    shots: int = 3,
    n_repeats: int = 10,
    random_state: int = 0,
    runner: Runner | None = None,
) -> Findings:
    """Compare static, space-time and both kinds of feature under six classifiers.

    They are the SVM on the target (SVM-T) and on both domains (SVM-AT), A-SVM, MKL, DT-SVM and
    A-MKL, all with Gaussian kernels. As published, the last two also see the tested rows, without
    their labels.

    Parameters
    ----------
    target, source : (Collection, Collection)
        The static and the space-time description of labelled clips, matched by id. With no
        `source`, half of the target's groups stand in for it.
    class_map : mapping of source class to list of target classes, default=None
    shots : int, default=3
        Labelled target clips a class. Those of other groups are tested.
    n_repeats : int, default=10
    random_state : int, default=0
    runner : Runner, default=None
    """
    check_number("shots", shots, 1, integer=True)
    check_number("n_repeats", n_repeats, 1, integer=True)
    new, old = _shared_classes(_Rows.of(*target), [_Rows.of(*source)] if source else [], class_map)
    tasks = [(kind, [random_state, repeat]) for kind in FEATURES for repeat in range(n_repeats)]
    results = (runner or Runner()).map(partial(_kind_trial, new, old, shots), tasks, "Features")
    findings = Findings("Static and space-time features")
    findings.add_text(
        f"Mean average precision in % over the classes {', '.join(np.unique(new.y))}, with {shots} "
        "labelled target clips a class. DT-SVM and A-MKL are transductive."
    )
    for index, kind in enumerate(FEATURES):
        own = results[index * n_repeats : (index + 1) * n_repeats]
        findings.add_heading(f"Features: {kind}")
        findings.summary[kind] = _report(findings, "feature-kinds", kind, own, "SVM-T")
    return findings


def _kind_trial(
    new: _Rows, sources: list[_Rows], shots: int, task: tuple[str, list[int]]
) -> dict[str, float]:
    kind, seed = task
    old, new = (sources[0], new) if sources else new.deal(2, np.random.default_rng(seed))
    _, train, test = draw_episode(new.y, new.groups, len(set(new.y)), shots, None, seed)
    split, end = new.n_static, new.X.shape[1]
    edges = {"static": [0, split], "space-time": [split, end], "both": [0, split, end]}[kind]
    source, target = (rows.X[:, edges[0] : edges[-1]] for rows in (old, new))
    labels = np.r_[new.y[train].astype(object), np.full(len(test), None)]
    own = target[np.r_[train, test]], labels
    X, y, domain = stack_domains({"source": (source, old.y), "target": own})
    groups, svm = np.diff(edges).tolist(), partial(SVM, kernel="gaussian")
    models = {
        "SVM-T": svm().fit(*own),
        "SVM-AT": svm().fit(X, y),
        "A-SVM": AdaptiveSVM(sources=[svm().fit(source, old.y)], kernel="gaussian").fit(*own),
        "MKL": SimpleMKL(feature_groups=groups).fit(X, y),
        "DT-SVM": DTSVM(feature_groups=groups).fit(X, y, domain),
        "A-MKL": AdaptiveMKL(feature_groups=groups).fit(X, y, domain),
    }
    return {name: _mean_precision([m], target[test], new.y[test]) for name, m in models.items()}


def _report(
    findings: Findings, name: str, features: str, results: list[dict[str, float]], baseline: str
) -> dict[str, Any]:
    scores = {method: np.array([result[method] for result in results]) for method in results[0]}
    gains = {m: mean_interval(values - scores[baseline]) for m, values in scores.items()}
    errors = {method: float(standard_error(values)) for method, values in scores.items()}
    findings.add_table(
        ["method", "mean ± standard error", f"over {baseline} (95%)"],
        [
            [
                m,
                percent(scores[m].mean(), errors[m]),
                percent(g.mean, g.high - g.mean) * (m != baseline),
            ]
            for m, g in gains.items()
        ],
    )
    extra = {"features": features} if features else {}
    findings.add_csv(
        name,
        (
            {**extra, "method": method, "repeat": repeat, "mean_average_precision": value}
            for method, values in scores.items()
            for repeat, value in enumerate(values)
        ),
    )
    figure, axes = new_plot(y_label="mean average precision (%)", size=(5.2, 2.8))
    means = [100 * values.mean() for values in scores.values()]
    axes.bar(list(scores), means, 0.6, yerr=100 * np.nan_to_num(list(errors.values())))
    axes.set_ylim(0, 100)
    findings.add_plots({features or name: ("With standard errors.", figure)})
    return {
        "mean_average_precision": {method: values.mean() for method, values in scores.items()},
        "gain": {method: asdict(gain) for method, gain in gains.items() if method != baseline},
    }
