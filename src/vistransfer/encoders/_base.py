"""What an encoder is, and how it states its identity."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from vistransfer._typing import Array
from vistransfer.exceptions import InputError
from vistransfer.media.clip import Clip

Description: TypeAlias = Mapping[str, Array]
Vocabulary: TypeAlias = Mapping[str, Array]


def coding_option(default: Any) -> Any:
    """A field that acts after `describe`, so that changing it reuses cached descriptions."""
    return field(default=default, metadata={"coding": True})


@dataclass(frozen=True, kw_only=True, eq=False)
class Encoder(ABC):
    """Turns a clip into one vector. Get one from :func:`get_encoder`; run it with :func:`embed`.

    An encoder is immutable, and its fields are its options. It works in two steps: `describe`,
    which is costly and cached, and `vector`, which may use a fitted vocabulary.

    Attributes
    ----------
    version : int
        A released version always gives the same vectors. An improvement is a new version.
    vocabulary : mapping of str to ndarray, or None
    """

    name: ClassVar[str]
    weights: ClassVar[str | None] = None
    latest_version: ClassVar[int] = 1

    version: int = 1
    vocabulary: Vocabulary | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.version not in range(1, self.latest_version + 1):
            raise InputError(f"this vistransfer has no version {self.version} of {self.name}")

    @abstractmethod
    def describe(self, clip: Clip) -> Description:
        """Decode and analyse a clip. Called from several threads at once."""

    def vector(self, description: Description) -> Array:
        """A description's vector. All zeros means that nothing was found in the clip."""
        return description["vector"]

    @property
    def uses_vocabulary(self) -> bool:
        """Whether :func:`fit_vocabulary` must come before :func:`embed`."""
        return False

    def _learn_vocabulary(self, descriptions: Sequence[Description], seed: int) -> Vocabulary:
        """Each access to `descriptions` reads the cache, so they need not fit in memory."""
        raise NotImplementedError

    @property
    def needs_fitting(self) -> bool:
        """Whether it uses a vocabulary and has none yet."""
        return self.uses_vocabulary and self.vocabulary is None

    def with_vocabulary(self, vocabulary: Vocabulary | None) -> Self:
        """A copy that has this vocabulary."""
        return replace(self, vocabulary=vocabulary)

    @property
    def fingerprint(self) -> str:
        """Everything that decides the vectors, as JSON. Unequal fingerprints are never mixed."""
        identity = self._identity(coding=True)
        if self.vocabulary is not None:
            digest = hashlib.sha256()
            for name, array in sorted(self.vocabulary.items()):
                digest.update(name.encode() + np.ascontiguousarray(array).tobytes())
            identity["vocabulary"] = digest.hexdigest()[:16]
        return json.dumps(identity, sort_keys=True)

    @property
    def _description_key(self) -> str:
        return json.dumps(self._identity(coding=False), sort_keys=True)

    def _identity(self, *, coding: bool) -> dict[str, Any]:
        options = {
            option.name: getattr(self, option.name)
            for option in fields(self)
            if option.name not in ("version", "vocabulary")
            and (coding or not option.metadata.get("coding"))
        }
        identity = {"name": self.name, "version": self.version, "options": options}
        return identity | ({"weights": self.weights} if self.weights else {})
