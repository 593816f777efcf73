"""Bringing a library up to date with an input."""

import hashlib
import warnings
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from vistransfer._storage import read_arrays, write_arrays
from vistransfer.data import Collection
from vistransfer.encoders import Encoder, get_encoder
from vistransfer.encoders.internal import (
    Windowing,
    check_fingerprint,
    check_runs_on,
    content_key,
    default_encoder_name,
    embed_windows,
    fingerprint_in_words,
    for_device,
)
from vistransfer.exceptions import InputError, SkippedFileWarning, UnreadableMediaError
from vistransfer.library._entries import Entry
from vistransfer.library._footage import stamp_of
from vistransfer.library._store import Store
from vistransfer.media.item import Item, Region
from vistransfer.solvers.kernels import row_blocks
from vistransfer.tasks.internal import Encoding

_VOCABULARY = "vocabulary.npz"


@dataclass
class Changes:
    """How many files a run of `index` found in each state."""

    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    unreadable: int = 0


def stored_encoding(store: Store) -> Encoding:
    settings = store.settings()
    vocabulary = read_arrays(store.folder / _VOCABULARY) if settings["vocabulary"] else None
    return Encoding(settings["encoder"], vocabulary, settings["width"])


def with_region(collection: Collection, region: Region | None) -> Collection:
    """The collection confined to a region, where an item has none of its own."""
    if region is None:
        return collection
    if collection.X is not None or collection.items is None:
        raise InputError(f"{collection.name}: these are vectors already, and cannot be cropped")
    items = tuple(replace(item, region=item.region or region) for item in collection.items)
    return replace(collection, items=items)


def settle(
    store: Store,
    collection: Collection,
    asked: Encoder | None,
    device: str,
    **cutting: Any,
) -> Encoder | None:
    """Fix a new library's encoder, window, stride and crop, or check those asked of an old one.

    Returns the encoder for the collection, or None if it has vectors.
    """
    if not store.is_new():
        return _check_agreement(store, collection, asked, device, cutting)
    encoder = asked
    if collection.X is None:
        encoder = for_device(asked or get_encoder(default_encoder_name(collection)), device)
        if encoder.needs_fitting:
            raise InputError(
                "this encoder needs a vocabulary: give --source to fit one, or --model"
            )
    check_fingerprint(collection, encoder.fingerprint if encoder else None)
    vocabulary = encoder.vocabulary if encoder else None
    if vocabulary:
        write_arrays(store.folder / _VOCABULARY, vocabulary)
    store.configure(
        encoder=encoder.fingerprint if encoder else collection.fingerprint,
        vocabulary=bool(vocabulary),
        **cutting | asdict(Windowing.of(cutting["window"], cutting["stride"])),
        rows=0,
        width=0,
    )
    return encoder if collection.X is None else None


def _check_agreement(
    store: Store,
    collection: Collection,
    asked: Encoder | None,
    device: str,
    cutting: dict[str, Any],
) -> Encoder | None:
    settings, encoding = store.settings(), stored_encoding(store)
    advice = "leave that out, or index into a new folder"
    for name, value in cutting.items():
        if value not in (None, settings[name]):
            made = f"made with {name} {settings[name] or 'none'}, not {value}"
            raise InputError(f"{store.folder}: {made}; {advice}")
    if asked:
        asked = for_device(asked, device)
        asked = asked.with_vocabulary(asked.vocabulary or encoding.vocabulary)
        if asked.fingerprint != encoding.fingerprint:
            own, other = map(fingerprint_in_words, (encoding.fingerprint, asked.fingerprint))
            raise InputError(f"{store.folder}: made with the encoder {own}, not {other}; {advice}")
    if collection.X is not None:
        encoding.embed(collection)
        return None
    if not (encoder := asked or encoding.encoder):
        own = fingerprint_in_words(encoding.fingerprint)
        raise InputError(f"{store.folder}: made with {own}, which cannot be run here")
    check_runs_on(encoder, device, store.folder)
    return encoder


