from tests.common.problem import Case
from vistransfer import classifier

CASES = [
    Case("plain-svm", classifier.SVM(tol=1e-10), "labels"),
    Case("plain-gaussian-svm", classifier.SVM(kernel="gaussian"), "models"),
    Case("plain-logistic", classifier.LogisticClassifier(), "labels"),
    Case("plain-neighbor", classifier.NearestNeighbor(), "labels"),
    Case("source-only", classifier.SourceOnly(), "domains"),
    Case("target-only", classifier.TargetOnly(), "domains"),
    Case("pooled", classifier.Pooled(), "domains"),
    Case("mix-svm", classifier.MixSVM(), "domains"),
]
