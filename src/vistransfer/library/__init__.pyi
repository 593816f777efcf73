from ._library import Duplicate as Duplicate
from ._library import Hit as Hit
from ._library import Library as Library
