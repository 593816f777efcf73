"""What all encoders of local descriptors share: channels, a vocabulary and pooling."""

from collections.abc import Mapping, Sequence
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
from vistransfer.solvers.linalg import unit_rows

MAX_WORDS = 50_000
_VOCABULARY_SAMPLE = 100_000


@dataclass(frozen=True, kw_only=True, eq=False)
class LocalEncoder(Encoder):
    """Pools a clip's local descriptors against a vocabulary. A description has a row for each.

    Parameters
    ----------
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

    # For each channel, the arrays of a description that it joins.
    channel_parts: ClassVar[Mapping[str, tuple[str, ...]]]
    default_words: ClassVar[int] = 4000
    default_gaussians: ClassVar[int] = 256

    channels: str = coding_option("")
    coding: str = coding_option("bow")
    words: int | None = coding_option(None)
    power: float = coding_option(0.5)

    def __post_init__(self) -> None:
        super().__post_init__()
        names = str(self.channels).lower().replace(" ", "").split(",")
        for name in names:
            check_choice("channels", name, self.channel_parts)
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
        vocabulary = {}
        for name in self.channels.split(","):
            X = self._descriptors(sample, name)
            if not len(X):
                raise InputError(
                    f"{self.name} found nothing in the clips given for its vocabulary: "
                    "they have no motion, texture or sound, or are too short"
                )
            words = min(self.words, max(len(X) // coding.descriptors_per_word, 2))
            codebook = coding.learn(X, words, seed)
            vocabulary |= {f"{name}_{key}": array for key, array in codebook.items()}
        return vocabulary

    def _descriptors(self, description: Description, channel: str) -> Array:
        parts = [description[part] for part in self.channel_parts[channel]]
        return np.hstack(parts, dtype=np.float32)

    def _codebook(self, channel: str) -> dict[str, Array]:
        return {
            key.removeprefix(f"{channel}_"): array
            for key, array in (self.vocabulary or {}).items()
            if key.startswith(f"{channel}_")
        }
