"""Running an encoder along videos, a window at a time."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np

from vistransfer._parallel import run_tasks
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.encoders._base import Encoder
from vistransfer.encoders._cache import cached, content_key
from vistransfer.encoders._combined import parts_of
from vistransfer.encoders._embed import _attempt, _vector
from vistransfer.exceptions import UnreadableMediaError
from vistransfer.media.item import Item
from vistransfer.media.windows import span_of, window_clips, window_times

DEFAULT_WINDOW = 4.0
# A long video is shared among cores in parts, and an interrupted run resumes at a part.
PART_WINDOWS = 64


@dataclass(frozen=True)
class Windowing:
    """The length of a window and the step between windows, in seconds."""

    window: float
    stride: float

    @classmethod
    def of(cls, window: float | None = None, stride: float | None = None) -> Self:
        window = DEFAULT_WINDOW if window is None else window
        check_number("window", window, 0.2, 3600)
        stride = window / 2 if stride is None else stride
        check_number("stride", stride, window / 16, window)
        return cls(float(window), float(stride))


class Cut(NamedTuple):
    """An item, the key of its content, and its windows' times of shape (n_windows, 2)."""

    item: Item
    content: str
    times: Array


def embed_windows(
    items: Sequence[Item],
    encoder: Encoder,
    windowing: Windowing,
    *,
    is_known: Callable[[str], bool] = lambda content: False,
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Iterator[tuple[Cut, Iterator[Array] | None] | UnreadableMediaError]:
    """For each item in turn, its cut and its windows' vectors in blocks, or why it is unreadable.

    Content that `is_known` is not encoded, and has None for its blocks. Damage deep in a file
    raises `UnreadableMediaError` from the blocks.
    """
    run = partial(run_tasks, jobs=jobs, executor=executor)
    # Workers elsewhere have another working directory.
    located = (replace(item, path=item.path.absolute()) for item in items)
    cuts: dict[int, Cut | UnreadableMediaError] = {}

    def parts() -> Iterator[tuple[int, Cut | None, bool]]:
        for number, cut in enumerate(run(partial(_attempt, partial(_cut, windowing)), located)):
            cuts[number] = cut
            if not isinstance(cut, Cut) or is_known(cut.content):
                yield number, None, False
                continue
            for first in range(0, len(cut.times), PART_WINDOWS):
                times = cut.times[first : first + PART_WINDOWS]
                yield number, cut._replace(times=times), len(cut.times) == 1

    results = run(partial(_encode_part, encoder), parts())
    for number, group in groupby(results, key=lambda result: result[0]):
        cut, blocks = cuts.pop(number), (block for _, block in group)
        if isinstance(cut, UnreadableMediaError):
            yield cut
        else:
            first_block = next(blocks)
            yield cut, None if first_block is None else _checked(first_block, blocks)


def _checked(block: object, later: Iterator[object]) -> Iterator[Array]:
    while block is not None:
        if isinstance(block, UnreadableMediaError):
            raise block
        yield np.asarray(block)
        block = next(later, None)


def _cut(windowing: Windowing, item: Item) -> Cut:
    times = window_times(*span_of(item), windowing.window, windowing.stride)
    return Cut(item, content_key(item), times)


def _encode_part(
    encoder: Encoder, task: tuple[int, Cut | None, bool]
) -> tuple[int, Array | UnreadableMediaError | None]:
    number, part, is_whole = task
    if part is None:
        return number, None
    encode = _whole_vector if is_whole else _window_vectors
    return number, _attempt(lambda _: encode(encoder, part), part.item)


def _whole_vector(encoder: Encoder, cut: Cut) -> Array:
    """As `embed` makes it, and from the same cache entry."""
    return _vector([(part, part.fingerprint) for part in parts_of(encoder)], cut.item)[None]


def _window_vectors(encoder: Encoder, part: Cut) -> Array:
    def compute() -> dict[str, Array]:
        clips = window_clips(part.item, part.times)
        vectors = [encoder.vector(encoder.describe(clip)) for clip in clips]
        return {"vectors": np.array(vectors, dtype=np.float32)}

    times = hashlib.sha256(part.times.tobytes()).hexdigest()
    return cached("windows", f"{encoder.fingerprint} {part.content} {times}", compute)["vectors"]
