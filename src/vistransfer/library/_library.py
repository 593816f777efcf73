"""A searchable library of footage."""

from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self, TypeAlias

import numpy as np

from vistransfer._typing import Array, StrPath
from vistransfer._validation import check_number
from vistransfer.data import read_collection
from vistransfer.data.internal import Input
from vistransfer.encoders import Encoder, get_encoder
from vistransfer.encoders.internal import on_device
from vistransfer.exceptions import InputError
from vistransfer.library import _indexing as indexing
from vistransfer.library._answers import Answers
from vistransfer.library._entries import Entry
from vistransfer.library._moments import Moment
from vistransfer.library._names import Names, Naming
from vistransfer.library._searcher import Searcher, mean_direction
from vistransfer.library._space import POOL_WINDOWS, spread
from vistransfer.library._store import Store
from vistransfer.media.item import Item, Region
from vistransfer.tasks.internal import Encoding

if TYPE_CHECKING:
    from vistransfer.tasks import SimilarityModel

Model: TypeAlias = "SimilarityModel | StrPath | None"

_WHITENED_WINDOWS = 2000


class Hit(NamedTuple):
    """A stretch of one file. `end` is None where a feature file gave no times."""

    id: str
    start: float
    end: float | None
    score: float
    label: str | None
    item: Item


class Duplicate(NamedTuple):
    """The closest windows of two files, their cosine, and how many windows have such a match."""

    a: str
    b: str
    score: float
    windows: int


