from ._mmd import MMDTest as MMDTest
from ._mmd import mmd as mmd
from ._mmd import mmd_test as mmd_test
