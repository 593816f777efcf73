"""Search, grouping and "none" on the action sets, and on long videos joined from their clips.

    python benchmarks/library_search.py [sets] [joined] [duplicates] [background] [SET ...]

Needs VISTRANSFER_DATA. With the clips' vectors in the cache, it takes about five CPU-minutes.
"""

import sys
import warnings
from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from real_sets import SETS, clips_of
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics import average_precision_score as precision_of

from vistransfer.data import Collection
from vistransfer.encoders import embed
from vistransfer.media.clip import Look
from vistransfer.media.opening import open_clip
from vistransfer.media.writing import write_video
from vistransfer.tasks import AdaptedClassifier, Library, NamedClassifier
from vistransfer.tasks._timeline.windows import label_windows

RATE = 25


def by_example(library, clips):
    """Mean average precision, with each example's own group left out."""
    space, precisions = library._searcher.space(), []
    for row, scores in enumerate(space.scores(clips.vectors).T):
        others = clips.groups != clips.groups[row]
        precisions.append(precision_of(clips.labels[others] == clips.labels[row], scores[others]))
    return np.mean(precisions)


def by_words(library, clips):
    precisions = []
    for label in set(clips.labels):
        right = [hit.label == label for hit in library.search(text=label, k=len(clips))]
        precisions.append(precision_of(right, -np.arange(len(right))))
    return np.mean(precisions)


def sets(scratch, names):
    print("set             cosine  no groups  library   words | classes  clusters  ARI  with -k")
    for name in names:
        clips = embed(clips_of(name))
        X, labels, groups = clips.vectors, clips.labels, clips.groups
        library = Library.index(
            Collection.from_vectors(X, labels, groups, fingerprint=clips.fingerprint),
            scratch / name,
        )
        ungrouped = Library.index(Collection.from_vectors(X), scratch / f"{name}-ungrouped")
        plain = [
            precision_of(labels[groups != group] == label, X[groups != group] @ row)
            for row, label, group in zip(X, labels, groups, strict=True)
        ]
        estimated, given = library.clusters(), library.clusters(len(set(labels)))
        agreement = []
        for clusters in (estimated, given):
            cluster_of = {int(row): i for i, members in enumerate(clusters) for row in members}
            agreement.append(adjusted_rand_score(labels, [cluster_of[r] for r in range(len(X))]))
        print(
            f"{name:<15}{np.mean(plain):7.1%}{by_example(ungrouped, clips):11.1%}"
            f"{by_example(library, clips):9.1%}{by_words(library, clips):8.1%} |"
            f"{len(set(labels)):8}{len(estimated):10}{agreement[0]:5.2f}{agreement[1]:9.2f}",
            flush=True,
        )


def join(items, path):
    """Write the clips end to end, and return the time at which each ends."""
    lengths = []

    def frames():
        for item in items:
            lengths.append(0)
            for _, pixels in open_clip(item).frames(Look()):
                lengths[-1] += 1
                yield np.asarray(Image.fromarray(pixels).resize((320, 240)))

    write_video(path, frames(), RATE)
    return np.cumsum(lengths) / RATE


def joined(scratch, names):
    print(
        "set             video  refine  queries  top hit's middle on the class  share of its length"
    )
    for name in names:
        clips = embed(clips_of(name))
        for seed in range(2):
            rows = np.random.default_rng(seed).permutation(len(clips))[:30]
            video = scratch / f"{name}-{seed}.mp4"
            ends, shown = join([clips.items[row] for row in rows], video), clips.labels[rows]
            starts = np.r_[0, ends[:-1]]
            unseen = np.isin(clips.labels, shown) & ~np.isin(clips.groups, clips.groups[rows])
            library = Library.index(video, scratch / video.stem)
            for refine in (False, True):
                middles, shares = [], []
                for row in np.flatnonzero(unseen):
                    [hit] = library.search(clips.take([row]), k=1, refine=refine)
                    right = shown == clips.labels[row]
                    middles.append(right[np.searchsorted(ends, (hit.start + hit.end) / 2)])
                    common = (np.minimum(ends, hit.end) - np.maximum(starts, hit.start)).clip(0)
                    shares.append(common[right].sum() / (hit.end - hit.start))
                print(
                    f"{name:<15}{seed:6}{refine!s:>8}{len(middles):9}{np.mean(middles):31.1%}"
                    f"{np.mean(shares):21.1%}",
                    flush=True,
                )


def duplicates(scratch, names):
    print("set              copies found  other pairs listed  of which in one group")
    for name in names:
        clips, copies = embed(clips_of(name)), {}
        for row in np.random.default_rng(0).permutation(len(clips))[:15]:
            path = scratch / f"{name}-copy-{row}.mp4"
            frames = islice(open_clip(clips.items[row]).frames(Look()), 2, None)
            write_video(path, (shrunk(pixels) for _, pixels in frames))
            copies[str(path)] = clips.ids[row]
        X = np.vstack([clips.vectors, embed(Collection.from_items(copies)).vectors])
        both = Collection.from_vectors(X, ids=[*clips.ids, *copies])
        pairs = Library.index(both, scratch / f"{name}-copies").duplicates()
        found = sum(copies.get(pair.b) == pair.a for pair in pairs)
        group = dict(zip(clips.ids, clips.groups, strict=True))
        others = [group[pair.a] == group[pair.b] for pair in pairs if pair.b in group]
        print(f"{name:<17}{found:6} of 15{len(others):20}{sum(others):23}", flush=True)


def background(scratch, names):
    print('set             classifier    actions labelled rightly  background called "none"')
    for name in names:
        clips, rates = embed(clips_of(name)), defaultdict(list)
        for rng in map(np.random.default_rng, range(10)):
            classes = rng.permutation(np.unique(clips.labels))[:3]
            wanted = np.isin(clips.labels, classes)
            known = np.isin(clips.groups, rng.permutation(np.unique(clips.groups))[::3])
            examples = replace(clips, labels=np.where(wanted, clips.labels, "none")).take(known)
            fit = partial(AdaptedClassifier.fit, [], method="target-only", validate=False)
            models = {
                "names": NamedClassifier.fit(classes),
                "examples": fit(examples.take(wanted[known])),
                "with none": fit(examples),
            }
            test, truth = clips.take(~known), np.where(wanted, clips.labels, "none")[~known]
            for kind, model in models.items():
                steps = label_windows(model, test)
                found = np.array(steps.classes)[steps.codes] == truth
                rates[kind].append([found[truth != "none"].mean(), found[truth == "none"].mean()])
        for kind, rows in rates.items():
            print("{:<16}{:<12}{:26.0%}{:26.0%}".format(name, kind, *np.mean(rows, axis=0)))


def shrunk(pixels):
    picture = Image.fromarray(pixels)
    return np.asarray(picture.resize([2 * round(0.375 * side) for side in picture.size]))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as folder:
        parts = {part.__name__: part for part in (sets, joined, duplicates, background)}
        names = [name for name in sys.argv[1:] if name not in parts] or SETS
        for part in [name for name in sys.argv[1:] if name in parts] or parts:
            parts[part](Path(folder), names)
