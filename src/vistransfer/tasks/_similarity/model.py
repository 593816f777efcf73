"""The similarity model: do two clips show the same action?"""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from vistransfer._typing import Array, StrPath
from vistransfer.data import AttributeTable, Collection, Item, PairList, read_pairs
from vistransfer.data.internal import Input
from vistransfer.encoders import Encoder, get_encoder
from vistransfer.exceptions import InputError, SkippedFileWarning, UnreadableMediaError
from vistransfer.tasks._encoding import Encoding
from vistransfer.tasks._model_file.archive import read_model, write_model
from vistransfer.tasks._similarity.prior import Prior

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from vistransfer.selection import Gain
    from vistransfer.tasks._words.explanation import Explanation

KIND = "similarity"
_VALUES_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class SimilarityModel:
    """Tells whether two clips show the same action. Get one from `default`, `fit` or `load`.

    Attributes
    ----------
    method : str
    estimated_accuracy : float or None
        On classes held out from fitting; None if nothing could be held out.
    gain : Gain or None
        That accuracy minus plain cosine's.
    candidates : dict of str to float
        The held-out accuracy of everything that was tried.
    notes : list of str
        What to know about those estimates.
    """

    encoding: Encoding = field(repr=False)
    _estimator: Any = field(repr=False)
    method: str
    estimated_accuracy: float | None = None
    gain: "Gain | None" = None
    candidates: Mapping[str, float] = field(default_factory=dict)
    notes: Sequence[str] = ()
    _fitted_on: Array = field(default_factory=lambda: np.empty(0, "<u8"), repr=False)
    # The names of the user's attributes, and the space that scores them.
    _attributes: tuple[list[str], Any] | None = field(default=None, repr=False)

    @classmethod
    def default(
        cls,
        encoder: Encoder | str = "xclip",
        *,
        unlabeled: Input | None = None,
        jobs: int | None = None,
    ) -> Self:
        """The bundled model for "xclip" or "dinov2", which needs no labels.

        It expects clips from different places. For one camera or scene, give `unlabeled`: a few
        dozen of its clips, of mixed actions, on which the model is then centred.
        """
        encoder = get_encoder(encoder) if isinstance(encoder, str) else encoder
        return cls._bundled(encoder.fingerprint, unlabeled, jobs)

    @classmethod
    def _bundled(cls, fingerprint: str | None, unlabeled: Input | None, jobs: int | None) -> Self:
        prior = Prior.bundled(fingerprint)
        encoding = Encoding(fingerprint, None, len(prior.mean))
        if unlabeled is not None:
            prior = Prior.bundled(fingerprint, encoding.embed(unlabeled, jobs=jobs).vectors)
        return cls(encoding, prior, "bundled prior")

    @classmethod
    def fit(
        cls,
        pairs: PairList | Input,
        *,
        clips: Input | None = None,
        sources: Sequence[Input] = (),
        attributes: AttributeTable | StrPath | None = None,
        phrases: StrPath | None = None,
        unlabeled: Input | None = None,
        method: str | None = None,
        space: str | None = None,
        dns: bool | None = None,
        metric: str | None = None,
        transfer: str | None = None,
        encoder: Encoder | str | None = None,
        options: Mapping[str, Any] | None = None,
        seed: int = 0,
        jobs: int | None = None,
    ) -> "SimilarityModel":
        """Learn a similarity.

        Parameters
        ----------
        pairs : PairList, PAIRS or INPUT
            From a labelled INPUT, up to 4,000 pairs are drawn.
        clips : INPUT, default=None
            The labels and groups of a pair table's clips, or their vectors.
        sources : sequence of INPUT, default=()
            Labelled clips from elsewhere. With none, a semantic space is learned on the
            target's own labelled clips.
        attributes : AttributeTable, path or "auto", default=None
            The attributes of the source's classes. "auto" derives them from the classes' names.
        phrases : str or Path, default=None
            A bank of phrases for the text space and for "auto", in place of the built-in one.
        unlabeled : INPUT, default=None
            More clips like the target's. Their labels are ignored.
        method : {"auto", "cosine", "paper"}, default=None
            None is "auto", the guard, unless a part is named.
        space, dns, metric, transfer : default=None
            The parts of a method, as :func:`vistransfer.selection.list_methods` names them.
        encoder : Encoder or str, default=None
        options : mapping, default=None
            Each goes to every part that takes it.
        seed : int, default=0
        jobs : int, default=None
        """
        from vistransfer.tasks._similarity.fitting import Fitter, read_target

        fitter = Fitter.create(
            sources=sources,
            attributes=attributes,
            phrases=phrases,
            unlabeled=unlabeled,
            method=method,
            space=space,
            dns=dns,
            metric=metric,
            transfer=transfer,
            encoder=encoder,
            options=options,
            seed=seed,
            jobs=jobs,
        )
        return fitter.fit(read_target(pairs, clips))

    def compare(
        self,
        a: Item | StrPath,
        b: Item | StrPath,
        *,
        base_rate: float = 0.5,
        jobs: int | None = None,
    ) -> float:
        """The probability that two items show the same action."""
        first, second = self._embed_two(a, b, jobs)
        return float(self.probability(first, second, base_rate=base_rate)[0])

    def score(
        self,
        pairs: PairList | StrPath,
        *,
        clips: Input | None = None,
        base_rate: float = 0.5,
        jobs: int | None = None,
    ) -> Array:
        """The probability of "same" for each pair; NaN where a clip cannot be read."""
        _prior_log_odds(base_rate)
        if not isinstance(pairs, PairList):
            pairs = read_pairs(pairs, clips, labels=False)
        embedded = self.encoding.embed(pairs.clips, jobs=jobs)
        index = pairs._rows_in(embedded)
        readable, log_odds = index.min(axis=1) >= 0, np.full(len(pairs), np.nan)
        log_odds[readable] = self._log_odds_of(embedded.vectors, index[readable])
        return _probability(log_odds, base_rate)

    def embed(self, source: Input, *, jobs: int | None = None) -> Collection:
        """An INPUT with the vectors that `probability` takes, as its `X`."""
        return self.encoding.embed(source, jobs=jobs)

    def probability(self, A: "ArrayLike", B: "ArrayLike", *, base_rate: float = 0.5) -> Array:
        """The probability of "same" for each row of A with that of B.

        `base_rate` is the share of pairs that are expected to be the same beforehand.
        """
        return _probability(self.log_odds(A, B), base_rate)

    def log_odds(self, A: "ArrayLike", B: "ArrayLike") -> Array:
        """For vectors of shape (n_pairs, width), at even odds beforehand. Either may be one row."""
        A, B = np.atleast_2d(A, B)
        lengths = {len(A), len(B)} - {1}
        if len(lengths) > 1 or {A.shape[1:], B.shape[1:]} != {(self.encoding.width,)}:
            needed = f"(n_pairs, {self.encoding.width})"
            raise InputError(f"vectors of shape {needed} are needed; got {A.shape} and {B.shape}")
        index = np.column_stack(np.broadcast_arrays(np.arange(len(A)), len(A) + np.arange(len(B))))
        return self._log_odds_of(np.vstack([A, B]), index)

    def transform(self, X: "ArrayLike") -> Array | None:
        """Unit vectors whose dot products rank pairs; None if the method is no kind of cosine."""
        if isinstance(self._estimator, Prior):
            return self._estimator.transform(np.asarray(X))
        from vistransfer.metric import Cosine, CosineBlend, PoolCosine

        chosen = getattr(self._estimator, "estimator_", self._estimator)
        cosines = Cosine | CosineBlend | PoolCosine
        is_cosine = isinstance(chosen, cosines) or isinstance(
            getattr(chosen, "metric_", 0), cosines
        )
        return chosen.transform(X) if is_cosine else None

    def explain(
        self, a: Item | StrPath, b: Item | StrPath, *, phrases: StrPath | None = None
    ) -> "Explanation":
        """What two items share and where they differ.

        It uses the attributes that the model was fitted with, or else a bank of phrases.
        """
        from vistransfer.tasks._words import spaces as words

        vectors = self._embed_two(a, b, None)
        if self._attributes and not phrases:
            names, space = self._attributes
            # An SVM's margin, at 1, stands for about nine chances in ten.
            return words.explain_attributes(names, *_probability(2 * space.transform(vectors)))
        return words.explain(vectors[0], vectors[1], self.encoding, phrases)

    def save(self, path: StrPath) -> None:
        """Write one file, atomically, that runs no code when it is loaded."""
        estimator = self._estimator
        content = {
            "encoding": self.encoding.state,
            "estimator": estimator._asdict() if isinstance(estimator, Prior) else estimator,
            "method": self.method,
            "estimated_accuracy": self.estimated_accuracy,
            "gain": self.gain and astuple(self.gain),
            "candidates": self.candidates,
            "notes": list(self.notes),
            "fitted_on": self._fitted_on,
            "attributes": self._attributes,
        }
        write_model(path, KIND, content)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` wrote, in this version or an earlier one."""
        from vistransfer.selection import Gain

        stored = read_model(path, KIND)[1]
        try:
            estimator = stored["estimator"]
            return cls(
                Encoding.from_state(stored["encoding"], path),
                Prior(**estimator) if isinstance(estimator, dict) else estimator,
                stored["method"],
                stored["estimated_accuracy"],
                stored["gain"] and Gain(*stored["gain"]),
                stored["candidates"],
                stored["notes"],
                stored["fitted_on"],
                stored["attributes"],
            )
        except (KeyError, TypeError) as error:
            raise InputError(f"{path}: this model is damaged ({error!r})") from error

    def _log_odds_of(self, X: Array, index: Array) -> Array:
        step = max(1, _VALUES_AT_ONCE // X.shape[1])
        blocks = (X[index[start : start + step]] for start in range(0, len(index), step))
        return np.concatenate([np.empty(0), *map(self._estimator.decision_function, blocks)])

    def _embed_two(self, a: Item | StrPath, b: Item | StrPath, jobs: int | None) -> Array:
        both = Collection.from_items([a, b], name="the two items")
        with warnings.catch_warnings():
            warnings.simplefilter("error", SkippedFileWarning)
            try:
                return self.encoding.embed(both, jobs=jobs).vectors
            except SkippedFileWarning as skipped:
                raise UnreadableMediaError(skipped.cause) from None

    def _shift_log_odds(self, shift: float) -> None:
        self._estimator.threshold_ -= shift / self._estimator.slope_


def _prior_log_odds(base_rate: float) -> float:
    if not 0 < base_rate < 1:
        raise InputError(f"the base rate must lie between 0 and 1; got {base_rate}")
    return math.log(base_rate / (1 - base_rate))


def _probability(log_odds: Array, base_rate: float = 0.5) -> Array:
    return (1 + np.tanh((log_odds.astype(float) + _prior_log_odds(base_rate)) / 2)) / 2
