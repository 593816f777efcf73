from ._curves import HeldOutScore as HeldOutScore
from ._curves import LearningCurves as LearningCurves
from ._curves import TransferBenefit as TransferBenefit
from ._curves import learning_curves as learning_curves
from ._curves import nested_subsets as nested_subsets
from ._findings import Findings as Findings
from ._runner import Runner as Runner
