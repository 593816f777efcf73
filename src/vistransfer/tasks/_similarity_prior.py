"""The bundled similarity for users with no labels: a mean to subtract, and a calibration.

``benchmarks/build_prior.py`` writes ``priors.npz``. Nothing here needs scikit-learn, whose import
would take a large share of a whole ``compare``.
"""

import json
from pathlib import Path
from typing import NamedTuple, Self

from vistransfer._storage import read_arrays
from vistransfer._typing import Array
from vistransfer.encoders._registry import fingerprint_in_words
from vistransfer.exceptions import InputError
from vistransfer.solvers.linalg import row_dots, unit_rows

PRIORS = Path(__file__).with_name("priors.npz")


class Prior(NamedTuple):
    """The cosine about `mean`, with the sigmoid that turns it into log-odds."""

    mean: Array
    slope: float
    threshold: float

    @classmethod
    def bundled(cls, fingerprint: str | None) -> Self:
        stored, key = read_arrays(PRIORS), prior_key(fingerprint)
        if f"{key}.mean" not in stored:
            raise InputError(
                f"{fingerprint_in_words(fingerprint)} needs a model: learn one with fit, and give "
                "it as --model. Only xclip and dinov2 work without"
            )
        return cls(stored[f"{key}.mean"], *stored[f"{key}.sigmoid"].tolist())

    def transform(self, X: Array) -> Array:
        return unit_rows(X - self.mean)

    def decision_function(self, pairs: Array) -> Array:
        mapped = self.transform(pairs)
        return self.slope * (row_dots(mapped[:, 0], mapped[:, 1]) - self.threshold)


def prior_key(fingerprint: str | None) -> str | None:
    """Precision, or the number of frames pooled, moves the vectors too little to need its own."""
    try:
        identity = json.loads(fingerprint or "")
        parts = identity["name"], f"v{identity['version']}", identity["options"].get("quality")
    except (KeyError, TypeError, ValueError):
        return None
    return "-".join(filter(None, parts))
