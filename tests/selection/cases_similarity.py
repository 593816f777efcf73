from tests.common.problem import Case
from vistransfer.selection import SimilarityGuard

CASES = [Case("similarity-guard", SimilarityGuard(), "pairs")]
