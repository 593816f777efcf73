"""What all encoders of local descriptors share: channels, a vocabulary and pooling."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from vistransfer._typing import Array
from vistransfer._validation import check_choice, check_number
from vistransfer.encoders._base import Description, Encoder, Vocabulary, coding_option
from vistransfer.encoders._classical.coding import CODINGS, power_normalise
from vistransfer.encoders._classical.reservoir import sample_rows
from vistransfer.encoders._combined import join
from vistransfer.exceptions import InputError
from vistransfer.media.clip import Clip
from vistransfer.solvers.linalg import unit_rows

MAX_WORDS = 50_000
_VOCABULARY_SAMPLE = 100_000
_JOINED_CHANNELS = {"hnf": ["hog", "hof"], "mbh": ["mbhx", "mbhy"]}


@dataclass(frozen=True, kw_only=True, eq=False)
class LocalEncoder(Encoder):
    """Pools a clip's local descriptors against a vocabulary. A description has a row for each.

    Parameters
    ----------
    max_descriptors : int
        A clip with more keeps a uniform sample of them, which bounds memory and the cache.
    channels : str
        Which descriptors to use, with commas between. Each gets its own vocabulary and an equal
        share of the vector's unit length.
    coding : {"bow", "llc", "fisher"}
    words : int or None
        Words, or Gaussians, in a channel's vocabulary; fewer if descriptors are few. None is the
        encoder's own number of words, or 256 Gaussians.
    power : float
        The exponent of the power normalisation.
    """

    known_channels: ClassVar[tuple[str, ...]]
    default_words: ClassVar[int] = 4000
    default_gaussians: ClassVar[int] = 256

    max_descriptors: int = 3000
    channels: str = coding_option("")
    coding: str = coding_option("bow")
    words: int | None = coding_option(None)
    power: float = coding_option(0.5)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("max_descriptors", self.max_descriptors, 1, 10**6, integer=True)
        names = str(self.channels).lower().replace(" ", "").split(",")
        for name in names:
            check_choice("channels", name, self.known_channels)
        check_choice("coding", self.coding, CODINGS)
        check_number("power", self.power, 0, 1, positive=True)
        words = self.default_gaussians if self.coding == "fisher" else self.default_words
        words = words if self.words is None else self.words
        check_number("words", words, 1, MAX_WORDS, integer=True)
        # One spelling for each setting, so that equal encoders have equal fingerprints.
        object.__setattr__(self, "channels", ",".join(dict.fromkeys(names)))
        object.__setattr__(self, "words", int(words))
        object.__setattr__(self, "power", float(self.power))

    @property
    def uses_vocabulary(self) -> bool:
        return True

    def describe(self, clip: Clip) -> Description:
        return sample_rows(self._batches(clip), self.max_descriptors)

    @abstractmethod
    def _batches(self, clip: Clip) -> Iterator[Description]:
        """The clip's descriptors as they are found: at least one batch, which may have no rows."""

    def vector(self, description: Description) -> Array:
        pooled = [
            CODINGS[self.coding].pool(self._descriptors(description, name), self._codebook(name))
            for name in self.channels.split(",")
        ]
        vector = join([power_normalise(channel, self.power) for channel in pooled])
        return unit_rows(vector).astype(np.float32)

    def _learn_vocabulary(self, descriptions: Sequence[Description], seed: int) -> Vocabulary:
        assert self.words is not None
        coding = CODINGS[self.coding]
        size = max(_VOCABULARY_SAMPLE, self.words * coding.descriptors_per_word)
        sample = sample_rows(descriptions, size, seed)
        vocabulary: dict[str, Array] = {}
        for name in self.channels.split(","):
            X = self._descriptors(sample, name)
            if not len(X):
                raise nothing_found(self)
            words = min(self.words, max(len(X) // coding.descriptors_per_word, 2))
            codebook = coding.learn(X, words, seed)
            vocabulary |= {f"{name}_{key}": array for key, array in codebook.items()}
        return vocabulary

    def _descriptors(self, description: Description, channel: str) -> Array:
        parts = _JOINED_CHANNELS.get(channel, [channel])
        return np.hstack([self._rows(description, part) for part in parts], dtype=np.float32)

    def _rows(self, description: Description, part: str) -> Array:
        return description[part]

    def _codebook(self, channel: str) -> dict[str, Array]:
        return {
            key.removeprefix(f"{channel}_"): array
            for key, array in (self.vocabulary or {}).items()
            if key.startswith(f"{channel}_")
        }


def nothing_found(encoder: Encoder) -> InputError:
    return InputError(
        f"{encoder.name} found nothing in the clips given for its vocabulary: "
        "they have no motion, texture or sound, or are too short"
    )
