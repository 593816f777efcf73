"""A small copy of ASLAN's documented layout: 3 splits of 4 actions, with 3 clips of each."""

from itertools import combinations

import h5py
import numpy as np
from scipy.io import savemat

N_SPLITS, N_CLIPS, N_WORDS = 3, 36, 14


def action_of(clip):
    return (clip - 1) // 3 + 1


def split_records(split):
    pairs = combinations(range(12 * split + 1, 12 * split + 13), 2)
    records = np.array(
        [(a, b, action_of(a) == action_of(b), action_of(a), action_of(b)) for a, b in pairs]
    )
    return np.r_[records[records[:, 2] == 1], records[records[:, 2] == 0][::4][:12]]


def histograms(fold):
    """A row for each clip, under a vocabulary that differs from fold to fold."""
    rng = np.random.default_rng(fold)
    centres = rng.gamma(1, 20, (N_CLIPS // 3, N_WORDS))
    return rng.poisson(centres[action_of(np.arange(1, N_CLIPS + 1)) - 1]).astype(float)


def write_aslan(folder):
    """Views, action names, empty clips, and descriptors: HOG in MATLAB's v7.3, the rest in v7."""
    (folder / "ASLAN_AVI").mkdir(parents=True)
    for clip in range(1, N_CLIPS + 1):
        (folder / "ASLAN_AVI" / f"{clip:04}.avi").touch()
    names = "".join(f"{i}\taction {i}\r\n" for i in range(1, action_of(N_CLIPS) + 1))
    (folder / "Actions_Ids.txt").write_text(names)
    splits = [split_records(split).astype(float) for split in range(N_SPLITS)]
    savemat(folder / "train_pairs.mat", {"anything": np.vstack(splits[:2])})
    savemat(folder / "test_pairs.mat", {"anything": splits[2]})
    savemat(folder / "View2.mat", {"action_splits_pairs": np.stack(splits, axis=2)})

    def fold_page(fold):
        ids = np.vstack([splits[fold], *splits[:fold], *splits[fold + 1 :]])[:, :2].astype(int)
        return histograms(fold)[ids - 1].transpose(0, 2, 1)

    array = np.stack([fold_page(fold) for fold in range(N_SPLITS)], axis=3)
    with h5py.File(folder / "ASLAN_HOG_pairs.mat", "w", userblock_size=512) as file:
        file["STIP_HOG_pairs_mat"] = array.T
    for name in ("HOF", "HNF"):
        savemat(folder / f"ASLAN_{name}_pairs.mat", {f"STIP_{name}_pairs_mat": array})
    return folder
