"""The library's messages name arguments, in backticks. A command shows them as its flags."""

import re
from contextvars import ContextVar
from typing import Any

# Arguments whose flag is not their own name.
_SPELLED = {"sources": "--source", "options": "--set"}

_flags: ContextVar[frozenset[str]] = ContextVar("flags", default=frozenset())


def use_flags_of(command: Any) -> None:
    """Make `with_flags` speak of this command, or of those in this group."""
    commands = [command, *getattr(command, "commands", {}).values()]
    _flags.set(frozenset(flag for one in commands for option in one.params for flag in option.opts))


def with_flags(message: str) -> str:
    """The message with `sources` as --source, and so on, where the command has that flag."""

    def as_flag(match: re.Match[str]) -> str:
        flag = _SPELLED.get(match[1], "--" + match[1].replace("_", "-"))
        return flag if flag in _flags.get() else match[0]

    return re.sub(r"`(\w+)`", as_flag, message)
