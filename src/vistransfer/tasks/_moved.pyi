# For type checkers: these are also importable from here, and live in `library`.
from vistransfer.library import Duplicate as Duplicate
from vistransfer.library import Hit as Hit
from vistransfer.library import Library as Library
