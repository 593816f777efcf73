import numpy as np
import pytest

from vistransfer import stack_domains


@pytest.fixture
def shifted(rng):
    """Three classes; the target is stretched and moved, and has no labels."""
    y = np.arange(60) % 3
    source = rng.normal(size=(60, 8)) + 3 * np.eye(3, 8)[y]
    target = (rng.normal(size=(45, 8)) + 3 * np.eye(3, 8)[y[:45]]) * np.linspace(0.7, 1.6, 8) + 0.5
    return stack_domains({"source": (source, y), "target": (target, None)})
