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
from vistransfer.metric.internal import draw_pairs
from vistransfer.selection._similarity.sampling import class_folds
from vistransfer.solvers.threshold import calibration_bins, fit_sigmoid
from vistransfer.tasks._similarity.prior import PRIORS, Prior, pool_centre, prior_key

ENCODERS = {f"xclip-{q}": get_encoder("xclip", quality=q) for q in ("fast", "balanced", "best")}
ENCODERS["dinov2"] = get_encoder("dinov2")
# Within one scene every pair looks alike, and no threshold serves both that and mixed footage.
ONE_SCENE = ("weizmann", "ut_interaction")


def sets_for(encoder):
    if encoder.name == "xclip":
        return {name: embed(clips_of(name), encoder) for name in SETS}
    folders = sorted(path for path in (data_folder() / "office-images").iterdir() if path.is_dir())
    return {folder.name: embed(folder, encoder) for folder in folders}


def pairs_in(clips):
    index, same = draw_pairs(clips.labels, clips.groups, 2000, np.random.default_rng(0))
    return clips.vectors[index], same


def calibrate(cases):
    """The sigmoid for clips whose cosines are taken about the given means."""
    cosines, answers = [], []
    for clips, mean in cases:
        pairs, same = pairs_in(clips)
        cosines.append(Prior(mean, 1, 0).decision_function(pairs))
        answers.append(same)
    return fit_sigmoid(np.concatenate(cosines), np.concatenate(answers))


def build(sets):
    """The mean, the sigmoid about it, and the sigmoid about the mean of a user's own clips."""
    total, count = sum(c.X.sum(axis=0) for c in sets.values()), sum(map(len, sets.values()))
    # A user's actions are not in the mean, so classes are calibrated about the mean of the others.
    halves = [
        clips.take(class_folds(clips.labels, 2, np.random.default_rng(0)) == half)
        for name, clips in sets.items()
        for half in (0, 1)
        if name not in ONE_SCENE
    ]
    general = calibrate((c, (total - c.X.sum(axis=0)) / (count - len(c))) for c in halves)
    pooled = calibrate((c, pool_centre(total / count, c.X)) for c in sets.values())
    return total / count, general, pooled


def figures(prior, clips):
    pairs, same = pairs_in(clips)
    log_odds = prior.decision_function(pairs)
    shares, predicted, observed = calibration_bins(expit(log_odds), same)
    accuracy, auc = np.mean((log_odds > 0) == same), roc_auc_score(same, log_odds)
    return f"{100 * accuracy:.1f} / {100 * auc:.1f} ({shares @ abs(predicted - observed):.2f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoders", nargs="*", default=list(ENCODERS))
    parser.add_argument("--write", action="store_true", help="replace their bundled priors")
    arguments = parser.parse_args()
    stored = read_arrays(PRIORS) if PRIORS.exists() else {}
    print("| encoder | left out | as bundled | with its clips as --unlabeled |")
    for title in arguments.encoders:
        sets = sets_for(ENCODERS[title])
        for name, held in sets.items():
            mean, general, pooled = build({k: clips for k, clips in sets.items() if k != name})
            priors = Prior(mean, *general), Prior(pool_centre(mean, held.X), *pooled)
            print("|", " | ".join([title, name, *(figures(p, held) for p in priors)]), "|")
        (mean, *sigmoids), key = build(sets), prior_key(ENCODERS[title].fingerprint)
        stored |= {f"{key}.mean": mean, f"{key}.sigmoids": np.array(sigmoids)}
    if arguments.write:
        write_arrays(PRIORS, dict(sorted(stored.items())))


if __name__ == "__main__":
    main()
