"""A library as an INPUT."""

from dataclasses import replace

from vistransfer._typing import StrPath
from vistransfer.data import Collection
from vistransfer.library._answers import Answers
from vistransfer.library._store import Store


def read_library(folder: StrPath) -> Collection:
    """Every window as a row. A class name given on the page overrides that of the window's file."""
    store = Store.open(folder)
    snapshot = store.snapshot()
    windows = store.windows(snapshot)
    named = Answers(store).labels_by_content()
    collection = Collection.from_vectors(
        snapshot.vectors(),
        [named.get(window.key, window.entry.label) for window in windows],
        [window.entry.group_of_windows for window in windows],
        ids=[window.id for window in windows],
        name=str(folder),
        fingerprint=snapshot.settings["encoder"],
    )
    return replace(collection, items=tuple(window.item for window in windows))
