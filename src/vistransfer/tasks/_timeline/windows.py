"""Labelling long videos over time."""

import html
import warnings
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import expit

from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.data import Collection, read_collection
from vistransfer.data.internal import Input, class_key
from vistransfer.encoders.internal import Windowing, embed_windows
from vistransfer.exceptions import InputError, SkippedFileWarning, UnreadableMediaError

if TYPE_CHECKING:
    from vistransfer.tasks._classifiers import Classifier

NONE = "none"
_BACKGROUND_NAMES = (NONE, "background")
_BEATEN_PHRASES = 0.92


class Bout(NamedTuple):
    """A stretch of time with one label, and that label's mean probability over it."""

    label: str
    start: float
    end: float
    probability: float


@dataclass(frozen=True)
class Timeline:
    """One video's bouts, which follow one another without gaps. Made by :func:`label_over_time`.

    Attributes
    ----------
    id : str
    classes : list of str
        The possible labels. The last is "none".
    bouts : list of Bout
        Named tuples of `label`, `start`, `end` (seconds) and `probability`.
    """

    id: str
    classes: list[str]
    bouts: list[Bout]

    def totals(self) -> dict[str, tuple[int, float]]:
        """Each class's number of bouts, and their seconds."""
        lengths = {c: [b.end - b.start for b in self.bouts if b.label == c] for c in self.classes}
        return {name: (len(own), round(float(sum(own)), 3)) for name, own in lengths.items()}

    def webvtt(self) -> str:
        """The bouts other than "none", as subtitles."""
        cues = [
            f"{_clock(start)} --> {_clock(end)}\n{html.escape(' '.join(label.split()), False)}\n"
            for label, start, end, _ in self.bouts
            if label != NONE
        ]
        return "\n".join(["WEBVTT\n", *cues])


def label_over_time(
    classifier: "Classifier",
    source: Input,
    *,
    window: float | None = None,
    stride: float | None = None,
    threshold: float | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
) -> list[Timeline]:
    """Classify overlapping windows of each video, and merge them into bouts.

    Parameters
    ----------
    classifier : AdaptedClassifier or NamedClassifier
        A class of it called "none" or "background" counts as "none".
    source : INPUT
        Videos, or spans or regions of them.
    window : float, default=4
        Seconds.
    stride : float, default=None
        Seconds from one window to the next. None is half a window.
    threshold : float, default=None
        A window whose best class is less probable is "none". None is halfway from chance to 1,
        or 0 when the classifier has a class for the background.
    jobs : int, default=None
    executor : concurrent.futures.Executor, default=None

    Returns
    -------
    list of Timeline
        One for each readable video. Each of the others raises a `SkippedFileWarning`.
    """
    collection, windowing = read_collection(source), Windowing.of(window, stride)
    threshold = default_threshold(classifier) if threshold is None else threshold
    check_number("threshold", threshold, 0, 1)
    if collection.X is not None or collection.items is None:
        raise InputError(f"{collection.name}: these are vectors; --window needs the videos")
    if still := next((item for item in collection.items if item.is_image), None):
        raise InputError(f"{still}: a still image has no windows; leave --window out")
    if not (encoder := classifier.encoding.encoder):
        raise InputError("the model was fitted on feature files, and cannot encode video")

    results = embed_windows(collection.items, encoder, windowing, jobs=jobs, executor=executor)
    timelines, failures = [], []
    outcomes = [*(name for name in _classes(classifier) if name != NONE), NONE]
    for name, result in zip(collection.ids, results, strict=True):
        try:
            if isinstance(result, UnreadableMediaError):
                raise result
            cut, blocks = result
            rows = Collection.from_vectors(np.vstack(list(blocks or ())), name=name)
        except UnreadableMediaError as error:
            failures.append(SkippedFileWarning(name, str(error)))
            continue
        bouts = merge_bouts(cut.times, *label_windows(classifier, rows, threshold))
        timelines.append(Timeline(name, outcomes, bouts))
    if not timelines:
        raise UnreadableMediaError(failures[0].cause)
    for failure in failures:
        warnings.warn(failure, stacklevel=2)
    return timelines


def default_threshold(classifier: "Classifier") -> float:
    classes = _classes(classifier)
    return 0.0 if NONE in classes else (1 + 1 / len(classes)) / 2


def label_windows(
    classifier: "Classifier", rows: Collection, threshold: float
) -> tuple[Array, Array]:
    """Each row's label and its probability: for "none", that of any but the likeliest class."""
    names, probabilities = np.array(_classes(classifier), object), classifier.predict_proba(rows)
    if NONE not in names:
        probabilities = probabilities * _presence(classifier, rows.vectors)[:, None]
    labels = np.where(probabilities.max(axis=1) < threshold, NONE, names[probabilities.argmax(1)])
    best = probabilities[:, names != NONE].max(axis=1, initial=0)
    return labels, np.where(labels == NONE, 1 - best, best)


def _presence(classifier: "Classifier", X: Array) -> Array:
    """The chance that each row shows any of the classes. It is 1 unless they are names alone.

    Of a few names, one always wins by far. So it must also fit better than most of a bank of
    phrases; not than all, since some of those say the same thing.
    """
    if classifier.method != "names" or len(classifier.fitted_on):
        return np.ones(len(X))
    from vistransfer.encoders import embed_text
    from vistransfer.encoders.internal import read_phrases, text_columns

    matcher: Any = getattr(classifier, "estimator", None)
    worded = X[:, text_columns(classifier.encoding.fingerprint, X.shape[1]) or slice(None)]
    rival = np.quantile(worded @ embed_text(read_phrases()).T, _BEATEN_PHRASES, axis=1)
    return expit(matcher.sharpness * ((X @ matcher.names_.T).max(axis=1) - rival))


def _classes(classifier: "Classifier") -> list[str]:
    return [NONE if class_key(c) in _BACKGROUND_NAMES else c for c in classifier.classes]


def merge_bouts(times: Array, labels: Array, confidence: Array) -> list[Bout]:
    """Runs of windows with one label. Overlapping windows share their overlap equally."""
    edges = np.r_[times[0, 0], (times[:-1, 1] + times[1:, 0]) / 2, times[-1, 1]].round(3)
    bouts = []
    for label, run in groupby(range(len(labels)), key=labels.__getitem__):
        rows = list(run)
        start, end = float(edges[rows[0]]), float(edges[rows[-1] + 1])
        bouts.append(Bout(str(label), start, end, float(confidence[rows].mean())))
    return bouts


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
