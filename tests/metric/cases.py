from tests.common.problem import Case
from vistransfer import metric, semantic

NOISY = dict.fromkeys(
    ["accuracy", "units"], "whitening raises the noise to the level of the class differences"
)
ORIGIN = {"units": "it measures from the origin, so a shift changes its meaning"}


def pipeline(problem):
    return metric.PairPipeline(spaces=[semantic.CategorySpace().fit(problem.X, problem.y)])


CASES = [
    Case("cosine", metric.Cosine(), "pairs", ORIGIN),
    Case("whitened-cosine", metric.Cosine(center=True, shrinkage=0.9), "pairs"),
    Case(
        "blend",
        metric.CosineBlend(members=[metric.Cosine(center=True)] * 2, columns=[(0, 6), (6, 12)]),
        "pairs",
    ),
    Case("pool-cosine", metric.PoolCosine(), "pairs"),
    Case("euclidean", metric.Euclidean(), "pairs"),
    Case("inverse-covariance", metric.InverseCovariance(), "pairs", NOISY),
    Case("kissme", metric.KISSME(), "pairs"),
    Case("itml", metric.ITML(), "pairs"),
    Case("ldml", metric.LDML(), "pairs"),
    Case("ldml-converged", metric.LDML(alpha=1e-3), "pairs"),
    Case("product-svm", metric.ProductSVM(), "pairs", ORIGIN),
    Case("supervised-metric", metric.SupervisedMetric(metric.KISSME(), n_pairs=200), "labels"),
    Case("pair-pipeline", pipeline, "pairs"),
    Case("instance-transfer", metric.InstanceTransfer(), "pair domains"),
    Case("parameter-transfer", metric.ParameterTransfer(), "pair domains"),
]
