"""Lining up the columns of feature tables by their names."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace

from vistransfer.data._collection import Collection
from vistransfer.exceptions import InputError, VistransferWarning


def with_features(rows: Collection, names: Sequence[str] | None, owner: str) -> Collection:
    """The rows with exactly these features, in this order. `owner` is whose names they are.

    Where either side has no names, or the two share none, the columns stay in their order.
    """
    own = rows.feature_names
    if names is None or own is None or own == tuple(names):
        return rows
    wanted, present = _keys(names, own)
    if not set(wanted) & set(present):
        if len(own) != len(names):
            return rows
        cause = f"no feature has a name that {owner} has ({own[0]!r} against {names[0]!r})"
        _warn(f"{rows.name}: {cause}, so they are matched by position")
        return replace(rows, feature_names=tuple(names))
    for keys, whose in ((present, rows.name), (wanted, owner)):
        if len(set(keys)) < len(keys):
            twice = next(key for key in keys if keys.count(key) > 1)
            raise InputError(f"{whose} has two features called {twice!r}; rename one")

    column_of = {key: column for column, key in enumerate(present)}
    if missing := [name for name, key in zip(names, wanted, strict=True) if key not in column_of]:
        raise InputError(f"{rows.name} lacks features that {owner} has: {_listed(missing)}")
    columns = [column_of.pop(key) for key in wanted]
    if extra := [own[column] for column in column_of.values()]:
        _warn(f"{rows.name}: features that {owner} lacks are not used: {_listed(extra)}")
    return replace(rows, X=rows.vectors.take(columns, axis=1), feature_names=tuple(names))


def has_features_of(rows: Collection, other: Collection) -> bool:
    """Whether both name their features, and `rows` has all that `other` has."""
    if rows.feature_names is None or other.feature_names is None:
        return False
    wanted, present = _keys(other.feature_names, rows.feature_names)
    return set(wanted) <= set(present)


def _keys(*lists: Sequence[str]) -> list[list[str]]:
    """The names without regard to case, or to the points that R puts for spaces.

    If that would confuse two features of one table, the names must agree exactly.
    """
    loose = [[re.sub(r"[\s_.]+", " ", name.casefold()) for name in names] for names in lists]
    are_distinct = all(len(set(keys)) == len(keys) for keys in loose)
    return loose if are_distinct else list(map(list, lists))


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return ", ".join(map(repr, names[:5])) + more


def _warn(message: str) -> None:
    warnings.warn(message, VistransferWarning, stacklevel=3)
