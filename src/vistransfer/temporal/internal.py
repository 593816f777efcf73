"""What other packages of vistransfer use from `temporal`. It may change in any release."""

from vistransfer._faces import inner_face

__getattr__ = inner_face(__name__, __file__)
