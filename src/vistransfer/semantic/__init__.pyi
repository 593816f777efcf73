from ._hierarchy import build_hierarchy as build_hierarchy
from ._spaces import AttributeSpace as AttributeSpace
from ._spaces import CategorySpace as CategorySpace
from ._spaces import HierarchySpace as HierarchySpace
from ._whitening import DecorrelatedSpace as DecorrelatedSpace
