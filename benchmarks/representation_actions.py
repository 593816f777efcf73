"""Features against classifiers, and detection, between the action sets.

    VISTRANSFER_DATA=... python benchmarks/representation_actions.py OUT [xclip] [stip] [detection]

The class maps are model-labelled from the classes' names.
"""

import sys
from pathlib import Path

from real_sets import clips_of

from vistransfer.experiments import Runner, cross_dataset_detection, features_or_classifiers

UCF101_TO_JHMDB = {
    "Archery": "shoot_bow",
    "BaseballPitch": "throw",
    "Basketball": "shoot_ball",
    "PullUps": "pullup",
    "WalkingWithDog": "walk",
}
JHMDB_TO_UCF101 = {target: source for source, target in UCF101_TO_JHMDB.items()}
FEW_LABELS = [("jhmdb", "ucf101", JHMDB_TO_UCF101), ("ucf101", "jhmdb", UCF101_TO_JHMDB)]
DETECTION = [
    ("weizmann", "ucf101", {"jack": "JumpingJack", "walk": "WalkingWithDog"}),
    ("weizmann", "jhmdb", {"wave1": "wave", "wave2": "wave"}),
    ("jhmdb", "ucf101", JHMDB_TO_UCF101),
]


def run(experiment, out, source, target, class_map, **options):
    folder = Path(out, f"{source}-{target}")
    clips = clips_of(target), clips_of(source)
    findings = experiment(*clips, class_map=class_map, runner=Runner(folder, jobs=1), **options)
    print(findings.write(folder), *findings.lines, sep="\n", flush=True)


def main(out, *parts):
    for part in parts or ("xclip", "stip", "detection"):
        folder = Path(out, part)
        if part == "detection":
            for case in DETECTION:
                run(cross_dataset_detection, folder, *case)
        else:
            for case in FEW_LABELS:
                run(features_or_classifiers, folder, *case, encoder=part)


if __name__ == "__main__":
    main(*sys.argv[1:] or sys.exit(__doc__))
