"""Performances of a few classes, and cameras that each see them through a map of their own."""

import numpy as np

N_LATENT = 8


def performances(rng, n_classes=5, per_class=40, noise=0.45):
    """Rows in turn by class, so that any long slice has them all."""
    y = np.tile(np.arange(n_classes), per_class)
    return rng.normal(size=(n_classes, N_LATENT))[y] + rng.normal(0, noise, (len(y), N_LATENT)), y


def camera(rng, latent, width, noise=0.1):
    seen = latent @ rng.normal(size=(N_LATENT, width))
    return seen + rng.normal(0, noise, seen.shape)


def rotation(rng, width):
    return np.linalg.qr(rng.normal(size=(width, width)))[0]
