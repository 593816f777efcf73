from ._classifier import closeness as closeness
from ._classifier import stack_scores as stack_scores
from ._fusion import ViewFusion as ViewFusion
from ._views import Scaling as Scaling
from ._views import Views as Views
from ._views import apply_scaling as apply_scaling
from ._views import fit_scaling as fit_scaling
