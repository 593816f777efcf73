from tests.common.problem import Case
from vistransfer import metric

CASES = [
    Case("euclidean", metric.Euclidean(), "pairs"),
    Case(
        "inverse-covariance",
        metric.InverseCovariance(),
        "pairs",
        {
            "accuracy": (
                whitening := "whitening raises the noise to the level of the class differences"
            ),
            "units": whitening,
        },
    ),
    Case("kissme", metric.KISSME(), "pairs"),
    Case("itml", metric.ITML(), "pairs"),
    Case("ldml", metric.LDML(), "pairs"),
]
