"""Private: the command. Modules here parse, call and print; they import the rest when run."""

from vistransfer.cli.app import main

__all__ = ["main"]
