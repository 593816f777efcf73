from ._gain import Gain as Gain
from ._similarity_guard import SimilarityGuard as SimilarityGuard
from ._table import Method as Method
from ._table import get_method as get_method
from ._table import list_methods as list_methods
