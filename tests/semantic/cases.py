from tests.common.problem import CLASSES, Case
from vistransfer import semantic

ATTRIBUTES = dict(zip(CLASSES, [[1, 1, 0], [0, 1, 0], [0, 0, 1]], strict=True))

CASES = [
    Case("category", semantic.CategorySpace(costs=(1.0,)), "labels"),
    Case("attribute", semantic.AttributeSpace(attributes=ATTRIBUTES), "labels"),
    Case("hierarchy", semantic.HierarchySpace(attributes=ATTRIBUTES), "labels"),
    Case("dns", semantic.DecorrelatedSpace(), "rows"),
]
