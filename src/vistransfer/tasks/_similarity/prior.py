"""The bundled similarity for users with no labels: a mean to subtract, and a calibration.

``benchmarks/build_prior.py`` writes ``priors.npz``. Nothing here needs scikit-learn, whose import
would take a large share of a whole ``compare``.
"""

from pathlib import Path
from typing import NamedTuple, Self

from vistransfer._storage import read_arrays
from vistransfer._typing import Array
from vistransfer.encoders.internal import fingerprint_in_words, prior_names
from vistransfer.exceptions import InputError
from vistransfer.metric.internal import IndexedPairs
from vistransfer.solvers.linalg import paired_dots, unit_rows

PRIORS = Path(__file__).with_name("priors.npz")
# The bundled mean counts as this many clips: that of two or three alone would cancel them.
_PRIOR_CLIPS = 5


class Prior(NamedTuple):
    """The cosine about `mean`, with the sigmoid that turns it into log-odds."""

    mean: Array
    slope: float
    threshold: float

    @classmethod
    def bundled(cls, fingerprint: str | None, pool: Array | None = None) -> Self:
        """With a `pool` of the user's own vectors, it is centred on them."""
        stored, key = read_arrays(PRIORS), prior_key(fingerprint)
        if f"{key}.mean" not in stored:
            raise InputError(
                f"{fingerprint_in_words(fingerprint)} needs a model: learn one with fit, and give "
                "it as `model`. Only xclip and dinov2 work without"
            )
        mean, (general, pooled) = stored[f"{key}.mean"], stored[f"{key}.sigmoids"].tolist()
        return cls(mean, *general) if pool is None else cls(pool_centre(mean, pool), *pooled)

    def transform(self, X: Array) -> Array:
        return unit_rows(X - self.mean)

    def decision_function(self, pairs: IndexedPairs) -> Array:
        cosines = paired_dots(self.transform(pairs.points), pairs.index)
        return self.slope * (cosines - self.threshold)


def pool_centre(mean: Array, pool: Array) -> Array:
    return (_PRIOR_CLIPS * mean + pool.sum(axis=0)) / (_PRIOR_CLIPS + len(pool))


def prior_key(fingerprint: str | None) -> str | None:
    return "+".join(map(str, prior_names(fingerprint)))
