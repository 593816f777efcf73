from ._attributes import AttributeTable as AttributeTable
from ._attributes import read_attributes as read_attributes
from ._collection import Collection as Collection
from ._collection import Item as Item
from ._inputs import read_collection as read_collection
from ._pairs import PairList as PairList
from ._pairs import read_pairs as read_pairs
