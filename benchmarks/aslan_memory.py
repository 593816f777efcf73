"""Time and peak memory of `experiment full-scale` on a descriptor file of ASLAN's size.

    python benchmarks/aslan_memory.py

The file is random counts in the documented layout, and takes 4.8 GB of the temporary folder.
Descriptor files are read one after another, so three need the memory of one.
"""

import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
from scipy.io import savemat

N_CLIPS, N_WORDS, N_SPLITS, N_PAIRS = 3697, 5000, 10, 600


def write_files(folder):
    rng = np.random.default_rng(0)
    clips = rng.integers(N_CLIPS, size=(N_SPLITS, N_PAIRS, 2))
    records = np.ones((N_SPLITS, N_PAIRS, 5))
    records[..., :2], records[..., 2] = clips + 1, np.arange(N_PAIRS) % 2
    savemat(folder / "View2.mat", {"action_splits_pairs": records.transpose(1, 2, 0)})
    counts = rng.poisson(0.1, (N_WORDS, N_CLIPS)).astype(np.uint8)
    shape = (N_SPLITS, 2, N_WORDS, N_SPLITS * N_PAIRS)
    with h5py.File(folder / "ASLAN_HOG_pairs.mat", "w", userblock_size=512) as file:
        stored = file.create_dataset("STIP_HOG_pairs_mat", shape, float)
        for fold, side in np.ndindex(N_SPLITS, 2):
            order = np.argsort(np.arange(N_SPLITS) != fold, kind="stable")
            stored[fold, side] = counts.take(clips[order, :, side].ravel(), axis=1).astype(float)


def main():
    with TemporaryDirectory() as folder:
        write_files(Path(folder))
        command = ["experiment", "full-scale", folder, "-o", f"{folder}/out", "--jobs", "2"]
        subprocess.run([sys.executable, "-m", "vistransfer", *command], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{used.ru_utime + used.ru_stime:.0f} CPU-s, peak {used.ru_maxrss / 2**20:.1f} GiB")


if __name__ == "__main__":
    main()
