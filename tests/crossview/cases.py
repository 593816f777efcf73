import numpy as np

from tests.common.problem import Case, second_view
from vistransfer import crossview
from vistransfer.selection import CrossViewGuard


def unpack(problem):
    """The problem's "target" rows are seen in both views, and the others in the source's alone."""
    paired = problem.X[problem.domain == "target"]
    # The target view is the plain one here, since the suite tests on unchanged rows.
    return second_view(paired), paired


def from_one_view(estimator, problem):
    return estimator.fit(second_view(problem.X), problem.y, unpack(problem))


def from_two_views(estimator, problem):
    source, target = unpack(problem)
    sources = {"a": (second_view(problem.X)[:, 1:], problem.y), "b": (problem.X[:, 2:], problem.y)}
    return estimator.fit(sources, {"a": (source[:, 1:], target), "b": (target[:, 2:], target)})


def from_target_labels(estimator, problem):
    own, labels = (
        problem.domain == "target",
        np.where(problem.hidden, None, problem.y.astype(object)),
    )
    source = second_view(problem.X[~own]), problem.y[~own]
    return estimator.fit({"a": source}, target=(problem.X[own], labels[own]))


FEW_SPLITS = crossview.SplitFeatures(n_candidates=40, n_splits=20)
SHORT_PATH = crossview.VirtualViews(n_components=2, n_views=1, n_steps=10)

CASES = [
    Case("cca", crossview.RidgeCCA(), "views"),
    Case("kernel-cca", crossview.RidgeCCA(kernel="gaussian"), "views"),
    Case("bilingual-words", crossview.BilingualWords(), "views"),
    Case("dictionary-pair", crossview.DictionaryPair(), "views"),
    Case("split-features", FEW_SPLITS, "views"),
    Case("correspondence-free", crossview.CorrespondenceFreeDictionaries(), "domains"),
    Case("virtual-views", SHORT_PATH, "domains"),
    Case("continuous-aspect", crossview.ContinuousAspect(n_rounds=4), "domains"),
    *(
        Case(f"crossview-{name}", crossview.CrossViewClassifier(transfer), from_one_view)
        for name, transfer in {
            "cca": None,
            "supervised-pair": crossview.DictionaryPair(label_weight=1.0),
            "splits": FEW_SPLITS,
        }.items()
    ),
    Case(
        "crossview-cca-logistic",
        crossview.CrossViewClassifier(classifier="logistic"),
        from_one_view,
    ),
    Case("crossview-score-fusion", crossview.ScoreFusion(SHORT_PATH), from_two_views),
    Case("crossview-ensemble-fusion", crossview.EnsembleFusion(), from_two_views),
    Case("crossview-guard", CrossViewGuard(), from_target_labels),
]
