import numpy as np

from tests.common.problem import Case
from vistransfer import classifier


def from_sources(method, names=("s1", "s2"), **options):
    def build(problem):
        sources = [classifier.SVM().fit(*problem.rows_of(name)) for name in names]
        return method(sources=sources, **options)

    return build


def from_source(method, **options):
    return from_sources(method, ["s1"], **options)


def with_source_rows(method):
    def build(problem):
        rows = [problem.rows_of(name)[0] for name in ("s1", "s2")]
        return from_sources(method, source_rows=rows)(problem)

    return build


def whole_target(estimator, p):
    rows = p.domain == "target"
    return estimator.fit(p.X[rows], np.where(p.hidden, None, p.y.astype(object))[rows])


def from_regressor(method):
    def build(problem):
        X, _ = problem.rows_of("s1")
        return method(sources=[method().fit(X, X[:, 0])])

    return build


UNWEIGHTED_KERNELS = {
    f"check_sample_weight_equivalence_on_{kind}_data": "weights scale the loss, not the bandwidths"
    for kind in ("dense", "sparse")
}
NEIGHBOURS = classifier.NearestNeighbor(n_neighbors=3)

CASES = [
    Case("plain-svm", classifier.SVM(tol=1e-10), "labels"),
    Case("plain-gaussian-svm", classifier.SVM(kernel="gaussian"), "models"),
    Case("plain-logistic", classifier.LogisticClassifier(), "labels"),
    Case("plain-neighbor", classifier.NearestNeighbor(), "labels"),
    Case("source-only", classifier.SourceOnly(), "domains"),
    Case("target-only", classifier.TargetOnly(), "domains"),
    Case("pooled", classifier.Pooled(), "domains"),
    Case("mix-svm", classifier.MixSVM(), "domains"),
    Case("a-svm", from_source(classifier.AdaptiveSVM), "models"),
    Case("a-svm-weight", from_source(classifier.AdaptiveWeightSVM), "models"),
    Case("pmt-svm", from_source(classifier.PMTSVM), "models"),
    Case("deformable-svm", from_source(classifier.DeformableSVM, grid=(2, 2)), "models"),
    Case("ls-svm", from_source(classifier.LSSVMAdaptation), "models"),
    Case("multi-kt", from_sources(classifier.MultiKT), "models"),
    Case("multi-kt-all", from_sources(classifier.MultiKT, priors="all", kernel="rbf"), "models"),
    Case("multi-a-svm", with_source_rows(classifier.MultiSourceASVM), whole_target),
    Case("mktl", from_sources(classifier.MKTL), "models"),
    Case("dam", with_source_rows(classifier.DAM), whole_target),
    Case("dsm", from_sources(classifier.DSM), whole_target),
    Case("dsm-sim", from_sources(classifier.DSM, use_scores=False, kernel="rbf"), whole_target),
    Case("lwe", from_sources(classifier.LocallyWeightedEnsemble), whole_target),
    Case("simple-mkl", classifier.SimpleMKL(), "labels", UNWEIGHTED_KERNELS),
    Case("dt-svm", classifier.DTSVM(feature_groups=(5, 7)), "domains"),
    Case("a-mkl", classifier.AdaptiveMKL(feature_groups=(5, 7)), "domains"),
    Case("label-shift-em", classifier.LabelShiftEM(), "domains"),
    Case("black-box-shift", classifier.BlackBoxShift(), "domains"),
    Case("dasvm", classifier.DASVM(), "domains"),
    Case("tradaboost", classifier.TrAdaBoost(n_rounds=10), "domains"),
    Case("tradaboost-stumps", classifier.TrAdaBoost(learner="stump"), "domains"),
    Case("tradaboost-any", classifier.TrAdaBoost(learner=NEIGHBOURS, n_rounds=4), "domains"),
    Case("multi-tradaboost", classifier.MultiSourceTrAdaBoost(n_rounds=10), "domains"),
    Case("task-tradaboost", classifier.TaskTrAdaBoost(n_rounds=10), "domains"),
    Case("tsk", from_regressor(classifier.TSKRegressor), "regression"),
    Case("mamdani-larsen", from_regressor(classifier.MamdaniLarsenRegressor), "regression"),
]
