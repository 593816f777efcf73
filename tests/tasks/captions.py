"""Clips that need no decoding: noisy vectors of captions."""

import numpy as np

from vistransfer.data import Collection
from vistransfer.encoders import get_encoder
from vistransfer.encoders._pretrained.text import embed_text

SEEN = {"rowing": "a boat on a river", "frying": "food in a pan", "cello": "bowing a cello"}
UNSEEN = {"Sailing": "a boat at sea", "baking_bread": "food in an oven", "violin": "a violinist"}


def captioned(captions, n=4):
    noise = np.random.default_rng(n).normal(0, 0.005, (len(captions) * n, 512))
    X = np.repeat(embed_text(captions.values()), n, axis=0) + noise
    fingerprint = get_encoder("xclip").fingerprint
    return Collection.from_vectors(X, np.repeat(list(captions), n), fingerprint=fingerprint)
