"""Rebuild the bundled prior, and measure it on each set with that set left out.

python benchmarks/build_prior.py [--write] [xclip-fast xclip-balanced xclip-best dinov2]
"""

import argparse

import numpy as np
from real_sets import SETS, clips_of, data_folder
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from vistransfer._storage import read_arrays, write_arrays
from vistransfer.encoders import embed, get_encoder
from vistransfer.selection._pair_sampling import draw_pairs
from vistransfer.solvers.threshold import calibration_bins, fit_sigmoid
from vistransfer.tasks._similarity_prior import PRIORS, Prior, prior_key

ENCODERS = {f"xclip-{q}": get_encoder("xclip", quality=q) for q in ("fast", "balanced", "best")}
ENCODERS["dinov2"] = get_encoder("dinov2")


def sets_for(encoder):
    if encoder.name == "xclip":
        return {name: embed(clips_of(name), encoder) for name in SETS}
    folders = sorted(path for path in (data_folder() / "office-images").iterdir() if path.is_dir())
    return {folder.name: embed(folder, encoder) for folder in folders}


def pairs_in(clips):
    index, same = draw_pairs(clips.labels, clips.groups, 2000, np.random.default_rng(0))
    return clips.vectors[index], same


def mean_of(sets):
    return np.vstack([clips.vectors for clips in sets]).mean(axis=0)


def build(sets):
    """Each set is calibrated about the others' mean, as a user's clips will be."""
    cosines, answers = [], []
    for held in sets:
        pairs, same = pairs_in(held)
        others = mean_of([clips for clips in sets if clips is not held])
        cosines.append(Prior(others, 1, 0).decision_function(pairs))
        answers.append(same)
    return Prior(mean_of(sets), *fit_sigmoid(np.concatenate(cosines), np.concatenate(answers)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoders", nargs="*", default=list(ENCODERS))
    parser.add_argument("--write", action="store_true", help="replace their bundled priors")
    arguments = parser.parse_args()
    stored = read_arrays(PRIORS) if PRIORS.exists() else {}
    print("| encoder | left out | accuracy | ROC area | calibration error |\n|---|---|---|---|---|")
    for title in arguments.encoders:
        sets = sets_for(ENCODERS[title])
        for name, held in sets.items():
            pairs, same = pairs_in(held)
            log_odds = build([c for c in sets.values() if c is not held]).decision_function(pairs)
            shares, predicted, observed = calibration_bins(expit(log_odds), same)
            accuracy, auc = np.mean((log_odds > 0) == same), roc_auc_score(same, log_odds)
            error = shares @ abs(predicted - observed)
            print(f"| {title} | {name} | {100 * accuracy:.1f} | {100 * auc:.1f} | {error:.2f} |")
        prior, key = build(list(sets.values())), prior_key(ENCODERS[title].fingerprint)
        stored |= {f"{key}.mean": prior.mean, f"{key}.sigmoid": np.array(prior[1:])}
    if arguments.write:
        write_arrays(PRIORS, dict(sorted(stored.items())))


if __name__ == "__main__":
    main()
