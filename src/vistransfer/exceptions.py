"""The errors and warnings that vistransfer raises."""

__all__ = [
    "InputError",
    "PartlyReadWarning",
    "SkippedFileWarning",
    "UnreadableMediaError",
    "VistransferWarning",
]


class InputError(ValueError):
    """Input that cannot be used. The message names the file, row and cause where it can."""


class UnreadableMediaError(InputError):
    """A video or image that cannot be decoded. A batch skips it and goes on."""


class VistransferWarning(UserWarning):
    """A result that stands, but with a caveat that the user should know."""


class SkippedFileWarning(VistransferWarning):
    """A batch went on without an item. The command lists these and exits with status 3.

    Parameters
    ----------
    item : str
        The file or span that was skipped.
    cause : str
        Why, in a sentence that names it.
    """

    def __init__(self, item: str, cause: str) -> None:
        super().__init__(item, cause)
        self.item = item
        self.cause = cause

    def __str__(self) -> str:
        return f"skipped {self.cause}"


class PartlyReadWarning(VistransferWarning):
    """A file was used without a part of it, such as a damaged frame or an end that is missing.

    Parameters
    ----------
    path : str
        The file.
    cause : str
        What could not be read.
    """

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"