class Library:
    """Footage cut into overlapping windows, with their vectors, in one folder.

    `Library.index` builds or updates one, and ``Library(folder)`` opens it. Its length is its
    number of windows. Wherever INPUT is taken, the folder stands for those windows.

    Attributes
    ----------
    folder : Path
    changes : Changes
        The counts of files that `index` found `added`, `changed`, `removed`, `unchanged` and
        `unreadable`. All 0 in a library that was only opened.
    """

    def __init__(self, folder: StrPath) -> None:
        self.folder, self.changes = Path(folder), indexing.Changes()
        self._store = Store.open(self.folder.absolute())
        self._answers = Answers(self._store)
        self._names = Names(self._store)
        self._searcher = Searcher(self._store)
        self._searcher.space()  # an empty or damaged library is refused now

    @classmethod
    def index(
        cls,
        source: Input,
        folder: StrPath,
        *,
        window: float | None = None,
        stride: float | None = None,
        crop: Region | None = None,
        encoder: Encoder | str | None = None,
        device: str = "cpu",
        jobs: int | None = None,
        executor: Executor | None = None,
    ) -> Self:
        """Add what is new or changed in `source`, and drop what has left it or the disk.

        Each file is stored as it is finished. An unreadable one raises a `SkippedFileWarning`.
        The first run fixes `window`, `stride`, `crop` and `encoder`; later runs may leave them out.

        Parameters
        ----------
        source : INPUT
            Media, with any labels and groups; or vectors, whose ids may be spans.
        folder : str or Path
        window : float, default=4
            Seconds. A clip that is not much longer is one window.
        stride : float, default=None
            Seconds from one window to the next. None is half a window.
        crop : (x, y, width, height), default=None
        encoder : Encoder or str, default=None
            As for :func:`vistransfer.encoders.embed`.
        device : str, default="cpu"
            "cuda" or "cuda:N" runs networks on that GPU, in half precision.
        jobs : int, default=None
        executor : concurrent.futures.Executor, default=None
            Runs the work in place of local threads.
        """
        collection = read_collection(source)
        asked = get_encoder(encoder) if isinstance(encoder, str) else encoder
        indexing.with_region(collection, crop)
        with on_device(device, jobs, executor) as (jobs, executor):
            store = Store.create(folder)
            with store.indexing():
                cutting = {"window": window, "stride": stride, "crop": crop and list(crop)}
                if chosen := indexing.settle(store, collection, asked, device, **cutting):
                    changes = indexing.update_from_media(store, collection, chosen, jobs, executor)
                else:
                    changes = indexing.update_from_vectors(store, collection)
                store.compact()
                library = cls(folder)
                if len(library) > POOL_WINDOWS:
                    _ = library._searcher.space().rows  # now, rather than during the first search
        library.changes = changes
        return library

    def __len__(self) -> int:
        return len(self._searcher.space().snapshot)

    @property
    def n_files(self) -> int:
        """The number of indexed items."""
        return len(self._searcher.space().snapshot.ids)

    @property
    def encoding(self) -> Encoding:
        """The identity of its vectors."""
        return self._searcher.encoding

    def search(
        self,
        like: Input | None = None,
        *,
        text: str | None = None,
        k: int = 10,
        model: Model = None,
        other_groups: bool = False,
        crop: Region | None = None,
    ) -> list[Hit]:
        """The best moments, with neighbouring windows merged. No two overlap.

        Parameters
        ----------
        like : INPUT, default=None
            An example, such as ``"match.mp4#t=12,16"`` or a window's id. Several are averaged.
        text : str, default=None
            A description, in place of `like`. With `model`, its best matches become the example.
        k : int, default=10
        model : SimilarityModel or path, default=None
            None is cosine, adapted to the library's own windows.
        other_groups : bool, default=False
            Leave out the example's file, and the files of its group.
        crop : (x, y, width, height), default=None
            The example's region. One from an indexed file has the library's by default.

        Returns
        -------
        list of Hit
            Named tuples of `id` (the file), `start`, `end`, `score`, `label` and `item`.
        """
        check_number("k", k, 1, integer=True)
        if (like is None) == (text is None):
            raise InputError("give one of --like ITEM and --text WORDS")
        if like is None and (crop or other_groups):
            raise InputError("--crop and --other-groups concern the example of --like")
        fitted = self._searcher.check_model(model)
        vector, own = (None, []) if like is None else self._example(like, crop)
        groups = {entry.group for entry in own if entry.group}
        kin = [*own, *(entry for name in groups for entry in self._store.entries(group_name=name))]
        moments = self._searcher.find(vector, text, k, fitted, kin if other_groups else [])
        naming = self._names.read()
        return [_hit(moment, naming) for moment in moments]

    def clusters(
        self, n_clusters: int | None = None, *, model: Model = None, seed: int = 0
    ) -> list[list[str]]:
        """The windows' ids by cluster, the largest cluster and its most typical window first.

        With no `n_clusters`, the number is estimated.
        """
        from vistransfer.selection.internal import cluster_rows

        space = self._searcher.space(self._searcher.check_model(model))
        if not space.has_rows:
            raise InputError("this model scores pairs only, and gives no space to cluster in")
        ids = np.array([window.id for window in self._store.windows(space.snapshot)], dtype=object)
        return [ids[rows].tolist() for rows in cluster_rows(space.rows, n_clusters, seed)]

    def duplicates(self, above: float | None = None, *, seed: int = 0) -> list[Duplicate]:
        """Pairs of files with windows whose whitened cosine is `above` (default 0.8), best first.

        Each is a named tuple of the closest windows' ids `a` and `b`, `score` and `windows`.
        """
        from vistransfer.selection.internal import DUPLICATE_COSINE, closest_elsewhere, particulars

        above = DUPLICATE_COSINE if above is None else above
        check_number("above", above, 0, 1)
        space = self._searcher.space()
        windows = self._store.windows(space.snapshot)
        files = space.snapshot.file_numbers(np.arange(len(windows)))
        whiten = particulars(space.centred(spread(len(windows), _WHITENED_WINDOWS)))
        partners, scores = closest_elsewhere(lambda rows: whiten(space.centred(rows)), files, seed)
        matches: dict[tuple[int, int], list[int]] = {}
        for row in np.argsort(-scores, kind="stable")[: np.sum(scores > above)]:
            a, b = files[row], files[partners[row]]
            matches.setdefault((min(a, b), max(a, b)), []).append(row)
        return [
            Duplicate(
                windows[min(rows[0], partners[rows[0]])].id,
                windows[max(rows[0], partners[rows[0]])].id,
                score=min(round(float(scores[rows[0]]), 6), 1.0),
                windows=int(np.unique(files[rows], return_counts=True)[1].max()),
            )
            for rows in matches.values()
        ]

    def export_answers(self, folder: StrPath) -> tuple[int, int]:
        """Write what was taught as ``pairs.csv`` and ``labels.csv``, and count their rows."""
        pairs, labels = Path(folder, "pairs.csv"), Path(folder, "labels.csv")
        return self._answers.write(pairs), self._names.write(labels, given_only=True)

    def _example(self, like: Input, crop: Region | None) -> tuple[Array, list[Entry]]:
        """The example's vector, and the entries of its files."""
        if isinstance(like, str) and not (item := Item.parse(like)).exists:
            name = like.rpartition("#")[0] if item.fragment else like
            named = self._store.entries(name=name)
            held = [window for entry in named for window in entry.windows() if window.id == like]
            if held and not crop:
                return self._searcher.vectors(held[:1])[0], named
            like = replace(item, path=Path(named[0].path)) if named else like
        collection = indexing.with_region(read_collection(like), crop)
        items = list(collection.items or ())
        entries = [indexing.entries_of(self._store, item) for item in items]
        for row, own in enumerate(entries):
            if len(regions := {entry.item.region for entry in own}) == 1:
                items[row] = replace(items[row], region=items[row].region or regions.pop())
        X = self.encoding.embed(replace(collection, items=tuple(items) or None)).vectors
        if not X.any():
            raise InputError(f"{collection.name}: its vector is zero, so nothing is like it")
        return mean_direction(X), [entry for own in entries for entry in own]


def _hit(moment: Moment, naming: Naming) -> Hit:
    span = moment.span
    label = naming.of_span(span, moment.best.number)
    return Hit(span.entry.name, span.start, span.end, moment.score, label, span.item)
