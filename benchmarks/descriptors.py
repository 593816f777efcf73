"""The classical video encoders: accuracy, speed against Farneback flow, and memory.

    python benchmarks/descriptors.py [speed] [memory] [weizmann] [accuracy] [combinations]

Times are CPU seconds on one thread. With no argument, everything is run.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice, pairwise
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import cv2
import numpy as np
from real_sets import SETS, clips_of, data_folder
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from vistransfer.data import Collection, read_collection
from vistransfer.encoders import embed, fit_vocabulary, get_encoder
from vistransfer.media.clip import Look
from vistransfer.media.item import Item
from vistransfer.media.opening import open_clip
from vistransfer.media.writing import write_video


def sample_clips():
    """Four seconds of one untouched 320x240 UCF101 file from each class that is here."""
    folders = sorted((data_folder() / "formats/ucf101").iterdir())
    return [Item(min(folder.iterdir()), 0, 4) for folder in folders]


def farneback(frames):
    """Flow as dense trajectories have it: up to 8 scales, each 1/sqrt(2) of the last."""
    for first, second in pairwise(frames):
        cv2.calcOpticalFlowFarneback(first, second, None, 2**-0.5, 7, 10, 2, 7, 1.5, 0)


def seconds(function, inputs):
    start = process_time()
    for each in inputs:
        function(each)
    return process_time() - start


def speed():
    """Ours is decoding, description and pooling; Farneback is given decoded frames."""
    items = sample_clips()
    videos = [[f.pixels for f in open_clip(item).frames(Look(grey=True))] for item in items]
    count, flow = sum(map(len, videos)), seconds(farneback, videos)
    print(f"{count} frames of {videos[0][0].shape}\nFarneback: {count / flow:.0f} frames a second")
    for name in ("motion", "stip", "trajectories", "improved-trajectories"):
        encoder = fit_vocabulary(name, Collection.from_items(items), jobs=1)  # compiles the loops
        took = seconds(lambda item, e=encoder: e.vector(e.describe(open_clip(item))), items)
        print(f"{name}: {count / took:.0f} frames a second, {took / flow:.2f} of Farneback's time")


def peaks_in_mib(name, path, lengths):
    """The process's peak after describing each of the rising lengths."""
    cv2.setNumThreads(1)
    peaks = []
    for length in lengths:
        get_encoder(name).describe(open_clip(Item(path, 0, length)))
        peaks.append(round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))
    return peaks


def memory(lengths=(20, 100)):
    frames = [frame.pixels for frame in open_clip(sample_clips()[1]).frames(Look())]
    with TemporaryDirectory() as folder:
        write_video(path := Path(folder, "long.mp4"), islice(cycle(frames), 25 * lengths[-1]))
        for name in ("motion", "stip"):
            # A child of the fork server does not inherit this process's peak.
            with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
                peaks = fresh.submit(peaks_in_mib, name, path, lengths).result()
            print(f"{name}: peak MiB by seconds of video", dict(zip(lengths, peaks, strict=True)))


def svm_accuracy(X, clips, splits):
    """A linear SVM for each class against the rest, through the Gram matrix."""
    svm = OneVsRestClassifier(SVC(kernel="precomputed", C=100))
    gram = (X @ X.T).astype(float)
    return 100 * cross_val_score(svm, gram, clips.labels.astype(str), cv=splits).mean()


def splits_of(clips):
    """One group out at a time if there are few, and else five folds of whole groups."""
    splitter = LeaveOneGroupOut() if len(set(clips.groups)) < 12 else GroupKFold(5)
    return list(splitter.split(clips.ids, groups=clips.groups))


def vectors(encoder, clips, vocabulary_from):
    return embed(clips, fit_vocabulary(encoder, vocabulary_from, jobs=1), jobs=1).X


def weizmann():
    """Leaving one person out of the vocabulary as well as the SVM."""
    clips = read_collection(clips_of("weizmann"))
    for name in ("stip", "motion"):
        folds = [
            svm_accuracy(vectors(name, clips, clips.take(train)), clips, [(train, test)])
            for train, test in splits_of(clips)
        ]
        print(f"weizmann, {name}: {np.mean(folds):.1f}")


def accuracy():
    """With one vocabulary for a set, fitted on all its clips without their labels."""
    for clips in (read_collection(clips_of(name)) for name in SETS):
        for name in ("stip", "motion"):
            found = svm_accuracy(vectors(name, clips, clips), clips, splits_of(clips))
            print(f"{Path(clips.name).stem}, {name}: {found:.1f}")


def combinations():
    """`motion` on jhmdb, with one thing changed at a time."""
    clips = read_collection(clips_of("jhmdb"))
    changes = [
        {},
        {"mirror": False},
        {"channels": "shape,hog,hof,mbh"},
        {"channels": "hof,mbh"},
        {"channels": "mbh"},
        {"coding": "bow", "words": 1000},
        {"coding": "llc", "words": 1000},
        {"compensate": False},
    ]
    for change in changes:
        X = vectors(get_encoder("motion", **change), clips, clips)
        print(f"{change}: {svm_accuracy(X, clips, splits_of(clips)):.1f}, width {X.shape[1]}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, memory, weizmann, accuracy, combinations)}
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
