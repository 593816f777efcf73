from ._baselines import MixSVM as MixSVM
from ._baselines import Pooled as Pooled
from ._baselines import SourceOnly as SourceOnly
from ._baselines import TargetOnly as TargetOnly
from ._plain import SVM as SVM
from ._plain import LogisticClassifier as LogisticClassifier
from ._plain import NearestNeighbor as NearestNeighbor