def update_from_media(
    store: Store,
    collection: Collection,
    encoder: Encoder,
    jobs: int | None,
    executor: Executor | None,
) -> Changes:
    """Encode what is new or changed, storing each file when it is done, then drop what is gone."""
    settings, changes = store.settings(), Changes()
    crop = settings["crop"] and tuple(settings["crop"])
    listed = _listed_entries(with_region(collection, crop))
    held = {(entry.path, entry.fragment): entry for entry in store.entries() if entry.stamp}
    due, relabelled = [], []
    for key, entry in listed.items():
        if key not in held or held[key].stamp != entry.stamp:
            due.append(entry)
            continue
        changes.unchanged += 1
        if (entry := _in_place_of(held[key], entry)).as_row() != held[key].as_row():
            relabelled.append(entry)
    store.revise(relabelled=relabelled)

    # A file that was moved or copied takes its rows from the matrix as it is now.
    by_content = {entry.content: entry for entry in held.values()}
    results = embed_windows(
        [entry.item for entry in due],
        encoder,
        Windowing(settings["window"], settings["stride"]),
        is_known=by_content.__contains__,
        jobs=jobs,
        executor=executor,
    )
    failures = []
    for entry, result in zip(due, results, strict=True):
        replaced = [held[key]] if (key := (entry.path, entry.fragment)) in held else []
        try:
            if isinstance(result, UnreadableMediaError):
                raise result
            cut, blocks = result
            if replaced and replaced[0].content == cut.content:
                store.revise(relabelled=[_in_place_of(replaced[0], entry)])
                changes.unchanged += 1
                continue
            finished = replace(entry, content=cut.content, times=cut.times)
            rows = blocks or [store.rows_of(by_content[cut.content])]
            store.add([finished], rows, replacing=replaced)
        except UnreadableMediaError as error:
            failures.append(SkippedFileWarning(entry.name + entry.fragment, str(error)))
            store.revise(removed=replaced)
        else:
            changes.changed += len(replaced)
            changes.added += 1 - len(replaced)

    source = _source(collection)
    others = (entry for key, entry in held.items() if key not in listed)
    gone = [entry for entry in others if entry.source == source or not entry.item.exists]
    store.revise(removed=gone)
    if failures and store.is_empty():
        more = f"; nor can the other {len(failures) - 1} be read" if failures[1:] else ""
        raise UnreadableMediaError(failures[0].cause + more)
    for failure in failures:
        warnings.warn(failure, stacklevel=3)
    return replace(changes, removed=len(gone), unreadable=len(failures))


def update_from_vectors(store: Store, collection: Collection) -> Changes:
    """Take in a feature file. Rows whose ids are spans of one file become that file's windows."""
    X, source = collection.vectors, _source(collection)
    items = collection.items or [_item_named(name or "") for name in collection.ids]
    files: dict[object, list[int]] = {}
    for row, item in enumerate(items):
        key = (item.path, item.region, collection.labels[row], collection.groups[row])
        files.setdefault(row if item.end is None else key, []).append(row)

    held = {entry.content: entry for entry in store.entries(source=source) if not entry.stamp}
    new, new_rows, kept = [], [], set()
    for rows in files.values():
        rows.sort(key=lambda row: items[row].start)
        first = items[rows[0]]
        whole = first if len(rows) == 1 else Item(first.path, region=first.region)
        times = np.array([(items[row].start, items[row].end) for row in rows], dtype=float)
        entry = _entry(collection, rows[0], first, source)
        identity = f"{entry.name!r} {entry.label!r} {entry.group!r}".encode()
        content = hashlib.sha256(identity + times.tobytes() + X[rows].tobytes()).hexdigest()
        if content in held:
            kept.add(content)
        else:
            new.append(replace(entry, fragment=whole.fragment, content=content, times=times))
            new_rows += rows
    gone = [entry for content, entry in held.items() if content not in kept]
    if new or gone:
        blocks = (X[new_rows[block]] for block in row_blocks(len(new_rows), X.shape[1]))
        store.add(new, blocks, replacing=gone)
    return Changes(added=len(new), removed=len(gone), unchanged=len(kept))


def _in_place_of(old: Entry, new: Entry) -> Entry:
    return replace(new, id=old.id, first_row=old.first_row, content=old.content, times=old.times)


def _listed_entries(collection: Collection) -> dict[tuple[str, str], Entry]:
    source, entries = _source(collection), {}
    for row, item in enumerate(collection.items or ()):
        entry = replace(_entry(collection, row, item, source), stamp=stamp_of(item.path))
        entries[entry.path, entry.fragment] = entry
    return entries


def _entry(collection: Collection, row: int, item: Item, source: str) -> Entry:
    name = collection.ids[row] or ""
    return Entry(
        name=name.rpartition("#")[0] if _item_named(name).fragment and item.fragment else name,
        path=_absolute(item.path),
        fragment=item.fragment,
        source=source,
        stamp=None,
        content="",
        label=collection.labels[row],
        group=collection.groups[row],
        times=np.empty((0, 2)),
    )


def entries_of(store: Store, item: Item) -> list[Entry]:
    """The entries of an item's file, or else of an exact copy of it."""
    found = store.entries(path=_absolute(item.path))
    with suppress(UnreadableMediaError):
        found = found or store.entries(content=content_key(Item(item.path)))
    return found


def _absolute(path: Path) -> str:
    """One spelling for a file. A link keeps its own name, since its suffix tells its kind."""
    return str(path.resolve() if path.name == ".." else path.parent.resolve() / path.name)


def _source(collection: Collection) -> str:
    return _absolute(Path(collection.name))


def _item_named(name: str) -> Item:
    with suppress(InputError):
        if "#" in name:
            return Item.parse(name)
    return Item(Path(name))
