"""`fit` on 200,000 pairs of 20,000 vectors, and `score` on a million beside plain NumPy."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from processes import measure

from vistransfer.data import Collection

N_CLIPS, WIDTH, N_CLASSES = 20_000, 512, 100
PLAIN = """
import csv, sys
import numpy as np
stored = np.load(sys.argv[1])
X, row_of = stored["X"], {name: row for row, name in enumerate(stored["id"].tolist())}
with open(sys.argv[2], newline="") as file:
    index = np.array([(row_of[a], row_of[b]) for a, b, _ in list(csv.reader(file))[1:]])
for part in np.array_split(index, 1000):
    np.einsum("ij,ij->i", X[part[:, 0]], X[part[:, 1]])
"""


def write_files(folder, rng):
    """Classes and scenes are random directions. File names repeat from class to class."""
    classes = np.arange(N_CLIPS) % N_CLASSES
    scenes = rng.normal(size=(N_CLIPS, 10)) @ rng.normal(size=(10, WIDTH))
    X = 0.5 * rng.normal(size=(N_CLASSES, WIDTH))[classes] + 0.5 * scenes + 1
    X += rng.normal(size=X.shape)
    ids = [f"class{c}/{row // N_CLASSES}.mp4" for row, c in enumerate(classes)]
    Collection.from_vectors(X.astype("f"), classes, ids=ids).save(folder / "clips.npz")
    for name, count in (("fit.csv", 200_000), ("score.csv", 1_000_000)):
        a, b = rng.integers(N_CLIPS, size=(2, count))
        b[::2] += classes[a[::2]] - classes[b[::2]]
        rows = zip(a, b, classes[a] == classes[b], strict=True)
        lines = (f"{ids[i]},{ids[j]},{same:d}\n" for i, j, same in rows)
        (folder / name).write_text("a,b,same\n" + "".join(lines))


with TemporaryDirectory() as temporary:
    write_files(folder := Path(temporary), np.random.default_rng(0))
    clips, model, table = (folder / name for name in ("clips.npz", "pairs.model", "score.csv"))
    command = (sys.executable, "-m", "vistransfer")
    print("fit", measure(*command, "fit", folder / "fit.csv", "--clips", clips, "-o", model))
    flags = ("--clips", clips, "--model", model, "-o", folder / "scores.csv")
    print("score", measure(*command, "score", table, *flags))
    print("NumPy", measure(sys.executable, "-c", PLAIN, clips, table))
