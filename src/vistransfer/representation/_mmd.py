"""The public names of the maximum mean discrepancy."""

from vistransfer.solvers.mmd import MMDTest, mmd, mmd_test

__all__ = ["MMDTest", "mmd", "mmd_test"]
