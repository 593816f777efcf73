"""Matching class names that differ only in how they are typed."""

import re
import unicodedata
from collections.abc import Iterable


def class_key(name: str) -> str:
    """The form in which names are matched: ``PushUps``, ``push ups`` and ``push_ups`` agree."""
    return re.sub(
        r"[\s_]+|(?<=[^\W\d])-(?=[^\W\d])", "", unicodedata.normalize("NFC", name).casefold()
    )


def unify_spellings(names: Iterable[str | None], known: Iterable[str] = ()) -> list[str | None]:
    """Spell each name as in `known`, or else as it first appears."""
    spelling = {class_key(name): name for name in known}
    return [name and spelling.setdefault(class_key(name), name) for name in names]
